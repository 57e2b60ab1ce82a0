"""Building IK Retargeters, in either direction. One that exists is used as it is, since animators tune them."""

from typing import TypeAlias

import numpy as np
import unreal

from mocara.editor import assets, ik_rigs, log, meshes
from mocara.editor.ik_rigs import BUILT_FOR
from mocara.editor.meshes import Character
from mocara.motion.arrays import Floats
from mocara.motion.unreal_space import positions_to_unreal_cm, rotations_from_unreal, rotations_to_unreal_xyzw
from mocara.retarget.rig_setup import travel_scale
from mocara.retarget.source import SOMA_MESH
from mocara.runtime.errors import MocaraError

Side: TypeAlias = unreal.RetargetSourceOrTarget
_SIDES = Side.SOURCE, Side.TARGET
_KEPT = 1e-3  # how near what is read back is to what was written


def find_or_build(
    name: str, source: Character, target: Character, folder: str, saver: assets.Saver
) -> unreal.IKRetargeter:
    """If the bone mapping has changed, a new one is built beside the old one, which may hold an animator's work."""
    characters, built_for, outdated = (source, target), f"{source.fingerprint} {target.fingerprint}", []

    def fits(retargeter: unreal.IKRetargeter) -> bool:
        rigs = map(unreal.IKRetargeterController.get_controller(retargeter).get_ik_rig, _SIDES)
        if not all(map(ik_rigs.is_for, rigs, characters)):
            return False
        if assets.tag(retargeter, BUILT_FOR) != built_for:
            outdated.append(retargeter)
        return retargeter not in outdated

    if found := assets.find(unreal.IKRetargeter, folder, name, fits):
        return found
    rigs = [ik_rigs.find_or_build(character, folder, saver) for character in characters]
    with assets.building(unreal.IKRetargeter, unreal.IKRetargetFactory(), folder, name) as retargeter:
        controller = unreal.IKRetargeterController.get_controller(retargeter)
        for side, rig, character in zip(_SIDES, rigs, characters, strict=True):
            controller.set_ik_rig(side, rig)
            controller.set_preview_mesh(side, character.mesh)
        controller.remove_all_ops()  # a new retargeter may have them already, and they would double
        controller.add_default_ops()
        if hasattr(controller, "assign_ik_rig_to_all_ops"):
            for side, rig in zip(_SIDES, rigs, strict=True):
                controller.assign_ik_rig_to_all_ops(side, rig)
        _map_chains(controller, *rigs)
        for side, character in zip(_SIDES, characters, strict=True):
            _set_pose(controller, side, character)
        _set_up_ops(controller, source, target)
        assets.set_tags(retargeter, {BUILT_FOR: built_for})
    saver.save(retargeter)
    if outdated:
        log.say(
            f"The mesh's bone mapping or reference pose has changed, so {assets.path_of(retargeter)} takes over from "
            f"{assets.path_of(outdated[-1])}, which is left as it is."
        )
    return retargeter


def pose_offsets(retargeter: unreal.IKRetargeter, side: Side, character: Character) -> dict[int, Floats]:
    """By joint of the trunk and limbs, its offset in the retarget pose as that is now."""
    joints, controller = character.body_joints, unreal.IKRetargeterController.get_controller(retargeter)
    return dict(zip(joints, _offsets(controller, side, list(map(character.bone, joints))), strict=True))


def chain_mapping(retargeter: unreal.IKRetargeter) -> list[str]:
    """A line for each chain of the target."""
    controller = unreal.IKRetargeterController.get_controller(retargeter)
    source, target = (
        {chain: f"{chain} ({start} to {end})" for chain, (start, end) in ik_rigs.chains(rig).items()}
        for rig in map(controller.get_ik_rig, _SIDES)
    )
    return [
        f"{source.get(str(controller.get_source_chain(unreal.Name(chain))), 'Nothing')} drives {described}"
        for chain, described in target.items()
    ]


def _map_chains(
    controller: unreal.IKRetargeterController, source_rig: unreal.IKRigDefinition, target_rig: unreal.IKRigDefinition
) -> None:
    controller.auto_map_chains(unreal.AutoMapChainType.EXACT, force_remap=True)
    shared = map(unreal.Name, sorted(ik_rigs.chains(source_rig).keys() & ik_rigs.chains(target_rig).keys()))
    if unmapped := [str(chain) for chain in shared if controller.get_source_chain(chain) != chain]:
        raise MocaraError(f"The editor did not map {len(unmapped)} chains, such as {unmapped[0]}. Please report this.")


def _set_pose(controller: unreal.IKRetargeterController, side: Side, character: Character) -> None:
    offsets, hips_cm = character.humanoid.pose_offsets, positions_to_unreal_cm(character.humanoid.hips_offset_m)
    bones, matrices = list(map(unreal.Name, offsets)), np.array(list(offsets.values())).reshape(-1, 3, 3)
    every_bone = unreal.Array.cast(unreal.Name, [])
    controller.reset_retarget_pose(controller.get_current_retarget_pose_name(side), every_bone, side)
    controller.set_root_offset_in_retarget_pose(unreal.Vector(*hips_cm.tolist()), side)
    kept = np.allclose(meshes.xyz(controller.get_root_offset_in_retarget_pose(side)), hips_cm, atol=_KEPT)
    if bones:
        for bone, xyzw in zip(bones, rotations_to_unreal_xyzw(matrices).tolist(), strict=True):
            controller.set_rotation_offset_for_retarget_pose_bone(bone, unreal.Quat(*xyzw), side)
        kept = kept and np.allclose(_offsets(controller, side, bones), matrices, atol=_KEPT)
    if not kept:
        raise MocaraError(f"The editor did not keep the retarget pose of {character.name}. Please report this.")


def _offsets(controller: unreal.IKRetargeterController, side: Side, bones: list[unreal.Name]) -> Floats:
    quats = (controller.get_rotation_offset_for_retarget_pose_bone(bone, side) for bone in bones)
    return rotations_from_unreal(np.array(list(map(meshes.xyzw, quats))))


def _set_up_ops(controller: unreal.IKRetargeterController, source: Character, target: Character) -> None:
    for index in range(controller.get_num_retarget_ops()):
        op = controller.get_op_controller(index)
        if isinstance(op, unreal.IKRetargetRunIKRigController):
            controller.set_retarget_op_enabled(index, is_enabled=False)
        elif isinstance(op, unreal.IKRetargetPelvisMotionController):
            # These can stay empty whatever the rigs say, and the pelvis then never moves.
            op.set_source_pelvis_bone(source.bone(source.humanoid.roles.hips))
            op.set_target_pelvis_bone(target.bone(target.humanoid.roles.hips))
            _match_strides(op, travel_scale(source.humanoid, target.humanoid))
        elif isinstance(op, unreal.IKRetargetRootMotionController):
            if target.humanoid.root is None or target.humanoid is SOMA_MESH:  # whose root never moves
                controller.set_retarget_op_enabled(index, is_enabled=False)
            else:
                op.set_source_root_bone(source.bone(0))
                op.set_target_root_bone(target.bone(target.humanoid.root))
                op.set_target_pelvis_bone(target.bone(target.humanoid.roles.hips))
                settings = op.get_settings()  # a copy, which holds the bones above
                settings.root_motion_source = unreal.RootMotionSource.GENERATE_FROM_TARGET_PELVIS
                settings.root_height_source = unreal.RootMotionHeightSource.SNAP_TO_GROUND
                op.set_settings(settings)


def _match_strides(op: unreal.IKRetargetPelvisMotionController, scale: float) -> None:
    settings = op.get_settings()
    settings.scale_horizontal = scale
    op.set_settings(settings)
    if abs(op.get_settings().scale_horizontal - scale) > _KEPT:
        raise MocaraError("The editor did not keep the scale of the pelvis's travel. Please report this.")
