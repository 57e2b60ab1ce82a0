"""What an engine's rigs and retargeters are told about a humanoid, beyond its chains and aligned pose."""

import hashlib

import numpy as np

from mocara.motion.arrays import Floats
from mocara.retarget.character import Humanoid
from mocara.retarget.roles import ARM_PARTS, LEG_PARTS, SIDES
from mocara.retarget.transfer import size_ratio

_MANNEQUIN_BONES = {"Hips": "pelvis", "Spine1": "spine_01", "Head": "head"} | {
    side + role: f"{bone}_{side[0].lower()}"
    for side in SIDES
    for role, bone in zip(
        (*ARM_PARTS, *LEG_PARTS), ("upperarm", "lowerarm", "hand", "thigh", "calf", "foot"), strict=True
    )
}


def is_built_in(humanoid: Humanoid) -> bool:
    """Whether it has the skeleton of a mannequin or a MetaHuman, so that its mapping needs no look."""
    names = {role: humanoid.skeleton.joint_names[joint].lower() for role, joint in humanoid.roles.joints.items()}
    return _MANNEQUIN_BONES.items() <= names.items()


def fingerprint(humanoid: Humanoid) -> str:
    """Changes when a rig built for the humanoid stops fitting it: a bone has another role, or rests another way."""
    skeleton, roles = humanoid.skeleton, {**humanoid.roles.joints, "Root": humanoid.root}
    bones = sorted((role, skeleton.joint_names[joint].lower()) for role, joint in roles.items() if joint is not None)
    limbs = [joint for limb in humanoid.body.arms + humanoid.body.legs for joint in limb]
    rest = np.rint(10 * skeleton.rest_pose[0][limbs]).astype(int).tolist()
    return hashlib.sha256(ascii((bones, rest)).encode()).hexdigest()[:16]


def travel_scale(source: Humanoid, target: Humanoid) -> float:
    """Unreal scales travel by the height of the hips. Times this, it scales by the legs, so that strides match."""
    source_m, target_m = (float(each.aligned.positions_m[each.roles.hips, 1]) for each in (source, target))
    return size_ratio(source, target) * source_m / target_m


def is_scaled(humanoid: Humanoid, scales: Floats) -> bool:
    """Whether the body hangs from a bone with a scale, which Unreal's batch retargeting discards."""
    return not np.allclose(scales[humanoid.skeleton.lineage[humanoid.moving_joints].any(axis=0)], 1, atol=1e-3)
