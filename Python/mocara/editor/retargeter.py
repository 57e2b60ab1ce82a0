"""Building IK Rigs and an IK Retargeter. Ones that exist are used as they are, since animators tune them."""

from typing import NamedTuple

import unreal

from mocara.editor import assets
from mocara.retarget.bone_map import BoneMap
from mocara.runtime.errors import MocaraError

_SIDES = unreal.RetargetSourceOrTarget.SOURCE, unreal.RetargetSourceOrTarget.TARGET


class Character(NamedTuple):
    name: str  # as it stands in asset names
    mesh: unreal.SkeletalMesh
    bone_map: BoneMap


def find_or_build(
    name: str, source: Character, target: Character, folder: str, saver: assets.Saver
) -> unreal.IKRetargeter:
    def fits(retargeter: unreal.IKRetargeter) -> bool:
        source_rig, target_rig = map(unreal.IKRetargeterController.get_controller(retargeter).get_ik_rig, _SIDES)
        return _is_for(source_rig, source) and _is_for(target_rig, target)

    if found := assets.find(unreal.IKRetargeter, folder, name, fits):
        return found
    rigs = [_find_or_build_rig(character, folder, saver) for character in (source, target)]
    with assets.building(unreal.IKRetargeter, unreal.IKRetargetFactory(), folder, name) as retargeter:
        controller = unreal.IKRetargeterController.get_controller(retargeter)
        for side, rig, character in zip(_SIDES, rigs, (source, target), strict=True):
            controller.set_ik_rig(side, rig)
            controller.set_preview_mesh(side, character.mesh)
        controller.remove_all_ops()  # a new retargeter may have them already, and they would double
        controller.add_default_ops()
        if hasattr(controller, "assign_ik_rig_to_all_ops"):
            for side, rig in zip(_SIDES, rigs, strict=True):
                controller.assign_ik_rig_to_all_ops(side, rig)
        _map_chains(controller, *rigs)
        _align_limbs(controller, target.bone_map)
        _set_up_ops(controller, source.bone_map, target.bone_map)
    saver.save(retargeter)
    return retargeter


def _is_for(rig: unreal.IKRigDefinition | None, character: Character) -> bool:
    return rig is not None and unreal.IKRigController.get_controller(rig).get_skeletal_mesh() == character.mesh


def _find_or_build_rig(character: Character, folder: str, saver: assets.Saver) -> unreal.IKRigDefinition:
    """Chains only. Goals and solvers are left out, because the IK operations change with each engine version."""
    name, bone_map = f"IK_{character.name}", character.bone_map
    if found := assets.find(unreal.IKRigDefinition, folder, name, lambda rig: _is_for(rig, character)):
        return found
    with assets.building(unreal.IKRigDefinition, unreal.IKRigDefinitionFactory(), folder, name) as rig:
        controller = unreal.IKRigController.get_controller(rig)
        pelvis = unreal.Name(bone_map.pelvis)
        if not (controller.set_skeletal_mesh(character.mesh) and controller.set_retarget_root(pelvis)):
            raise MocaraError(f"The editor refused {assets.path_of(character.mesh)} as the mesh of an IK Rig.")
        for chain, (start, end) in bone_map.chains.items():
            made = controller.add_retarget_chain(*map(unreal.Name, (chain, start, end, "None")))
            if made != unreal.Name(chain):
                raise MocaraError(f"The editor refused the chain {chain}, from {start} to {end}, in {name}.")
    saver.save(rig)
    return rig


def _map_chains(
    controller: unreal.IKRetargeterController, source_rig: unreal.IKRigDefinition, target_rig: unreal.IKRigDefinition
) -> None:
    controller.auto_map_chains(unreal.AutoMapChainType.EXACT, force_remap=True)
    source_chains = _chain_names(source_rig)
    shared = [chain for chain in _chain_names(target_rig) if chain in source_chains]
    if unmapped := [str(chain) for chain in shared if controller.get_source_chain(chain) != chain]:
        raise MocaraError(f"The editor did not map {len(unmapped)} chains, such as {unmapped[0]}. Please report this.")


def _chain_names(rig: unreal.IKRigDefinition) -> list[unreal.Name]:
    return [chain.chain_name for chain in unreal.IKRigController.get_controller(rig).get_retarget_chains()]


def _align_limbs(controller: unreal.IKRetargeterController, target: BoneMap) -> None:
    side = unreal.RetargetSourceOrTarget.TARGET
    every_bone = unreal.Array.cast(unreal.Name, [])
    controller.reset_retarget_pose(controller.get_current_retarget_pose_name(side), every_bone, side)
    bones = unreal.Array.cast(unreal.Name, target.limb_bones)
    controller.auto_align_bones(bones, unreal.RetargetAutoAlignMethod.CHAIN_TO_CHAIN, side)


def _set_up_ops(controller: unreal.IKRetargeterController, source: BoneMap, target: BoneMap) -> None:
    for index in range(controller.get_num_retarget_ops()):
        op = controller.get_op_controller(index)
        if isinstance(op, unreal.IKRetargetRunIKRigController):
            controller.set_retarget_op_enabled(index, is_enabled=False)
        elif isinstance(op, unreal.IKRetargetRootMotionController):
            op.set_source_root_bone(unreal.Name(source.root))
            op.set_target_root_bone(unreal.Name(target.root))
            op.set_target_pelvis_bone(unreal.Name(target.pelvis))
            settings = op.get_settings()  # a copy, which holds the bones above
            settings.root_motion_source = unreal.RootMotionSource.GENERATE_FROM_TARGET_PELVIS  # SOMA's root is still
            settings.root_height_source = unreal.RootMotionHeightSource.SNAP_TO_GROUND
            op.set_settings(settings)
