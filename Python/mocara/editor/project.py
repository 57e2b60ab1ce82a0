"""What every command but Setup starts from: the project's settings, and the packages."""

from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from mocara.editor import paths, setup
from mocara.editor.dispatcher import Steps, in_background
from mocara.runtime import environment
from mocara.runtime.errors import InputError
from mocara.runtime.settings import Settings, load_settings

# All that the rest of `editor` imports from below, or that imports it in turn.
_HEAVY_MODULES = (
    *("authoring.project_mappings", "authoring.request", "authoring.source_motion", "authoring.typed_names"),
    *("motion.pose_csv", "retarget.check", "retarget.engine_result", "retarget.rig_setup"),
    *("authoring.character_ranking", "authoring.provenance_tags"),
    *("authoring.locomotion", "authoring.clip_edits", "authoring.shots.run"),
    *("authoring.sequencer.blocking", "authoring.sequencer.keyed_fingers"),
)
_SCIPY_PARTS = "linalg", "ndimage", "spatial.transform"  # which would else load at their first use, on any thread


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
        for module in _HEAVY_MODULES:
            import_module(f"mocara.{module}")
        for module in _SCIPY_PARTS:
            import_module(f"scipy.{module}")
    except ImportError as error:
        raise InputError(f"A package does not load ({error}). Run py Mocara.Setup, then restart the editor.") from error
