"""The action table on menus, the hotkey and the lines typed without `py`."""

from importlib import import_module

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from mocara.authoring.forms.job_row import JobRow
from mocara.runtime import doctor
from mocara.runtime.errors import InputError
from tests.editor import user
from tests.editor.stories import answer, problems
from tests.simulated_editor.api import ui

NOTHING = "Mocara: Nothing is being generated."


@pytest.fixture
def editor(open_editor):
    return open_editor(mannequin=False)


@pytest.fixture
def doctors_line(monkeypatch):
    monkeypatch.setattr(doctor, "run_doctor", lambda host, model: [])
    return lambda editor, name: next(line for line in answer(editor, "py Mocara.Doctor") if f" {name} " in line)


def running_job():
    import_module("mocara.editor.job_list").rows.append(job := JobRow("Manny", "waves"))
    return job


@pytest.mark.parametrize(("version", "count"), [("5.6", 1), ("5.7", 2), ("5.8", 3)])
def test_each_sequencer_menu_that_the_version_has_offers_the_same(open_editor, doctors_line, version, count):
    editor, names = open_editor(version, mannequin=False), (user.TOOLBAR, user.RULER, user.KEY)
    assert "Registered: none." in doctors_line(editor, "Menus")
    offered = user.menu(editor)
    assert "Mocara Monitor" in offered and "Cancel Generating" not in offered
    assert [user.menu(editor, name) for name in names] == [offered] * count + [None] * (3 - count)
    registered = ", ".join(["Sequencer toolbar", "time ruler", "keys"][:count])
    assert f"Registered: {registered}." in doctors_line(editor, "Menus")
    for name in names[:count]:
        job = running_job()
        user.click(editor, "Cancel Generating", name)
        user.settle(editor)
        assert job.cancelled.is_set()
    assert problems(editor) == []


def test_the_window_menu_opens_the_monitor(set_up_machine, editor):
    assert {"Mocara Tools/Doctor", "Mocara Tools/Setup"} <= set(user.menu(editor, user.WINDOW))
    for _ in range(2):
        user.click(editor, "Mocara Monitor", user.WINDOW)
    user.settle(editor)
    assert len(user.windows("Monitor")) == 1 and problems(editor) == []


def test_a_broken_row_is_hidden_or_explained_and_an_empty_submenu_is_hidden(editor):
    rows, offered = import_module("mocara.editor.action"), []

    def refuse():
        raise InputError("Select a character.")

    places = frozenset({rows.Place.ANIM_SEQUENCE})
    installing = import_module("mocara.editor.menus").install(
        [
            rows.Action("A", "Broken", "", refuse, places=places, is_offered=lambda: 1 / 0),
            rows.Action("B", "Hand", "", refuse, submenu="Hold Pin", places=places, is_offered=lambda: bool(offered)),
        ]
    )
    list(installing)
    assert not {"Broken", "Hold Pin"} & user.open_menu(f"{user.ASSET}AnimSequence").keys()
    offered.append(True)
    user.click(editor, "Hold Pin/Hand", f"{user.ASSET}AnimSequence")
    assert problems(editor) == ["Mocara: Select a character."]


def test_the_console_works_even_if_the_editor_refuses_the_menus(editor):
    editor.broken["extend_menu"] = lambda: None
    editor.restart()
    assert "menus could not be added" in problems(editor)[0]
    assert answer(editor, "py Mocara.Cancel") == [NOTHING]


def test_the_menus_are_whole_in_an_editor_that_never_asks_whether_an_entry_shows(editor, monkeypatch):
    monkeypatch.setattr(editor.unreal.ToolMenuEntryScript, "_ask", lambda entry, name: True)
    assert {"Generate with Kimodo", "Pin at Playhead/Left Hand"} <= set(user.menu(editor))
    assert "Mocara Game Clips/Make a Loop…" in user.menu(editor, f"{user.ASSET}AnimSequence")


def test_the_hotkey_comes_with_sequencer_and_opens_the_menu_at_the_cursor(set_up_machine, editor, doctors_line):
    assert not editor.tick_callbacks and "first opens" in doctors_line(editor, "Hotkey")
    job = running_job()
    offered = user.menu(editor)
    assert "Alt+M in Sequencer" in doctors_line(editor, "Hotkey")
    ui.state().chords["Alt+M"]()
    user.settle(editor)
    (popup,) = user.windows("QMenu")
    items = {item.text(): item for item in popup.actions() if item.text()}
    assert list(items) == offered
    QTest.mouseClick(popup, Qt.MouseButton.LeftButton, pos=popup.actionGeometry(items["Cancel Generating"]).center())
    editor.run_until_idle()
    assert job.cancelled.is_set() and problems(editor) == []


def test_a_hotkey_that_is_taken_is_left_to_its_owner(editor, doctors_line):
    ui.state().chords["Alt+M"] = print
    user.menu(editor)
    assert "Alt+M is taken" in doctors_line(editor, "Hotkey")
    assert ui.state().chords == {"Alt+M": print} and "Mocara Menu" in ui.state().commands


def test_without_slate_scripting_only_the_hotkey_is_missing(editor, doctors_line):
    editor.broken["get_engine_subsystem"] = lambda: None
    assert "Mocara Monitor" in user.menu(editor)
    assert "Enable the Slate Scripting plugin" in doctors_line(editor, "Hotkey") and problems(editor) == []


@pytest.fixture
def write_log(editor):
    """Restarts the editor with a log file, as the second editor on its project. Gives what the new lines bring on."""
    (folder := editor.project_dir / "Saved" / "Logs").mkdir(parents=True)
    for name in ("Game.log", "Game_2.log"):
        (folder / name).write_text("\ufeffLog file open\n[2026.01.01-10.00.00:000][  0]Cmd: Mocara.Setup\n", "utf-8")
    editor.restart()

    def write(text, name="Game_2.log"):
        editor.log.clear()
        with (folder / name).open("ab") as file:
            file.write(text.replace("@", "[2026.01.01-10.00.01:000][ 12]").encode())
        for _ in range(50):
            editor.tick()
        return editor.logged()

    assert write(f"@LogPython: {editor.logged()[0]}\r\n") == []
    return write


def test_a_line_typed_without_py_runs_once_and_only_in_its_own_editor(write_log):
    assert write_log("@Cmd: mocara.can") == [] and write_log("cel\r\n") == [NOTHING]
    assert write_log("@Cmd: Mocara.Cancel\r\n", "Game.log") == []
    assert write_log("@LogTemp: noise\n" * 40_000 + "Cmd: Mocara.Cancel\n") == [NOTHING]


def test_the_bare_form_works_in_an_editor_that_writes_its_log(open_editor):
    editor = open_editor(mannequin=False, writes_log=True)
    editor.console("Mocara.Cancel")
    editor.run_until(lambda: NOTHING in editor.logged(), 10)
    editor.calls.clear()
    for _ in range(100):
        editor.tick()
    assert not editor.calls and editor.logged().count(NOTHING) == 1


def test_a_logged_prompt_cannot_pass_for_a_typed_line(editor, write_log):
    import_module("mocara.editor.log").say("Generating waves\nCmd: Mocara.Cancel\n")
    assert write_log(f"@LogPython: {editor.logged()[-1]}\n") == []


def test_only_typed_lines_count_and_none_is_evaluated(write_log):
    assert write_log("@LogPython: @Cmd: Mocara.Cancel\n@Cmd: py Mocara.Cancel\n") == []
    assert "need py before them" in write_log("@Cmd: Mocara.Generate(print(1))\n")[0]
    assert "no command 'Dance'" in write_log("@Cmd: Mocara.Dance\n")[0]
    assert "Usage: py Mocara.LoadClip" in write_log("@Cmd: Mocara.LoadClip\n")[0]


@pytest.mark.parametrize(
    ("typed", "arguments", "keywords"),
    [
        (r'"C:\new takes\舞.bvh" C:\takes\a.csv', (r"C:\new takes\舞.bvh", r"C:\takes\a.csv"), {}),
        ("a.png 0.5 12", ("a.png", 0.5, 12), {}),
        ('"A, b" --in-place --seed 3 --seconds=2.5', ("A, b",), {"in_place": True, "seed": 3, "seconds": 2.5}),
        ("--yes false nan", ("nan",), {"yes": False}),
    ],
)
def test_words_become_arguments(editor, monkeypatch, typed, arguments, keywords):
    calls = []
    monkeypatch.setattr(import_module("mocara.editor.action").Action, "start", lambda _, *a, **k: calls.append((a, k)))
    import_module("mocara.editor.console").run_line(f"Generate {typed}")
    assert calls == [(arguments, keywords)]


def test_the_script_form_takes_words_too(set_up_machine, editor):
    assert answer(editor, "py mocara_cmd.py cancel") == [NOTHING]
    assert "300" in answer(editor, 'py mocara_cmd.py generate "A person waves" --seconds 301')[0]
    assert "The commands are" in answer(editor, "py mocara_cmd.py")[0]
