"""IK Retargeters: two rigs, a stack of operations, a chain mapping and a retarget pose for each side."""

from __future__ import annotations

from enum import auto

from tests.simulated_editor import process, retarget_solver
from tests.simulated_editor.api.assets import Factory
from tests.simulated_editor.api.ik_rig import IKRigDefinition
from tests.simulated_editor.api.meshes import SkeletalMesh
from tests.simulated_editor.api.objects import Object
from tests.simulated_editor.api.retarget_ops import (
    IKRetargetFKChainsController,
    IKRetargetOpControllerBase,
    default_ops,
)
from tests.simulated_editor.api.structs import Quat, Vector
from tests.simulated_editor.api.values import Array, EnumBase, Name
from tests.simulated_editor.bones import matrices_of, xyzw_of
from tests.simulated_editor.process import since

__all__ = [
    "AutoMapChainType",
    "IKRetargetFactory",
    "IKRetargeter",
    "IKRetargeterController",
    "RetargetAutoAlignMethod",
    "RetargetSourceOrTarget",
]


class RetargetSourceOrTarget(EnumBase):
    SOURCE = auto()
    TARGET = auto()


SOURCE, TARGET = RetargetSourceOrTarget


class AutoMapChainType(EnumBase):
    EXACT = auto()
    CLEAR = auto()


class RetargetAutoAlignMethod(EnumBase):
    CHAIN_TO_CHAIN = auto()


class IKRetargeter(Object):
    _class_path = "/Script/IKRig.IKRetargeter"

    def __init__(self):
        super().__init__()
        self._rigs, self._meshes, self._ops = {}, {}, []
        self._offsets = {SOURCE: {}, TARGET: {}}  # local rotations, by bone name
        self._pelvis_offsets = {SOURCE: (0, 0, 0), TARGET: (0, 0, 0)}

    def _fk_ops(self):
        """Those that can map chains."""
        ops = [op for op in self._ops if isinstance(op, IKRetargetFKChainsController)]
        return [op for op in ops if op._rigs.get(SOURCE) and op._rigs.get(TARGET)]

    def _posed(self, side, mesh):
        return retarget_solver.RetargetPose(mesh._bones, self._offsets[side], self._pelvis_offsets[side])


def mapped_chains(op, source_bones, target_bones):
    """Pairs of bone lists, source first. A chain that a mesh lacks is left out."""
    pairs = [
        (source_bones.between(*op._rigs[SOURCE]._chains[source]), target_bones.between(*op._rigs[TARGET]._chains[name]))
        for name, source in op._source_chains.items()
    ]
    return [pair for pair in pairs if all(pair)]


class IKRetargetFactory(Factory):
    def _create(self):
        return IKRetargeter()


class IKRetargeterController(Object):
    @classmethod
    def get_controller(cls, retargeter_asset: IKRetargeter) -> IKRetargeterController:
        controller = cls()
        controller._asset = retargeter_asset
        return controller

    def set_ik_rig(self, source_or_target: RetargetSourceOrTarget, ik_rig: IKRigDefinition):
        self._asset._rigs[source_or_target] = ik_rig

    def get_ik_rig(self, source_or_target: RetargetSourceOrTarget) -> IKRigDefinition:
        return self._asset._rigs.get(source_or_target)

    def set_preview_mesh(self, source_or_target: RetargetSourceOrTarget, preview_mesh: SkeletalMesh):
        self._asset._meshes[source_or_target] = preview_mesh

    def get_preview_mesh(self, source_or_target: RetargetSourceOrTarget) -> SkeletalMesh:
        return self._asset._meshes.get(source_or_target)

    def remove_all_ops(self) -> bool:
        self._asset._ops = []
        return True

    def add_default_ops(self):
        """In 5.6 a new operation takes the rigs that are set by then. Later it has none until they are assigned."""
        for op in default_ops():
            op._rigs = {} if process.at_least("5.7") else dict(self._asset._rigs)
            self._asset._ops.append(op)

    @since("5.7")
    def assign_ik_rig_to_all_ops(self, source_or_target: RetargetSourceOrTarget, ik_rig: IKRigDefinition):
        for op in self._asset._ops:
            op._rigs[source_or_target] = ik_rig

    def get_num_retarget_ops(self) -> int:
        return len(self._asset._ops)

    def get_op_controller(self, op_index: int) -> IKRetargetOpControllerBase:
        return self._asset._ops[op_index]

    def set_retarget_op_enabled(self, retarget_op_index: int, is_enabled: bool) -> bool:
        self._asset._ops[retarget_op_index]._enabled = is_enabled
        return True

    def get_retarget_op_enabled(self, retarget_op_index: int) -> bool:
        return self._asset._ops[retarget_op_index]._enabled

    def auto_map_chains(self, auto_map_type: AutoMapChainType, force_remap: bool):
        for op in self._asset._fk_ops():
            exact = {name: name for name in op._rigs[TARGET]._chains if name in op._rigs[SOURCE]._chains}
            kept = {} if force_remap else op._source_chains
            op._source_chains = (exact if auto_map_type is AutoMapChainType.EXACT else {}) | kept

    def set_source_chain(self, source_chain_name: Name, target_chain_name: Name) -> bool:
        ops = [
            op
            for op in self._asset._fk_ops()
            if source_chain_name in op._rigs[SOURCE]._chains and target_chain_name in op._rigs[TARGET]._chains
        ]
        for op in ops:
            op._source_chains[target_chain_name] = source_chain_name
        return bool(ops)

    def get_source_chain(self, target_chain_name: Name) -> Name:
        return next((op._source_chains.get(target_chain_name, "None") for op in self._asset._fk_ops()), "None")

    def get_current_retarget_pose_name(self, source_or_target: RetargetSourceOrTarget) -> Name:
        return "Default Pose"

    def reset_retarget_pose(
        self, pose_to_reset: Name, bones_to_reset: Array[Name], source_or_target: RetargetSourceOrTarget
    ):
        offsets = self._asset._offsets[source_or_target]
        for name in (bones_to_reset or list(offsets)) if pose_to_reset == "Default Pose" else ():
            offsets.pop(name, None)
        if pose_to_reset == "Default Pose" and not bones_to_reset:
            self._asset._pelvis_offsets[source_or_target] = (0, 0, 0)

    def set_root_offset_in_retarget_pose(self, translation_offset: Vector, source_or_target: RetargetSourceOrTarget):
        self._asset._pelvis_offsets[source_or_target] = tuple(translation_offset._values.values())

    def get_root_offset_in_retarget_pose(self, source_or_target: RetargetSourceOrTarget) -> Vector:
        return Vector(*self._asset._pelvis_offsets[source_or_target])

    def set_rotation_offset_for_retarget_pose_bone(
        self, bone_name: Name, rotation_offset: Quat, skeleton_mode: RetargetSourceOrTarget
    ):
        self._asset._offsets[skeleton_mode][bone_name] = matrices_of(list(rotation_offset._values.values()))

    def get_rotation_offset_for_retarget_pose_bone(
        self, bone_name: Name, source_or_target: RetargetSourceOrTarget
    ) -> Quat:
        offset = self._asset._offsets[source_or_target].get(bone_name)
        return Quat(0, 0, 0, 1) if offset is None else Quat(*xyzw_of(offset))

    def auto_align_bones(
        self, bones_to_align: Array[Name], method: RetargetAutoAlignMethod, source_or_target: RetargetSourceOrTarget
    ):
        """One at a time, in the order given. A bone outside the mapped chains is ignored."""
        asset, side = self._asset, source_or_target
        meshes, other = asset._meshes, SOURCE if side is TARGET else TARGET
        if not (asset._fk_ops() and meshes.get(SOURCE) and meshes.get(TARGET)):
            return
        pairs = mapped_chains(asset._fk_ops()[0], meshes[SOURCE]._bones, meshes[TARGET]._bones)
        guide = asset._posed(other, meshes[other])
        for name in bones_to_align:
            bone = meshes[side]._bones.find(name)
            for guide_chain, chain in pairs if side is TARGET else [pair[::-1] for pair in pairs]:
                if bone in chain:
                    pose = asset._posed(side, meshes[side])
                    asset._offsets[side][name] = retarget_solver.aligning_offset(pose, chain, bone, guide, guide_chain)
