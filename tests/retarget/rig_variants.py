"""Seeded changes to a rig that must not change how it is understood. Each takes and returns a `Rig`."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from mocara.motion import rotations, soma
from mocara.motion.floor_root import with_floor_root
from mocara.motion.rig_files import read_rig
from mocara.motion.skeleton import Skeleton
from mocara.retarget.recognition import recognise

SIDES = ("Left", "Right")
RIGS = (
    "biped_rocketbox",
    "cesium_man",
    "character_creator",
    "metahuman_base_skel",
    "metahuman_m_med_nrw",
    "mixamo_xbot",
    "quaternius_male",
    "rigify_quaternius",
    "ue4_mannequin",
    "ue5_manny",
    "ue5_quinn",
    "vroid",
)


@dataclass(frozen=True)
class Bone:
    name: str
    parent: str | None  # the key of another bone
    position: np.ndarray  # in the world
    axes: np.ndarray


@dataclass(frozen=True)
class Rig:
    """Bones in world space, parents first, under keys that survive renaming; and the key that has each role."""

    bones: dict
    roles: dict

    @classmethod
    def of(cls, skeleton):
        axes, positions = skeleton.rest_pose
        names = skeleton.joint_names
        bones = {
            name: Bone(name, names[parent] if parent >= 0 else None, positions[joint], axes[joint])
            for joint, (name, parent) in enumerate(zip(names, skeleton.parents, strict=True))
        }
        return cls(bones, {role: names[joint] for role, joint in recognise(skeleton).roles.joints.items()})

    def skeleton(self):
        places = {key: place for place, key in enumerate(self.bones)} | {None: -1}
        bones = self.bones.values()
        parents = [places[bone.parent] for bone in bones]
        axes = np.array([*(bone.axes for bone in bones), np.eye(3)])
        positions = np.array([*(bone.position for bone in bones), np.zeros(3)])
        above = rotations.inverse(axes[parents])
        offsets = rotations.rotate(above, positions[:-1] - positions[parents])
        return Skeleton(tuple(bone.name for bone in bones), tuple(parents), offsets, above @ axes[:-1])

    def at(self, role):
        return self.bones[self.roles[role]].position

    @property
    def leg(self):
        return np.linalg.norm(self.at("LeftThigh") - self.at("LeftFoot"))

    @property
    def chest(self):
        return max(role for role in self.roles if role.startswith("Spine"))

    def below(self, keys):
        found = set()
        for key, bone in self.bones.items():
            if bone.parent in found or bone.parent in keys:
                found.add(key)
        return found

    def without(self, keys):
        """Their children hang from what is left above them."""

        def kept(key):
            return kept(self.bones[key].parent) if key in keys else key

        bones = {key: replace(bone, parent=kept(bone.parent)) for key, bone in self.bones.items() if key not in keys}
        return Rig(bones, {role: key for role, key in self.roles.items() if key not in keys})

    def with_chain(self, name, role, points):
        bones, parent = dict(self.bones), self.roles[role]
        for step, point in enumerate(points):
            bones[f"{name}_{step}"] = Bone(f"{name}_{step}", parent, point, np.eye(3))
            parent = f"{name}_{step}"
        return replace(self, bones=bones)

    def each(self, change):
        return replace(self, bones={key: change(bone) for key, bone in self.bones.items()})


def load(name, shared_data):
    return Rig.of(with_floor_root(soma.SOMA77) if name == "soma" else read_rig(shared_data / "rigs" / f"{name}.json"))


def meaningless_names(rig, random):
    numbers = iter(random.permutation(len(rig.bones)))
    return rig.each(lambda bone: replace(bone, name=f"b{next(numbers)}"))


def shuffled_names(rig, random):
    names = iter(random.permutation([bone.name for bone in rig.bones.values()]).tolist())
    return rig.each(lambda bone: replace(bone, name=next(names)))


def random_axes(rig, random):
    return rig.each(lambda bone: replace(bone, axes=Rotation.from_quat(random.normal(size=4)).as_matrix()))


def reordered(rig, random):
    bones, ready = {}, [key for key, bone in rig.bones.items() if bone.parent is None]
    while ready:
        key = ready.pop(random.integers(len(ready)))
        bones[key] = rig.bones[key]
        ready += [child for child, bone in rig.bones.items() if bone.parent == key]
    return replace(rig, bones=bones)


def scaled(rig, random):
    factor = random.choice([0.01, 0.3, 7, 100])
    return rig.each(lambda bone: replace(bone, position=factor * bone.position))


def facing_elsewhere(rig, random):
    return _turned(rig, rotations.about_up(random.uniform(0.8, 5.5)))


def lying_down(rig, random):
    return _turned(rig, rotations.from_rotation_vectors(np.array([random.choice([-1, 1]) * np.pi / 2, 0, 0])))


def _turned(rig, turn):
    return rig.each(lambda bone: replace(bone, position=turn @ bone.position, axes=turn @ bone.axes))


def _line(rig, start, end, count, random):
    return np.linspace(start, end, count) + random.normal(size=(count, 3)) * 0.004 * rig.leg


def with_props(rig, random):
    hand = rig.at("RightHand")
    rig = rig.with_chain("sword", "RightHand", [hand + rig.leg * np.array(p) for p in ((-0.08, 0, 0), (-0.08, 0, 1.1))])
    middle = (rig.at("LeftForearm") + rig.at("LeftHand")) / 2
    rig = rig.with_chain("shield", "LeftForearm", [middle + rig.leg * np.array([0, 0.08, z]) for z in (0, 0.3)])
    back = rig.at(rig.chest) - rig.leg * np.array([0, 0, 0.2])
    return rig.with_chain("quiver", rig.chest, _line(rig, back, back + rig.leg * np.array([0.2, 0.5, 0]), 2, random))


def with_hair(rig, random):
    """Twin tails down to the knees, and a fringe."""
    head, count = rig.at("Head"), random.integers(3, 9)
    tail = _line(rig, rig.leg * np.array([0.11, 0.15, -0.05]), rig.leg * np.array([0.3, -1.1, -0.2]), count, random)
    for sign in (1, -1):
        rig = rig.with_chain(f"hair{sign}", "Head", head + tail * (sign, 1, 1))
    for strand, x in enumerate(np.linspace(-0.08, 0.08, 5)):
        points = np.linspace((x, 0.2, 0.08), (1.2 * x, 0.08, 0.13), 3)
        rig = rig.with_chain(f"hair_front{strand}", "Head", head + rig.leg * points)
    return rig


def with_tail(rig, random):
    start = rig.at("Hips") - rig.leg * np.array([0, 0.05, 0.12])
    end = start + rig.leg * np.array([0, random.uniform(-0.9, 0.5), -0.9])
    return rig.with_chain("tail", "Hips", _line(rig, start, end, random.integers(3, 12), random))


def with_skirt(rig, random):
    waist, drop, count = (rig.at("LeftThigh") + rig.at("RightThigh")) / 2, random.uniform(0.4, 1), random.integers(3, 6)
    for panel, angle in enumerate((np.arange(8) + 0.5) * np.pi / 4):
        out = np.array([np.sin(angle), 0, np.cos(angle)])
        points = np.linspace(0.18 * out + (0, 0.05, 0), (0.2 + 0.2 * drop) * out - (0, drop, 0), count)
        rig = rig.with_chain(f"skirt{panel}", "Hips", waist + rig.leg * points)
    return rig


def with_wings(rig, random):
    back = (rig.at("LeftUpperArm") + rig.at("RightUpperArm")) / 2
    points = np.array([(0.07, -0.08, -0.14), (0.4, 0.15, -0.3), (0.85, 0.3, -0.4), (1.3, 0, -0.45)])
    for sign in (1, -1):
        rig = rig.with_chain(f"wing{sign}", rig.chest, back + rig.leg * points * (sign, 1, 1))
    return rig


_BONES = (("UpperArm", "Forearm"), ("Forearm", "Hand"), ("Thigh", "Shin"), ("Shin", "Foot"))


def with_twist_bones(rig, random):
    for start, end in _BONES:
        shares = np.sort(random.uniform(0.2, 0.85, random.integers(1, 4)))
        for side in SIDES:
            first, last = rig.at(side + start), rig.at(side + end)
            for number, share in enumerate(shares):
                rig = rig.with_chain(f"{side}{start}Twist{number}", side + start, [first + share * (last - first)])
    return rig


def with_split_limbs(rig, random):
    """Each limb bone in two, as in Rigify's deform bones."""
    middles = {rig.roles[side + end]: side + start for start, end in _BONES for side in SIDES}
    bones = {}
    for key, bone in rig.bones.items():
        if key in middles:
            upper = rig.bones[rig.roles[middles[key]]]
            half = (upper.position + bone.position) / 2
            bones[f"{key}_half"] = Bone(f"{upper.name}.001", bone.parent, half, upper.axes)
            bone = replace(bone, parent=f"{key}_half")
        bones[key] = bone
    return replace(rig, bones=bones)


def without_toes(rig, random):
    return rig.without(rig.below({rig.roles[side + "Foot"] for side in SIDES}))


def without_fingers(rig, random):
    return rig.without(rig.below({rig.roles[side + "Hand"] for side in SIDES}))


def without_clavicles(rig, random):
    return rig.without({key for role, key in rig.roles.items() if "Clavicle" in role})


def without_neck(rig, random):
    return rig.without({key for role, key in rig.roles.items() if "Neck" in role})


def with_other_proportions(rig, random):
    """Arms, legs and back each from two thirds to one and a half times as long."""
    for parts in (("Forearm", "Hand"), ("Shin", "Foot")):
        factor = random.uniform(0.67, 1.5)
        for side in SIDES:
            top = rig.roles[side + ("UpperArm" if "Hand" in parts else "Thigh")]
            origin, below = rig.bones[top].position, rig.below({top})
            moved = {
                key: replace(rig.bones[key], position=origin + factor * (rig.bones[key].position - origin))
                for key in below
            }
            rig = replace(rig, bones=rig.bones | moved)
    return rig


# In the order in which they can be combined.
ANATOMY = (
    with_other_proportions,
    without_toes,
    without_fingers,
    without_clavicles,
    without_neck,
    with_split_limbs,
    with_twist_bones,
    with_props,
    with_hair,
    with_tail,
    with_skirt,
    with_wings,
)
FORM = (random_axes, reordered, scaled, facing_elsewhere, lying_down, shuffled_names, meaningless_names)
