"""Two-bone IK: an arm or a leg bends to put its wrist or ankle somewhere, on every frame at once."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from mocara.motion import rotations
from mocara.motion.arrays import Floats
from mocara.motion.body import Body, Limb
from mocara.motion.clip import Clip

_SHOWS_ITS_BEND = np.sin(np.radians([5, 20]))  # between these, a limb comes to show which way it hinges


def reach(clip: Clip, body: Body, limb: Limb, targets_m: Floats, end_rotations: Floats | None = None) -> Clip:
    """The clip with the limb's end at `targets_m` `[T, 3]` in the world, or as near as it gets without stretching.

    The limb keeps its bend direction. The end takes `end_rotations` `[T, 3, 3]`, in the world, or keeps its own.
    Only the limb's three joints turn, so twist bones between them ride along.
    """
    chain, kept = clip.of_joints([limb.end])
    upper, middle, end = np.searchsorted(kept, limb)
    posed, positions_m = chain.global_rotations, chain.positions_m
    above = posed[:, chain.skeleton.parents[middle]]
    natural_hinges = above @ _natural_hinge(body, limb)
    upper_m, lower_m = positions_m[:, middle] - positions_m[:, upper], positions_m[:, end] - positions_m[:, middle]
    wanted_m = targets_m - positions_m[:, upper]
    bend = _bend(upper_m, lower_m, np.linalg.norm(wanted_m, axis=-1), natural_hinges)
    aim = rotations.swing(upper_m + rotations.rotate(bend, lower_m), wanted_m)

    unaimed_end = rotations.inverse(aim @ bend) @ (posed[:, end] if end_rotations is None else end_rotations)
    local_rotations = clip.local_rotations.copy()
    for joint, place, turned in (
        (limb.upper, upper, aim @ posed[:, upper]),
        (limb.middle, middle, bend @ posed[:, middle]),
        (limb.end, end, unaimed_end),
    ):
        local_rotations[:, joint] = local_rotations[:, joint] @ rotations.inverse(posed[:, place]) @ turned
    return replace(clip, local_rotations=local_rotations)


def _bend(upper_m: Floats, lower_m: Floats, distances_m: Floats, natural_hinges: Floats) -> Floats:
    """`[T, 3, 3]`: the turn of the lower bone, in the world, after which the limb spans these distances."""
    upper, lower = rotations.unit(upper_m), rotations.unit(lower_m)
    shown = np.cross(upper, lower)
    trust = np.interp(np.linalg.norm(shown, axis=-1, keepdims=True), _SHOWS_ITS_BEND, (0, 1))
    trust = np.where(_dot(upper, lower)[:, None] < 0, 1, trust)  # folded, not straight
    hinges = rotations.unit(trust * rotations.unit(shown) + (1 - trust + 1e-9) * natural_hinges)

    # What lies along the hinge does not turn, so the law of cosines is applied to the rest.
    upper_along_m, lower_along_m = _dot(upper_m, hinges), _dot(lower_m, hinges)
    cos_m2, sin_m2 = _dot(upper_m, lower_m) - upper_along_m * lower_along_m, _dot(np.cross(upper_m, lower_m), hinges)
    wanted_m2 = (distances_m**2 - _dot(upper_m, upper_m) - _dot(lower_m, lower_m)) / 2 - upper_along_m * lower_along_m
    wanted_rad = np.arccos(np.clip(wanted_m2 / np.maximum(np.hypot(cos_m2, sin_m2), 1e-12), -1, 1))
    now_rad = np.arctan2(sin_m2, cos_m2)
    # A joint that is locked a little backwards passes through straight to its natural side, and does not snap there.
    back_rad = np.maximum(-now_rad, 0)
    wanted_rad -= np.clip(3 * back_rad - wanted_rad, 0, 2 * np.minimum(back_rad, wanted_rad))
    return rotations.from_rotation_vectors(hinges * (wanted_rad - now_rad)[:, None])


@lru_cache(maxsize=16)
def _natural_hinge(body: Body, limb: Limb) -> Floats:
    """In the axes of the middle joint's parent. Elbows fold forwards and knees backwards, however the rig faces."""
    rest_rotations, rest_m = body.skeleton.rest_pose
    thighs_m, shoulders_m = (rest_m[[each.upper for each in pair]] for pair in (body.legs, body.arms))
    forward = np.cross(thighs_m[0] - thighs_m[1], (shoulders_m - thighs_m).sum(axis=0))
    folds_to = -forward if limb in body.legs else forward
    in_world = rotations.unit(np.cross(rest_m[limb.middle] - rest_m[limb.upper], folds_to))
    return in_world @ rest_rotations[body.skeleton.parents[limb.middle]]


def _dot(first: Floats, second: Floats) -> Floats:
    return np.einsum("ti,ti->t", first, second)
