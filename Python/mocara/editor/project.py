"""What every command but Setup starts from: the project's settings, and the packages."""

from pathlib import Path
from typing import NamedTuple

from mocara.editor import paths, setup
from mocara.editor.dispatcher import Steps, in_background
from mocara.runtime import environment
from mocara.runtime.errors import InputError
from mocara.runtime.settings import Settings, load_settings


class Project(NamedTuple):
    folder: Path
    settings: Settings


def open_project() -> Steps[Project]:
    folder = paths.project_dir()
    settings = yield from in_background(lambda _: load_settings(folder))
    yield from load_packages()
    return Project(folder, settings)


def load_packages() -> Steps[None]:
    if setup.running:
        raise InputError("Setup is still running. Try again when the log says that it is done.")
    yield from in_background(lambda _: _load_packages())


def _load_packages() -> None:
    """Importing NumPy and SciPy takes a second, which the game thread must not spend."""
    if not environment.add_editor_packages():
        raise InputError("The packages are not installed yet. Run: py Mocara.Setup")
    try:
        import mocara.editor.preloaded  # noqa: F401
    except ImportError as error:
        raise InputError(f"A package does not load ({error}). Run py Mocara.Setup, then restart the editor.") from error
