"""Giving its travel back to a clip that was saved in place by another program, from how its feet slide."""

from dataclasses import replace

import numpy as np
import scipy

from mocara.motion.body import Body
from mocara.motion.clip import Clip
from mocara.motion.frames import hips_m
from mocara.motion.smoothing import low_pass

_ON_THE_SPOT_LEGS = 0.4  # the hips stay within this
_LOW_LEGS = 0.03  # above the lowest that a foot goes
_SLIDING_LEGS_S = 0.2
_ONE_WAY, _STEADY_S = 0.6, 0.5  # this much of the sliding goes the same way as that around it in time
_CUTOFF_HZ = 0.5


def with_treadmill_travel(clip: Clip, body: Body) -> Clip:
    """The same keys, remembering the travel that would hold their feet still. Any other clip is returned as it is."""
    spread_m = np.linalg.norm(np.ptp(hips_m(clip, body.hips)[:, ::2], axis=0))
    if clip.removed_travel_m is not None or len(clip) < 4 or spread_m > _ON_THE_SPOT_LEGS * body.leg_length_m:
        return clip
    feet_m = clip.positions_of_m(body.contact_joints)
    lifts_m = feet_m[..., 1] - body.standing_heights_m
    lifts_m = np.maximum(lifts_m[1:], lifts_m[:-1])
    lowest, steps = lifts_m.argmin(axis=1), np.arange(len(lifts_m))
    down = np.flatnonzero(lifts_m.min(axis=1) < lifts_m.min() + _LOW_LEGS * body.leg_length_m)
    slides_m = (np.diff(feet_m, axis=0)[steps, lowest] * (1, 0, 1))[down]
    usual_m = scipy.ndimage.median_filter(slides_m, (2 * round(_STEADY_S * clip.fps / 2) + 1, 1), mode="reflect")
    along = np.sum(usual_m * (slides_m - 0.5 * usual_m), axis=-1) > 0
    speed_m_s = np.median(np.linalg.norm(usual_m, axis=-1)) * clip.fps
    if speed_m_s < _SLIDING_LEGS_S * body.leg_length_m or along.mean() < _ONE_WAY:
        return clip
    steps_m = np.stack([np.interp(steps, down[along], -slide_m) for slide_m in slides_m[along].T], axis=-1)
    path_m = low_pass(np.cumsum([np.zeros(3), *steps_m], axis=0), clip.fps, _CUTOFF_HZ)
    return replace(clip, removed_travel_m=path_m - path_m[0], foot_contacts=None)
