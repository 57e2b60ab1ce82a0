"""What the timeline shows. Times are in seconds from the take's first frame, as its parts count in three rates."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from mocara.authoring.posing.bones import Bone
from mocara.authoring.posing.keys import Keys
from mocara.authoring.posing.waypoints import Waypoints
from mocara.authoring.request import FRAMES_PER_SECOND
from mocara.authoring.sequencer.sections import Section

_LIMB_LANES = {"LeftHand": "Left Hand", "RightHand": "Right Hand", "LeftFoot": "Left Foot", "RightFoot": "Right Foot"}
ANIMATION_LANE, PATH_LANE = "Animation", "Root Path"


class Sequence(NamedTuple):
    """In display frames."""

    fps: float
    first: int
    last: int
    origin: int  # where the take starts


class Lane(NamedTuple):
    label: str
    bone: str | None = None  # its exact name


@dataclass(frozen=True)
class Content:
    blocks: tuple[Section, ...] = ()
    sequence: Sequence | None = None  # without one, the blocks are beats
    selected_block: int | None = None
    keys: Keys = ()
    waypoints: Waypoints = ()
    bones: Mapping[str, Bone] = field(default_factory=dict)
    selected_bone: str | None = None
    take_frames: int = 0
    take_fps: float = FRAMES_PER_SECOND

    @cached_property
    def lanes(self) -> list[Lane]:
        """Those under the Animation lane. The hips carry the whole body, so their keys are on Full-Body."""
        names = {bone.part: name for name, bone in self.bones.items()}
        keyed = (self.bones[name] for name in {key.bone for key in self.keys} if name in self.bones)
        others = [Lane(bone.label, bone.name) for bone in keyed if not bone.part]
        return [
            Lane(PATH_LANE),
            Lane("Full-Body", names.get("Hips")),
            *sorted(others, key=lambda lane: lane.label.casefold()),
            *(Lane(label, names.get(part)) for part, label in _LIMB_LANES.items()),
        ]

    @property
    def block_fps(self) -> float:
        return self.sequence.fps if self.sequence else FRAMES_PER_SECOND

    @property
    def ruler_fps(self) -> float:
        return self.sequence.fps if self.sequence else self.take_fps

    @property
    def origin(self) -> int:
        return self.sequence.origin if self.sequence else 0

    def block_s(self, frame: float) -> float:
        return (frame - self.origin) / self.block_fps

    @property
    def blocks_end_s(self) -> float:
        return self.block_s(self.blocks[-1].end) if self.blocks else 0.0

    @property
    def playable_frames(self) -> int:
        """Before there is a take, the playhead still says when a waypoint is reached."""
        return self.take_frames or max(round(self.blocks_end_s * self.take_fps), 1)

    @property
    def path_frames(self) -> int:
        """Waypoints are for the next take, which is as long as the blocks."""
        return round((self.blocks_end_s or self.playable_frames / self.take_fps) * FRAMES_PER_SECOND)

    @property
    def extent_s(self) -> tuple[float, float]:
        times_s = [0.0, 1.0, self.blocks_end_s, self.take_frames / self.take_fps]
        times_s += [waypoint.frame / FRAMES_PER_SECOND for waypoint in self.waypoints[-1:]]
        times_s += [key.frame / self.take_fps for key in self.keys[-1:]]  # a shorter take leaves keys beyond it
        if self.sequence:
            times_s += map(self.block_s, (self.sequence.first, self.sequence.last))
        return min(times_s), max(times_s)
