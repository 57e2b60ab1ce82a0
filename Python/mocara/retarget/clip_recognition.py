"""Recognising the humanoid in a motion file, whose rest pose may be no figure and whose floor may be anywhere."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mocara.motion import rotations
from mocara.motion.anatomy import Anatomy
from mocara.motion.arrays import Bools, Floats
from mocara.motion.clip import Clip
from mocara.motion.rotations import length
from mocara.retarget.alignment import (
    FORWARD,
    LEFT,
    SOMA_FIGURE,
    SOMA_ROLES,
    UP,
    align,
    back_m,
    facing_turn,
    swing,
    turn_between,
)
from mocara.retarget.character import Humanoid, leg_length_m
from mocara.retarget.figure import Figure, angle_deg
from mocara.retarget.recognition import ankle_height_m, is_soma, recognise, roles_of, stand, stands_on_floor
from mocara.retarget.roles import Roles
from mocara.runtime.errors import InputError

_SAMPLES = 240
_MAX_ASYMMETRY = 0.06  # in leg lengths
_MAX_SPLAY_DEG = 14
_PLANTED_LEGS_S = 0.25  # A foot slower than this many leg lengths a second is planted.
_MIN_PLANTED = 0.08  # of the frames
_SOLE_ERROR_DEG = (7, 25)  # Less is no error in a modelled foot, and more is standing on tiptoe.
_CLEAR_BEND_DEG = 25
_MIN_HINGE_ERROR_DEG = 5
_LEDGE_LEGS = 0.15  # What the feet stand on is no floor if the body goes this far below it.
_MIN_FLOOR_ERROR = 0.03  # in leg lengths


def recognise_clip(clip: Clip) -> Humanoid:
    """The humanoid to use as this clip's source."""
    if is_soma(clip.skeleton):
        return recognise(clip.skeleton)
    motion = _Samples(clip)
    figure, roles, modelled = _reference(motion)
    if not modelled:
        figure = _usual_pose(motion, roles)
    at_rest = figure.local_rotations is clip.skeleton.rest_rotations
    trusted = at_rest and stands_on_floor(figure, roles)
    if not trusted:
        figure = _with_flat_feet(figure, roles, motion, modelled)
    aligned = _with_hinges_as_used(figure, align(figure, roles, modelled=modelled), roles, motion)
    humanoid = stand(figure, roles, aligned, ankle_height_m(figure, roles, modelled=trusted))
    return replace(humanoid, floor_m=_floor_m(humanoid, motion, trusted))


class _Samples:
    """Some frames from all through a clip, so that a long one costs no more."""

    def __init__(self, clip: Clip) -> None:
        self.clip, skeleton = clip, clip.skeleton
        self.frames = frames = np.unique(np.linspace(0, len(clip) - 1, _SAMPLES).astype(int))
        self.local_rotations, self.translations_m = clip.local_rotations[frames], clip.local_translations_m[frames]
        self.rotations, self.positions_m = skeleton.forward_kinematics(self.local_rotations, self.translations_m)

    def figure(self, sample: int) -> Figure:
        return Figure(self.clip.skeleton, self.local_rotations[sample], self.translations_m[sample])

    def slow(self, joint: int, leg_m: float) -> Bools:
        """`[N]`: whether the joint is all but still over the next thirtieth of a second."""
        clip = self.clip
        later = np.minimum(self.frames + max(round(clip.fps / 30), 1), len(clip) - 1)
        later_m: Floats = np.zeros((len(later), 3))
        for above in np.flatnonzero(clip.skeleton.lineage[joint])[::-1]:
            later_m = rotations.rotate(clip.local_rotations[later, above], later_m)
            later_m += clip.local_translations_m[later, above]
        return length(later_m - self.positions_m[:, joint]) < _PLANTED_LEGS_S * leg_m * (later - self.frames) / clip.fps


def _reference(motion: _Samples) -> tuple[Figure, Roles, bool]:
    """A pose with its roles, and whether it is a modelled one: the rest pose, or a T-pose in the first frame."""
    modelled = []
    for figure in (Figure.at_rest(motion.clip.skeleton), motion.figure(0)):
        try:
            roles = roles_of(figure)
        except InputError:
            continue
        if _is_modelled(figure, roles):
            if _splay_deg(figure, roles) < _MAX_SPLAY_DEG:
                return figure, roles, True
            modelled.append((figure, roles, True))
    if modelled:
        return modelled[0]

    errors = []
    for figure, standing in _likely_poses(motion):
        try:
            return figure, roles_of(figure, standing=standing), False
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _likely_poses(motion: _Samples) -> Iterator[tuple[Figure, bool]]:
    uprightness = Anatomy.of_clip(motion.clip).uprightness(motion.positions_m)
    straightest = motion.figure(int(np.argmax(length(uprightness) + 0.2 * uprightness[:, 1])))
    yield straightest, True
    # A person who sits or crawls throughout is told from an animal by the hands or the names.
    try:
        roles = roles_of(straightest, standing=False)
    except InputError:
        return
    if all(len(side.fingers) > 1 for side in roles.sides) or back_m(straightest, roles)[1] > 0.7 * length(
        back_m(straightest, roles)
    ):
        yield straightest, False


def _is_modelled(figure: Figure, roles: Roles) -> bool:
    """Whether both sides mirror each other, about a straight back with the head on top."""
    facing, leg_m = facing_turn(figure, roles), leg_length_m(figure, roles)
    left_m, right_m = (
        (figure.positions_m[[*side.leg, *side.arm]] - figure.positions_m[roles.hips]) @ facing.T for side in roles.sides
    )
    upward_m = [back_m(figure, roles), *(figure.span_m(side.leg.end, side.leg.upper) for side in roles.sides)]
    if roles.head is not None:
        upward_m.append(figure.span_m(roles.chest, roles.head))
    knees_deg = [angle_deg(figure.span_m(*side.leg[:2]), figure.span_m(*side.leg[1:])) for side in roles.sides]
    mirrored = length(left_m * (-1, 1, 1) - right_m).mean() < _MAX_ASYMMETRY * leg_m
    hanging = left_m[-1, 0] > 0.9 * left_m[3, 0] > 0 and left_m[-1, 1] < left_m[3, 1] + 0.3 * leg_m
    return bool(mirrored and hanging and max(knees_deg) < 35 and (angle_deg(np.array(upward_m), UP) < 30).all())


def _splay_deg(figure: Figure, roles: Roles) -> float:
    return float(angle_deg(*(figure.span_m(side.leg.upper, side.leg.end) for side in roles.sides))) / 2


def _mean_rotations(matrices: Floats) -> Floats:
    """Over the first axis."""
    left, _, right = np.linalg.svd(matrices.mean(axis=0))
    left[..., 2] *= np.linalg.det(left @ right)[..., None]
    return left @ right


def _usual_pose(motion: _Samples, roles: Roles) -> Figure:
    """The average of the more upright frames, stood up. Its back is at ease, and its limbs show their hinges."""
    skeleton, hips = motion.clip.skeleton, roles.hips
    backs_m = sum(motion.positions_m[:, side.arm.upper] - motion.positions_m[:, side.leg.upper] for side in roles.sides)
    leans_deg = angle_deg(np.asarray(backs_m), UP)
    upright = leans_deg <= leans_deg.min() + 20
    local_rotations, translations_m = (
        _mean_rotations(motion.local_rotations[upright]),
        np.median(motion.translations_m, axis=0),
    )
    figure = Figure(skeleton, local_rotations, translations_m)
    across_m = figure.span_m(roles.sides[1].leg.upper, roles.sides[0].leg.upper)
    turn = turn_between((across_m, back_m(figure, roles)), (LEFT, back_m(SOMA_FIGURE, SOMA_ROLES)))
    figure = _turned(figure, {hips: turn})
    if roles.spine:
        across_m = figure.span_m(roles.sides[1].arm.upper, roles.sides[0].arm.upper)
        figure = _turned(figure, {roles.spine[-1]: swing(across_m, LEFT)})
    return figure


def _turned(figure: Figure, turns: dict[int, Floats]) -> Figure:
    """With these joints, none of which hangs from another, turned in the world."""
    local_rotations = figure.local_rotations.copy()
    for joint, turn in turns.items():
        local_rotations[joint] = local_rotations[joint] @ figure.rotations[joint].T @ turn @ figure.rotations[joint]
    return Figure(figure.skeleton, local_rotations, figure.local_translations_m)


def _with_flat_feet(figure: Figure, roles: Roles, motion: _Samples, modelled: bool) -> Figure:
    """A foot is flat as it usually is while its ankle is still and low. A modelled one changes only on good grounds."""
    leg_m, turns = leg_length_m(figure, roles), {}
    for side in roles.sides:
        ankle = side.leg.end
        heights_m = motion.positions_m[:, ankle, 1]
        under_knee = motion.positions_m[:, side.leg.middle, 1] - heights_m > 0.35 * leg_m  # neither kneeling nor lying
        planted, low_percent = under_knee & motion.slow(ankle, leg_m), 20
        if planted.mean() < _MIN_PLANTED:
            planted, low_percent = under_knee & (not modelled), 2
        if planted.any():
            planted &= heights_m <= np.percentile(heights_m[planted], low_percent) + 0.015 * leg_m
            sole_up = figure.rotations[ankle] @ np.median(motion.rotations[planted, ankle, 1], axis=0)
            if not modelled or _SOLE_ERROR_DEG[0] < angle_deg(sole_up, UP) < _SOLE_ERROR_DEG[1]:
                turns[ankle] = swing(sole_up, UP)
    return _turned(figure, turns)


def _with_hinges_as_used(figure: Figure, aligned: Floats, roles: Roles, motion: _Samples) -> Floats:
    """A straight limb does not show which way it bends, but its motion does: CMU's elbows are 30 degrees askew."""
    aligned = aligned.copy()
    for side in roles.sides:
        for limb, flexes_to in ((side.arm, FORWARD), (side.leg, -FORWARD)):
            upper = figure.skeleton.parents[limb.middle]
            axis = rotations.unit(aligned[upper] @ figure.rotations[upper].T @ figure.span_m(limb.upper, limb.middle))
            lower = rotations.unit(motion.positions_m[:, limb.end] - motion.positions_m[:, limb.middle])
            lower = rotations.rotate(rotations.inverse(motion.rotations[:, upper]), lower) @ aligned[upper].T
            bent = angle_deg(axis, lower) > _CLEAR_BEND_DEG
            hinge, soma_hinge = np.cross(axis, lower[bent].sum(axis=0)), np.cross(axis, flexes_to)
            if bent.any() and angle_deg(hinge, soma_hinge) > _MIN_HINGE_ERROR_DEG:
                rolled = [limb.upper, *figure.path(limb.upper, limb.middle)[:-1]]
                aligned[rolled] = turn_between((axis, hinge), (axis, soma_hinge)) @ aligned[rolled]
    return aligned


def _floor_m(humanoid: Humanoid, motion: _Samples, trusted: bool) -> float:
    """The lowest level at which the feet come to rest. A `trusted` floor stays unless they disagree."""
    body, leg_m = humanoid.body, humanoid.leg_length_m
    joints = body.contact_joints
    soles_m = motion.positions_m[:, joints, 1] - np.tile((body.ankle_height_m, body.toe_height_m), 2)
    lowest_m = soles_m.min(axis=1)
    slow = np.stack([motion.slow(joint, leg_m) for joint in joints], axis=1)
    standing = slow[np.arange(len(slow)), soles_m.argmin(axis=1)]
    standing &= motion.positions_m[:, body.hips, 1] - lowest_m > 0.4 * leg_m
    if standing.mean() > _MIN_PLANTED:
        levels_m = lowest_m[standing]
        floor_m = float(np.median(levels_m[levels_m < np.percentile(levels_m, 10) + 0.06 * leg_m]))
        floor_m = min(floor_m, float(np.percentile(lowest_m, 2)) + 0.03 * leg_m)  # A suit's height drifts.
        deepest_m = min(lowest_m.min(), motion.positions_m[:, body.main_joints, 1].min())
        if deepest_m < floor_m - _LEDGE_LEGS * leg_m:
            floor_m = float(deepest_m)
    elif trusted:
        return 0.0
    else:
        lowest_m = np.minimum(lowest_m, motion.positions_m[:, body.main_joints, 1].min(axis=1) - body.toe_height_m)
        floor_m = float(np.percentile(lowest_m, 10))
    return 0.0 if trusted and abs(floor_m) < _MIN_FLOOR_ERROR * leg_m else floor_m
