"""Commands, up to where a worker would start."""

import re
import threading
from importlib import import_module

import pytest

from devtools import auto_complete
from mocara.runtime import environment
from mocara.runtime.errors import MocaraError
from tests.editor.stories import PLUGIN, answer, problems, write_settings


@pytest.mark.parametrize(
    "typed",
    [
        *("Generate", "Generate()", "generate(3)", 'Generate("A", "3")', 'Generate("A", seed=1.5)'),
        *('Generate("A", seconds=True)', 'Generate("A", length=2)', "Setup(1)", 'Generate("A", in_place="no")'),
        *("LoadClip", 'LoadClip("")', "LoadClip(3)", "VerifyRetarget", 'VerifyRetarget("a.bvh", 2)', "SaveMapping(1)"),
        *('Setup("draft", yes="no")', "Doctor(1)"),
        *("SetView", 'SetView("back")', "CaptureViewport", 'CaptureViewport("a.png", -1)', "OpenTab(1)"),
        *('CaptureViewport("a.png", frame=1.5)', 'CaptureViewport("a.png", float("nan"))'),
        *('ExportPoseCsv("a.bvh")', "ExportFbx", 'ExportFbx("a.fbx", "b.fbx")'),
    ],
)
def test_a_misused_command_prints_its_usage_once(open_editor, typed):
    (line,) = answer(open_editor(), f"py Mocara.{typed}")
    assert line.lower().startswith(f"mocara: usage: py mocara.{typed.partition('(')[0].lower()}")


def test_an_unknown_command_lists_the_commands_and_each_is_offered_by_auto_complete(open_editor):
    (line,) = answer(open_editor(), "py Mocara.Dance")
    offered = re.findall(r'Command="py Mocara\.(\w+)"', (PLUGIN / "Config" / "Input.ini").read_text())
    assert line.endswith(f"The commands are {', '.join(offered)}.")
    assert auto_complete.INI.read_text("utf-8") == auto_complete.ini_text(), "Run: python -m devtools.auto_complete"


def test_a_commandlet_is_told_why_nothing_would_happen(open_editor):
    (line,) = answer(open_editor(commandlet=True), 'py Mocara.Generate("A person waves")')
    assert "commandlet" in line


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        ('"A", seconds=301', {}, "300"),
        ('"A", seconds=float("nan")', {}, "finite"),
        ('"A", seed=-1', {}, "seed"),
        ('" "', {}, "prompt"),
        ('"A"', {"TargetMash": ""}, "Did you mean TargetMesh?"),
        ('"A"', {"bAutoStartSidecar": False}, "bAutoStartSidecar is off"),
    ],
)
def test_a_bad_request_or_setting_gets_one_line_and_starts_no_worker(
    set_up_machine, open_editor, arguments, settings, message
):
    editor = open_editor()
    write_settings(editor, **settings)
    lines = answer(editor, f"py Mocara.Generate({arguments})")
    (error,) = problems(editor)
    assert message in error and "\n" not in error and "Mocara: Starting the worker" not in lines


def test_without_the_workers_packages_generate_says_to_run_setup(set_up_machine, open_editor):
    environment.Receipt().write(environment.venv_dir())
    assert answer(open_editor(), 'py Mocara.Generate("A")')[-1].endswith("Run: py Mocara.Setup")


def test_a_task_never_runs_inside_anothers_dialog_and_a_crash_stops_only_its_own(open_editor):
    editor, events = open_editor(), []

    def with_dialog():
        events.append("opened")
        editor.show_dialog("Importing")
        events.append("closed")
        yield
        raise KeyError("bug")

    def bystander():
        for _ in range(3):
            events.append("step")
            yield

    for task in (with_dialog(), bystander()):
        import_module("mocara.editor.dispatcher").start(task)
    editor.run_until_idle()
    assert events == ["opened", "closed", "step", "step", "step"]
    assert "KeyError: 'bug'" in editor.logged("error")[0]


def test_background_work_is_told_when_the_editor_closes(open_editor):
    editor, closed, stopped = open_editor(), threading.Event(), threading.Event()

    def work(say):
        closed.wait(30)
        with pytest.raises(MocaraError, match="closing"):
            say("Still here")
        stopped.set()

    dispatcher = import_module("mocara.editor.dispatcher")
    dispatcher.start(dispatcher.in_background(work))
    editor.tick()
    editor.restart()
    closed.set()
    assert stopped.wait(30)
