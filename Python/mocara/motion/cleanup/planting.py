"""The goal that planted joints stand still."""

import numpy as np

from mocara.motion.arrays import Bools, Floats
from mocara.motion.body import Body
from mocara.motion.clip import Clip
from mocara.motion.contacts import runs

_ABSORBED_SLIDE_LEGS = 0.6  # more than this in one stance would put the legs into a split


def stances(contacts: Bools) -> list[tuple[int, slice]]:
    """Each unbroken run in which a foot's ankle or toe is planted: its side (0 is left) and its frames."""
    return [(side, frames) for side in (0, 1) for frames in runs(contacts[:, 2 * side] | contacts[:, 2 * side + 1])]


def foot_steps_m(clip: Clip, body: Body, contacts: Bools, strength: float = 1.0) -> Floats:
    """`Goals.foot_steps_m`. A stance keeps the share of its slide that `strength` leaves, or the legs cannot absorb."""
    steps_m = np.diff(clip.positions_m[:, body.contact_joints], axis=0)
    planted = contacts[:-1]
    wanted_m = np.where(planted[..., None], (1 - strength) * steps_m, np.nan)
    absorbed_m = _ABSORBED_SLIDE_LEGS * body.leg_length_m
    for side, frames in stances(planted):
        foot = frames, slice(2 * side, 2 * side + 2)
        shares = planted[foot] / planted[foot].sum(axis=1, keepdims=True)
        slides_m = np.einsum("tj,tjc->tc", shares, steps_m[foot]) * (1, 0, 1)
        extent_m = np.linalg.norm(np.ptp(np.cumsum(slides_m, axis=0), axis=0))
        if extent_m > absorbed_m:
            wanted_m[foot] += strength * (1 - absorbed_m / extent_m) * slides_m[:, None]
    return wanted_m


def heights_on_the_floor_m(clip: Clip, body: Body, contacts: Bools) -> Floats:
    """`Goals.foot_heights_m`: in each stance, the planted joint that comes lowest stands on the floor."""
    lifts_m = np.where(contacts, clip.positions_m[:, body.contact_joints, 1] - body.standing_heights_m, np.inf)
    grounded = np.zeros_like(contacts)
    for side, frames in stances(contacts):
        joint = 2 * side + lifts_m[frames, 2 * side : 2 * side + 2].min(axis=0).argmin()
        grounded[frames, joint] = contacts[frames, joint]
    return np.where(grounded, body.standing_heights_m, np.nan)
