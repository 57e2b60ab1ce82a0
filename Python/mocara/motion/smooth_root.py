"""Kimodo's smooth root: the path of least acceleration that stays near the hips."""

import numpy as np
import scipy

from mocara.motion.arrays import Floats
from mocara.motion.smoothing import difference_bands

MARGIN_M = 0.06
_ITERATIONS = 500
_RELAXATION = 1.8
_MIN_FRAMES = 5


def smooth_root_m(hips_m: Floats) -> Floats:
    """`[T, 3]` from the hips' track `[T, 3]`. The height stays the hips'.

    The model was trained on this exact procedure, coarse to fine, so a better solver would be a wrong one.
    """
    smooth_m = np.array(hips_m, dtype=float)
    if len(hips_m) < _MIN_FRAMES:
        return smooth_m
    targets_m = smooth_m[:, ::2].copy()
    path_m = smooth_m[:, ::2]
    path_m[:] = targets_m.mean(axis=0)
    stride = 2 ** max(int(np.log2(len(hips_m))) - 4, 1)
    while stride:
        solved_m = _solve(path_m[::stride], targets_m[::stride])
        path_m[::stride] = solved_m
        beyond_m = solved_m[-1] + (solved_m[-1] - solved_m[-2]) / 2
        if stride > 1:
            halfway_m = path_m[stride // 2 :: stride]
            halfway_m[:] = np.vstack([(solved_m[:-1] + solved_m[1:]) / 2, beyond_m])[: len(halfway_m)]
        else:  # Upstream's last pass advances the track by half a frame.
            path_m[-1] = beyond_m
            path_m[:-1] = (path_m[:-1] + path_m[1:]) / 2
        stride //= 2
    return smooth_m


def _solve(start_m: Floats, targets_m: Floats) -> Floats:
    """ADMM on squared second differences, with each point held within the margin of its target."""
    bands = difference_bands(len(targets_m), 2)
    rho = 0.25 * np.sqrt(bands[2].max())
    bands[2] += rho
    factor = scipy.linalg.cholesky_banded(bands)
    path_m, dual_m = start_m, np.zeros_like(start_m)
    for _ in range(_ITERATIONS):
        away_m = path_m + dual_m - targets_m
        distances_m = np.hypot(away_m[:, :1], away_m[:, 1:])
        held_m = targets_m + away_m * (MARGIN_M / np.maximum(distances_m, MARGIN_M))
        dual_m = dual_m + _RELAXATION * (path_m - held_m)
        path_m, _ = scipy.linalg.lapack.dpbtrs(factor, rho * (held_m - dual_m))
    return path_m
