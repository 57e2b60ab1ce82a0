import ast
import json
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
import uv
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder

from mocara.runtime.processes import child_environment, run_process
from mocara.runtime.requirements import package_name, worker_requirements

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The source distribution, unpacked."""
    folder = tmp_path_factory.mktemp("sdist")
    with tarfile.open(next(SdistBuilder(str(ROOT)).build(directory=str(folder)))) as archive:
        archive.extractall(folder / "unpacked", filter="data")
    return next((folder / "unpacked").iterdir())


@pytest.fixture(scope="module")
def installed(source, tmp_path_factory):
    """The wheel built from it, unpacked."""
    folder = tmp_path_factory.mktemp("wheel")
    with zipfile.ZipFile(next(WheelBuilder(str(source)).build(directory=str(folder), versions=["standard"]))) as wheel:
        wheel.extractall(folder / "unpacked")
    return folder / "unpacked"


def files_in(folder, pattern="*"):
    return {path.relative_to(folder) for path in folder.rglob(pattern) if path.is_file()}


def test_the_wheel_holds_the_package_its_resources_and_its_notices(installed):
    info, package = sorted(installed.iterdir(), key=lambda path: path.name == "mocara")
    for pattern in ("*.py", "*.svg"):
        assert files_in(package, pattern) == files_in(ROOT / "Python" / "mocara", pattern)
    assert files_in(package / "Resources") == files_in(ROOT / "Resources")
    assert files_in(info / "licenses") == {Path("LICENSE"), Path("THIRD_PARTY_NOTICES.md")}
    assert "mocara = mocara.cli:main" in (info / "entry_points.txt").read_text()


def test_tests_and_developer_tools_are_not_shipped(source, installed):
    parts = {part for path in files_in(source) | files_in(installed) for part in path.parts}
    assert not parts & {"tests", "devtools", ".ci"}


def test_the_installed_package_finds_its_own_files(installed, tmp_path):
    code = "from mocara.runtime import paths, requirements as r; print(paths.resources_dir(), r.worker_requirements())"
    result = run_process(
        [sys.executable, "-S", "-B", "-c", code], extra_environment={"PYTHONPATH": str(installed)}, cwd=tmp_path
    )
    assert result.stdout == f"{installed / 'mocara' / 'Resources'} {worker_requirements()}\n"


@pytest.fixture
def installed_from_git(tmp_path):
    """From a repository of the checkout as it stands, so only what Git would carry is there."""
    repository, target = tmp_path / "my repo.git", tmp_path / "my packages"
    subprocess.run(["git", "init", "-q", "--bare", repository], check=True)
    git = ["git", "--git-dir", repository, "--work-tree", ROOT, "-c", "user.name=Test", "-c", "user.email=test@invalid"]
    subprocess.run([*git, "add", "--all"], check=True, cwd=ROOT)
    subprocess.run([*git, "commit", "-qm", "All", "--no-gpg-sign", "--no-verify"], check=True, cwd=ROOT)
    install = [uv.find_uv_bin(), "pip", "install", "--python", sys.executable, "--no-deps", "--no-build-isolation"]
    subprocess.run([*install, "--no-cache", "--target", target, f"git+{repository.as_uri()}"], check=True, cwd=tmp_path)
    return target


def test_an_install_from_git_equals_the_wheel_and_makes_a_take(installed_from_git, installed, tmp_path):
    def contents(folder):
        return {name: (folder / name).read_bytes() for name in files_in(folder)}

    assert contents(installed_from_git / "mocara") == contents(installed / "mocara")
    command = shutil.which("mocara", path=installed_from_git / "bin")
    result = subprocess.run(
        [command, "generate", "A person waves", "--seconds", "1", "--steps", "2", "--json"],
        env=child_environment({"PYTHONPATH": str(installed_from_git), "MOCARA_PORT": "0"}),
        cwd=tmp_path,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert result.returncode == 0, result.stderr
    files = json.loads(result.stdout)["candidates"][0]["files"]
    assert all((tmp_path / "mocara-takes" / files[suffix]).stat().st_size for suffix in ("bvh", "npz"))


def test_runtime_and_the_script_import_only_the_standard_library():
    imported = set()
    for path in [ROOT / "run.py", *(ROOT / "Python" / "mocara" / "runtime").rglob("*.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported.update(alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    assert imported - sys.stdlib_module_names == {"mocara"}


def test_only_qts_modules_under_the_lgpl_are_used():
    """The wheel also holds some under the GPL alone, which Unreal's licence forbids."""
    code = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "Python" / "mocara").rglob("*.py"))
    named = set(re.findall(r"\bQt[A-Z3]\w+", code))
    assert {"QtCore", "QtGui", "QtWidgets"} <= named <= {"QtCore", "QtGui", "QtWidgets", "QtSvg"}
    assert "PyQt" not in code


def test_the_notices_name_every_package_and_model():
    notices = (ROOT / "THIRD_PARTY_NOTICES.md").read_text(encoding="utf-8").lower()
    models = re.findall(r'"repo": "(.+?)"', (ROOT / "Resources" / "manifest.json").read_text(encoding="utf-8"))
    names = [*map(package_name, worker_requirements(["lab"])), *models]
    assert [name for name in names if f"`{name.lower()}`" not in notices] == []
