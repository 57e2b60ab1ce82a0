"""A skeletal mesh's own bones, which its Skeleton asset need not agree with. Menus ask too, so it needs no package."""

import unreal


class MeshBones:
    def __init__(self, mesh: unreal.SkeletalMesh) -> None:
        self._component = unreal.SkeletalMeshComponent()  # never registered, so it is in no level
        self._component.set_skeletal_mesh_asset(mesh)
        self.names = [str(self._component.get_bone_name(bone)) for bone in range(self._component.get_num_bones())]

    def parents(self) -> list[int]:
        index = {name.lower(): bone for bone, name in enumerate(self.names)}
        return [index.get(str(self._component.get_parent_bone(unreal.Name(name))).lower(), -1) for name in self.names]

    def reference_pose(self) -> list[unreal.Transform]:
        return list(map(self._component.get_ref_pose_transform, range(len(self.names))))
