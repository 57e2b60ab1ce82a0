"""Reading a skeletal mesh's bones."""

import numpy as np
import unreal

from mocara.motion.skeleton import Skeleton
from mocara.motion.unreal_space import skeleton_from_unreal


def bone_names(mesh: unreal.SkeletalMesh) -> list[str]:
    component = _component(mesh)
    return [str(component.get_bone_name(bone)) for bone in range(component.get_num_bones())]


def read_skeleton(mesh: unreal.SkeletalMesh) -> Skeleton:
    """The mesh's own reference pose, in our space. Its Skeleton asset can have other bones and proportions."""
    component, names = _component(mesh), bone_names(mesh)
    index = {name.lower(): bone for bone, name in enumerate(names)}
    parents = [index.get(str(component.get_parent_bone(unreal.Name(name))).lower(), -1) for name in names]
    poses = [component.get_ref_pose_transform(bone) for bone in range(len(names))]
    translations_cm = np.array([xyz(pose.translation) for pose in poses])
    xyzw = np.array([(quat.x, quat.y, quat.z, quat.w) for quat in (pose.rotation for pose in poses)])
    return skeleton_from_unreal(names, parents, translations_cm, xyzw)


def xyz(vector: unreal.Vector) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z


def _component(mesh: unreal.SkeletalMesh) -> unreal.SkeletalMeshComponent:
    """Never registered, so it is in no level."""
    component = unreal.SkeletalMeshComponent()
    component.set_skeletal_mesh_asset(mesh)
    return component
