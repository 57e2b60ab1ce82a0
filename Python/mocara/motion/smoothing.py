"""Smoothing tracks over time."""

from functools import lru_cache

import numpy as np
import scipy

from mocara.motion.arrays import Bools, Floats

EXACT_WEIGHT = 1e13
_STENCILS = {1: np.array([-1.0, 1.0]), 2: np.array([1.0, -2.0, 1.0])}


def difference_bands(count: int, order: int) -> Floats:
    """`DᵀD` for the differences `D` of order 1 or 2 over `count` frames, as the upper bands that LAPACK takes."""
    bands = np.zeros((3, count))
    if count > order:
        stencil = _STENCILS[order]
        for lag in range(order + 1):
            bands[-1 - lag, lag:] = np.convolve(np.ones(count - order), stencil[lag:] * stencil[: order + 1 - lag])
    return bands


def stiffness_bands(count: int, fps: float, speed_s: float, acceleration_s: float) -> Floats:
    """The cost of a correction's size, speed and acceleration. The two times set how long it takes to fade."""
    bands = difference_bands(count, 1) * (speed_s * fps) ** 2 + difference_bands(count, 2) * (acceleration_s * fps) ** 4
    bands[-1] += 1
    return bands


def spread(changes: Floats, pinned: Bools, fps: float, fade_s: tuple[float, float]) -> Floats:
    """A smooth `[T, N]` that equals `changes` on the pinned frames and fades to zero away from them."""
    bands = stiffness_bands(len(pinned), fps, *fade_s)
    bands[-1] += EXACT_WEIGHT * pinned
    return scipy.linalg.solveh_banded(bands, EXACT_WEIGHT * np.where(pinned[:, None], changes, 0))


def low_pass(track: Floats, fps: float, cutoff_hz: float) -> Floats:
    """The slow part of `[T, ...]`. Unlike a moving average, it leaves steady travel exact up to both ends."""
    if len(track) < 3:
        return track.copy()
    slow, _ = scipy.linalg.lapack.dpbtrs(_low_pass_factor(len(track), fps, cutoff_hz), track.reshape(len(track), -1))
    return slow.reshape(track.shape)


@lru_cache(maxsize=16)
def _low_pass_factor(count: int, fps: float, cutoff_hz: float) -> Floats:
    bands = stiffness_bands(count, fps, speed_s=0, acceleration_s=1 / (2 * np.pi * cutoff_hz))
    return scipy.linalg.cholesky_banded(bands)
