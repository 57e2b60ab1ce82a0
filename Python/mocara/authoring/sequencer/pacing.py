"""When a character is where along a drawn path, and how far it can get."""

from collections.abc import Sequence

import numpy as np

from mocara.motion.arrays import Floats

_RAMP_S = 0.5  # from standing to full speed
# In leg lengths a second. Nobody walks as slowly as the first, so such a path is walked at the second.
_CREEP_LEGS_S, _STROLL_LEGS_S, SPRINT_LEGS_S = 0.55, 1.1, 9.0
_WALK_LEGS_S, _RUN_LEGS_S, _RUNS_AFTER_S = 1.5, 6.0, 1.5
A_STEP_M = 0.7


def walk_m(seconds: float, leg_length_m: float) -> float:
    return _WALK_LEGS_S * leg_length_m * seconds


def run_m(seconds: float, leg_length_m: float) -> float:
    """From standing, with a steady gain in speed."""
    gaining_s = min(seconds, _RUNS_AFTER_S)
    return _RUN_LEGS_S * leg_length_m * (gaining_s**2 / (2 * _RUNS_AFTER_S) + seconds - gaining_s)


def paced_xz_m(
    points_xz_m: Floats, times_s: Floats, leg_length_m: float, stops: Sequence[tuple[float, Floats]] = ()
) -> Floats:
    """`[T, 2]`: a smooth start, a steady speed and a smooth stop. With time to spare, it waits at the end.

    Each of `stops`, in order, is a time and a place: the path's nearest point that is still ahead is reached then.
    """
    along_m = np.cumsum([0, *np.linalg.norm(np.diff(points_xz_m, axis=0), axis=1)])
    length_m, moving_s = along_m[-1], times_s[-1]
    if not stops and length_m < _CREEP_LEGS_S * leg_length_m * moving_s:
        moving_s = min(length_m / (_STROLL_LEGS_S * leg_length_m) + _RAMP_S, moving_s)
    speeds = np.clip(np.minimum(times_s, moving_s - times_s) / _RAMP_S, 0, 1)
    covered = np.cumsum([0, *(speeds[1:] + speeds[:-1])])
    shares, marks, ahead = covered / max(covered[-1], 1e-9), {0.0: 0.0, 1.0: length_m}, 0
    for time_s, place_xz_m in stops:
        share = float(np.interp(time_s, times_s, shares))
        # A path that crosses itself or closes is as near twice; the time tells which is meant.
        costs_m = np.linalg.norm(points_xz_m - place_xz_m, axis=1) + 0.02 * np.abs(along_m - share * length_m)
        ahead += int(costs_m[ahead:].argmin())
        marks[share] = along_m[ahead]
    reached_m = np.interp(shares, sorted(marks), [marks[share] for share in sorted(marks)])
    return np.stack([np.interp(reached_m, along_m, track) for track in points_xz_m.T], axis=-1)
