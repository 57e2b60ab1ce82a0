"""Giving every role to a joint: the limbs first, and then what lies between and beyond them."""

import numpy as np

from mocara.motion import rotations
from mocara.motion.arrays import Floats
from mocara.motion.body import Limb
from mocara.motion.rotations import length
from mocara.retarget.figure import Figure, angle_deg, dot
from mocara.retarget.fingers import find_fingers
from mocara.retarget.hints import Hints
from mocara.retarget.limbs import Pair, find_limbs
from mocara.retarget.roles import ARM_PARTS, LEG_PARTS, Roles, Side
from mocara.runtime.errors import InputError


def find_roles(figure: Figure, *, standing: bool = True) -> Roles:
    """An `InputError` holds only the clause that says what is missing."""
    hints = Hints(figure.skeleton.joint_names)
    legs, arms = find_limbs(figure, hints, standing=standing)
    parts = zip(2 * LEG_PARTS + 2 * ARM_PARTS, (joint for limb in legs + arms for joint in limb), strict=True)
    if sum(hints[part][joint] for part, joint in parts) < 6:
        hints = Hints([""] * len(figure.skeleton))  # Names that are wrong about the limbs say nothing of the rest.

    thighs_m, shoulders_m = (figure.positions_m[[limb.upper for limb in pair]].mean(axis=0) for pair in (legs, arms))
    back_m = shoulders_m - thighs_m
    if _leftness(figure, hints, legs, arms, back_m) < 0:
        legs, arms = (legs[1], legs[0]), (arms[1], arms[0])

    pelvis, chest = (int(figure.fork(pair[0].upper, pair[1].upper)) for pair in (legs, arms))
    hips = int(figure.fork(pelvis, chest))
    off_m = length(figure.positions_m - thighs_m)
    if hips < 0 or off_m[hips] > 0.9 * length(back_m):
        raise InputError("its legs and its spine do not hang from one hips bone")
    spine = figure.path(hips, chest)
    if spine and hints["Control"][spine].all() and hints["Deform"].any():
        raise InputError("its arms hang from control bones, so the skin of its trunk would not follow them")
    # A 3ds Max Biped hangs its thighs from the first spine bone, and its clavicles from the neck. Neither can bend.
    while (parent := figure.skeleton.parents[hips]) >= 0 and off_m[parent] < off_m[hips] - 0.05 * length(back_m):
        hips = parent
    heights = dot(figure.positions_m - shoulders_m, back_m) / dot(back_m, back_m)
    while len(spine) > 1 and heights[spine[-1]] > 0.08:
        spine.pop()

    sides = [_side(figure, hints, chest, arm, leg) for arm, leg in zip(arms, legs, strict=True)]
    head = _head(figure, hints, chest, sides, shoulders_m, back_m)
    neck = [] if head is None else figure.path(chest, head)[:-1]
    return Roles(_root(figure, hips, legs[0]), hips, tuple(spine), tuple(neck), head, (sides[0], sides[1]))


def _leftness(figure: Figure, hints: Hints, legs: Pair, arms: Pair, back_m: Floats) -> float:
    """Positive if the first of each pair is the left one: feet, knees and thumbs point forward, and elbows back."""
    forward = rotations.unit(np.cross(figure.span_m(legs[1].upper, legs[0].upper), back_m))
    leg_m = length(figure.span_m(legs[0].upper, legs[0].middle)) + length(figure.span_m(legs[0].middle, legs[0].end))

    def vote(vector_m: Floats, telling: float) -> float:
        return float(np.clip(dot(vector_m, forward) / (telling * leg_m), -1, 1))

    def bulge_m(limb: Limb) -> Floats:
        return (figure.span_m(limb.upper, limb.middle) - figure.span_m(limb.middle, limb.end)) / 2

    total = 0.3 * forward[2]
    for sign, leg, arm in zip((1, -1), legs, arms, strict=True):
        total += 3 * vote(figure.tips_m[figure.farthest[leg.end]] - figure.positions_m[leg.end], 0.12)
        total += vote(bulge_m(leg), 0.02) - 0.7 * vote(bulge_m(arm), 0.03)
        joints = [*leg, *arm]
        total += 2 * sign * (hints["Left"][joints].mean() - hints["Right"][joints].mean())
        if thumb := find_fingers(figure, hints, arm)[0].get("Thumb"):
            total += vote(figure.span_m(arm.end, thumb[-1]), 0.04)
    return float(total)


def _root(figure: Figure, hips: int, leg: Limb) -> int | None:
    """The first bone above the hips in the hierarchy that lies about as low as the feet."""
    down_m = figure.span_m(leg.upper, leg.end)
    drops = dot(figure.positions_m - figure.positions_m[leg.upper], down_m) / dot(down_m, down_m)
    above = np.flatnonzero(figure.skeleton.lineage[hips]).tolist()[:-1]
    return next((joint for joint in above if 0.85 < drops[joint] < 1.5), None)


def _side(figure: Figure, hints: Hints, chest: int, arm: Limb, leg: Limb) -> Side:
    upper_arm_m = length(figure.span_m(arm.upper, arm.middle))
    collar = [j for j in figure.path(chest, arm.upper) if length(figure.span_m(j, arm.upper)) > 0.1 * upper_arm_m]
    clavicle = max(collar, key=lambda joint: bool(hints["Clavicle"][joint]), default=None)
    fingers, metacarpals = find_fingers(figure, hints, arm)
    runs = [run for limb in (arm, leg) for run in (limb[:2], limb[1:])]
    twists = sorted(joint for start, end in runs for joint in _twists(figure, hints, start, end))
    return Side(arm, leg, clavicle, _toe(figure, hints, leg), fingers, metacarpals, tuple(twists))


def _toe(figure: Figure, hints: Hints, leg: Limb) -> int | None:
    """The first joint that is well clear of the ankle, on the longest way along the foot."""
    leg_m = figure.depth_m[leg.end] - figure.depth_m[leg.upper]
    shin_m = figure.span_m(leg.middle, leg.end)
    clear_m = length(figure.positions_m - figure.positions_m[leg.end])
    toes = [
        joint
        for joint in figure.beyond(leg.end)
        if 0.085 * leg_m < clear_m[joint] < 0.6 * leg_m
        and clear_m[figure.skeleton.parents[joint]] <= 0.085 * leg_m
        and angle_deg(figure.span_m(leg.end, joint), shin_m) < 130
        and not hints["Extra"][joint]
    ]
    return max(toes, key=lambda joint: (hints["Toe"][joint], clear_m[joint] + figure.reach_m[joint]), default=None)


def _twists(figure: Figure, hints: Hints, start: int, end: int) -> list[int]:
    """The bones that lie along a limb's bone: on the way to its end, or hanging beside that way."""
    bone_m = figure.span_m(start, end)
    relative = (figure.positions_m - figure.positions_m[start]) / length(bone_m)
    shares = dot(relative, rotations.unit(bone_m))
    on_it = length(relative - shares[:, None] * rotations.unit(bone_m)) < np.where(hints["Twist"], 0.15, 0.04)
    on_it &= (shares > -0.05) & (shares < 1.05) & ~hints["Extra"] & ~figure.skeleton.lineage[:, end]
    inside = on_it & (shares > 0.1) & (shares < 0.95)
    found: list[int] = []
    for joint in figure.beyond(start):
        parent = figure.skeleton.parents[joint]
        hangs_on = parent == start or (parent in found and shares[joint] > shares[parent] + 0.05)
        starts_run = shares[joint] <= 0.1 and inside[figure.children[joint]].any()
        if hangs_on and on_it[joint] and (inside[joint] or hints["Twist"][joint] or starts_run):
            found.append(joint)
    return found


def _head(
    figure: Figure, hints: Hints, chest: int, sides: list[Side], shoulders_m: Floats, back_m: Floats
) -> int | None:
    """The joint above the shoulders, on the middle line, that is most like a head: face and hair fan out from it."""
    lineage = figure.skeleton.lineage
    tops = [side.arm.upper for side in sides]
    relative = (figure.positions_m - shoulders_m) / length(back_m)
    heights = dot(relative, rotations.unit(back_m))
    sideways = np.abs(dot(relative, rotations.unit(figure.span_m(*tops))))
    off_line = length(relative - heights[:, None] * rotations.unit(back_m))
    free = lineage[:, chest] & ~lineage[:, tops].any(axis=1) & ~lineage[tops].any(axis=0)
    candidates = np.flatnonzero(free & (heights > 0.03) & (sideways < 0.2) & (off_line < 0.3 + heights))
    # A rig that marks the ends of its toes marks the top of its head too.
    marks_ends = all(side.toe is not None and len(figure.beyond(side.toe)) == 1 for side in sides)

    def cost(joint: int) -> float:
        path, children = figure.path(chest, joint), figure.children[joint]
        fans_before = sum(len(figure.children[before]) > 1 for before in path[:-1])
        shape = 1.5 * np.log1p(((heights[joint] - 0.33) / 0.12) ** 2) + 20 * sideways[joint] + 3 * off_line[joint]
        tree = 2 * fans_before - 3 * (len(children) > 1) + (figure.reach_m[joint] == 0) * (2 if marks_ends else -1)
        named = (
            -8 * hints["Head"][joint] + 8 * hints["End"][joint] + 8 * hints["Extra"][joint] + 2 * hints["Neck"][joint]
        )
        return float(shape + tree + named + 0.01 * len(path))

    head = min(candidates.tolist(), key=cost, default=None)
    while head is not None and not hints["Head"][head] and figure.bone_m[head] < 0.005 * length(back_m):
        head = figure.skeleton.parents[head]  # The face may have a root of its own in the same place.
    return head
