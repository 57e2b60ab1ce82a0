import importlib.util
import sys
import venv

import numpy
import pytest

from mocara.runtime import environment
from mocara.runtime.environment import RECEIPT_NAME, Receipt
from mocara.runtime.requirements import editor_requirements, package_name, worker_requirements


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MOCARA_CACHE_DIR", str(tmp_path))
    monkeypatch.delenv("VENV", raising=False)
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture
def folder():
    venv.create(environment.venv_dir(), symlinks=sys.platform != "win32")
    Receipt(worker_requirements()).write(environment.venv_dir())
    return environment.venv_dir()


def test_the_environment_is_per_user_unless_named(tmp_path, monkeypatch):
    assert environment.venv_dir() == tmp_path / "venv"
    monkeypatch.setenv("VENV", str(tmp_path / "own"))
    assert environment.worker_python().is_relative_to(tmp_path / "own")
    assert not environment.worker_is_ready()


def test_the_worker_is_ready_only_for_what_was_installed(folder):
    assert environment.worker_is_ready()
    assert not environment.worker_is_ready(["dev"])
    Receipt(worker_requirements(["dev"])).write(folder)
    assert environment.worker_is_ready()
    Receipt([line.replace("numpy>=", "numpy<") for line in worker_requirements()]).write(folder)
    assert not environment.worker_is_ready()


@pytest.mark.parametrize("content", [b"", b"[]", b'{"unknown": 1}'])
def test_a_damaged_receipt_means_not_ready(folder, content):
    (folder / RECEIPT_NAME).write_bytes(content)
    assert not environment.worker_is_ready()


def test_the_worker_is_not_ready_once_its_base_python_has_gone(folder):
    (folder / "pyvenv.cfg").write_text(f"home = {folder / 'uninstalled engine'}\n", encoding="utf-8")
    assert not environment.worker_is_ready()


def test_the_editor_gets_a_short_list_within_the_workers_bounds():
    names = set(map(package_name, editor_requirements()))
    assert names == {"numpy", "pillow", "pydantic", "pygltflib", "pyside6_essentials", "scipy", "threadpoolctl"}
    assert {line for line in worker_requirements() if package_name(line) == "pydantic"} < set(editor_requirements())


def test_a_new_package_list_gets_a_new_folder(monkeypatch):
    before = environment.editor_packages_dir()
    monkeypatch.setattr(environment, "editor_requirements", lambda: ["numpy>=9"])
    assert environment.editor_packages_dir() != before


def test_a_licence_text_that_windows_cannot_reach_is_no_damage(tmp_path):
    (info := tmp_path / "torch-2.13.dist-info").mkdir()
    (info / "INSTALLER").touch()
    (info / "RECORD").write_text(f"torch.py,,\n{info.name}/licenses/third_party/LICENSE.txt,,\n")
    assert environment.damaged_packages(tmp_path, Receipt()) == [info]
    (tmp_path / "torch.py").touch()
    assert environment.damaged_packages(tmp_path, Receipt()) == []


def test_editor_packages_join_last_and_only_when_complete():
    packages = environment.editor_packages_dir()
    packages.mkdir(parents=True)
    for name in ("numpy", "only_ours"):
        (packages / f"{name}.py").touch()
    before = list(sys.path)
    assert not environment.add_editor_packages()
    assert sys.path == before

    Receipt(editor_requirements()).write(packages)
    assert environment.add_editor_packages()
    assert environment.add_editor_packages()
    assert sys.path == [*before, str(packages)]
    assert importlib.util.find_spec("only_ours")
    assert importlib.machinery.PathFinder.find_spec("numpy").origin == numpy.__file__
