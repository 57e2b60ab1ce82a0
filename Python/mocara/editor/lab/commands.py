"""Opening the Lab's window, and what the console and the menus do with it. This loads without the packages."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

import unreal

from mocara.editor import browser, dialogs, log, paths, qt_host, setup
from mocara.editor.action import in_project
from mocara.editor.dispatcher import CancelledError, Steps, in_background
from mocara.editor.project import load_packages
from mocara.runtime import environment
from mocara.runtime.errors import InputError
from mocara.runtime.files import write_output
from mocara.runtime.settings import output_dir

if TYPE_CHECKING:
    from mocara.lab.window import LabWindow

_IMAGE_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
_FIRST_RUN = (
    "The Animation Lab needs Mocara's Python packages, which are not installed yet. Setup downloads them into your "
    "user folder, and the editor can be used meanwhile.\n\nRun Setup now?"
)

_window: "LabWindow | None" = None
_unseen_clip: Path | None = None  # what LoadClip loaded while the Lab was closed
_clips_loading = 0


def open_tab() -> Steps[None]:
    if not (setup.running or (yield from in_background(lambda _: environment.editor_is_ready()))):
        if not dialogs.confirm_natively("Mocara", _FIRST_RUN):
            raise CancelledError("The Lab opens once its packages are installed. Run: py Mocara.Setup")
        yield from setup.set_up()
    yield from _lab()


def open_take(record: Path, mesh_path: str = "", candidate: int | None = None) -> Steps[None]:
    (yield from _lab(mesh_path, show_unseen=False)).open_record(record, candidate)


def open_mesh() -> Steps[None]:
    if not (meshes := browser.selected(unreal.SkeletalMesh)):
        raise InputError("Select a skeletal mesh in the Content Browser first.")
    yield from _lab(meshes[0].get_path_name())


def open_asset() -> Steps[None]:
    if not (sequences := browser.selected(unreal.AnimSequence)):
        raise InputError("Select an animation that Mocara generated in the Content Browser first.")
    yield from _load()
    from mocara.editor.lab import takes

    yield from open_take(*(yield from takes.origin(sequences[0], output_dir(paths.project_dir()))))


def edit_track() -> Steps[None]:
    from mocara.editor.sequencer import selection

    if (body := selection.current()) is None or not body.has_track:
        raise InputError("Select a character that has a Mocara track in Sequencer first.")
    (yield from _lab(body.mesh.get_path_name() if body.mesh else "")).show_selected_track()


def load_clip(file: str) -> Steps[None]:
    """The Lab shows it too: now, or else when it opens."""
    global _unseen_clip, _clips_loading
    _clips_loading += 1
    try:
        yield from in_project("clip_import", "load_clip", file)
    finally:
        _clips_loading -= 1
    from mocara.authoring.forms.typed_names import typed_path

    _unseen_clip = typed_path(file, paths.project_dir())
    if qt_host.is_open(_window):
        yield from _lab()


def set_view(view: str) -> Steps[None]:
    (yield from _lab()).set_view(view)


def capture(image: str, delay_s: float, frame: int | None) -> Steps[None]:
    due_s = time.monotonic() + delay_s
    yield from _load()
    from mocara.authoring.forms.typed_names import typed_path
    from mocara.lab.application import encoded

    path = typed_path(image, paths.project_dir())
    if not (kind := _IMAGE_FORMATS.get(path.suffix.lower())):
        raise InputError(f"{path.name} does not end in .png or .jpg. Name a file such as Saved/take.png.")
    window = yield from _lab()
    while qt_host.is_open(window) and (time.monotonic() < due_s or _clips_loading or not window.is_settled):
        yield
    if not qt_host.is_open(window):
        raise CancelledError("The Lab was closed, so no picture was saved.")
    picture = window.capture(frame)
    yield from in_background(lambda _: write_output(path, encoded(picture, kind)))
    log.say(f"Saved a picture of the Lab's viewport to {path}")


def _load() -> Steps[None]:
    yield from load_packages()
    yield from qt_host.require("lab.window", "motion.live_pose")


def _lab(mesh_path: str = "", *, show_unseen: bool = True) -> "Steps[LabWindow]":
    """Open and in front. Without a mesh, an open Lab keeps its character, and a new one has the project's target."""
    global _window, _unseen_clip
    yield from _load()
    from mocara.editor.lab import tracks
    from mocara.editor.lab.host import host
    from mocara.lab.window import LabWindow

    yield
    if _window is None or not qt_host.is_open(_window):
        host.choose_mesh(mesh_path)
        _window = LabWindow(host)
        _window.destroyed.connect(tracks.forget)
        _window.destroyed.connect(lambda: None if qt_host.is_open(_window) else host.release())
    elif mesh_path and host.choose_mesh(mesh_path):
        _window.reload_character()
    qt_host.show(_window)
    if _unseen_clip and show_unseen:
        _window.open_clip(_unseen_clip)
    _unseen_clip = None
    return _window
