import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from devtools.package_plugin import ROOT, package
from mocara.runtime import environment
from mocara.runtime.requirements import editor_requirements

IN_THE_EDITOR = """
import json, sys
from pathlib import Path
root, plugin = map(Path, sys.argv[1:])
sys.path.append(str(root))  # for the simulation; the checkout's Python/ is not on the path
from tests.simulated_editor.editor import SimulatedEditor

with SimulatedEditor(plugin.parents[2], plugins=[plugin]) as editor:
    from tests.editor import user
    from tests.editor.sequencer.shots import MANNY, Animator
    from tests.simulated_editor.animator import new_shot
    from tests.simulated_editor.characters import add_character, stand_in_mannequin

    add_character(MANNY, stand_in_mannequin())
    shot = new_shot(end=100)
    animator = Animator(editor, shot, shot.add_character(editor.content.find(MANNY)))
    animator.choose("Add Mocara Track")
    animator.choose("Add Section", at=10)
    animator.choose("Edit Prompt\\N{HORIZONTAL ELLIPSIS}", "A person waves")
    files = [module.__file__ for name, module in sys.modules.items() if name.partition(".")[0] == "mocara"]
    print(json.dumps({
        "menu": "Mocara Tools/Doctor" in user.menu(editor, user.WINDOW),
        "sections": [[each.start, each.end, each.prompt] for each in animator.track.sections()],
        "problems": animator.problems,
        "from_elsewhere": [file for file in files if not Path(file).is_relative_to(plugin)],
    }))
"""


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """The working tree as a repository of its own, with everything committed."""
    checkout = tmp_path_factory.mktemp("git") / "chëck out"
    listed = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard"], cwd=ROOT, encoding="utf-8")
    for name in listed.splitlines():
        if (ROOT / name).is_file() and not name.startswith("tests/data"):
            (checkout / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(ROOT / name, checkout / name)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "core.compression=0"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-verify", "--no-gpg-sign", "-m", "All"]):
        subprocess.run([*git, *arguments], cwd=checkout, check=True, capture_output=True)
    return checkout


@pytest.fixture
def plugin(checkout, tmp_path):
    with zipfile.ZipFile(package(checkout, tmp_path)) as archive:
        archive.extractall(plugins := tmp_path / "Unreal Projects" / "Game" / "Plugins")
    return plugins.resolve() / "Mocara"


def test_the_zip_is_a_whole_plugin_and_nothing_more(checkout, plugin, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    files = [path for path in plugin.parent.rglob("*") if path.is_file()]
    assert not {"tests", "devtools", ".ci"} & {part for path in files for part in path.relative_to(plugin).parts}
    places = [f"{folder.as_posix()}/".encode() for folder in (ROOT, checkout, Path.home())]
    assert [path for path in files if any(place in path.read_bytes() for place in places)] == []
    doctor = subprocess.run([sys.executable, "-S", plugin / "run.py", "doctor"], capture_output=True)
    assert b"MISSING Environment" in doctor.stdout and b"FAIL    Model files" not in doctor.stdout


def test_unpacked_into_a_project_it_starts_and_edits_a_sequence(plugin, tmp_path, monkeypatch):
    monkeypatch.setenv("MOCARA_CACHE_DIR", str(tmp_path / "cache"))
    environment.Receipt(editor_requirements()).write(environment.editor_packages_dir())
    ran = subprocess.run([sys.executable, "-I", "-c", IN_THE_EDITOR, ROOT, plugin], cwd=tmp_path, capture_output=True)
    assert ran.returncode == 0, ran.stderr.decode(errors="replace")
    wanted = {"menu": True, "sections": [[10, 70, "A person waves"]], "problems": [], "from_elsewhere": []}
    assert json.loads(ran.stdout) == wanted


def test_uncommitted_changes_are_refused(checkout, tmp_path):
    (stray := checkout / "Python" / "mocara" / "stray.py").touch()
    with pytest.raises(SystemExit, match=r"stray\.py"):
        package(checkout, tmp_path)
    stray.unlink()
