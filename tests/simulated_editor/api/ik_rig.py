"""IK Rigs: a mesh, a pelvis and named chains."""

from __future__ import annotations

from tests.simulated_editor.api.assets import Factory
from tests.simulated_editor.api.meshes import SkeletalMesh
from tests.simulated_editor.api.objects import Object, StructBase
from tests.simulated_editor.api.values import Array, Name
from tests.simulated_editor.boundary import Property

__all__ = ["BoneChain", "IKRigController", "IKRigDefinition", "IKRigDefinitionFactory"]


class IKRigDefinition(Object):
    _class_path = "/Script/IKRig.IKRigDefinition"

    def __init__(self):
        super().__init__()
        self._mesh, self._pelvis, self._chains = None, Name(), {}  # chains: name -> (start bone, end bone)

    def _has(self, bone_name):
        return self._mesh is not None and self._mesh._bones.find(bone_name) is not None


class IKRigDefinitionFactory(Factory):
    def _create(self):
        return IKRigDefinition()


class BoneChain(StructBase):
    chain_name = Property(Name, "None")


class IKRigController(Object):
    @classmethod
    def get_controller(cls, ik_rig_definition: IKRigDefinition) -> IKRigController:
        if ik_rig_definition is None:
            return None
        controller = cls()
        controller._rig = ik_rig_definition
        return controller

    def set_skeletal_mesh(self, skeletal_mesh: SkeletalMesh) -> bool:
        self._rig._mesh = skeletal_mesh
        return skeletal_mesh is not None

    def get_skeletal_mesh(self) -> SkeletalMesh:
        return self._rig._mesh

    def set_retarget_root(self, root_bone_name: Name) -> bool:
        self._rig._pelvis = root_bone_name if self._rig._has(root_bone_name) else Name()
        return self._rig._has(root_bone_name)

    def get_retarget_root(self) -> Name:
        return self._rig._pelvis

    def add_retarget_chain(self, chain_name: Name, start_bone_name: Name, end_bone_name: Name, goal_name: Name) -> Name:
        if not (self._rig._has(start_bone_name) and self._rig._has(end_bone_name)):
            return "None"
        while chain_name in self._rig._chains:
            chain_name = Name(f"{chain_name}_0")
        self._rig._chains[chain_name] = start_bone_name, end_bone_name
        return chain_name

    def get_retarget_chain_start_bone(self, chain_name: Name) -> Name:
        return self._rig._chains.get(chain_name, ("None", "None"))[0]

    def get_retarget_chain_end_bone(self, chain_name: Name) -> Name:
        return self._rig._chains.get(chain_name, ("None", "None"))[1]

    def get_retarget_chains(self) -> Array[BoneChain]:
        chains = [BoneChain() for _ in self._rig._chains]
        for chain, name in zip(chains, self._rig._chains, strict=True):
            chain.chain_name = name
        return chains
