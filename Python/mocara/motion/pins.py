"""What a clip is asked to do on given frames. Positions are in the clip's world, on SOMA30."""

from dataclasses import dataclass

from mocara.motion.arrays import Floats, Ints
from mocara.motion.clip import Clip
from mocara.motion.soma import SOMA30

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
