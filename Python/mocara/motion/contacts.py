"""Finding the planted feet of a clip that does not say where they are."""

import numpy as np
import scipy

from mocara.motion.arrays import Bools
from mocara.motion.body import Body
from mocara.motion.clip import Clip
from mocara.motion.soma import velocities_m_s

# In leg lengths. Looser than Kimodo's own rule, since the feet that need cleaning are the ones that slide.
_MAX_SPEED_LEGS_S = 0.3
_MAX_LIFT_LEGS = 0.035, 0.06  # ankle and toe, above their standing heights
_STILL_LEGS_S = 0.02
_RAISED_S, _RAISED_DRIFT_LEGS = 0.2, (0.2, 0.05, 0.2)
_STEADY_S = 0.1


def contacts_of(clip: Clip, body: Body) -> Bools:
    """`[T, 4]`: the clip's own contacts, or else where an ankle or toe rests on the floor or a stair."""
    if clip.foot_contacts is not None:
        return clip.foot_contacts
    feet_m = clip.positions_of_m(body.contact_joints)
    window = 2 * round(_STEADY_S * clip.fps / 2 - 0.25) + 1
    speeds_m_s = np.linalg.norm(velocities_m_s(feet_m, clip.fps), axis=-1)
    slow = scipy.ndimage.median_filter(speeds_m_s, (window, 1), mode="nearest") < _MAX_SPEED_LEGS_S * body.leg_length_m
    highest_m = body.standing_heights_m + np.tile(_MAX_LIFT_LEGS, 2) * body.leg_length_m
    low, contacts = feet_m[..., 1] < highest_m, np.zeros_like(slow)
    for joint in range(len(highest_m)):
        for on_floor, candidates in ((True, slow & low), (False, slow & ~low)):
            for run in runs(candidates[:, joint]):
                # A foot is also slow as it lands and lifts. A run's ends go if they are much faster than the rest.
                speeds = speeds_m_s[run, joint]
                steady = np.flatnonzero(speeds <= max(3 * np.median(speeds), _STILL_LEGS_S * body.leg_length_m))
                frames = slice(run.start + steady[0], run.start + steady[-1] + 1)
                # Higher up, only a foot that stays put is on a stair or a ledge.
                stays = (np.ptp(feet_m[frames, joint], axis=0) < np.array(_RAISED_DRIFT_LEGS) * body.leg_length_m).all()
                contacts[frames, joint] = on_floor or (stays and frames.stop - frames.start >= _RAISED_S * clip.fps)
    return contacts


def runs(flags: Bools) -> list[slice]:
    """Each unbroken stretch of `[T]` that is set."""
    padded = np.concatenate([[False], flags, [False]])
    return [slice(*ends) for ends in np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2).tolist()]
