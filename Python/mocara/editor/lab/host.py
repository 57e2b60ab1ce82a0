"""The editor as the Lab's host. The Lab calls it from Qt's slots, so each call only starts a task."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path

from mocara.authoring.game.originals import Original
from mocara.editor import assets, generate, setup
from mocara.editor.action import Place
from mocara.editor.actions import ACTIONS
from mocara.editor.dispatcher import Steps, promised, start
from mocara.editor.doctor import editor_host
from mocara.editor.lab import takes, tracks
from mocara.editor.lab.preview import Preview
from mocara.editor.meshes import Character as Target
from mocara.editor.project import Project, open_project
from mocara.editor.target_mesh import find_target
from mocara.lab.host import Character, Export, MenuEntry, Track
from mocara.motion.clip import Clip
from mocara.retarget.source import SOMA
from mocara.runtime.errors import MocaraError
from mocara.runtime.settings import output_dir

_NAMED = {action.name: action for action in ACTIONS}
_MENU = [action for action in ACTIONS if Place.SEQUENCER in action.places and action.name != "EditInLab"]


class EditorHost:
    def __init__(self) -> None:
        self.runtime, self.worker = editor_host(), generate.worker
        assert self.runtime.project_dir
        self.settings_dir = self.runtime.project_dir
        self.output_dir = output_dir(self.settings_dir)
        self._preview = Preview()
        self._target: Target | None = None
        self._latest_search = object()
        self._chosen_mesh = ""  # in place of the TargetMesh setting
        self._setting_when_chosen: str | None = None

    def choose_mesh(self, path: str) -> bool:
        """Whether that changes the character. An empty path is the project's target."""
        earlier = self._chosen_mesh or (self._target and assets.path_of(self._target.mesh))
        self._chosen_mesh, self._setting_when_chosen = path.partition(".")[0], None
        return earlier != self._chosen_mesh

    def release(self) -> None:
        """The editor will not plainly delete a mesh that Python holds."""
        self._target, self._latest_search = None, object()
        self._preview.cast(None)

    def character(self) -> Future[Character]:
        return promised(self._character())

    def set_up(self, model: str | None, say: Callable[[str], None]) -> Future[None]:
        return promised(setup.run_stages(model, say))

    def show(self, clip: Clip | None) -> None:
        self._preview.show(clip)

    def seek(self, frame: float) -> None:
        self._preview.seek(frame)

    def import_take(self, take: Export) -> Future[str]:
        return promised(takes.load(take, self._target))

    def save_as(self, take: Export, destination: str) -> Future[str]:
        return promised(takes.save_as(take, self._target, destination))

    def export_fbx(self, take: Export, path: Path) -> Future[str]:
        return promised(takes.export_fbx(take, self._target, path))

    def selected_animation(self) -> Future[Original]:
        return promised(takes.selected_original())

    def selected_track(self) -> Future[Track | None]:
        return promised(tracks.selected())

    def read_track(self, key: str) -> Future[Track | None]:
        return promised(tracks.read(key))

    def write_track(self, track: Track) -> Future[Track]:
        return promised(tracks.write(track))

    def menu(self) -> Future[Sequence[MenuEntry]]:
        def offered() -> Steps[Sequence[MenuEntry]]:
            yield from ()
            shown = (action for action in _MENU if action.shows())
            return [MenuEntry(each.name, each.label, each.tip, each.group, each.submenu) for each in shown]

        return promised(offered())

    def run_menu_entry(self, name: str) -> None:
        def run() -> Steps[None]:
            _NAMED[name].start()  # which may read the selection, as a slot must not
            yield from ()

        start(run())

    def _character(self) -> Steps[Character]:
        self._latest_search = search = object()
        target, configured = None, ""
        try:
            project = yield from open_project()
            target = yield from find_target(project, self._mesh_for(project))
            found, configured = Character(target.name, target.humanoid), project.settings.preview_character_class
        except MocaraError as error:
            found = Character("SOMA", SOMA, f"{error} Until then, takes are shown and imported on SOMA.")
        if search is self._latest_search:  # the Lab too ignores an older answer that comes late
            self._target = target
            self._preview.cast(target, configured)
        return found

    def _mesh_for(self, project: Project) -> str | None:
        """A change of the setting is the newer wish."""
        if self._setting_when_chosen not in (None, project.settings.target_mesh):
            self._chosen_mesh = ""
        self._setting_when_chosen = project.settings.target_mesh
        return self._chosen_mesh or None


host = EditorHost()
