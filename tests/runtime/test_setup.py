"""Set-up with the real pip and uv, offline, on a folder of tiny wheels."""

import os
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pytest
import uv

from mocara.runtime import environment, setup, torch_build
from mocara.runtime.errors import InputError, MocaraError
from mocara.runtime.installer import Installer, InstallError, log_path, parse_pip_options, uv_variables
from mocara.runtime.processes import run_process
from mocara.runtime.requirements import editor_requirements, package_name, pinned_uv_version, worker_requirements
from mocara.runtime.setup import run_setup

RUN_PY = Path(__file__).resolve().parents[2] / "run.py"
# Set-up needs a Python with pip, which an environment made by uv lacks.
BASE_PYTHON = sys._base_executable


def lowest_version(requirement):
    return requirement.partition("=")[2].lstrip("=").partition(",")[0] or "1.0"


TORCH = lowest_version(next(line for line in worker_requirements() if package_name(line) == "torch"))


def write_wheel(folder, name, version, files=None):
    name = name.replace("-", "_")
    info = f"{name}-{version}.dist-info"
    files = {
        **(files or {f"{name}/__init__.py": f"__version__ = {version!r}"}),
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        for path, content in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = 0o100755 << 16
            wheel.writestr(entry, content)


@pytest.fixture(scope="module")
def uv_home(tmp_path_factory):
    """A wheel of the real uv, and a cache that the first test leaves it installed in."""
    folder, program = tmp_path_factory.mktemp("uv"), Path(uv.find_uv_bin())
    script = f"uv-{pinned_uv_version()}.data/scripts/{program.name}"
    write_wheel(folder, "uv", pinned_uv_version(), {script: program.read_bytes()})
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def wheels(tmp_path, uv_home, monkeypatch):
    folder, cache = tmp_path / "wheels", tmp_path / "my cäche"
    folder.mkdir()
    for line in worker_requirements(["dev"]):
        if (name := package_name(line)) != "uv":
            write_wheel(folder, name, f"{TORCH}+cpu" if name == "torch" else lowest_version(line))
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_")) or name == "VENV"]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", f"{folder.as_uri()} {uv_home.as_uri()}")
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("MOCARA_CACHE_DIR", str(cache))
    monkeypatch.setattr(torch_build, "_ask_driver", lambda field: [])
    if (uv_home / "installed").exists():
        shutil.copytree(uv_home / "installed", cache / "uv", copy_function=os.link)
    yield folder
    if (cache / "uv" / pinned_uv_version() / "bin").exists() and not (uv_home / "installed").exists():
        (cache / "uv").rename(uv_home / "installed")
    shutil.rmtree(cache, ignore_errors=True)


def set_up(**options):
    lines = []
    run_setup(BASE_PYTHON, lines.append, **options)
    return lines


def version_in_worker(package):
    code = f"import {package}; print({package}.__version__)"
    return run_process([environment.worker_python(), "-c", code]).stdout.strip()


def test_set_up_installs_everything_and_then_has_nothing_to_do(wheels):
    assert "Installing PyTorch for the CPU" in set_up(editor_packages=True)
    assert environment.worker_is_ready()
    assert environment.editor_is_ready()
    assert version_in_worker("torch") == f"{TORCH}+cpu"
    installed = {path.parent.name for path in environment.editor_packages_dir().glob("*/__init__.py")}
    assert installed == set(map(package_name, editor_requirements()))
    assert set_up(editor_packages=True) == []

    assert "No module named" in version_in_worker("hatchling")
    assert set_up(extras=["dev"])[1:] == ["Installing the worker's packages"]
    assert version_in_worker("hatchling") == "1.0"


def test_the_worker_runs_on_the_python_that_set_it_up(wheels):
    set_up()
    assert environment.worker_python_release() == sys.version_info[:2]


@pytest.mark.parametrize(
    ("base", "earlier", "asked_for"),
    [
        ("3.11.8", "", "base"),
        ("3.15.1", "", "base"),
        ("3.99.0", "", "3.15"),
        ("3.15.1", "version_info = 3.15.0", "base"),
        ("3.15.1", "version_info = 3.11.8", "3.11"),
        ("3.11.8", "version = 3.15.1", "3.15"),
    ],
)
def test_an_environment_keeps_its_release_and_gets_none_too_new(tmp_path, monkeypatch, base, earlier, asked_for):
    monkeypatch.setenv("VENV", str(tmp_path))
    (tmp_path / "pyvenv.cfg").write_text(f"home = uninstalled 3.12\nuv = 0.3.9\n{earlier}\n")
    monkeypatch.setattr(setup, "run_process", lambda _: subprocess.CompletedProcess([], 0, f"Python {base}\n"))
    installer = mock.Mock(base_python="base")
    setup._create_venv(installer, tmp_path)
    assert installer.uv.call_args.args[-3:] == ("--python", asked_for, tmp_path)


def test_the_licences_are_named_when_only_the_editors_packages_are_lacking(wheels):
    set_up()
    (line,) = set_up(editor_packages=True)
    assert "LGPL" in line and Path(line.partition(" listed in ")[2]).is_file()


def test_set_up_repairs_its_packages_and_leaves_others_alone(wheels):
    set_up(editor_packages=True)
    packages = environment.worker_packages_dir()
    (packages / "torch" / "__init__.py").unlink()
    shutil.rmtree(packages / "rich")
    (environment.editor_packages_dir() / "numpy" / "__init__.py").unlink()
    theirs = packages / "theirs-1.0.dist-info" / "METADATA"
    theirs.parent.mkdir()
    theirs.write_text("Metadata-Version: 2.1\nName: theirs\nVersion: 1.0\n")
    (environment.venv_dir() / "pyvenv.cfg").write_text("home = uninstalled engine\n")

    set_up(editor_packages=True)
    assert all(version_in_worker(name)[0].isdigit() for name in ("torch", "rich"))
    assert (environment.editor_packages_dir() / "numpy" / "__init__.py").exists()
    assert theirs.exists()


@pytest.mark.parametrize("lost", ["torch*", "torch-*/*", "torch-*/WHEEL", "torch-*/RECORD", "rich*"])
def test_set_up_completes_a_package_that_is_gone_or_half_installed(wheels, lost):
    set_up()
    for path in list(environment.worker_packages_dir().glob(lost)):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert set_up()
    assert all(version_in_worker(name)[0].isdigit() for name in ("torch", "rich"))
    assert set_up() == []


def test_an_interrupted_set_up_is_not_ready_and_resumes(wheels):
    def interrupt(line):
        if "worker's packages" in line:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_setup(BASE_PYTHON, interrupt)
    assert not environment.worker_is_ready()
    set_up()
    assert environment.worker_is_ready()


def test_of_two_set_ups_at_once_one_waits_for_the_other(wheels):
    with ThreadPoolExecutor() as pool:
        reports = [future.result() for future in [pool.submit(set_up), pool.submit(set_up)]]
    assert min(reports, key=len) == ["Waiting for another set-up to finish"]
    assert environment.worker_is_ready()


def test_a_failed_download_leaves_a_working_installation_in_use(wheels):
    set_up()
    next(wheels.glob("hatchling-*")).unlink()
    with pytest.raises(MocaraError, match="hatchling"):
        set_up(extras=["dev"])
    assert environment.worker_is_ready()


def test_a_failure_is_one_line_with_the_cause_and_the_log(wheels):
    next(wheels.glob("pygltflib-*")).unlink()
    with pytest.raises(MocaraError, match=r"^Could not install the worker's packages: .*pygltflib.*setup\.log$"):
        set_up()
    assert "pygltflib" in log_path().read_text(encoding="utf-8")
    assert not environment.worker_is_ready()


def test_a_folder_of_other_files_is_not_made_into_an_environment(wheels, monkeypatch):
    before = sorted(wheels.iterdir())
    monkeypatch.setenv("VENV", str(wheels))
    with pytest.raises(InputError, match="Set VENV to an empty folder"):
        set_up()
    assert sorted(wheels.iterdir()) == before


def test_a_bad_uv_version_is_refused(wheels, monkeypatch):
    monkeypatch.setenv("UV_VERSION", "../latest")
    with pytest.raises(InputError, match="UV_VERSION must be a release"):
        set_up()


def test_a_new_gpu_gets_a_cuda_build_and_never_the_cpu_build_unasked(wheels, monkeypatch):
    set_up()
    monkeypatch.setattr(torch_build, "find_gpu", lambda: "RTX 5090")
    with pytest.raises(MocaraError, match=r"RTX 5090.*UV_TORCH_BACKEND=cpu"):
        set_up()
    write_wheel(wheels, "torch", f"{TORCH}+cu130")
    set_up()
    assert version_in_worker("torch") == f"{TORCH}+cu130"
    monkeypatch.setattr(torch_build, "find_gpu", lambda: "")  # as while the driver is being updated
    assert set_up() == []


class RecordingInstaller(Installer):
    """Stands in for uv and the indexes. `own_index` says whether PyTorch's can be reached."""

    def __init__(self, own_index, on_pips_index):
        super().__init__(Path(), lambda line: None)
        self.pip_options, self.own_index, self.on_pips_index = {}, own_index, on_pips_index

    def uv(self, goal, *arguments):
        if "--torch-backend" in arguments and not self.own_index:
            raise InstallError("unreachable")
        self.last = " ".join(arguments)
        return f" + torch=={self.on_pips_index}\n"


@pytest.mark.parametrize(
    ("gpu", "named", "own_index", "on_pips_index", "expected"),
    [
        ("RTX 5090", "", True, "2.13.0", "--torch-backend auto torch"),
        ("GTX 1080", "", True, "2.13.0", "--torch-backend cu126 torch"),
        ("RTX 5090", "", False, "2.13.0+cu126", None),
        ("GTX 1080", "", False, "2.13.0+cu130", None),
        ("", "", True, "2.13.0", "--torch-backend cpu torch"),
        ("RTX 5090", "cu126", True, "2.13.0", "--torch-backend cu126 torch"),
        ("", "", False, "2.13.0", " torch==2.13.0"),
        ("RTX 5090", "", False, "2.13.0+cu130", " torch==2.13.0+cu130"),
        ("RTX 5090", "", False, "2.13.0", None),
    ],
)
def test_the_source_of_pytorch_on_windows(monkeypatch, gpu, named, own_index, on_pips_index, expected):
    monkeypatch.setattr(torch_build, "find_gpu", lambda: gpu)
    monkeypatch.setattr(torch_build, "compute_capability", lambda: 6.1 if "GTX" in gpu else 12.0)
    monkeypatch.setattr(torch_build, "sys", type("Windows", (), {"platform": "win32"}))
    monkeypatch.setenv("UV_TORCH_BACKEND", named)
    installer = RecordingInstaller(own_index, on_pips_index)
    if expected:
        torch_build.install_torch(installer, "torch", torch_build.torch_target(), [])
        assert installer.last.endswith(expected)
    else:
        with pytest.raises(InstallError, match="unreachable"):
            torch_build.install_torch(installer, "torch", torch_build.torch_target(), [])


def test_pips_configuration_reaches_uv(tmp_path):
    folders = f"{tmp_path}\n{tmp_path / 'gone'}"
    listing = f"""\
:env:.index-url='https://me:secret@mirror.example/simple'
download.cert='not for installs'
global.cert={str(tmp_path / "our ca.pem")!r}
global.find-links={folders!r}
global.index-url='https://old.example/simple'
install.extra-index-url='\\nhttps://a.example/simple\\nhttps://b.example/simple'
install.timeout='60.0'
"""
    assert uv_variables(parse_pip_options(listing)) == {
        "UV_DEFAULT_INDEX": "https://me:secret@mirror.example/simple",
        "UV_INDEX": "https://a.example/simple https://b.example/simple",
        "UV_FIND_LINKS": tmp_path.as_uri(),
        "UV_HTTP_TIMEOUT": "60",
        "SSL_CERT_FILE": str(tmp_path / "our ca.pem"),
    }


def test_the_script_sets_up_then_hands_over_with_clean_output_and_exit_status(wheels, tmp_path, monkeypatch):
    monkeypatch.setenv("UV_TORCH_BACKEND", "cpu")
    code = "import mocara, sys; print(sys.argv[1:]); sys.exit(7)"
    command = [BASE_PYTHON, RUN_PY, "dev", "python", "-c", code, "a b", "--json"]
    first, second = (subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8") for _ in range(2))
    assert (first.returncode, first.stdout) == (second.returncode, second.stdout) == (7, "['a b', '--json']\n")
    assert "Set-up is complete" in first.stderr
    assert second.stderr == ""


def test_asking_the_script_for_help_installs_nothing(wheels):
    answer = subprocess.run([BASE_PYTHON, RUN_PY, "--help"], capture_output=True, encoding="utf-8", check=True)
    assert "python run.py generate" in answer.stdout and not environment.venv_dir().exists()
