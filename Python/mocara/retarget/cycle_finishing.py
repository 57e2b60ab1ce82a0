"""Finishing a loop, so that it is still one on the character."""

from dataclasses import replace

import numpy as np

from mocara.motion.arrays import Ints
from mocara.motion.clip import Clip
from mocara.motion.frames import with_hips_shifted
from mocara.motion.in_place import without_travel
from mocara.motion.joins import cycles
from mocara.retarget.joins import Cycle
from mocara.retarget.planting import Planting
from mocara.retarget.root_motion import ancestors, with_ancestors, with_ik_bones, with_root, with_root_motion

_ON_THE_SPOT_M = 0.001


def finish_cycle(clip: Clip, cycle: Cycle, planting: Planting, in_place: bool) -> tuple[Clip, Clip]:
    """The loop travelling on its hips alone, to be measured, and as it plays."""
    target, period = planting.target, len(clip) - 1
    body, hips, steady = target.body, target.roles.hips, cycle.velocity_m_s is not None
    clip = with_ancestors(clip, target, ancestors(None, target))
    stride_m = cycles.stride_m(clip, hips) if cycle.velocity_m_s is None else cycle.velocity_m_s * period / clip.fps
    stride_m = stride_m * (np.linalg.norm(stride_m) > _ON_THE_SPOT_M)

    def tidy(laps: Clip, starts: Ints) -> Clip:
        pins = [
            replace(pin, times_s=pin.times_s + start / clip.fps, positions_m=pin.positions_m + lap * stride_m)
            for lap, start in enumerate(starts.tolist(), -(len(starts) // 2))
            for pin in planting.pins
        ]
        return replace(planting, pins=pins, lifts_m=planting.lifts_m[np.arange(len(laps)) % period]).planted(laps)

    loop = cycles.mended(cycles.paced(clip, hips, stride_m), hips, stride_m)
    loop = cycles.calmed(cycles.as_cycle(loop, hips, tidy), body, tidy)
    path_m = cycles.path_m(loop, hips, steady)
    if steady:
        loop, path_m = with_hips_shifted(loop, hips, -path_m[0]), path_m - path_m[0]
    if in_place:
        played = with_root_motion(without_travel(loop, path_m), target, travelling=False)
    else:
        played = with_root(loop, target, path_m, np.full(len(loop), cycle.heading_rad))
    return loop, with_ik_bones(played, body)
