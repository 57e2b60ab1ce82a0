"""Putting a figure into SOMA's T-pose.

Limbs, hands and fingers take SOMA's directions, with elbows and knees hinged as SOMA's are and the palms down. The
trunk keeps its own curve and the feet stay flat: those are the character's shape, not its pose.
"""

import numpy as np

from mocara.motion import rotations
from mocara.motion.arrays import Floats
from mocara.motion.body import Limb
from mocara.motion.rotations import length, swing
from mocara.motion.soma import SOMA77
from mocara.retarget.figure import Figure, angle_deg, dot
from mocara.retarget.roles import Roles, Side, soma_roles

SOMA_FIGURE, SOMA_ROLES = Figure.at_rest(SOMA77), soma_roles(SOMA77)
LEFT, UP, FORWARD = np.eye(3)

CLAVICLE_PER_ARM = 0.18  # how far a clavicle rises with its arm, fitted to Kimodo's example motions
_MAX_CLAVICLE_RAD = np.radians(10)
_BEND_DEG = (6, 14)  # Between these, a bend comes to show which way a joint hinges.
_MAX_ROLL_DEG = 70  # A bend that would roll a modelled limb further is a bow leg or a bird's knee.
_MAX_LEAN_DEG = 50


def turn_between(start: tuple[Floats, Floats], end: tuple[Floats, Floats]) -> Floats:
    """The rotation that takes the first of two vectors exactly to its partner's direction, and the second nearest."""
    return rotations.from_6d(np.concatenate(end)) @ rotations.from_6d(np.concatenate(start)).T


def back_m(figure: Figure, roles: Roles) -> Floats:
    """From between the thighs to between the shoulders."""
    return sum((figure.span_m(side.leg.upper, side.arm.upper) for side in roles.sides), np.zeros(3)) / 2


def facing_turn(figure: Figure, roles: Roles) -> Floats:
    """The turn that makes the figure face +Z. One that was exported lying down is stood up too."""
    up: Floats = UP
    if angle_deg(back_m(figure, roles), UP) > _MAX_LEAN_DEG:
        tall = sum(figure.span_m(side.leg.end, side.arm.upper) for side in roles.sides) + np.zeros(3)
        up = np.sign(tall) * (np.abs(tall) == np.abs(tall).max())
    return turn_between((up, figure.span_m(roles.sides[1].leg.upper, roles.sides[0].leg.upper)), (UP, LEFT))


def align(figure: Figure, roles: Roles, *, modelled: bool = True) -> Floats:
    """Global rotations `[J, 3, 3]`. The figure's feet are flat. One not `modelled` is a pose from motion."""
    facing = facing_turn(figure, roles)
    turns = {roles.hips: facing}  # in the world, from the figure's pose
    for side, soma in zip(roles.sides, SOMA_ROLES.sides, strict=True):
        arm_m, soma_arm_m = figure.span_m(*side.arm[:2]), SOMA_FIGURE.span_m(*soma.arm[:2])
        if side.clavicle is not None:
            drop_rad = np.arcsin(np.clip(-rotations.unit(facing @ arm_m)[1], -1, 1))
            lift_rad = np.clip(CLAVICLE_PER_ARM * drop_rad, -_MAX_CLAVICLE_RAD, _MAX_CLAVICLE_RAD)
            turns[side.clavicle] = (
                rotations.from_rotation_vectors(lift_rad * np.cross(np.sign(soma_arm_m[0]) * LEFT, UP)) @ facing
            )
        turns |= _limb(figure, side.arm, soma.arm, facing, FORWARD, modelled)
        turns |= _hand(figure, side, soma, turns[side.arm.middle])
        turns[side.leg.end] = _foot(figure, side, facing)
        turns |= _limb(figure, side.leg, soma.leg, turns[side.leg.end], -FORWARD, modelled)

    all_turns = np.tile(np.eye(3), (len(figure.skeleton), 1, 1))
    for joint in sorted(turns):
        all_turns[figure.skeleton.lineage[:, joint]] = turns[joint]
    return all_turns @ figure.rotations


def _aim(turn: Floats, bone_m: Floats, goal: Floats) -> Floats:
    return swing(turn @ bone_m, goal) @ turn if length(bone_m) > 1e-9 else turn


def _limb(figure: Figure, limb: Limb, soma: Limb, base: Floats, flexes_to: Floats, modelled: bool) -> dict[int, Floats]:
    upper_m, lower_m = figure.span_m(*limb[:2]), figure.span_m(*limb[1:])
    goal = rotations.unit(SOMA_FIGURE.span_m(*soma[:2]))
    turn = _aim(base, upper_m, goal)
    hinge, soma_hinge = np.cross(goal, turn @ lower_m), np.cross(goal, flexes_to)
    roll_rad = np.arctan2(dot(np.cross(hinge, soma_hinge), goal), dot(hinge, soma_hinge))
    if not modelled or abs(roll_rad) < np.radians(_MAX_ROLL_DEG):
        trust = np.interp(angle_deg(upper_m, lower_m), _BEND_DEG, (0, 1))
        turn = rotations.from_rotation_vectors(trust * roll_rad * goal) @ turn
    return {limb.upper: turn, limb.middle: _aim(turn, lower_m, SOMA_FIGURE.span_m(*soma[1:]))}


def _foot(figure: Figure, side: Side, facing: Floats) -> Floats:
    """Turned about the vertical only, to point forward."""
    ankle = side.leg.end
    foot_m = facing @ (
        (figure.tips_m[ankle] if side.toe is None else figure.positions_m[side.toe]) - figure.positions_m[ankle]
    )
    if foot_m[2] < max(0.03 * length(figure.span_m(side.leg.upper, ankle)), 0.5 * abs(foot_m[0])):
        return facing
    return turn_between((UP, foot_m), (UP, FORWARD)) @ facing


def _hand(figure: Figure, side: Side, soma: Side, forearm: Floats) -> dict[int, Floats]:
    wrist, names = side.arm.end, [name for name in side.fingers if name != "Thumb"]
    if names:
        knuckles_m, soma_m = (
            np.array([body.span_m(hand.arm.end, hand.fingers[name][0]) for name in names])
            for body, hand in ((figure, side), (SOMA_FIGURE, soma))
        )
        palm = _aim(forearm, knuckles_m.mean(axis=0), soma_m.mean(axis=0))
        if length(np.cross(knuckles_m[0], knuckles_m[-1])) > 0.05 * dot(knuckles_m[0], knuckles_m[-1]):
            palm = turn_between(*((points.mean(axis=0), points[0] - points[-1]) for points in (knuckles_m, soma_m)))
    else:
        onward_m = _onward_m(figure, wrist, figure.span_m(*side.arm[1:]))
        palm = forearm if onward_m is None else _aim(forearm, onward_m, SOMA_FIGURE.span_m(*soma.arm[1:]))

    turns = {wrist: palm}
    for name, joints in side.fingers.items():
        turn = palm
        for joint, bone_m, soma_joint in zip(
            joints, _phalanges_m(figure, wrist, joints), soma.fingers[name], strict=False
        ):
            turn = turns[joint] = _aim(turn, bone_m, SOMA_FIGURE.span_m(soma_joint, soma_joint + 1))
    return turns


def _onward_m(figure: Figure, joint: int, incoming_m: Floats) -> Floats | None:
    """Where a last bone points, if it has a tip or an end joint that carries on from the bone before."""
    ends_m = [figure.tips_m[joint], *figure.positions_m[figure.children[joint]]] - figure.positions_m[joint]
    onward_m = [
        end_m for end_m in ends_m if length(end_m) > 0.15 * length(incoming_m) and angle_deg(end_m, incoming_m) < 45
    ]
    return min(onward_m, key=lambda end_m: float(angle_deg(end_m, incoming_m)), default=None)


def _phalanges_m(figure: Figure, wrist: int, joints: tuple[int, ...]) -> list[Floats]:
    bones_m = list(np.diff(figure.positions_m[list(joints)], axis=0))
    last, incoming_m = joints[-1], bones_m[-1] if bones_m else figure.span_m(wrist, joints[0])
    # Most rigs run every phalanx along the same axis of its own, which then gives the last one's direction.
    axes = [figure.rotations[joint].T @ bone_m for joint, bone_m in zip(joints, bones_m, strict=False)]
    guess_m = figure.rotations[last] @ axes[-1] if len(axes) > 1 and angle_deg(axes[0], axes[1]) < 5 else incoming_m
    marked_m = figure.tips_m[figure.farthest[last]] - figure.positions_m[last]
    if len(figure.beyond(last)) <= 1 and length(marked_m) > 1e-9 and angle_deg(marked_m, incoming_m) < 80:
        guess_m = marked_m
    return [*bones_m, guess_m if angle_deg(guess_m, incoming_m) < 80 else incoming_m]
