"""Finding the planted feet of a clip that does not say where they are."""

import numpy as np
from scipy import ndimage

from mocara.motion.arrays import Bools
from mocara.motion.body import Body
from mocara.motion.clip import Clip
from mocara.motion.soma import velocities_m_s

# In leg lengths. Looser than Kimodo's own rule, since the feet that need cleaning are the ones that slide.
_MAX_SPEED_LEGS_S = 0.3
_MAX_LIFT_LEGS = 0.035, 0.06  # ankle and toe, above their standing heights
_STILL_LEGS_S = 0.02
_STEADY_S = 0.1


def contacts_of(clip: Clip, body: Body) -> Bools:
    """`[T, 4]`: the clip's own contacts, or else where an ankle or toe is low and, but for jitter, slow."""
    if clip.foot_contacts is not None:
        return clip.foot_contacts
    feet_m = clip.positions_of_m(body.contact_joints)
    window = 2 * round(_STEADY_S * clip.fps / 2 - 0.25) + 1
    speeds_m_s = np.linalg.norm(velocities_m_s(feet_m, clip.fps), axis=-1)
    slow = ndimage.median_filter(speeds_m_s, (window, 1), mode="nearest") < _MAX_SPEED_LEGS_S * body.leg_length_m
    highest_m = body.standing_heights_m + np.tile(_MAX_LIFT_LEGS, 2) * body.leg_length_m
    contacts = slow & (feet_m[..., 1] < highest_m)
    # A foot is also low and slow as it lands and lifts. A run's ends go if they are much faster than the rest of it.
    for joint in range(len(highest_m)):
        for run in runs(contacts[:, joint]):
            speeds = speeds_m_s[run, joint]
            steady = np.flatnonzero(speeds <= max(3 * np.median(speeds), _STILL_LEGS_S * body.leg_length_m))
            contacts[run, joint] = False
            contacts[run.start + steady[0] : run.start + steady[-1] + 1, joint] = True
    return contacts


def runs(flags: Bools) -> list[slice]:
    """Each unbroken stretch of `[T]` that is set."""
    return [slice(start, stop) for start, stop in np.flatnonzero(np.diff(np.pad(flags, 1))).reshape(-1, 2)]
