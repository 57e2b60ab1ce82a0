"""Whether an engine's result moves as it should. Unreal returns an asset even when it retargeted nothing."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from mocara.motion import rotations
from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip
from mocara.motion.rotations import length
from mocara.retarget.character import Humanoid
from mocara.retarget.figure import angle_deg
from mocara.retarget.roles import SIDES

# Mean angles. Blending along chains costs a few degrees; a lost A-pose alignment costs over 35.
SUSPECT_DEG, WRONG_DEG = 15.0, 25.0
_MOVING_DEG, _FROZEN_DEG = 5.0, 0.05  # the furthest that a joint turns from its first pose
# Wide enough for a pelvis that was lowered or given a shorter stride on purpose.
_MAX_HEIGHT_ERROR_LEGS, _MAX_PATH_ERROR_LEGS, _MAX_PATH_ERROR_SHARE = 0.3, 0.25, 0.5


@dataclass(frozen=True)
class Comparison:
    """Each entry is a clause."""

    faults: list[str]  # the result is unusable
    doubts: list[str]  # someone may have meant these


def compare(result: Clip, own: Clip, target: Humanoid, tuning_deg: Mapping[str, float] | None = None) -> Comparison:
    """`own` is Mocara's transfer of the same frames. Each part may be off by its `tuning_deg` and not count."""
    limbs = {part: start for part, (start, _) in _spans(target).items() if part.endswith(("upper arm", "thigh"))}
    moving = [part for part, joint in limbs.items() if _turn_deg(own, joint) > _MOVING_DEG]
    frozen = [part for part in moving if _turn_deg(result, limbs[part]) < _FROZEN_DEG]
    if frozen and all(_turn_deg(result, joint) < _FROZEN_DEG for joint in target.body.main_joints):
        return Comparison(["it does not move"], [])
    faults = [f"the {part} does not move" for part in frozen]
    doubts: list[str] = []
    wanted = _parts_m(own, target)
    for part, bones_m in _parts_m(result, target).items():
        off_deg = float(angle_deg(bones_m, wanted[part]).mean())
        if (unexplained_deg := off_deg - (tuning_deg or {}).get(part, 0)) > SUSPECT_DEG:
            (faults if unexplained_deg > WRONG_DEG else doubts).append(f"the {part} is {off_deg:.0f} degrees off")

    hips_m, own_hips_m = (clip.positions_of_m([target.roles.hips])[:, 0] for clip in (result, own))
    stray_m, travel_m = (length((hips - own_hips_m) * (1, 0, 1)).max() for hips in (hips_m, np.zeros(3)))
    if stray_m > _MAX_PATH_ERROR_LEGS * target.leg_length_m + _MAX_PATH_ERROR_SHARE * travel_m:
        faults.append(f"the pelvis strays {100 * stray_m:.0f} cm from its path")
    if (height_m := np.abs(hips_m - own_hips_m)[:, 1].mean()) > _MAX_HEIGHT_ERROR_LEGS * target.leg_length_m:
        faults.append(f"the pelvis is {100 * height_m:.0f} cm off in height")
    return Comparison(faults, doubts)


def tuning_deg(*sides: tuple[Humanoid, Mapping[int, Floats]]) -> dict[str, float]:
    """How far an animator has turned each part from the aligned pose, given each side's retarget pose offsets by joint.

    A bone with no offset at all was not tuned: it needs none, or has lost it.
    """
    turned: dict[str, float] = {}
    for humanoid, offsets in sides:
        skeleton, aligned = humanoid.skeleton, humanoid.aligned
        local_rotations = aligned.local_rotations.copy()
        for joint, offset in offsets.items():
            if not np.allclose(offset, np.eye(3), atol=1e-6):
                local_rotations[joint] = skeleton.rest_rotations[joint] @ offset
        poses = np.array([aligned.local_rotations, local_rotations])
        both = Clip(skeleton, 1, poses, np.array([aligned.local_translations_m] * 2))
        for part, (before_m, after_m) in _parts_m(both, humanoid).items():
            turned[part] = turned.get(part, 0) + float(angle_deg(before_m, after_m))
    return turned


def joint_errors_deg(clip: Clip, source: Humanoid, result: Clip, target: Humanoid) -> dict[str, Floats]:
    """`[T]` by joint: how differently an elbow or knee is bent, and a shoulder or hip points its limb."""
    both, errors = (_parts_m(clip, source), _parts_m(result, target)), {}
    for hinge, ball, upper, lower in (("elbow", "shoulder", "upper arm", "forearm"), ("knee", "hip", "thigh", "shin")):
        for side in map(str.lower, SIDES):
            bends_deg = [angle_deg(parts[f"{side} {upper}"], parts[f"{side} {lower}"]) for parts in both]
            errors[f"{side} {hinge}"] = np.abs(bends_deg[0] - bends_deg[1])
            errors[f"{side} {ball}"] = angle_deg(*(parts[f"{side} {upper}"] for parts in both))
    return errors


def _spans(humanoid: Humanoid) -> dict[str, tuple[int, int]]:
    spans: dict[str, tuple[int, int]] = {}
    for name, side in zip(map(str.lower, SIDES), humanoid.roles.sides, strict=True):
        spans |= {f"{name} upper arm": side.arm[:2], f"{name} forearm": side.arm[1:]}
        spans |= {f"{name} thigh": side.leg[:2], f"{name} shin": side.leg[1:]}
    left, right = humanoid.roles.sides
    return spans | {"hip line": (right.leg.upper, left.leg.upper)}


def _parts_m(clip: Clip, humanoid: Humanoid) -> dict[str, Floats]:
    """`[T, 3]` along each limb's bones, across the hips and up the back."""
    joints = humanoid.body.main_joints
    at_m = dict(zip(joints, clip.positions_of_m(joints).swapaxes(0, 1), strict=True))
    left_m, right_m = (at_m[side.arm.upper] - at_m[side.leg.upper] for side in humanoid.roles.sides)
    parts_m = {part: at_m[end] - at_m[start] for part, (start, end) in _spans(humanoid).items()}
    return parts_m | {"back": left_m + right_m}


def _turn_deg(clip: Clip, joint: int) -> float:
    track = clip.local_rotations[:, joint]
    return float(np.degrees(rotations.angle_rad(track, track[0]).max()))
