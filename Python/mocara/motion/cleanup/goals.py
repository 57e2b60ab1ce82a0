"""What the solver is asked for, on any skeleton. Frames may lie between keys."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from mocara.motion.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class JointGoal:
    """A joint's place and orientation in the world."""

    joint: int
    frames: Floats  # [K]
    positions_m: Floats  # [K, 3]
    rotations: Floats  # [K, 3, 3]


@dataclass(frozen=True, eq=False)
class PathGoal:
    """Points on the floor that the hips stay near."""

    frames: Ints  # [K], each once
    points_xz_m: Floats  # [K, 2]
    radii_m: Floats  # [K]


@dataclass(frozen=True, eq=False)
class HeadingGoal:
    frames: Ints  # [K], each once
    headings_rad: Floats  # [K]


@dataclass(frozen=True, eq=False)
class Goals:
    """Four columns are the contact joints, and NaN asks for nothing."""

    foot_steps_m: Floats  # [T - 1, 4, 3]: how far a planted joint moves to the next frame, which is mostly zero
    floors_m: Floats  # [T, J]: the lowest that each joint may go
    foot_heights_m: Floats | None = None  # [T, 4]: a wish, which yields to all else
    joints: Sequence[JointGoal] = ()
    path: PathGoal | None = None
    heading: HeadingGoal | None = None
    held_frames: Mapping[int, Ints] = field(default_factory=dict)  # by joint: where its own transform must not change
    firm_heights: bool = False  # `foot_heights_m` then yield only to pins, paths and the floor
