"""Qt inside the editor, and the editor's own dialogs without it."""

import sys
from dataclasses import replace
from importlib import import_module

import pytest
from shiboken6 import isValid

from mocara.authoring.forms.job_row import JobRow
from mocara.authoring.sequencer.settings import TrackSettings
from mocara.lab import application
from tests.editor import user
from tests.editor.stories import problems
from tests.simulated_editor.api import ui

AWKWARD = 'Waves, "slowly"\n踊る 🕺'


@pytest.fixture
def editor(open_editor):
    return open_editor(mannequin=False)


@pytest.fixture
def without_qt(monkeypatch):
    monkeypatch.setitem(sys.modules, "PySide6.QtCore", None)


@pytest.fixture(params=["Qt", "native"])
def either(request, editor):
    if request.param == "native":
        request.getfixturevalue("without_qt")
    return editor


def start(function, *arguments):
    """A list that gets the result."""
    results = []

    def task():
        results.append((yield from getattr(import_module("mocara.editor.dialogs"), function)(*arguments)))

    import_module("mocara.editor.dispatcher").start(task())
    return results


def opened(editor, class_name):
    editor.run_until(lambda: user.windows(class_name))
    return user.windows(class_name)[0]


@pytest.mark.parametrize("answer", [AWKWARD, "", None])
def test_a_prompt_is_submitted_or_cancelled(either, answer):
    results = start("ask_prompt", "Prompt for section 1 of 2 (frames 0\u201360)", "old")
    assert user.answering(either, answer) == ["Prompt for section 1 of 2 (frames 0\u201360)"] and results == [answer]
    assert not either.tick_callbacks


@pytest.mark.parametrize("answer", [True, False])
def test_a_question_is_answered(either, answer):
    results = start("confirm", "Mocara", "Replace the sections?")
    assert user.answering(either, answer) == ["Mocara"] and results == [answer]


def test_track_settings_change_only_what_was_edited(either):
    unreal = either.unreal
    tools = unreal.AssetToolsHelpers.get_asset_tools()
    tools.create_asset("RTG", "/Game", unreal.IKRetargeter, unreal.IKRetargetFactory())
    given = TrackSettings(reverse_retargeter="/Game/Gone", root_path="Map.Spline_1", result_section="kept")
    edits = {"forward_retargeter": "/Game/RTG", "transition_frames": 9, "random_seed": True, "use_control_rig": False}
    results = start("edit_track_settings", "Settings", given, ["/Game/RTG"], {"Map.Spline_1": "Path"})
    user.answering(either, edits)
    assert results == [replace(given, **edits)]


def test_the_native_dialogs_ask_again_after_a_mistake_and_the_log_says_once_why_they_are_used(editor, without_qt):
    prompts = start("ask_prompt", "Prompt")
    assert len(user.answering(editor, "x" * 1001, "short")) == 2 and prompts == ["short"]
    settings = start("edit_track_settings", "Settings", TrackSettings(), [], {"Map.Spline_1": "Path"})
    user.answering(editor, {"root_path": "Pth"}, {"root_path": "Path", "transition_frames": 99})
    assert settings == [TrackSettings(root_path="Map.Spline_1", transition_frames=60)]
    start("show_monitor")
    user.settle(editor)
    (warning,) = problems(editor)
    assert "Qt does not load" in warning


@pytest.mark.skipif(sys.platform == "win32", reason="Qt brings all that it needs on Windows")
def test_a_qt_that_would_abort_the_editor_is_found_out_in_another_process(editor, monkeypatch):
    monkeypatch.setattr(application, "exists", lambda: False)
    monkeypatch.setattr(application, "application", lambda: pytest.fail("this would have aborted"))
    monkeypatch.setenv("QT_QPA_PLATFORM", "absent")
    results = start("ask_prompt", "Prompt")
    user.answering(editor, "waves")
    assert results == ["waves"] and '"absent"' in problems(editor)[0]


def test_a_window_belongs_to_the_main_window_and_qt_is_pumped_only_while_it_is_open(editor):
    jobs = import_module("mocara.editor.job_list").rows
    start("show_monitor")
    monitor = opened(editor, "Monitor")
    assert ui.state().parented_windows == {monitor.winId(): editor.unreal.SlateParentWindowSearchMethod.MAIN_WINDOW}
    jobs.append(JobRow("Manny", "waves"))
    editor.run_until(lambda: monitor.selected is jobs[0], timeout_s=10)
    start("show_monitor")
    user.settle(editor)
    assert user.windows("Monitor") == [monitor]
    monitor.close()
    editor.tick()
    assert not editor.tick_callbacks and not isValid(monitor)
    start("show_monitor")
    assert opened(editor, "Monitor").selected is jobs[0]


def test_an_answer_given_during_another_tasks_dialog_is_kept_until_that_has_closed(editor):
    results = start("ask_prompt", "Prompt", "waves")
    dialog = opened(editor, "PromptDialog")

    def importing():
        user.press(dialog.accept_button)
        editor.show_dialog("Importing")
        assert results == []
        yield

    import_module("mocara.editor.dispatcher").start(importing())
    editor.run_until_idle()
    assert results == ["waves"] and problems(editor) == []


def test_windows_close_with_the_editor(editor):
    results = start("ask_prompt", "Prompt")
    dialog = opened(editor, "PromptDialog")
    editor.restart()
    assert not isValid(dialog) and results == []
