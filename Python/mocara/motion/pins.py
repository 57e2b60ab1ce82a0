"""What a clip is asked to do on given frames. Positions are in the clip's world, on SOMA30."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from mocara.motion.arrays import Floats, Ints
from mocara.motion.clip import Clip
from mocara.motion.frames import cut, moved
from mocara.motion.soma import SOMA30, to_soma30

# How near counts as met. Hips sway about their path, so it has more room.
POSITION_TOLERANCE_M = 0.001
ROTATION_TOLERANCE_DEG = 1.0
PATH_TOLERANCE_M = 0.04

# A part's own joint is held in position and rotation. The joint beyond it is held in position.
PART_JOINTS = {
    "LeftHand": ("LeftHand", "LeftHandMiddleEnd"),
    "RightHand": ("RightHand", "RightHandMiddleEnd"),
    "LeftFoot": ("LeftFoot", "LeftToeBase"),
    "RightFoot": ("RightFoot", "RightToeBase"),
    "Hips": ("Hips",),
}
HANDS_AND_FEET = ("LeftHand", "RightHand", "LeftFoot", "RightFoot")


@dataclass(frozen=True, eq=False)
class PathPin:
    """Points on the floor for the smooth root to pass through."""

    frames: Ints  # [K], in any order
    root_xz_m: Floats  # [K, 2]
    heading_cos_sin: Floats | None = None  # [K, 2]


@dataclass(frozen=True, eq=False)
class PosePin:
    """Whole poses, of which some parts or the full body are to be met."""

    frames: Ints  # [K], in any order
    root_xz_m: Floats  # [K, 2]: the smooth root under each pose
    poses: Clip  # one SOMA30 frame for each pinned frame
    parts: tuple[str, ...] | None = None  # keys of PART_JOINTS; None is the full body

    @property
    def position_joints(self) -> list[int]:
        if self.parts is None:
            return list(range(len(SOMA30)))
        return SOMA30.indices(joint for part in self.parts for joint in PART_JOINTS[part])

    @property
    def rotation_joints(self) -> list[int]:
        """The joints whose global rotation the model is shown. A full-body pin shows it none."""
        return SOMA30.indices(self.parts or ())


Pin = PathPin | PosePin


def pose_pin(clip: Clip, frames: Ints, parts: tuple[str, ...] | None = None) -> PosePin:
    """These frames of a SOMA77 clip, as they are."""
    poses = to_soma30(cut(clip, frames))
    return PosePin(frames, poses.root_positions_m[:, ::2], poses, parts)


def moved_pins(pins: Iterable[Pin], later_frames: int, shift_m: ArrayLike = (0, 0, 0)) -> list[Pin]:
    shift_xz_m = np.asarray(shift_m)[::2]
    later = [replace(pin, frames=pin.frames + later_frames, root_xz_m=pin.root_xz_m + shift_xz_m) for pin in pins]
    return [replace(pin, poses=moved(pin.poses, shift_m)) if isinstance(pin, PosePin) else pin for pin in later]


def pins_within(pins: Iterable[Pin], start: int, stop: int) -> list[Pin]:
    """What they ask from one frame up to the other."""
    found: list[Pin] = []
    for pin in pins:
        if len(rows := np.flatnonzero((start <= pin.frames) & (pin.frames < stop))):
            part = replace(pin, frames=pin.frames[rows], root_xz_m=pin.root_xz_m[rows])
            if isinstance(part, PosePin):
                found.append(replace(part, poses=cut(part.poses, rows)))
            else:
                headings = part.heading_cos_sin
                found.append(replace(part, heading_cos_sin=None if headings is None else headings[rows]))
    return found
