"""What a clip's ends and seams must meet on one character."""

from dataclasses import dataclass, field

from mocara.motion.arrays import Floats
from mocara.motion.joins import seams
from mocara.motion.joins.canvas import Canvas


@dataclass(frozen=True, eq=False)
class Cycle:
    """The last frame repeats the first."""

    heading_rad: float = 0.0  # of the root, all through
    velocity_m_s: Floats | None = None  # [3], if the root must glide at just this


@dataclass(frozen=True, eq=False)
class Kept:
    """Frames on the character that stay as they are."""

    canvas: Canvas
    source_frames: Floats  # [T]: where each of its frames is in the clip that is being finished
    shown: slice = field(default_factory=lambda: slice(None))  # the frames that make the finished clip
    aim: float = seams.AIM
    new_fingers: bool = False  # if not, fingers are the canvas's too


Joins = Cycle | Kept
