"""Moving motion from one humanoid to another.

Both have an aligned pose in which they stand alike. Whatever turn in the world takes a source bone from that pose to
a frame, the same turn takes the target's bone there, so bone axes and rest poses drop out.
"""

from functools import cache

import numpy as np

from mocara.motion import rotations, soma
from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip
from mocara.motion.rotations import length, swing
from mocara.retarget.alignment import CLAVICLE_PER_ARM, SOMA_FIGURE, SOMA_ROLES, UP
from mocara.retarget.character import Humanoid
from mocara.retarget.recognition import is_soma
from mocara.retarget.roles import FINGERS, SIDES, Side
from mocara.retarget.twist import Turns, roll_rad, rolled, share_twist

_NECK_WITH_CHEST = 0.8  # If the source has no neck, this much of the target's follows the chest, and the rest the head.
# How the direction of an arm, in the chest's axes, moves its clavicle's. Fitted to Kimodo's example motions.
_CLAVICLE_FROM_ARM = np.array([(0, 0, 0), (0, CLAVICLE_PER_ARM, -0.18), (0, 0, 0.4)])


def size_ratio(source: Humanoid, target: Humanoid) -> float:
    """What travel and height are multiplied by: the ratio of leg lengths, so that strides match."""
    return target.leg_length_m / source.leg_length_m


def to_target_m(points_m: Floats, source: Humanoid, target: Humanoid) -> Floats:
    """Where points `[..., 3]` of the source's world are in the target's, floor to floor."""
    return size_ratio(source, target) * (points_m - source.floor_m * UP)


def transfer(clip: Clip, source: Humanoid, target: Humanoid) -> Clip:
    """The clip on the target's whole skeleton, in world space. Only `target.moving_joints` leave their rest pose."""
    if (clip.skeleton.joint_names, clip.skeleton.parents) != (source.skeleton.joint_names, source.skeleton.parents):
        raise ValueError("the clip is not on the source's skeleton")
    source_turns, thighs_m = _read(clip, source)
    turns = _trunk(source, target, source_turns)
    for name, source_side, target_side in zip(SIDES, source.roles.sides, target.roles.sides, strict=True):
        turns |= _side(name, source, source_side, target_side, source_turns)
    turns |= share_twist(target, turns, bare_forearms=not is_soma(target.skeleton))

    # Legs are scaled from the ankle up. What is below it is the character's own foot or shoe.
    soles_m = target.body.ankle_height_m - size_ratio(source, target) * source.body.ankle_height_m
    local_rotations, translations_m = _write(target, turns, to_target_m(thighs_m, source, target) + soles_m * UP)
    return Clip(target.skeleton, clip.fps, local_rotations, translations_m, clip.foot_contacts)


def _read(clip: Clip, source: Humanoid) -> tuple[Turns, Floats]:
    """The turn of every role, and the point between the thighs `[T, 3]`. Helper bones are never posed."""
    skeleton, roles = source.skeleton, source.roles
    part, kept = clip.of_joints(roles.joints.values())
    places = {joint: place for place, joint in enumerate(kept.tolist())}
    posed, positions_m = part.global_rotations, part.positions_m
    turns = {joint: posed[:, place] @ source.aligned.rotations[joint].T.copy() for joint, place in places.items()}

    for side in roles.sides:
        for limb in (side.arm, side.leg):
            # Of an upper bone that is cut into a row, the last has all the roll.
            upper = turns[skeleton.parents[limb.middle]]
            turns[limb.upper] = upper = _aimed(upper, source, limb.upper, limb.middle, positions_m, places)
            # Elbows and knees are hinges. Roll that a file keeps in the forearm is the hand's.
            lower = _aimed(turns[limb.middle], source, limb.middle, limb.end, positions_m, places)
            axis = rotations.unit(source.aligned.span_m(limb.middle, limb.end))
            angles_rad, defined = roll_rad(upper, lower, axis)
            turns[limb.middle] = rolled(lower, axis, -angles_rad * np.minimum(defined / 0.05, 1))
    return turns, positions_m[:, [places[side.leg.upper] for side in roles.sides]].mean(axis=1)


def _aimed(
    turns: Floats, source: Humanoid, start: int, end: int, positions_m: Floats, places: dict[int, int]
) -> Floats:
    """A bone may bend or slide between its joints. It is the line from one to the other that counts."""
    bone_m = positions_m[:, places[end]] - positions_m[:, places[start]]
    return swing(turns @ source.aligned.span_m(start, end), bone_m) @ turns


def _trunk(source: Humanoid, target: Humanoid, source_turns: Turns) -> Turns:
    ours, theirs = source.roles, target.roles
    chest = source_turns[ours.chest]
    head = source_turns[ours.head if ours.head is not None else (ours.chest, *ours.neck)[-1]]
    turns = _resampled(
        [source_turns[joint] for joint in (ours.hips, *ours.spine)],
        _back(source),
        _back(target),
        (theirs.hips, *theirs.spine),
    )
    turns |= {theirs.chest: chest, theirs.hips: source_turns[ours.hips]}
    if theirs.neck:
        necks, marks = [source_turns[joint] for joint in ours.neck], _neck(source)
        if not necks:
            necks, marks = [chest, head], np.array([0, _NECK_WITH_CHEST, 1])
        turns |= _resampled(necks, marks, _neck(target), theirs.neck)
    return turns if theirs.head is None else turns | {theirs.head: head}


def _back(humanoid: Humanoid) -> Floats:
    """Where the hips' bone and each of the spine's start and end, from 0 at the thighs to 1 at the shoulders."""
    heights_m, sides = humanoid.aligned.positions_m[:, 1], humanoid.roles.sides
    low_m, high_m = heights_m[[[side.leg.upper for side in sides], [side.arm.upper for side in sides]]].mean(axis=1)
    marks = (heights_m[list(humanoid.roles.spine)] - low_m) / max(high_m - low_m, 1e-9)
    return np.maximum.accumulate(np.clip([0, *marks, 1], 0, 1))


def _neck(humanoid: Humanoid) -> Floats:
    roles = humanoid.roles
    if roles.head is None:
        return np.linspace(0, 1, len(roles.neck) + 1)
    bones_m = length(np.diff(humanoid.aligned.positions_m[[*roles.neck, roles.head]], axis=0)) + 1e-9
    return np.cumsum([0, *bones_m]) / max(bones_m.sum(), 1e-9)


def _resampled(turns: list[Floats], marks: Floats, new_marks: Floats, joints: tuple[int, ...]) -> Turns:
    """Each new bone takes the mean of the old ones that it lies along, which keeps the curve that they make."""
    starts = np.minimum(new_marks[:-1, None], 1 - 1e-6)
    ends = np.maximum(new_marks[1:, None], starts + 1e-6)
    shared_starts = np.maximum(starts, marks[:-1])
    shared_ends = np.minimum(ends, marks[1:])
    overlaps = (shared_ends - shared_starts).clip(min=0)
    means = np.tensordot(overlaps / overlaps.sum(axis=1, keepdims=True), np.array(turns), axes=1)
    upright = rotations.from_6d(np.concatenate([means[..., 1], means[..., 2]], axis=-1))[..., [2, 0, 1]]
    return dict(zip(joints, upright, strict=True))


def _side(name: str, source: Humanoid, ours: Side, theirs: Side, source_turns: Turns) -> Turns:
    pairs = [*zip((*theirs.arm, *theirs.leg), (*ours.arm, *ours.leg), strict=True)]
    if theirs.toe is not None:
        pairs.append((theirs.toe, ours.leg.end if ours.toe is None else ours.toe))
    turns = {joint: source_turns[source_joint] for joint, source_joint in pairs}
    if theirs.clavicle is not None:
        turns[theirs.clavicle] = _clavicle(source, ours, source_turns)

    hand = source_turns[ours.arm.end]
    for finger, joints in theirs.fingers.items():
        if finger in theirs.metacarpals:
            metacarpal = ours.metacarpals.get(finger)
            relaxed = _relaxed()[f"{name}{finger}Metacarpal"]
            turns[theirs.metacarpals[finger]] = hand @ relaxed if metacarpal is None else source_turns[metacarpal]
        like = ours.fingers.get(finger) or (finger != "Thumb" and _nearest_finger(ours, finger))
        for step, joint in enumerate(joints):
            if like:
                turns[joint] = source_turns[like[min(step, len(like) - 1)]]
            else:
                turns[joint] = hand @ _relaxed()[f"{name}{finger}{step + 1}"]
    return turns


def _clavicle(source: Humanoid, side: Side, source_turns: Turns) -> Floats:
    """If the source has none, it follows the arm a little, as a person's does."""
    if side.clavicle is not None:
        return source_turns[side.clavicle]
    chest, out = source_turns[source.roles.chest], rotations.unit(source.aligned.span_m(*side.arm[:2]))
    arm = rotations.rotate(rotations.inverse(chest), source_turns[side.arm.upper] @ out)
    return chest @ swing(out, out + arm @ _CLAVICLE_FROM_ARM)


def _nearest_finger(side: Side, finger: str) -> tuple[int, ...]:
    """A mitten's one finger, or a cartoon's last, leads those that it lacks."""
    others = [name for name in side.fingers if name != "Thumb"]
    return (
        side.fingers[min(others, key=lambda name: abs(FINGERS.index(name) - FINGERS.index(finger)))] if others else ()
    )


@cache
def _relaxed() -> dict[str, Floats]:
    """By role, the turn of each joint in the hands that SOMA has when nothing drives them."""
    turns, _ = SOMA_FIGURE.skeleton.forward_kinematics(soma.relaxed_rotations(), SOMA_FIGURE.local_translations_m)
    return {role: turns[joint] for role, joint in SOMA_ROLES.joints.items()}


def _write(target: Humanoid, turns: Turns, thighs_m: Floats) -> tuple[Floats, Floats]:
    """Local rotations and translations for the whole skeleton."""
    skeleton, aligned, hips = target.skeleton, target.aligned, target.roles.hips
    local_rotations = np.tile(skeleton.rest_rotations, (len(thighs_m), 1, 1, 1))
    for joint, turn in turns.items():
        parent = carrier = skeleton.parents[joint]
        while carrier >= 0 and carrier not in turns:
            carrier = skeleton.parents[carrier]
        relative = turn if carrier < 0 else np.ascontiguousarray(rotations.inverse(turns[carrier])) @ turn
        above = np.eye(3) if parent < 0 else aligned.rotations[parent]
        local_rotations[:, joint] = (relative.reshape(-1, 9) @ np.kron(above, aligned.rotations[joint])).reshape(
            -1, 3, 3
        )

    to_hips_m = np.mean([aligned.span_m(side.leg.upper, hips) for side in target.roles.sides], axis=0)
    hips_m = thighs_m + turns[hips] @ to_hips_m
    translations_m = np.tile(skeleton.rest_offsets_m, (len(thighs_m), 1, 1))
    if (parent := skeleton.parents[hips]) >= 0:
        hips_m = (hips_m - aligned.positions_m[parent]) @ aligned.rotations[parent]
    translations_m[:, hips] = hips_m
    return local_rotations, translations_m
