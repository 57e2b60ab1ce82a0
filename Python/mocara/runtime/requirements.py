"""Which packages each part of Mocara needs. The lists stand once, in `pyproject.toml`."""

import re
import tomllib
from collections.abc import Iterable
from typing import Any

from mocara.runtime.errors import MocaraError
from mocara.runtime.paths import resources_dir


def package_name(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement, maxsplit=1)[0].lower()


def worker_requirements(extras: Iterable[str] = ()) -> list[str]:
    project = _pyproject()["project"]
    return [*project["dependencies"], *(line for extra in extras for line in project["optional-dependencies"][extra])]


def editor_requirements() -> list[str]:
    """The editor's short list, with the worker's version bounds for the same packages."""
    own = _pyproject()["tool"]["mocara"]["editor-packages"]
    names = set(map(package_name, own))
    return [*own, *(line for line in worker_requirements(["lab"]) if package_name(line) in names)]


def pinned_uv_version() -> str:
    return next(line for line in worker_requirements(["dev"]) if package_name(line) == "uv").partition("==")[2]


def _pyproject() -> dict[str, Any]:
    path = resources_dir().parent / "pyproject.toml"
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise MocaraError(f"{path} is missing or damaged. Copy the whole Mocara folder again.") from error
