"""The bar for a seam, which is no rougher than the clip's own 95th percentile, and bringing a seam under it."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import ndimage
from scipy.linalg import solveh_banded

from mocara.motion.arrays import Bools, Floats, Ints
from mocara.motion.body import Body
from mocara.motion.clip import Clip
from mocara.motion.frames import changed, changes, cut
from mocara.motion.smoothing import EXACT_WEIGHT, stiffness_bands

AIM = 0.9  # of the bar, which leaves room for a file's rounding
_PERCENTILE = 95
_STILL_M_S2 = 1e-3
_NEAR_S, _REACH_S = 0.11, 0.2
_STENCIL = 1, -2, 1
_TIDY_ROUNDS_S = 0.04, 0.06, 0.09, 0.14
_LAST_ROUNDS_S = tuple(0.008 * 1.35 ** np.arange(14))
_UNSEEN = 0.3  # of the bar: so small an excess beside a seam is not worth moving a planted foot


def roughness_m_s2(clip: Clip, body: Body) -> Floats:
    """`[T - 2, 2]`: the mean and the greatest acceleration of the trunk's and limbs' joints, on each inner frame."""
    sizes = np.linalg.norm(np.diff(clip.positions_of_m(body.main_joints), 2, axis=0), axis=-1) * clip.fps**2
    return np.stack([sizes.mean(axis=1), sizes.max(axis=1)], axis=-1)


def against_bar(roughness: Floats) -> Floats:
    """For each row, the worse of its two figures as a share of their 95th percentiles. Up to 1 meets the bar."""
    return (roughness / np.maximum(np.percentile(roughness, _PERCENTILE, axis=0), _STILL_M_S2)).max(axis=1)


def around(frames: Sequence[int], clip: Clip) -> Ints:
    """The inner frames near these. A jolt that was only moved off its seam would still show."""
    return np.flatnonzero(_distances_s(frames, clip)[1:-1] < _NEAR_S) + 1


def softened(clip: Clip, frames: Sequence[int], firmness_s: float, held: Bools | None = None) -> Clip:
    """With every joint's acceleration spread out around these frames. What is quicker than `firmness_s` goes."""
    steps = changes(cut(clip, slice(-1)), cut(clip, slice(1, None))).reshape(len(clip) - 1, -1)
    nearness = np.maximum(1 - _distances_s(frames, clip)[1:-1] / (_REACH_S + 2 * firmness_s), 0)
    weights = (firmness_s * clip.fps * nearness) ** 4
    bands, pull = stiffness_bands(len(clip), clip.fps, 0.0, 0.0), np.zeros((len(clip), steps.shape[1]))
    pushes, inner = weights[:, None] * np.diff(steps, axis=0), len(weights)
    for place, factor in enumerate(_STENCIL):
        pull[place : place + inner] -= factor * pushes
        for lag in range(place + 1):
            bands[-1 - lag, place : place + inner] += factor * _STENCIL[place - lag] * weights
    if held is not None:
        bands[-1] += EXACT_WEIGHT * held
    return changed(clip, solveh_banded(bands, pull).reshape(len(clip), -1, 6))


def _distances_s(frames: Sequence[int], clip: Clip) -> Floats:
    return ndimage.distance_transform_edt(~np.isin(np.arange(len(clip)), frames)) / clip.fps


def calmest(
    clip: Clip,
    ratios: Callable[[Clip], tuple[float, float]],
    soften: Callable[[Clip, float, bool], Clip],
    aim: float = AIM,
) -> Clip:
    """The clip, softened no more than its seams need; or, if no round is enough, the nearest.

    `ratios` are those on the seams and beside them. `soften` gets a firmness, and whether to clean up afterwards. Where
    clean-up itself makes the jolt, as when a foot strikes the floor on a seam, the last rounds go without it.
    """

    def excess(clip: Clip) -> tuple[float, float]:
        on_seams, beside = ratios(clip)
        return max(on_seams - aim, 0), max(beside - 1, 0)

    best, least = clip, excess(clip)
    for firmness_s in _TIDY_ROUNDS_S:
        if not any(least):
            break
        clip = soften(clip, firmness_s, True)
        if sum(now := excess(clip)) < sum(least):
            best, least = clip, now
    tidiest = best
    for firmness_s in _LAST_ROUNDS_S:
        if not least[0] and least[1] < _UNSEEN:
            break
        clip = soften(tidiest, firmness_s, False)
        if (now := excess(clip)) < least:
            best, least = clip, now
    return best
