"""Pose keys, and their edits. An edit returns new keys."""

import math
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

MAX_LENGTH = 300  # frames, of an ease or a hold
MAX_MOVE_M = 5.0

_Ease = Annotated[int, Field(ge=0, le=MAX_LENGTH)]
_Metres = Annotated[float, Field(ge=-MAX_MOVE_M, le=MAX_MOVE_M)]


@dataclass(frozen=True)
class PoseKey:
    """An offset from the clip's own pose, which has its full effect for `hold` frames from `frame` on."""

    bone: str
    frame: Annotated[int, Field(ge=0, lt=2**31)]
    turn_xyzw: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 1.0)  # in the bone's own axes
    move_m: tuple[_Metres, _Metres, _Metres] = (0.0, 0.0, 0.0)  # in the world
    ease_in: _Ease = 8
    hold: Annotated[int, Field(ge=1, le=MAX_LENGTH)] = 1
    ease_out: _Ease = 8
    two_bone_ik: bool = True  # the limb bends to move a hand or a foot

    def __post_init__(self) -> None:
        if not abs(math.hypot(*self.turn_xyzw) - 1) < 1e-3:
            raise ValueError("turn_xyzw is not a quaternion of length 1")

    @property
    def held(self) -> range:
        return range(self.frame, self.frame + self.hold)

    @property
    def touched(self) -> range:
        """The frames on which it has any influence. They may reach outside the clip."""
        return range(self.frame - max(self.ease_in - 1, 0), self.frame + self.hold + max(self.ease_out - 1, 0))

    def at(self, frame: int, frame_count: int) -> "PoseKey":
        return replace(self, frame=clamp(frame, 0, frame_count - 1))

    def lengthened(self, region: str, frames: int) -> "PoseKey":
        """With `ease_in`, `hold` or `ease_out` so much longer, within its limits."""
        lengths = {"ease_in": self.ease_in, "hold": self.hold, "ease_out": self.ease_out}
        lengths[region] = clamp(lengths[region] + frames, 1 if region == "hold" else 0, MAX_LENGTH)
        return replace(self, ease_in=lengths["ease_in"], hold=lengths["hold"], ease_out=lengths["ease_out"])


Keys = tuple[PoseKey, ...]  # in order of frame, and at most one for a bone on a frame


def key_at(keys: Keys, bone: str, frame: int) -> PoseKey | None:
    return next((key for key in keys if key.frame == frame and key.bone == bone), None)


def nearest_key(keys: Keys, bone: str, frame: int) -> PoseKey | None:
    return min((key for key in keys if key.bone == bone), key=lambda key: abs(key.frame - frame), default=None)


def without_key(keys: Keys, old: PoseKey) -> Keys:
    return tuple(key for key in keys if key.frame != old.frame or key.bone != old.bone)


def with_key(keys: Keys, new: PoseKey, instead_of: PoseKey | None = None) -> Keys:
    """It replaces the key that its bone has on its frame."""
    others = without_key(without_key(keys, instead_of or new), new)
    return tuple(sorted((*others, new), key=lambda key: (key.frame, key.bone)))


def clamp(value: int, least: int, most: int) -> int:
    return max(least, min(value, most))
