"""Smoothing tracks over time."""

import numpy as np
from scipy.linalg import solveh_banded

from mocara.motion.arrays import Floats


def difference_bands(count: int, order: int, band_count: int = 3) -> Floats:
    """`DᵀD` for the differences `D` of that order over `count` frames, as the upper bands that LAPACK takes."""
    bands = np.zeros((band_count, count))
    if count > order:
        stencil = np.diff(np.eye(order + 1), order, axis=0)[0]
        for lag in range(order + 1):
            bands[-1 - lag, lag:] = np.convolve(np.ones(count - order), stencil[lag:] * stencil[: order + 1 - lag])
    return bands


def low_pass(track: Floats, fps: float, cutoff_hz: float) -> Floats:
    """The slow part of `[T, ...]`. Unlike a moving average, it leaves steady travel exact up to both ends."""
    if len(track) < 3:
        return track.copy()
    bands = difference_bands(len(track), 2) * (fps / (2 * np.pi * cutoff_hz)) ** 4
    bands[-1] += 1
    return solveh_banded(bands, track.reshape(len(track), -1)).reshape(track.shape)
