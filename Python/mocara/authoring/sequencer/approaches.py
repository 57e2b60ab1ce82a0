"""Where a character must be at a join, since each of the model's passes heads only for its own pins."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from mocara.authoring.sequencer.pacing import A_STEP_M, run_m, walk_m
from mocara.authoring.sequencer.shot import Shot
from mocara.motion.arrays import Floats

_SETTLED_S = 0.5  # a pin this shortly before a join says well enough where that is


def approaches(
    shot: Shot, placed_xz_m: Mapping[int, Floats], leg_length_m: float
) -> tuple[dict[int, Floats], list[str]]:
    """Waypoints by row, and hints. `placed_xz_m` has the first row and every placed one, in order.

    A pin that its own pass could not reach even at a run is approached at a steady pace from the pin before. Any
    other is left to the prompts, which may well be to stand and then to run.
    """
    joins, pinned, rate = shot.join_rows, shot.pinned_rows, float(shot.rate)
    waypoints, hints = {}, []
    for (before, from_m), (row, to_m) in pairwise(placed_xz_m.items()):
        due, due_m = row, to_m
        pin = f"The pin at frame {shot.first + row} is {np.linalg.norm(to_m - from_m):.1f} m from the one before"
        for join in reversed(joins[bisect_right(joins, before) : bisect_right(joins, row)]):
            if bisect_left(pinned, join - _SETTLED_S * rate) < bisect_left(pinned, join):
                break
            far_m, seconds = float(np.linalg.norm(due_m - from_m)), (due - join) / rate
            if max(far_m, A_STEP_M) <= run_m(seconds, leg_length_m):
                if due == row and far_m > walk_m(seconds, leg_length_m):
                    hints.append(
                        f"{pin}, and is headed for only from frame {shot.first + join}. "
                        "If the character rushes, key where it stands then."
                    )
                break
            due = join - 1
            waypoints[due] = due_m = from_m + (to_m - from_m) * (due - before) / (row - before)
        if due < row:
            hints.append(
                f"{pin}, and soon after a join, so the character is led towards it by frame {shot.first + due + 1}, "
                "whatever its prompt says. To choose where it is then, key it there."
            )
    return dict(sorted(waypoints.items())), hints
