"""Sharing out a limb's roll along its length, so that the skin at its joints keeps its volume."""

import numpy as np

from mocara.motion import rotations
from mocara.motion.arrays import Floats
from mocara.motion.body import Limb
from mocara.retarget.character import Humanoid
from mocara.retarget.figure import dot

Turns = dict[int, Floats]  # by joint, `[T, 3, 3]` in the world, from the aligned pose

_FADE_DEG = (130, 180)  # Half a turn could be either way round, so the share fades out before it.
_BARE_FOREARM_SHARE = 0.5


def roll_rad(parent: Floats, child: Floats, axis: Floats) -> tuple[Floats, Floats]:
    """How far `child` is rolled about `axis` from `parent`, and how surely: 2 at best, 0 if it is folded back."""
    turn = rotations.inverse(parent) @ child
    skew = np.stack([turn[..., b, a] - turn[..., a, b] for a, b in ((1, 2), (2, 0), (0, 1))], axis=-1)
    along = dot(turn @ axis, axis)
    return np.arctan2(skew @ axis, np.trace(turn, axis1=-2, axis2=-1) - along), 1 + along


def rolled(turns: Floats, axis: Floats, angles_rad: Floats) -> Floats:
    return turns @ rotations.from_rotation_vectors(angles_rad[..., None] * axis)


def share_twist(humanoid: Humanoid, turns: Turns, *, bare_forearms: bool) -> Turns:
    """Turns for the twist bones. With `bare_forearms`, a forearm that has none takes a share itself."""
    shared: Turns = {}
    for side in humanoid.roles.sides:
        for limb in (side.arm, side.leg):
            shared |= _limb(humanoid, turns, limb, side.twists, bare_forearms and limb is side.arm)
    return shared


def _limb(humanoid: Humanoid, turns: Turns, limb: Limb, twists: tuple[int, ...], bare_share: bool) -> Turns:
    aligned, lineage = humanoid.aligned, humanoid.skeleton.lineage
    carrier = max(joint for joint in turns if joint != limb.upper and lineage[limb.upper, joint])
    shared: Turns = {}
    for start, end, (parent, child) in (
        (limb.upper, limb.middle, (carrier, limb.upper)),
        (limb.middle, limb.end, (limb.middle, limb.end)),
    ):
        bone_m = aligned.span_m(start, end)
        joints = [joint for joint in twists if lineage[joint, start] and not lineage[joint, end]]
        shares = {j: float(np.clip(dot(aligned.span_m(start, j), bone_m) / dot(bone_m, bone_m), 0, 1)) for j in joints}
        if start == limb.upper:
            # The bone has all the roll already, so its twist bones give some back. One that is cut into a row of bones
            # gives it back itself, and the last of the row keeps it all for the joint below.
            if row := [joint for joint in joints if lineage[end, joint]]:
                shares |= dict(zip([start, *row], [*(shares[joint] for joint in row), 1.0], strict=True))
            shares = {joint: share - 1 for joint, share in shares.items()}
        elif bare_share and not joints:
            shares = {start: _BARE_FOREARM_SHARE}
        if shares:
            axis = rotations.unit(bone_m)
            angles_rad = _roll_from_rest_rad(humanoid, turns, parent, child, axis)
            shared |= {joint: rolled(turns[start], axis, share * angles_rad) for joint, share in shares.items()}
    return shared


def _roll_from_rest_rad(humanoid: Humanoid, turns: Turns, parent: int, child: int, axis: Floats) -> Floats:
    """The skin was bound in the rest pose, so that is where it is not twisted."""
    at_rest = humanoid.skeleton.rest_pose[0][[parent, child]] @ rotations.inverse(
        humanoid.aligned.rotations[[parent, child]]
    )
    angles_rad, defined = roll_rad(turns[parent], turns[child], axis)
    angles_rad = rotations.wrap_rad(angles_rad - roll_rad(at_rest[0], at_rest[1], axis)[0])
    return angles_rad * np.interp(np.degrees(np.abs(angles_rad)), _FADE_DEG, (1, 0)) * np.minimum(defined / 0.3, 1)
