"""Reading a skeletal mesh's bones."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import unreal

from mocara.editor.mesh_bones import MeshBones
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

    @cached_property
    def body_joints(self) -> list[int]:
        """The trunk and the limbs, and all that they hang from."""
        body = self.humanoid.body
        return np.flatnonzero(body.skeleton.lineage[body.main_joints].any(axis=0)).tolist()

    def bone(self, joint: int) -> unreal.Name:
        return unreal.Name(self.humanoid.skeleton.joint_names[joint])


def read_skeleton(mesh: unreal.SkeletalMesh) -> tuple[Skeleton, Floats]:
    """The mesh's reference pose in our space, and its scales."""
    if not (bones := MeshBones(mesh)).names:
        raise InputError(f"{mesh.get_name()} has no bones. Import it again.")
    cm, turns_xyzw, scales = np.split(np.array(list(map(numbers_with_scale, bones.reference_pose()))), [3, 7], axis=1)
    return skeleton_from_unreal(bones.names, bones.parents(), cm, turns_xyzw, scales), scales


def numbers(transform: unreal.Transform) -> tuple[float, ...]:
    """Its translation, then its rotation."""
    return *xyz(transform.translation), *xyzw(transform.rotation)


def numbers_with_scale(transform: unreal.Transform) -> tuple[float, ...]:
    return numbers(transform) + xyz(transform.scale3d)


def xyz(vector: unreal.Vector) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z


def xyzw(quat: unreal.Quat) -> tuple[float, float, float, float]:
    return quat.x, quat.y, quat.z, quat.w
