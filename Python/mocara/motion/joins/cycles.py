"""Loops: clips whose last frame repeats their first, moved along the floor if they travel.

Whatever works on a whole clip works on a loop as a cycle if it is given several laps and the middle one is kept.
Nothing that the hips hang from may move.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from mocara.motion.arrays import Floats, Ints
from mocara.motion.body import Body
from mocara.motion.clip import Clip
from mocara.motion.frames import changed, changes, cut, ease, hips_m, in_a_row, with_hips_shifted
from mocara.motion.in_place import travel_m
from mocara.motion.joins import seams

_SOLVER_REACH_S = 1.5  # how far the end of a clip is felt by clean-up
_TRAVEL_REACH_S = 6.0  # and by the smoothing of travel
_KINK_S = 0.03  # of `seams.softened`
_MEND_S = 1.0  # either side of the seam
_ON_THE_SPOT_M = 1e-4

# Gets several laps, and the frame on which each lap starts.
Work = Callable[[Clip, Ints], Clip]


def stride_m(loop: Clip, hips: int) -> Floats:
    """`[3]`: how far one lap goes along the floor."""
    first_m, last_m = hips_m(cut(loop, [0, -1]), hips)
    return (last_m - first_m) * (1, 0, 1)


def lapped(loop: Clip, hips: int, frames: Ints) -> Clip:
    """These frames of the loop played for ever. They may be negative."""
    laps, within = np.divmod(frames, len(loop) - 1)
    return with_hips_shifted(cut(loop, within), hips, laps[:, None] * stride_m(loop, hips))


def paced(clip: Clip, hips: int, wanted_m: Floats) -> Clip:
    """With its travel stretched evenly to that stride. Planted feet then need holding again."""
    return with_hips_shifted(clip, hips, np.linspace(0, 1, len(clip))[:, None] * (wanted_m - stride_m(clip, hips)))


def mended(clip: Clip, hips: int, wanted_m: Floats) -> Clip:
    """A loop with that stride: both ends are bent to meet half-way."""
    period = len(clip) - 1
    frames, reach = np.arange(len(clip)), min(period / 2, _MEND_S * clip.fps)
    gap = changes(cut(clip, [-1]), with_hips_shifted(cut(clip, [0]), hips, wanted_m))
    shares = (ease(frames / reach) - ease((period - frames) / reach)) / 2
    bent = changed(cut(clip, slice(None)), shares[:, None, None] * gap)
    return in_a_row(cut(bent, slice(period)), with_hips_shifted(cut(bent, [0]), hips, wanted_m))


def as_cycle(loop: Clip, hips: int, work: Work) -> Clip:
    period = len(loop) - 1
    lead = period * math.ceil(_SOLVER_REACH_S * loop.fps / period)
    laps = lapped(loop, hips, np.arange(-lead, period + lead + 1))
    worked = work(laps, np.arange(0, len(laps) - 1, period))
    return mended(cut(worked, slice(lead, lead + period + 1)), hips, stride_m(loop, hips))


def without_kink(loop: Clip, hips: int) -> Clip:
    """Ends that have only just been made to meet still arrive and leave at different speeds."""
    return as_cycle(loop, hips, lambda laps, starts: seams.softened(laps, starts.tolist(), _KINK_S))


def against_bar(loop: Clip, body: Body) -> Floats:
    """`[T - 1]`: how rough each frame of the cycle is, as a share of the bar. The first is the seam."""
    return seams.against_bar(seams.roughness_m_s2(lapped(loop, body.hips, np.arange(-1, len(loop))), body)).max(axis=1)


def calmed(loop: Clip, body: Body, tidy: Work) -> Clip:
    """With its seam under the bar. `tidy` puts back what softening disturbs, such as planted feet."""

    def remedy(then: Work, rounds_s: Sequence[float]) -> seams.Remedy:
        def soften(clip: Clip, firmness_s: float) -> Clip:
            return as_cycle(clip, body.hips, lambda laps, at: then(seams.softened(laps, at.tolist(), firmness_s), at))

        return seams.Remedy(soften, rounds_s)

    remedies = remedy(tidy, seams.FIRM_ROUNDS_S), remedy(lambda laps, _: laps, seams.GENTLE_ROUNDS_S)
    return seams.calmest(loop, lambda clip: (max(against_bar(clip, body)[0] - seams.AIM, 0), 0), remedies)


def path_m(loop: Clip, hips: int, steady: bool = False) -> Floats:
    """`[T, 3]`: a loop's travel, which repeats as it does. It is a straight line if steady, or a point."""
    period, whole_m = len(loop) - 1, stride_m(loop, hips)
    line_m = np.linspace(0, 1, len(loop))[:, None] * whole_m
    sway_m = (hips_m(loop, hips) * (1, 0, 1) - line_m)[:-1]
    if steady or np.linalg.norm(whole_m) < _ON_THE_SPOT_M:
        return line_m + sway_m.mean(axis=0)
    lead = round(_TRAVEL_REACH_S * loop.fps)
    smooth_m = travel_m(sway_m[np.arange(-lead, period + lead) % period], loop.fps)[lead : lead + period]
    return line_m + smooth_m[np.arange(len(loop)) % period]
