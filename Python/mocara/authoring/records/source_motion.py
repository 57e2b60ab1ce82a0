"""A motion file as the editor takes it in: on SOMA, with the pins and joins of its take."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from mocara.authoring.game.joining import TakeJoins, take_joins
from mocara.authoring.pins.pinning import TakePins, take_pins
from mocara.authoring.posing.baked import read_baked
from mocara.motion.clip import Clip
from mocara.motion.formats import read_clip
from mocara.motion.in_place import with_travel
from mocara.motion.resample import resample
from mocara.retarget.character import Humanoid
from mocara.retarget.finishing import Finished, Finishing, finish
from mocara.retarget.source import SOMA, on_soma
from mocara.retarget.transfer import transfer
from mocara.runtime.errors import InputError


@dataclass(frozen=True, eq=False)
class SourceMotion:
    clip: Clip  # on SOMA77, as it plays
    pins: TakePins
    warning: str | None = None
    joins: TakeJoins | None = None
    path: Path | None = None  # of its file

    @property
    def in_place(self) -> bool:
        return self.clip.removed_travel_m is not None

    def at_rate(self, fps: float) -> "SourceMotion":
        if self.joins is None:
            return replace(self, clip=resample(self.clip, fps))
        joins = self.joins.at_rate(fps)
        return replace(self, clip=joins.clip, joins=joins)

    def transferred(self, target: Humanoid) -> Clip:
        """Mocara's own transfer, which travels even if the clip plays in place."""
        return transfer(self._travelling, SOMA, target)

    def finished(self, result: Clip, target: Humanoid, foot_planting: float) -> Finished:
        """`result` is this motion on the target, travelling."""
        if self.path and (baked := read_baked(self.path, target, self.clip.fps)):
            return baked  # AutoPose was done on this character, and a retarget would only come near it
        finishing = Finishing(self.pins.on(target), foot_planting, self.in_place)
        if self.joins:
            finishing = self.joins.finishing(target, finishing)
        return finish(result, target, self._travelling, SOMA, finishing)

    def one_lap(self, finished: Finished) -> Finished:
        """As a game plays it: the take of a clip that was made a loop runs on into its second lap."""
        return replace(finished, clip=self.joins.one_lap(finished.clip)) if self.joins else finished

    def on(self, target: Humanoid, foot_planting: float = 1.0) -> Finished:
        """By Mocara's own transfer."""
        return self.finished(self.transferred(target), target, foot_planting)

    @cached_property
    def _travelling(self) -> Clip:
        return with_travel(self.clip)


def read_source_motion(path: Path) -> SourceMotion:
    clip = read_clip(path)
    try:
        soma_clip = on_soma(clip)
    except InputError as error:
        raise InputError(f"Cannot use {path}. {error}") from None
    warnings: list[str] = []
    pins = take_pins(path, clip, None, warnings.append)
    joins = take_joins(path, clip, warnings.append)
    return SourceMotion(soma_clip, pins, " ".join(warnings) or None, joins, path)
