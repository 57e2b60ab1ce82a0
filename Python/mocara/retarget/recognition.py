"""Recognising a humanoid from a skeleton's rest pose."""

from functools import cache

import numpy as np

from mocara.motion import rotations
from mocara.motion.arrays import Floats
from mocara.motion.body import soma_body
from mocara.motion.files.rules import MAX_JOINTS, as_soma
from mocara.motion.floor_root import with_floor_root
from mocara.motion.skeleton import Skeleton
from mocara.motion.soma import SOMA30, SOMA77
from mocara.retarget.alignment import UP, align, facing_turn
from mocara.retarget.casting import find_roles
from mocara.retarget.character import Humanoid, leg_length_m
from mocara.retarget.figure import Figure
from mocara.retarget.roles import Roles, soma_roles
from mocara.runtime.errors import InputError

# Heights above the floor, in leg lengths: the usual one, then the range in which a rest pose is believed to stand.
_TOE_HEIGHTS = (0.0234, -0.01, 0.09)
_ANKLE_HEIGHTS = (0.085, 0.02, 0.25)
_TIP_HEIGHT = 0.005


def recognise(skeleton: Skeleton, roles: Roles | None = None) -> Humanoid:
    """From its hierarchy and rest pose, with names as hints. Given `roles` are taken as they are."""
    if roles is None and is_soma(skeleton):
        return _soma(skeleton)
    figure = Figure.at_rest(skeleton)
    roles = roles or roles_of(figure)
    return stand(figure, roles, align(figure, roles), ankle_height_m(figure, roles))


def roles_of(figure: Figure, *, standing: bool = True) -> Roles:
    if len(figure.skeleton) > MAX_JOINTS:
        raise InputError(f"The skeleton has over {MAX_JOINTS:,} bones. Export it without its face or cloth bones.")
    try:
        return find_roles(figure, standing=standing)
    except InputError as error:
        raise InputError(
            f"The skeleton is not a humanoid: {error}. Choose a character's body, or name its bones in a mapping file."
        ) from None


def is_soma(skeleton: Skeleton) -> bool:
    """SOMA30 or SOMA77, bare or under the floor root that files and Unreal give it."""
    return as_soma(skeleton) is not None or any(_same(skeleton, rooted) for rooted in _rooted_somas())


def _soma(skeleton: Skeleton) -> Humanoid:
    figure = Figure.at_rest(skeleton)
    return stand(figure, soma_roles(skeleton), figure.rotations, soma_body(skeleton).ankle_height_m)


def stand(figure: Figure, roles: Roles, aligned: Floats, ankle_m: float) -> Humanoid:
    """The humanoid whose aligned pose has these global rotations, with its ankles at this height."""
    skeleton, hips = figure.skeleton, roles.hips
    moving = list(roles.joints.values())
    above_hips = ~skeleton.lineage[:, hips]
    aligned = np.where(above_hips[:, None, None], skeleton.rest_pose[0], aligned)
    local_rotations = np.where(above_hips[:, None, None], skeleton.rest_rotations, figure.local_rotations)
    local_rotations[moving] = skeleton.to_local_rotations(aligned)[moving]
    translations_m = np.where(above_hips[:, None], skeleton.rest_offsets_m, figure.local_translations_m)

    positions_m = skeleton.forward_kinematics(local_rotations, translations_m)[1]
    ankles_m = positions_m[[side.leg.end for side in roles.sides], 1].mean()
    shift_m = (ankle_m - ankles_m) * UP
    if np.hypot(*positions_m[hips, ::2]) > 0.25 * leg_length_m(figure, roles):
        shift_m -= positions_m[hips] * (1, 0, 1)
    parent = skeleton.parents[hips]
    translations_m[hips] += shift_m if parent < 0 else rotations.inverse(aligned[parent]) @ shift_m
    return Humanoid(roles, Figure(skeleton, local_rotations, translations_m))


def stands_on_floor(figure: Figure, roles: Roles) -> bool:
    """Whether the feet are where they would be if the figure had been modelled on the floor."""
    side = roles.sides[0]
    _, least, most = _ANKLE_HEIGHTS if side.toe is None else _TOE_HEIGHTS
    height_m = (facing_turn(figure, roles) @ figure.positions_m[side.leg.end if side.toe is None else side.toe])[1]
    return bool(least < height_m / leg_length_m(figure, roles) < most)


def ankle_height_m(figure: Figure, roles: Roles, *, modelled: bool = True) -> float:
    """As modelled, if the figure stands on the floor. If not, from the shape of its flat feet."""
    up = facing_turn(figure, roles)[1]
    heights_m, tips_m, leg_m = figure.positions_m @ up, figure.tips_m @ up, leg_length_m(figure, roles)
    found_m = []
    for side in roles.sides:
        ankle = side.leg.end
        if modelled and stands_on_floor(figure, roles):
            floor_m = 0.0
        elif side.toe is None:
            floor_m = min(heights_m[ankle] - _ANKLE_HEIGHTS[0] * leg_m, tips_m[ankle])
        else:
            lowest_m = tips_m[[side.toe, *figure.beyond(side.toe)]].min() - _TIP_HEIGHT * leg_m
            floor_m = min(heights_m[side.toe] - _TOE_HEIGHTS[0] * leg_m, lowest_m)
        found_m.append(heights_m[ankle] - floor_m)
    return float(np.mean(found_m))


@cache
def _rooted_somas() -> list[Skeleton]:
    return [with_floor_root(skeleton) for skeleton in (SOMA77, SOMA30)]


def _same(first: Skeleton, second: Skeleton) -> bool:
    return (first.joint_names, first.parents) == (second.joint_names, second.parents) and all(
        np.allclose(ours, theirs, atol=1e-4) for ours, theirs in zip(first.rest_pose, second.rest_pose, strict=True)
    )
