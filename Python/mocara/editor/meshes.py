"""Reading a skeletal mesh's bones."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import unreal

from mocara.motion.arrays import Floats
from mocara.motion.skeleton import Skeleton
from mocara.motion.unreal_space import skeleton_from_unreal
from mocara.retarget.character import Humanoid
from mocara.retarget.rig_setup import fingerprint
from mocara.runtime.errors import InputError


@dataclass(frozen=True, eq=False)
class Character:
    name: str  # as it stands in asset names
    mesh: unreal.SkeletalMesh
    humanoid: Humanoid
    scales: Floats | None = None  # [J, 3], of the reference pose

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.humanoid)

    def bone(self, joint: int) -> unreal.Name:
        return unreal.Name(self.humanoid.skeleton.joint_names[joint])


def read_skeleton(mesh: unreal.SkeletalMesh) -> tuple[Skeleton, Floats]:
    """The mesh's own reference pose in our space, and its scales. Its Skeleton asset need not agree with it."""
    component = unreal.SkeletalMeshComponent()  # never registered, so it is in no level
    component.set_skeletal_mesh_asset(mesh)
    names = [str(component.get_bone_name(bone)) for bone in range(component.get_num_bones())]
    if not names:
        raise InputError(f"{mesh.get_name()} has no bones. Import it again.")
    index = {name.lower(): bone for bone, name in enumerate(names)}
    parents = [index.get(str(component.get_parent_bone(unreal.Name(name))).lower(), -1) for name in names]
    poses = [component.get_ref_pose_transform(bone) for bone in range(len(names))]
    cm_xyzw, scales = np.array(list(map(numbers, poses))), np.array([xyz(pose.scale3d) for pose in poses])
    return skeleton_from_unreal(names, parents, cm_xyzw[:, :3], cm_xyzw[:, 3:], scales), scales


def numbers(transform: unreal.Transform) -> tuple[float, ...]:
    """Its translation, then its rotation."""
    return *xyz(transform.translation), *xyzw(transform.rotation)


def numbers_with_scale(transform: unreal.Transform) -> tuple[float, ...]:
    return numbers(transform) + xyz(transform.scale3d)


def xyz(vector: unreal.Vector) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z


def xyzw(quat: unreal.Quat) -> tuple[float, float, float, float]:
    return quat.x, quat.y, quat.z, quat.w
