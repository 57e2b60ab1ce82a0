"""When each foot is down, and the frames on which it lands."""

import numpy as np

from mocara.motion.arrays import Bools, Floats
from mocara.motion.body import Body
from mocara.motion.clip import Clip
from mocara.motion.contacts import contacts_of, runs
from mocara.motion.step_events import FEET, Footstep

# In leg lengths. A foot that neither rises nor travels this far between two contacts has only flickered.
_STEP_LIFT_LEGS, _STEP_TRAVEL_LEGS = 0.035, 0.1
_SHORTEST_SWING_S = 0.11


def feet_down(clip: Clip, body: Body) -> Bools:
    """`[T, 2]`, left and right, for a clip that travels: its contacts without their flicker."""
    contacts = contacts_of(clip, body).reshape(len(clip), 2, 2)
    feet_legs = clip.positions_of_m(body.contact_joints).reshape(len(clip), 2, 2, 3) / body.leg_length_m
    down = contacts[..., 0] | contacts[..., 1]
    for side in (0, 1):
        for gap in runs(~down[:, side]):
            down[gap, side] = not _is_swing(feet_legs[:, side], gap, clip.fps)
    return down


def footsteps_of(down: Bools) -> list[Footstep]:
    """In order of time. A foot that is down from the start has not landed."""
    return [Footstep(FEET[side], frame + 1) for frame, side in np.argwhere(down[1:] & ~down[:-1]).tolist()]


def _is_swing(foot_legs: Floats, gap: slice, fps: float) -> bool:
    """`foot_legs` `[T, 2, 3]` is the ankle and the toe, and `gap` the frames without a contact."""
    inner = gap.start > 0 and gap.stop < len(foot_legs)
    if inner and gap.stop - gap.start < _SHORTEST_SWING_S * fps:
        return False
    if gap.stop - gap.start == len(foot_legs):
        return True
    path = foot_legs[max(gap.start - 1, 0) : gap.stop + 1]
    # The lesser of the two, since a heel that rises or a foot that pivots has not left the floor.
    lower_ends = np.minimum(path[0, :, 1], path[-1, :, 1])
    lift = (path[..., 1].max(axis=0) - lower_ends).min()
    travel = np.linalg.norm(np.ptp(path[..., ::2], axis=0), axis=-1).min()
    share = 1.0 if inner else 0.25  # only a part of a swing is seen at either end
    return bool(lift > share * _STEP_LIFT_LEGS or travel > share * _STEP_TRAVEL_LEGS)
