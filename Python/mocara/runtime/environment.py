"""Where set-up puts the worker's and the editor's packages, and whether they are there. Starts no process."""

import csv
import hashlib
import importlib
import json
import os
import re
import site
import sys
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from mocara.runtime.files import write_atomically
from mocara.runtime.paths import cache_dir
from mocara.runtime.requirements import editor_requirements, worker_requirements

RECEIPT_NAME = "mocara-setup.json"
RECEIPT_VERSION = 1


@dataclass(frozen=True)
class Receipt:
    """What a finished set-up left in a folder. It is emptied first and filled last, so an interruption shows."""

    requirements: list[str] = field(default_factory=list)
    installed: list[str] = field(default_factory=list)  # names of .dist-info folders, dependencies included
    torch_target: str = ""
    version: int = RECEIPT_VERSION

    @classmethod
    def read(cls, folder: Path) -> "Receipt":
        try:
            receipt = cls(**json.loads((folder / RECEIPT_NAME).read_bytes()))
        except (OSError, ValueError, TypeError):
            return cls()
        return receipt if receipt.version == RECEIPT_VERSION else cls()

    def write(self, folder: Path) -> None:
        write_atomically(folder / RECEIPT_NAME, json.dumps(asdict(self), indent=2).encode())

    def covers(self, requirements: Iterable[str]) -> bool:
        return set(requirements) <= set(self.requirements)


def venv_dir() -> Path:
    """The worker's virtual environment: `VENV`, or one per user."""
    override = os.environ.get("VENV")
    return Path(override).expanduser().resolve() if override else cache_dir() / "venv"


def worker_python() -> Path:
    """The interpreter of the worker's environment. Check `worker_is_ready` before starting it."""
    return venv_dir() / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def worker_python_exists() -> bool:
    """False also when the Python that the environment was made from has gone, as with an uninstalled engine."""
    home = _venv_setting("home")
    return bool(home) and worker_python().is_file() and Path(home).is_dir()


def worker_python_release() -> tuple[int, int] | None:
    """Of the Python that the environment was made from, even if that has gone."""
    return python_release(_venv_setting("version"))


def python_release(text: str) -> tuple[int, int] | None:
    """(3, 11) from "Python 3.11.8"."""
    return (3, int(found[1])) if (found := re.search(r"\b3\.(\d+)", text)) else None


def _venv_setting(start: str) -> str:
    """By the start of its name, since uv writes `version_info` where `venv` writes `version`."""
    try:
        lines = (venv_dir() / "pyvenv.cfg").read_text(encoding="utf-8", errors="replace").splitlines()
    except OSError:
        return ""
    return next((line.partition("=")[2].strip() for line in lines if line.startswith(start)), "")


def worker_packages_dir() -> Path:
    return next(venv_dir().glob("lib/python3*/site-packages"), venv_dir() / "Lib" / "site-packages")


def worker_is_ready(extras: Iterable[str] = ()) -> bool:
    """Whether set-up has finished for the packages that this version of Mocara asks for."""
    return worker_python_exists() and Receipt.read(venv_dir()).covers(worker_requirements(extras))


def editor_packages_dir() -> Path:
    """Each package list gets a folder of its own, because Windows locks the libraries that an editor has loaded."""
    digest = hashlib.sha256("\n".join(editor_requirements()).encode()).hexdigest()[:8]
    return cache_dir() / "editor-packages" / f"{sys.implementation.cache_tag}-{digest}"


def editor_is_ready() -> bool:
    return Receipt.read(editor_packages_dir()).covers(editor_requirements())


def add_editor_packages() -> bool:
    """Make the editor's packages importable, or return False if set-up has not installed them.

    They go last on `sys.path`: other plugins share the interpreter, and keep the versions that they brought.
    """
    if not editor_is_ready():
        return False
    site.addsitedir(str(editor_packages_dir()))
    importlib.invalidate_caches()
    return True


def installed_packages(packages_dir: Path) -> list[str]:
    return sorted(info.name for info in packages_dir.glob("*.dist-info"))


def damaged_packages(packages_dir: Path, receipt: Receipt) -> list[Path]:
    """The `.dist-info` folders of packages that are gone or lack files, after an interruption or a virus scanner."""

    def is_whole(info: Path) -> bool:
        # uv writes INSTALLER after a package's files and commands.
        if not all((info / name).is_file() for name in ("INSTALLER", "RECORD")):
            return False
        with (info / "RECORD").open(encoding="utf-8", errors="replace", newline="") as record:
            names = [row[0] for row in csv.reader(record) if row and not row[0].endswith(".pyc")]
        # PyTorch's licence texts lie so deep that they can pass 260 characters, which Windows would call missing.
        needed = (name for name in names if not name.startswith(f"{info.name}/licenses/"))
        return bool(names) and all(os.access(f"{packages_dir}/{name}", os.F_OK) for name in needed)

    infos = (packages_dir / name for name in {*receipt.installed, *installed_packages(packages_dir)})
    return [info for info in infos if not is_whole(info)]
