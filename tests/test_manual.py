"""The manual is true: its commands and scripts run as they are written, and its links lead somewhere."""

import json
import re
import shlex
import shutil
from importlib import import_module

import pytest

from mocara.motion import soma
from mocara.motion.files.gltf import figure_glb
from mocara.runtime.launcher import WorkerOptions, open_worker
from tests.command_line import mocara
from tests.manual import PAGES, ROOT, shown

# These install, open a window or run the tests. Each has tests of its own.
ELSEWHERE = ("setup", "lab", "test", "dev")
COMMANDS = [line for line in shown(r"^    (?:mocara|python run\.py) (.+)$") if line.split()[0] not in ELSEWHERE]
SCRIPTS = [script for script in shown(r"^```python\n((?:.*\n)+?)```") if "SimulatedEditor" not in script]
JOB = "d8933f91fc56"
PINS = [{"type": "root2d", "frame_indices": [45], "smooth_root_2d": [[0, 1]]}]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A user's, with the files that the manual names and a worker as `mocara serve` keeps one."""
    folder = tmp_path_factory.mktemp("manual")
    takes = folder / "mocara-takes"
    with open_worker(WorkerOptions(takes, port=0)) as worker:
        for name, prompt in [("idle", "A person stands"), ("walk", "A person walks forward")]:
            job = worker.run("/generate", {"prompt": prompt, "seed": 1, "candidate_count": 2, "quality": "preview"})
            for suffix, file in job["candidates"][0]["files"].items():
                shutil.copy(takes / file, folder / f"{name}.{suffix}")
        shutil.copy(folder / "walk.npz", folder / "take.npz")
        for name in ("hero", "other"):
            (folder / f"{name}.glb").write_bytes(figure_glb(soma.SOMA77))
        (folder / "pins.json").write_text(json.dumps(PINS))
        (folder / "shot.json").write_text(json.dumps({"prompt": "A person walks", "duration": 2, "constraints": PINS}))
        mocara("clean", "take.npz", "--out", "clean.npz", cwd=folder)
        yield folder, job["job_id"]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_runs_and_prints_or_writes_its_result(folder, command):
    place, job = folder
    arguments = shlex.split(command.replace(JOB, job))
    printed = mocara(*arguments, cwd=place)
    assert (place / arguments[arguments.index("--out") + 1]).exists() if "--out" in arguments else printed


@pytest.mark.parametrize("script", SCRIPTS, ids=range(len(SCRIPTS)))
def test_a_script_runs(folder, script, monkeypatch):
    monkeypatch.chdir(folder[0])
    exec(script, names := {})
    assert {"record", "clip", "vectors", "finished"} & names.keys()


def test_the_python_names_exist():
    rows = re.findall(r"^\| (`.+?) \|", (ROOT / "docs" / "python.md").read_text("utf-8"), re.MULTILINE)
    assert len(rows) > 5
    for row in rows:
        module = ""
        for name in re.findall("`(.+?)`", row):
            path, _, member = name.rpartition(".")
            module = path or module
            assert callable(getattr(import_module(f"mocara.{module}"), member)), name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_page_and_heading(page):
    for file, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((?!http)(.+?)\)", page.read_text("utf-8"))
    ):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.+)$", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], file


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES if page.parent.name == "docs" and f"docs/{page.name}" not in readme] == []
