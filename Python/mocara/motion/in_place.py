"""Taking the travel out of a clip, and putting it back."""

from dataclasses import replace

import numpy as np

from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip
from mocara.motion.smoothing import low_pass

_TRAVEL_CUTOFF_HZ = 0.4  # hips sway at about 1 Hz in a walk


def travel_m(hips_m: Floats, fps: float) -> Floats:
    """`[T, 3]`: the path across the floor under the hips, without their sway."""
    return low_pass(hips_m * (1, 0, 1), fps, _TRAVEL_CUTOFF_HZ)


def in_place(clip: Clip, hips: int = 0) -> Clip:
    """The clip on the spot. Height and sway stay, and it remembers its travel."""
    clip = with_travel(clip)
    removed_m = travel_m(clip.positions_of_m([hips])[:, 0], clip.fps)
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
