"""The bar for a seam, which is no rougher than the clip's own 95th percentile, and bringing a seam under it."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.linalg import solveh_banded

from mocara.motion.arrays import Bools, Floats
from mocara.motion.body import Body
from mocara.motion.clip import Clip
from mocara.motion.frames import changed, changes, cut
from mocara.motion.smoothing import EXACT_WEIGHT, stiffness_bands

AIM = 0.9  # of the bar, which leaves room for a file's rounding
_PERCENTILE = 95
_STILL_M_S2 = 1e-3
_FADE_S = 0.1, 0.1  # of `stiffness_bands`
_SHARES = 0.35, 0.5, 0.7, 0.9, 1.0  # of a seam's acceleration, taken out in each round


def roughness_m_s2(clip: Clip, body: Body) -> Floats:
    """`[T - 2, 2]`: the mean and the greatest acceleration of the trunk's and limbs' joints, on each inner frame."""
    sizes = np.linalg.norm(np.diff(clip.positions_of_m(body.main_joints), 2, axis=0), axis=-1) * clip.fps**2
    return np.stack([sizes.mean(axis=1), sizes.max(axis=1)], axis=-1)


def against_bar(roughness: Floats) -> Floats:
    """For each row, the worse of its two figures as a share of their 95th percentiles. Up to 1 meets the bar."""
    return (roughness / np.maximum(np.percentile(roughness, _PERCENTILE, axis=0), _STILL_M_S2)).max(axis=1)


def seam_ratio(clip: Clip, body: Body, frames: Sequence[int]) -> float:
    """The worst of these inner frames, as a share of the bar."""
    return float(against_bar(roughness_m_s2(clip, body))[np.array(frames, dtype=int) - 1].max(initial=0))


def softened(clip: Clip, frames: Sequence[int], share: float, held: Bools | None = None) -> Clip:
    """With the smoothest change that takes `share` of every joint's acceleration out of these inner frames."""
    at, stencil = np.array(frames, dtype=int), np.array([1.0, -2.0, 1.0])
    before, now, after = (cut(clip, at + step) for step in (-1, 0, 1))
    wanted = -share * (changes(now, after) - changes(before, now)).reshape(len(at), -1)
    bands = stiffness_bands(len(clip), clip.fps, *_FADE_S)
    weight, pull = 1e3 * bands[-1].max(), np.zeros((len(clip), wanted.shape[1]))
    for frame, row in zip(at, wanted, strict=True):
        pull[frame - 1 : frame + 2] += weight * stencil[:, None] * row
        for lag in range(3):
            bands[-1 - lag, frame - 1 + lag : frame + 2] += weight * stencil[lag:] * stencil[: 3 - lag]
    if held is not None:
        bands[-1] += EXACT_WEIGHT * held
    return changed(clip, solveh_banded(bands, pull).reshape(len(clip), -1, 6))


def calmest(
    clip: Clip, ratio: Callable[[Clip], float], soften: Callable[[Clip, float], Clip], aim: float = AIM
) -> Clip:
    """The clip, softened no more than its seams need. If no round meets the aim, the nearest."""
    best, least = clip, ratio(clip)
    for share in _SHARES:
        if least <= aim:
            break
        clip = soften(clip, share)
        if (now := ratio(clip)) < least:
            best, least = clip, now
    return best
