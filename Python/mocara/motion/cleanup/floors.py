"""The goal that nothing goes under the floor."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy

from mocara.motion import rotations
from mocara.motion.arrays import Bools, Floats, Ints
from mocara.motion.body import Body
from mocara.motion.cleanup.goals import JointGoal
from mocara.motion.cleanup.planting import stances
from mocara.motion.clip import Clip

_ROLLED_ANKLE_SHARE = 0.7  # of its standing height: the ankle of a foot that lies on its side
_LOWER_GROUND_LEGS = 0.15  # a foot planted this far under the floor stands on a stair
_LOWERED_S, _RAMP_S = 1.0, 0.3  # either side of where the floor is shown to be lower
_MOST_TOE_BEND_RAD = np.radians(80)
_TOE_FADE_S = 0.1


def level_floor_m(body: Body) -> Floats:
    """`[J]`: the lowest that each joint may go, with room for the sole under the feet. Helper bones may go anywhere."""
    floors = np.full(len(body.skeleton), -np.inf)
    floors[body.solid_joints] = 0
    floors[body.skeleton.lineage[:, [leg.end for leg in body.legs]].any(axis=1)] = -np.inf  # see `lift_toe_tips`
    floors[list(body.toes)] = body.toe_height_m
    floors[[leg.end for leg in body.legs]] = _ROLLED_ANKLE_SHARE * body.ankle_height_m
    return floors + body.floor_m


def floors_m(
    clip: Clip, body: Body, contacts: Bools, pins: Sequence[JointGoal], held_frames: Ints | None = None
) -> Floats:
    """`Goals.floors_m`. Around a pin that is under the floor, or a foot planted far under it, the floor is lower."""
    level_m = level_floor_m(body)
    depths_m = np.maximum(level_m - clip.positions_m[..., 1], 0)
    planted_m = (depths_m[:, body.contact_joints] * contacts).max(axis=1, keepdims=True)
    drops_m = np.where(planted_m > _LOWER_GROUND_LEGS * body.leg_length_m, planted_m, np.zeros(len(level_m)))
    if held_frames is not None:
        drops_m[held_frames] = np.maximum(drops_m, depths_m)[held_frames]
    for pin in pins:
        # What hangs from a pinned hand or foot is fixed with it.
        fixed = [pin.joint] if pin.joint == body.hips else np.flatnonzero(body.skeleton.lineage[:, pin.joint])
        frames = pin.frames.astype(int)
        arms_m = clip.positions_m[frames[:, None], fixed] - clip.positions_m[frames, pin.joint, None]
        turns = pin.rotations @ rotations.inverse(clip.global_rotations[frames, pin.joint])
        heights_m = pin.positions_m[:, None, 1] + rotations.rotate(turns[:, None], arms_m)[..., 1]
        drops_m[frames[:, None], fixed] = np.maximum(drops_m[frames[:, None], fixed], level_m[fixed] - heights_m)
    if len(lowered := np.flatnonzero(drops_m.any(axis=0))):
        for side, stance in stances(contacts):
            foot = body.contact_joints[2 * side : 2 * side + 2]
            drops_m[stance, foot] = drops_m[stance, foot].max(axis=0)
        wide, ramp = (2 * round(seconds * clip.fps) + 1 for seconds in (_LOWERED_S, _RAMP_S))
        widened_m = scipy.ndimage.maximum_filter1d(drops_m[:, lowered], wide, axis=0)
        drops_m[:, lowered] = scipy.ndimage.uniform_filter1d(widened_m, ramp, axis=0)
    return level_m - drops_m


def lift_toe_tips(clip: Clip, body: Body, floors_m: Floats, held_frames: Ints) -> Clip:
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
    lowest_m = floors_m[:, list(body.toes)] + np.minimum(
        -body.toe_height_m, rest_m[tips, 1] - rest_m[list(body.toes), 1]
    )
    lengths_m = np.maximum(np.linalg.norm(bones_m, axis=-1), 1e-9)
    wanted_rad, pitches_rad = (
        np.arcsin(np.clip(y / lengths_m, -1, 1)) for y in (lowest_m - toes_m[..., 1], bones_m[..., 1])
    )
    lifts_rad = np.clip(wanted_rad - pitches_rad, 0, _MOST_TOE_BEND_RAD)
    if len(held_frames):
        away, (nearest,) = scipy.ndimage.distance_transform_edt(
            ~np.isin(np.arange(len(clip)), held_frames), return_indices=True
        )
        lifts_rad = np.maximum(
            lifts_rad - lifts_rad[nearest] * np.maximum(1 - away / (_TOE_FADE_S * clip.fps), 0)[:, None], 0
        )
    axes = rotations.rotate(
        rotations.inverse(feet.global_rotations[:, toes]), rotations.unit(np.cross(bones_m, (0, 1, 0)))
    )
    local_rotations = clip.local_rotations.copy()
    turns = rotations.from_rotation_vectors(axes * lifts_rad[..., None])
    local_rotations[:, list(body.toes)] = feet.local_rotations[:, toes] @ turns
    return replace(clip, local_rotations=local_rotations)
