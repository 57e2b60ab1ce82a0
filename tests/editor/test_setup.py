"""`Mocara.Setup` and `Mocara.Doctor`. What they run below the editor is tested in tests/runtime."""

import sys
import threading

import pytest

from mocara.runtime import doctor, stages
from mocara.runtime.doctor import Check
from mocara.runtime.errors import MocaraError
from mocara.runtime.manifest import KIMODO
from mocara.runtime.settings import settings_path
from tests.editor.stories import answer, problems


@pytest.fixture(autouse=True)
def hub(hub):
    return hub


@pytest.fixture
def quick_doctor(monkeypatch):
    monkeypatch.setattr(doctor, "run_doctor", lambda host, model: [Check("Disk", "OK", "Plenty.")])


def test_doctor_warns_of_each_problem_with_the_consoles_own_command(open_editor):
    editor = open_editor()
    editor.interpreter = type(editor.interpreter)(sys._base_executable)
    lines = answer(editor, "py Mocara.Doctor")
    assert lines[-1] == "Mocara: Needs attention: Environment, Editor packages, Model files."
    assert [line.endswith("Run py Mocara.Setup.") for line in problems(editor)] == [True] * 3


def test_setup_runs_once_in_the_background_and_ends_with_doctor(open_editor, quick_doctor, monkeypatch):
    editor, hosts, may_finish = open_editor(), [], threading.Event()

    def first_stage(host, say):
        hosts.append(host)
        say("Installing")
        may_finish.wait(30)

    monkeypatch.setattr(stages, "first_stage", first_stage)
    editor.console("py Mocara.Setup")
    editor.run_until(lambda: "Mocara: Installing" in editor.logged())
    editor.console('py Mocara.Setup(); Mocara.Generate("A")')
    editor.run_until(lambda: len(problems(editor)) == 2)
    may_finish.set()
    editor.run_until_idle()
    assert [(host.base_python, host.project_dir) for host in hosts] == [(editor.interpreter, editor.project_dir)]
    assert all(words in " ".join(problems(editor)) for words in ("already running", "still running"))
    assert editor.logged()[-1] == "Mocara: Mocara is ready." and settings_path(editor.project_dir).is_file()


def test_a_failed_setup_says_why_and_can_be_run_again(open_editor, quick_doctor, monkeypatch):
    def first_stage(host, say):
        raise MocaraError("The disk is full.")

    monkeypatch.setattr(stages, "first_stage", first_stage)
    editor = open_editor()
    for _ in range(2):
        assert any("Disk" in line for line in answer(editor, "py Mocara.Setup"))
        assert problems(editor) == ["Mocara: The disk is full."]


def test_kimodo_comes_only_with_a_yes_and_then_is_the_default(
    hub, set_up_machine, open_editor, quick_doctor, monkeypatch
):
    editor, blocked_others = open_editor(), []
    monkeypatch.setattr(stages, "run_setup", lambda *_, **__: None)
    monkeypatch.setattr(stages, "_verify", lambda *_: blocked_others.append(sys.modules["mocara.editor.setup"].running))
    *terms, last = answer(editor, f'py Mocara.Setup("{KIMODO}")')
    assert len(terms) == 4 and "NVIDIA Open Model License" in terms[0] and hub.requests == []
    editor.console(last.partition("run: ")[2])
    editor.run_until_idle()
    assert problems(editor) == [] and blocked_others == [False] and stages.default_model() == KIMODO
