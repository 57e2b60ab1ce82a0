"""A footstep as provenance keeps it."""

from dataclasses import dataclass
from typing import Literal

Foot = Literal["left", "right"]
FEET: tuple[Foot, Foot] = "left", "right"


@dataclass(frozen=True)
class Footstep:
    side: Foot
    frame: int  # the first on which the foot is down
