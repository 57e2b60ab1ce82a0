"""Goals that come from the floor: planted joints stand still, and nothing goes under it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage

from mocara.motion import rotations
from mocara.motion.arrays import Bools, Floats, Ints
from mocara.motion.body import Body
from mocara.motion.cleanup.goals import JointGoal
from mocara.motion.clip import Clip
from mocara.motion.contacts import runs

_ABSORBED_SLIDE_LEGS = 0.6  # more than this in one stance would put the legs into a split
_MOST_TOE_BEND_RAD = np.radians(80)
_TOE_FADE_S = 0.1
_ROLLED_ANKLE_SHARE = 0.7  # of its standing height: the ankle of a foot that lies on its side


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


def floors_m(clip: Clip, body: Body, pins: Sequence[JointGoal]) -> Floats:
    """`Goals.floors_m`: the floor, with room for the sole under the feet. Helper bones may go anywhere.

    A pin under it shows that the floor is lower than assumed, as it is down a stair.
    """
    floors = np.full(len(body.skeleton), -np.inf)
    floors[body.solid_joints] = 0
    floors[body.skeleton.lineage[:, [leg.end for leg in body.legs]].any(axis=1)] = -np.inf  # see `lift_toe_tips`
    floors[list(body.toes)] = body.toe_height_m
    floors[[leg.end for leg in body.legs]] = _ROLLED_ANKLE_SHARE * body.ankle_height_m
    floors += body.floor_m
    for pin in pins:
        # What hangs from a pinned hand or foot is fixed with it.
        fixed = [pin.joint] if pin.joint == body.hips else np.flatnonzero(body.skeleton.lineage[:, pin.joint])
        frames = pin.frames.astype(int)
        arms_m = clip.positions_m[frames[:, None], fixed] - clip.positions_m[frames, pin.joint, None]
        turns = pin.rotations @ rotations.inverse(clip.global_rotations[frames, pin.joint])
        heights_m = pin.positions_m[:, None, 1] + rotations.rotate(turns[:, None], arms_m)[..., 1]
        floors[fixed] = np.minimum(floors[fixed], heights_m.min(axis=0))
    return floors


def lift_toe_tips(clip: Clip, body: Body, floor_m: float, held_frames: Ints) -> Clip:
    """Bend the toes wherever their tips would go under the floor, fading out towards frames that must not change."""
    skeleton = clip.skeleton
    rest_m = skeleton.rest_pose[1]
    beyond = [np.flatnonzero(skeleton.lineage[:, toe]) for toe in body.toes]
    if body.toes[0] == body.legs[0].end or min(map(len, beyond)) < 2:
        return clip
    tips = [joints[np.linalg.norm(rest_m[joints] - rest_m[joints[0]], axis=-1).argmax()] for joints in beyond]
    feet, kept = clip.of_joints(tips)
    toes = np.searchsorted(kept, body.toes)
    toes_m = feet.positions_m[:, toes]
    bones_m = feet.positions_m[:, np.searchsorted(kept, tips)] - toes_m
    # Some rigs have tips that are under the floor even at rest.
    lowest_m = floor_m + np.minimum(0, rest_m[tips, 1] - rest_m[list(body.toes), 1] + body.toe_height_m)
    lengths_m = np.maximum(np.linalg.norm(bones_m, axis=-1), 1e-9)
    wanted_rad, pitches_rad = (
        np.arcsin(np.clip(y / lengths_m, -1, 1)) for y in (lowest_m - toes_m[..., 1], bones_m[..., 1])
    )
    lifts_rad = np.clip(wanted_rad - pitches_rad, 0, _MOST_TOE_BEND_RAD)
    if len(held_frames):
        away_frames = ndimage.distance_transform_edt(~np.isin(np.arange(len(clip)), held_frames))
        lifts_rad *= np.minimum(away_frames / (_TOE_FADE_S * clip.fps), 1)[:, None]
    axes = rotations.rotate(
        rotations.inverse(feet.global_rotations[:, toes]), rotations.unit(np.cross(bones_m, (0, 1, 0)))
    )
    local_rotations = clip.local_rotations.copy()
    turns = rotations.from_rotation_vectors(axes * lifts_rad[..., None])
    local_rotations[:, list(body.toes)] = feet.local_rotations[:, toes] @ turns
    return replace(clip, local_rotations=local_rotations)
