"""What is read from the editor for a shot, and on which frames."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mocara.authoring.sequencer.shot import Shot
from mocara.authoring.sequencer.stage import Placement
from mocara.motion.arrays import Floats, Ints
from mocara.motion.clip import Clip

_WAYPOINT_S = 0.4  # between the points that follow a keyed actor


@dataclass(frozen=True, eq=False)
class Samples:
    """What the editor shows. Rows count display frames from the shot's first."""

    placement: Placement
    rows: Ints  # sorted, from `rows_to_sample`
    poses: Clip  # one for each, in the component's space
    spline_m: Floats | None = None  # [P, 3], in the level
    only_rigs: bool = False  # no clip or take plays, so what lies between keys is only interpolation

    def places(self, rows: Sequence[int]) -> Ints:
        """Where these rows are among the poses."""
        return np.searchsorted(self.rows, rows)


def rows_to_sample(shot: Shot, placement: Placement) -> Ints:
    return np.unique([0, *shot.pinned_rows, *waypoint_rows(shot, placement)]).astype(int)


def waypoint_rows(shot: Shot, placement: Placement) -> list[int]:
    """An actor that is keyed to move or turn has drawn the character's path."""
    if not (shot.follows_blocking and any(placement.motion())):
        return []
    last = shot.last - shot.first
    return [*range(0, last, max(round(_WAYPOINT_S * shot.rate), 1)), last]
