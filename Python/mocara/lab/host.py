"""All that the Lab asks of the program around it: the Unreal Editor, or nothing but files.

The Lab calls a host on the Qt thread, and no call may block. A future may be settled on any thread. A failure that the
user can act on is a `MocaraError`, whose message the Lab shows.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Protocol

from mocara.authoring.game.originals import Original
from mocara.authoring.sequencer.sections import Section
from mocara.motion.clip import Clip
from mocara.retarget.character import Humanoid
from mocara.runtime.host import Host
from mocara.runtime.worker_link import WorkerLink


@dataclass(frozen=True, eq=False)
class Character:
    name: str  # as the user knows it
    humanoid: Humanoid
    notice: str = ""  # what to fix, if this stands in for a target that is missing or unusable


@dataclass(frozen=True, eq=False)
class Export:
    """A take on its way out of the Lab."""

    name: str  # such as AS_Kimodo_<job>_C01, without the target
    source_file: Path  # a take's .npz, beside its record; or a file that the user opened
    clip: Clip  # on the character, as the viewport shows it


@dataclass(frozen=True)
class Track:
    key: str  # by which the host finds it again
    label: str  # the sequence and the character
    sections: tuple[Section, ...]  # in order
    rate: Fraction  # display frames a second
    playback: tuple[int, int]  # start and end


@dataclass(frozen=True)
class MenuEntry:
    name: str
    label: str
    tip: str = ""
    group: str = ""  # a line is drawn between groups
    submenu: str = ""


class LabHost(Protocol):
    @property
    def runtime(self) -> Host:
        """For Doctor. Its `project_dir` is set in the editor, and only there."""

    @property
    def settings_dir(self) -> Path:
        """The folder whose `Config/Mocara.json` holds the settings."""

    @property
    def output_dir(self) -> Path:
        """Where takes go."""

    @property
    def worker(self) -> WorkerLink:
        """The Lab calls it on threads of its own, and never closes it."""

    def character(self) -> Future[Character]:
        """The target. Asked when the window opens, and again after the settings change."""

    def set_up(self, model: str | None, say: Callable[[str], None]) -> Future[None]:
        """Setup's stages, without Doctor. The user has accepted the licences. `say` may be called on any thread."""

    def show(self, clip: Clip | None) -> None:
        """Have the real character play this clip, which is on its skeleton, with no asset. None removes it."""

    def seek(self, frame: float) -> None:
        """Follow the playhead. Called for each painted frame, so it should only note the number."""

    def import_take(self, take: Export) -> Future[str]:
        """What Load does beyond the viewport. Gives a line for the user, which may be empty."""

    def save_as(self, take: Export, destination: str) -> Future[str]:
        """To a new asset such as /Game/Moves/AS_Wave in the editor, or else to a file. Gives a line for the user."""

    def export_fbx(self, take: Export, path: Path) -> Future[str]:
        """The take as a game clip, which is imported first if need be."""

    def selected_animation(self) -> Future[Original]:
        """The AnimSequence that is selected in the Content Browser, to redo, bridge or take a pose from."""

    def selected_track(self) -> Future[Track | None]:
        """The Mocara track of what is selected in Sequencer."""

    def read_track(self, key: str) -> Future[Track | None]:
        """Asked about once a second while it is shown. None once it is gone."""

    def write_track(self, track: Track) -> Future[Track]:
        """Make its sections these, as one undo step. Gives the track as it then is."""

    def menu(self) -> Future[Sequence[MenuEntry]]:
        """What the Mocara menu offers now."""

    def run_menu_entry(self, name: str) -> None:
        """Start any action of the editor's table, as a click on it does."""
