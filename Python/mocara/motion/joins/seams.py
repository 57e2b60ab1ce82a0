"""The bar for a seam, which is no rougher than the clip's own 95th percentile, and bringing a seam under it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from mocara.motion.arrays import Bools, Floats, Ints
from mocara.motion.body import Body
from mocara.motion.clip import Clip
from mocara.motion.frames import changed, changes, cut, with_poses
from mocara.motion.smoothing import EXACT_WEIGHT, stiffness_bands

AIM = 0.9  # of the bar, which leaves room for a file's rounding
_PERCENTILE = 95
_STILL_M_S2 = 1e-3
_NEAR_S, _REACH_S = 0.11, 0.2
_STENCIL = 1, -2, 1
FIRM_ROUNDS_S = 0.04, 0.06, 0.09, 0.14
GENTLE_ROUNDS_S = tuple(0.008 * 1.3 ** np.arange(14))


def roughness_m_s2(clip: Clip, body: Body) -> Floats:
    """`[T - 2, 2]`: the mean and the greatest acceleration of the trunk's and limbs' joints, on each inner frame."""
    sizes = np.linalg.norm(np.diff(clip.positions_of_m(body.main_joints), 2, axis=0), axis=-1) * clip.fps**2
    return np.stack([sizes.mean(axis=1), sizes.max(axis=1)], axis=-1)


def against_bar(roughness: Floats) -> Floats:
    """Each figure as a share of its 95th percentile. Up to 1 meets the bar."""
    return roughness / np.maximum(np.percentile(roughness, _PERCENTILE, axis=0), _STILL_M_S2)


def around(frames: Sequence[int], clip: Clip) -> Ints:
    """The inner frames near these. A jolt that was only moved off its seam would still show."""
    return np.flatnonzero(_distances_s(frames, clip)[1:-1] < _NEAR_S) + 1


def softened(clip: Clip, frames: Sequence[int], firmness_s: float, held: Bools | None = None) -> Clip:
    """With every joint's acceleration spread out around these frames. What is quicker than `firmness_s` goes."""
    nearness = np.maximum(1 - _distances_s(frames, clip)[1:-1] / (_REACH_S + 2 * firmness_s), 0)
    if not nearness.any():
        return clip
    # Only the frames that a weighted acceleration depends on can change, so the rest are left out.
    felt = np.flatnonzero(np.convolve(nearness, np.ones(3)))
    part, weights = cut(clip, felt), (firmness_s * clip.fps * np.pad(nearness, 1)[felt[1:-1]]) ** 4
    steps = changes(cut(part, slice(-1)), cut(part, slice(1, None))).reshape(len(part) - 1, -1)
    bands, pull = stiffness_bands(len(part), clip.fps, 0.0, 0.0), np.zeros((len(part), steps.shape[1]))
    pushes, inner = weights[:, None] * np.diff(steps, axis=0), len(weights)
    for place, factor in enumerate(_STENCIL):
        pull[place : place + inner] -= factor * pushes
        for lag in range(place + 1):
            bands[-1 - lag, place : place + inner] += factor * _STENCIL[place - lag] * weights
    if held is not None:
        bands[-1] += EXACT_WEIGHT * held[felt]
    return with_poses(clip, felt, changed(part, scipy.linalg.solveh_banded(bands, pull).reshape(len(part), -1, 6)))


def _distances_s(frames: Sequence[int], clip: Clip) -> Floats:
    return scipy.ndimage.distance_transform_edt(~np.isin(np.arange(len(clip)), frames)) / clip.fps


@dataclass(frozen=True)
class Remedy:
    """A way to soften seams, tried more firmly in each round."""

    soften: Callable[[Clip, float], Clip]
    rounds_s: Sequence[float]
    bearable: float = 0.0  # it is not used on a clip whose only fault is this much roughness beside the bar


def calmest(clip: Clip, faults: Callable[[Clip], tuple[float, float]], remedies: Sequence[Remedy]) -> Clip:
    """The clip, softened no more than its seams need; or, if nothing is enough, the nearest.

    `faults` are how far a clip is over the bar, and then how rough it is in ways that the bar does not see.
    """
    best, least = clip, faults(clip)
    for remedy in remedies:
        clip = best
        for firmness_s in remedy.rounds_s:
            if not least[0] and least[1] <= remedy.bearable:
                break
            clip = remedy.soften(clip, firmness_s)
            if (now := faults(clip)) < least:
                best, least = clip, now
    return best
