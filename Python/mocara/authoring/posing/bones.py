"""The bones of a character that can be posed, under names that an animator knows."""

from dataclasses import dataclass

from mocara.motion.body import Limb
from mocara.motion.pins import PART_JOINTS
from mocara.retarget.character import Humanoid
from mocara.retarget.character_pins import part_joint
from mocara.retarget.roles import SIDES

TRUNK_LABELS = ("Hips", "Lower Spine", "Mid Spine", "Chest", "Lower Neck", "Upper Neck", "Head", "Jaw")
LIMB_LABELS = ("Shoulder", "Upper Arm", "Forearm", "Hand", "Thigh", "Shin", "Foot", "Toes")


@dataclass(frozen=True)
class Bone:
    joint: int
    name: str  # the skeleton's own, which keys store
    label: str
    part: str | None = None  # a key of `PART_JOINTS`, for those that can be moved
    limb: Limb | None = None  # of a hand or a foot
    modelled: bool = True  # the model moves neither fingers nor jaws


def posable_bones(character: Humanoid) -> dict[str, Bone]:
    """By exact name, parents first. Root, twist, corrective and `ik_` bones are not among them."""
    roles, body, names = character.roles, character.body, character.skeleton.joint_names
    spine, neck = roles.spine, roles.neck
    trunk = (
        roles.hips,
        spine[0] if len(spine) > 1 else None,
        spine[(len(spine) - 1) // 2] if len(spine) > 2 else None,
        spine[-1] if spine else None,
        neck[0] if neck else None,
        neck[-1] if len(neck) > 1 else None,
        roles.head,
        jaw := _jaw(character),
    )
    labels: dict[int | None, str] = {joint: names[joint] for joint in (*spine, *neck)}
    labels |= zip(trunk, TRUNK_LABELS, strict=True)
    fingers: dict[int, str] = {}
    for name, side in zip(SIDES, roles.sides, strict=True):
        joints = (side.clavicle, *side.arm, *side.leg, side.toe)
        labels |= {joint: f"{name} {label}" for joint, label in zip(joints, LIMB_LABELS, strict=True)}
        for finger, phalanges in side.fingers.items():
            fingers |= {joint: f"{name} {finger} {number}" for number, joint in enumerate(phalanges, 1)}
    labels |= fingers.items()
    parts = {part_joint(body, part): part for part in PART_JOINTS}
    limbs = {limb.end: limb for limb in body.arms + body.legs}
    return {
        names[joint]: Bone(
            joint, names[joint], labels[joint], parts.get(joint), limbs.get(joint), joint not in (jaw, *fingers)
        )
        for joint in sorted(joint for joint in labels if joint is not None)
    }


def _jaw(character: Humanoid) -> int | None:
    skeleton, head = character.skeleton, character.roles.head
    named = (joint for joint, name in enumerate(skeleton.joint_names) if "jaw" in name.lower())
    jaws = (joint for joint in named if head is not None and joint != head and skeleton.lineage[joint, head])
    return next((joint for joint in jaws if "upper" not in skeleton.joint_names[joint].lower()), None)
