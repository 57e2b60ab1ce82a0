import json
import runpy
import subprocess
import sys
from concurrent.futures import Future

import pytest

from mocara.lab import setup_banner
from mocara.runtime.doctor import Check
from mocara.runtime.errors import MocaraError
from mocara.runtime.manifest import KIMODO
from mocara.runtime.paths import PACKAGE_DIR
from mocara.runtime.requirements import worker_requirements
from mocara.runtime.settings import DEFAULTS, load_settings, settings_path
from tests.command_line import refusal


@pytest.fixture
def set_ups(no_worker):
    started = []
    no_worker.set_up = lambda model, say: started.append((model, say, Future())) or started[-1][2]
    return started


def test_the_banner_shows_a_problem_until_setup_has_mended_it(open_lab, no_worker, set_ups, monkeypatch):
    problems = [Check("Model files", "MISSING", "The encoder is absent.", "Run Setup."), Check("Disk", "OK", "Room.")]
    monkeypatch.setattr(setup_banner, "run_doctor", lambda *_: list(problems))
    lab = open_lab(no_worker)
    banner = lab.window.banner
    lab.until(lambda: banner.text.text() == "Model files: The encoder is absent. Run Setup.")

    lab.click(banner.run_setup)
    _, say, outcome = set_ups[0]
    say("Downloading: 40%")
    lab.until(lambda: banner.text.text() == "Downloading: 40%")
    assert not banner.run_setup.isEnabled()
    outcome.set_exception(MocaraError("The disk is full."))
    lab.until(banner.run_setup.isEnabled)
    assert banner.text.text().startswith("Setup failed. The disk is full. Model files")

    lab.click(banner.run_setup)
    del problems[0]
    set_ups[1][2].set_result(None)
    lab.until(banner.isHidden)
    assert lab.status == "Mocara is ready."

    monkeypatch.setattr(setup_banner, "run_doctor", None)  # a second window checks nothing
    assert open_lab(no_worker).window.banner.isHidden()


def test_kimodo_is_fetched_only_once_its_licences_are_accepted(open_lab, no_worker, set_ups):
    lab = open_lab(no_worker)
    lab.until(lambda: lab.window.badge.get_kimodo.isVisible() and lab.window.banner.isHidden())
    for answer in ("Cancel", "Accept Licences and Download"):
        assert not set_ups
        lab.click(lab.window.badge.get_kimodo)
        offer = lab.message("Accept Licences and Download")
        assert all(word in offer.text() for word in ("nvidia/Kimodo", "Llama", "GB", "https://"))
        lab.answer(offer, answer)
    assert [model for model, _, _ in set_ups] == [KIMODO]


def test_settings_are_saved_whole_or_not_at_all(open_lab, no_worker, monkeypatch):
    path = settings_path(no_worker.settings_dir)
    path.write_text('\ufeff{"bAutoStartSidecar": false, "IdleReleaseMinutes": 0.125, "EncoderVramGB": "4"}', "utf-8")
    monkeypatch.setenv("MOCARA_PORT", "9001")
    before, lab = path.read_bytes(), open_lab(no_worker)
    lab.press("Ctrl+,")
    page = lab.dialog("Mocara Settings")
    assert set(page.fields) == set(DEFAULTS)
    lab.type(page.fields["FootPlantingStrength"], 0.25)
    lab.type(page.fields["GeneratedPath"], "C:\\clips")
    lab.answer(page, "Save")
    assert "must be a content folder" in page.problem.text() and path.read_bytes() == before

    lab.type(page.fields["GeneratedPath"], "/Game/動き")
    lab.answer(page, "Save")
    assert json.loads(path.read_bytes()) == {
        "Version": 1,
        "bAutoStartSidecar": False,
        "IdleReleaseMinutes": 0.125,
        "EncoderVramGB": 0,
        "FootPlantingStrength": 0.25,
        "GeneratedPath": "/Game/動き",
    }
    assert load_settings(no_worker.settings_dir).foot_planting_strength == 0.25


@pytest.mark.parametrize("text", ['{"TargetMesh": "/Game/Hero",', '{"Version": 2}', '{"TargetMsh": "/Game/Hero"}'])
def test_a_settings_file_that_is_not_understood_is_never_replaced(open_lab, no_worker, text):
    (path := settings_path(no_worker.settings_dir)).write_text(text)
    lab = open_lab(no_worker)
    lab.menu("Edit", "Settings…")
    lab.answer(page := lab.dialog("Mocara Settings"), "Save")
    assert page.problem.text().startswith("Nothing was saved.") and path.read_text() == text


def test_the_command_refuses_bad_options_in_one_line(tmp_path):
    assert "--character" in refusal("lab", "--mapping", "bones.json", cwd=tmp_path)
    assert "hero.glb" in refusal("lab", "--character", "hero.glb", cwd=tmp_path)


def test_the_command_opens_the_window(tmp_path):
    code = """
import sys
from mocara import cli
from mocara.lab.application import application
type(application()).exec = lambda qt: print(*(each.windowTitle() for each in qt.topLevelWidgets() if each.isVisible()))
cli.main()
"""
    line = [sys.executable, "-c", code, "lab", "--out", tmp_path]
    done = subprocess.run(line, cwd=PACKAGE_DIR.parent, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "Mocara Animation Lab\n"), done.stderr


def test_the_window_opens_without_the_packages_that_it_seldom_needs():
    code = "import sys, mocara.lab.alone; sys.exit(any(map(sys.modules.get, ('scipy.ndimage', 'PIL'))))"
    assert subprocess.run([sys.executable, "-c", code], cwd=PACKAGE_DIR.parent).returncode == 0


def test_the_command_says_how_to_get_qt(monkeypatch):
    from mocara.commands import lab

    monkeypatch.setattr(lab, "find_spec", lambda name: None)
    with pytest.raises(MocaraError, match=r"\[lab\]"):
        lab.lab()


def test_run_py_installs_qt_for_the_lab(monkeypatch):
    asked = []

    def stop(*_, extras):
        asked.extend(worker_requirements(extras))
        raise MocaraError("Far enough.")

    monkeypatch.setattr("mocara.runtime.setup.run_setup", stop)
    monkeypatch.setattr("sys.path", [*sys.path])
    assert runpy.run_path(str(PACKAGE_DIR.parents[1] / "run.py"))["main"](["lab"]) == 1
    assert any(line.startswith("PySide6") for line in asked)
