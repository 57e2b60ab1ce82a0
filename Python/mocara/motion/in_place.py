"""Taking the travel out of a clip."""

from dataclasses import replace

from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip
from mocara.motion.smoothing import low_pass

_TRAVEL_CUTOFF_HZ = 0.4  # hips sway at about 1 Hz in a walk


def travel_m(hips_m: Floats, fps: float) -> Floats:
    """`[T, 3]`: the path across the floor under the hips, without their sway."""
    return low_pass(hips_m * (1, 0, 1), fps, _TRAVEL_CUTOFF_HZ)


def in_place(clip: Clip) -> Clip:
    """A SOMA clip on the spot. Height and sway stay."""
    removed_m = travel_m(clip.root_positions_m, clip.fps)
    translations_m = clip.local_translations_m.copy()
    translations_m[:, 0] -= removed_m
    return replace(clip, local_translations_m=translations_m, smooth_root_m=clip.root_positions_m * (0, 1, 0))
