"""Taking the travel out of a clip, and putting it back."""

from dataclasses import replace

import numpy as np

from mocara.motion import frames
from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip
from mocara.motion.rotations import length
from mocara.motion.smoothing import low_pass

_TRAVEL_CUTOFF_HZ = 0.4  # hips sway at about 1 Hz in a walk
_CATCH_UP_CUTOFF_HZ = 1.5
_MAX_SWAY_M = 0.08


def travel_m(hips_m: Floats, fps: float) -> Floats:
    """`[T, 3]`: the path across the floor under the hips, without their sway."""
    under_hips_m = hips_m * (1, 0, 1)
    path_m = low_pass(under_hips_m, fps, _TRAVEL_CUTOFF_HZ)
    # A sudden start or stop leaves so smooth a path far behind, and what is further off than sway is travel too.
    for _ in range(3):
        away_m = under_hips_m - path_m
        distances_m = np.maximum(length(away_m), _MAX_SWAY_M)[:, None]
        path_m += low_pass(away_m * (1 - _MAX_SWAY_M / distances_m), fps, _CATCH_UP_CUTOFF_HZ)
    return path_m


def in_place(clip: Clip, hips: int = 0) -> Clip:
    """The clip on the spot. Height and sway stay, and it remembers its travel."""
    clip = with_travel(clip)
    return without_travel(clip, travel_m(frames.hips_m(clip, hips), clip.fps))


def without_travel(clip: Clip, removed_m: Floats) -> Clip:
    """A travelling clip on the spot, when its travel `[T, 3]` is known."""
    return replace(_shifted(clip, -removed_m), removed_travel_m=removed_m)


def with_travel(clip: Clip) -> Clip:
    """The clip as it was before `in_place`, when planted feet stood still. Any other clip is returned as it is."""
    if clip.removed_travel_m is None:
        return clip
    return replace(_shifted(clip, clip.removed_travel_m), removed_travel_m=None)


def _shifted(clip: Clip, shifts_m: Floats) -> Clip:
    translations_m = clip.local_translations_m.copy()
    translations_m[:, np.array(clip.skeleton.parents) < 0] += shifts_m[:, None]
    smooth_m = None if clip.smooth_root_m is None else clip.smooth_root_m + shifts_m
    return replace(clip, local_translations_m=translations_m, smooth_root_m=smooth_m)
