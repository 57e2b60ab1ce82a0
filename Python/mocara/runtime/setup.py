"""Set-up: creating or repairing the worker's environment and the editor's packages."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from mocara.runtime import environment, torch_build
from mocara.runtime.environment import RECEIPT_NAME, Receipt, damaged_packages, installed_packages
from mocara.runtime.errors import InputError, MocaraError
from mocara.runtime.installer import Installer
from mocara.runtime.locks import locked
from mocara.runtime.paths import cache_dir, resources_dir
from mocara.runtime.processes import run_process
from mocara.runtime.requirements import editor_requirements, package_name, worker_requirements

NEWEST_PYTHON = (3, 15)  # that every package is known to have a build for


def run_setup(
    base_python: str | Path,
    on_progress: Callable[[str], None],
    *,
    editor_packages: bool = False,
    extras: Sequence[str] = (),
) -> Path:
    """Install whatever is missing, and return the worker's interpreter. Blocks, so call it off the game thread.

    `base_python` is the interpreter that is running Mocara, and needs pip. `on_progress` gets one line for each step;
    an exception from it stops set-up, which the next run resumes. `extras` names extras of `pyproject.toml`.
    """
    installer = Installer(Path(base_python).absolute(), on_progress)
    say_once = cache(on_progress)
    try:
        with locked(cache_dir() / "setup.lock", lambda: say_once("Waiting for another set-up to finish")):
            _set_up_worker(installer, extras)
            if editor_packages:
                _set_up_editor(installer)
    except OSError as error:
        cause = f"{error.strerror} ({error.filename})" if error.filename else str(error)
        raise MocaraError(f"Set-up stopped: {cause}. Put that right, then run set-up again.") from error
    return environment.worker_python()


def _set_up_worker(installer: Installer, extras: Sequence[str]) -> None:
    folder, requirements = environment.venv_dir(), worker_requirements(extras)
    if not any((folder / name).exists() for name in ("pyvenv.cfg", RECEIPT_NAME)) and any(folder.glob("*")):
        raise InputError(f"{folder} holds other files and is no virtual environment. Set VENV to an empty folder.")
    before, target = Receipt.read(folder), torch_build.torch_target()
    damaged = damaged_packages(environment.worker_packages_dir(), before)
    new_target = bool(target) and before.torch_target not in ("", target)
    replace_torch = new_target or not torch_build.suits(torch_build.installed_torch(), target)
    if environment.worker_is_ready(extras) and not (damaged or replace_torch):
        return

    installer.on_progress(_licences())
    with _changing(folder, environment.worker_packages_dir(), before):
        if not environment.worker_python_exists():
            _create_venv(installer, folder)
        options = ["--python", str(environment.worker_python()), *_prepare_repair(damaged)]
        torch = next(line for line in requirements if package_name(line) == "torch")
        if replace_torch or damaged or not before.covers([torch]):
            installer.on_progress(f"Installing PyTorch for {target or 'the CPU'}")
            replacing = ["--reinstall-package=torch"] if replace_torch else []
            torch_build.install_torch(installer, torch, target, [*options, *replacing])
        installer.on_progress("Installing the worker's packages")
        others = [line for line in requirements if line != torch]
        installer.install("the worker's packages", others, *options)
    installed = installed_packages(environment.worker_packages_dir())
    Receipt(requirements, installed, target or before.torch_target).write(folder)


@contextmanager
def _changing(folder: Path, packages_dir: Path, before: Receipt) -> Iterator[None]:
    """A kill leaves the folder marked unfinished. A failure that harmed nothing, such as a download's, does not."""
    Receipt(torch_target=before.torch_target).write(folder)
    try:
        yield
    except MocaraError:
        if not damaged_packages(packages_dir, before):
            before.write(folder)
        raise


def _create_venv(installer: Installer, folder: Path) -> None:
    base = environment.python_release(run_process([installer.base_python, "-V"]).stdout)
    # The packages of an environment that has lost its Python load only in that same release.
    wanted = environment.worker_python_release() or min(base or NEWEST_PYTHON, NEWEST_PYTHON)
    version = "{}.{}".format(*wanted)
    # Given only a version, uv finds that Python on this computer or downloads it.
    python = installer.base_python if wanted == base else version
    installer.on_progress(f"Creating a Python {version} environment in {folder}")
    installer.uv("create the environment", "venv", "--no-project", "--allow-existing", "--python", python, folder)


def _set_up_editor(installer: Installer) -> None:
    folder, requirements = environment.editor_packages_dir(), editor_requirements()
    damaged = damaged_packages(folder, Receipt.read(folder))
    if environment.editor_is_ready() and not damaged:
        return
    with _changing(folder, folder, Receipt.read(folder)):
        installer.on_progress(f"Installing the editor's packages, with Qt under the LGPL 3. {_licences()}")
        # Copies, since a link to a library that the editor has loaded is locked wherever else it is.
        options = ["--python", str(installer.base_python), "--target", str(folder), "--link-mode", "copy"]
        installer.install("the editor's packages", requirements, *options, *_prepare_repair(damaged))
    Receipt(requirements, installed_packages(folder)).write(folder)


def _licences() -> str:
    return f"The packages' licences are listed in {resources_dir().parent / 'THIRD_PARTY_NOTICES.md'}"


def _prepare_repair(infos: Sequence[Path]) -> list[str]:
    """uv's options for installing damaged packages again. It passes over those that Mocara does not need."""
    for info in infos:
        if info.is_dir() and not (info / "METADATA").is_file():  # uv would stop at it
            shutil.rmtree(info)
    return [f"--reinstall-package={info.name.partition('-')[0]}" for info in infos if info.is_dir()]
