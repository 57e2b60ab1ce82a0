"""The Lab's host outside the editor: the character is a file, and so is all that is saved."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mocara.authoring.game.originals import Original
from mocara.lab.host import Character, Export, MenuEntry, Track
from mocara.motion.clip import Clip
from mocara.retarget.source import SOMA
from mocara.runtime import stages
from mocara.runtime.errors import InputError
from mocara.runtime.host import Host
from mocara.runtime.threads import in_thread
from mocara.runtime.worker_link import WorkerLink

if TYPE_CHECKING:
    from mocara.authoring.character_files import CharacterFile

_DEFAULT = "Default figure"


class FileHost:
    runtime = Host()

    def __init__(self, output_dir: Path, character: "CharacterFile | None" = None) -> None:
        self.output_dir = self.settings_dir = output_dir
        self.worker = WorkerLink(own_packages=True)
        self._given = character

    def character(self) -> Future[Character]:
        given = self._given
        return in_thread(lambda: Character(given.rig.stem, given.humanoid) if given else Character(_DEFAULT, SOMA))

    def set_up(self, model: str | None, say: Callable[[str], None]) -> Future[None]:
        return in_thread(lambda: stages.run_stages(self.runtime, model, say))

    def show(self, clip: Clip | None) -> None:
        """The viewport is all there is to show."""

    def seek(self, frame: float) -> None:
        """As `show`."""

    def import_take(self, take: Export) -> Future[str]:
        return in_thread(str)

    def save_as(self, take: Export, destination: str) -> Future[str]:
        return in_thread(lambda: self._write(take.clip, Path(destination)))

    def export_fbx(self, take: Export, path: Path) -> Future[str]:
        return _needs_the_editor()

    def selected_animation(self) -> Future[Original]:
        return _needs_the_editor()

    def selected_track(self) -> Future[Track | None]:
        return _needs_the_editor()

    def read_track(self, key: str) -> Future[Track | None]:
        return _needs_the_editor()

    def write_track(self, track: Track) -> Future[Track]:
        return _needs_the_editor()

    def menu(self) -> Future[Sequence[MenuEntry]]:
        return in_thread(tuple)

    def run_menu_entry(self, name: str) -> None:
        """Its menu is empty."""

    @cached_property
    def _file(self) -> "CharacterFile":
        from mocara.authoring import character_files  # slow to import, and needed only to save

        return self._given or character_files.open_character(Path(character_files.SOMA))

    def _write(self, clip: Clip, path: Path) -> str:
        self._file.write(clip, path)
        return f"Saved {path}"


def _needs_the_editor() -> Future[Any]:
    refused: Future[Any] = Future()
    refused.set_exception(InputError("That needs the Unreal Editor. Open the Lab there, with Window > Mocara."))
    return refused
