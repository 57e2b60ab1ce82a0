"""Batch retargeting: a duplicate of each sequence, moved by the retargeter's operations."""

from __future__ import annotations

import numpy as np

from tests.simulated_editor import process
from tests.simulated_editor.api import retarget_ops as ops
from tests.simulated_editor.api.animation import new_sequence
from tests.simulated_editor.api.assets import AssetData
from tests.simulated_editor.api.meshes import SkeletalMesh
from tests.simulated_editor.api.objects import Object, StructBase
from tests.simulated_editor.api.retargeter import SOURCE, TARGET, IKRetargeter, mapped_chains
from tests.simulated_editor.api.shell import log_warning
from tests.simulated_editor.api.values import Array, Name
from tests.simulated_editor.bones import xyzw_of
from tests.simulated_editor.boundary import Property
from tests.simulated_editor.process import since
from tests.simulated_editor.retarget_solver import Transfer

__all__ = ["IKRetargetBatchOperation", "IKRetargetBatchOperationInputs"]

_TAIL_58 = ("target_path", "use_source_path", "include_referenced_assets", "overwrite_existing_files")


@since("5.8")
class IKRetargetBatchOperationInputs(StructBase):
    assets_to_retarget = Property(Array[AssetData], ())
    source_mesh, target_mesh, ik_retarget_asset = Property(SkeletalMesh), Property(SkeletalMesh), Property(IKRetargeter)
    search, replace, prefix, suffix, target_path = (Property(str, "") for _ in range(5))
    use_source_path, overwrite_existing_files = Property(bool, False), Property(bool, False)
    include_referenced_assets = Property(bool, True)


class IKRetargetBatchOperation(Object):
    @classmethod
    def duplicate_and_retarget(
        cls,
        assets_to_retarget: Array[AssetData],
        source_mesh: SkeletalMesh,
        target_mesh: SkeletalMesh,
        ik_retarget_asset: IKRetargeter,
        search: str = "",
        replace: str = "",
        prefix: str = "",
        suffix: str = "",
        *tail,
        **named_tail,
    ) -> Array[AssetData]:
        """What follows `suffix` depends on the version."""
        tail_names = _TAIL_58 if process.at_least("5.8") else ("include_referenced_assets",)
        if len(tail) > len(tail_names) or not set(named_tail) <= set(tail_names[len(tail) :]):
            raise TypeError(f"duplicate_and_retarget() ends with the arguments {', '.join(tail_names)}")
        if process.at_least("5.8"):
            log_warning("DeprecationWarning: duplicate_and_retarget is deprecated, use run_batch_retarget")
        inputs = IKRetargetBatchOperationInputs()
        inputs._fill(
            assets_to_retarget=assets_to_retarget,
            source_mesh=source_mesh,
            target_mesh=target_mesh,
            ik_retarget_asset=ik_retarget_asset,
            search=search,
            replace=replace,
            prefix=prefix,
            suffix=suffix,
            **dict(zip(tail_names, tail, strict=False)),
            **named_tail,
        )
        return _run(inputs)

    @since("5.8")
    @classmethod
    def run_batch_retarget(cls, inputs: IKRetargetBatchOperationInputs) -> Array[AssetData]:
        return _run(inputs)


def _run(inputs):
    editor = process.editor
    if editor.commandlet:
        editor.faults.append("batch retargeting needs the editor's interface")
    if not (inputs.source_mesh and inputs.target_mesh and inputs.ik_retarget_asset) or (
        inputs.source_mesh is inputs.target_mesh
    ):
        log_warning("Invalid context. Batch retargeting needs two different meshes and a retargeter.")
        return []
    results = []
    for source in (data.get_asset() for data in inputs.assets_to_retarget if data.is_valid()):
        folder, _, name = source._package.rpartition("/")
        name = inputs.prefix + (name.replace(inputs.search, inputs.replace) if inputs.search else name) + inputs.suffix
        package = f"{folder if inputs.use_source_path else inputs.target_path or '/Game'}/{name}"
        results.append(editor.content.add(package, _retargeted(source, inputs)))
    editor.show_dialog("Retargeting")
    if editor.user_cancels:
        for result in results:
            editor.content.remove(result)
        return []
    editor.browser_selection = results
    return [AssetData._of(result) for result in results]


def _retargeted(source, inputs):
    retargeter, source_mesh, target_mesh = inputs.ik_retarget_asset, inputs.source_mesh, inputs.target_mesh
    result = new_sequence(target_mesh.skeleton, source._rate, source._key_count)
    result._copy_extras(source)
    if not (retargeter._rigs.get(SOURCE) and retargeter._rigs.get(TARGET) and retargeter._ops):
        log_warning("Unable to initialize the IK Retargeter. Newly created animations were not retargeted!")
        return result
    poses = retargeter._posed(SOURCE, source_mesh), retargeter._posed(TARGET, target_mesh)
    transfer = Transfer(*poses, *source._local_poses(source_mesh._bones))
    for op in retargeter._ops:
        if op._enabled and op._rigs.get(SOURCE) and op._rigs.get(TARGET):
            _apply(op, transfer)
    translations, rotations = transfer.local_poses()
    xyzw = xyzw_of(rotations.reshape(-1, 3, 3)).reshape(*rotations.shape[:2], 4)
    for bone, name in enumerate(target_mesh._bones.names):
        result._tracks[Name(name)] = translations[:, bone].astype(np.float32), xyzw[:, bone].astype(np.float32)
    return result


def _apply(op, transfer):
    """An operation whose bones are not set does nothing, and says nothing."""
    source, target = transfer.source.bones, transfer.target.bones
    match op:
        case ops.IKRetargetPelvisMotionController():
            bones = source.find(op._settings._source_pelvis), target.find(op._settings._target_pelvis)
            if None not in bones:
                transfer.move_pelvis(*bones, op._settings.scale_horizontal)
        case ops.IKRetargetFKChainsController():
            for chains in mapped_chains(op, source, target):
                transfer.copy_chain(*chains)
        case ops.IKRetargetRootMotionController(_settings=settings):
            bones = (
                source.find(settings._source_root),
                *map(target.find, (settings._target_root, settings._target_pelvis)),
            )
            if None not in bones:
                transfer.move_root(
                    *bones,
                    from_pelvis=settings.root_motion_source is ops.RootMotionSource.GENERATE_FROM_TARGET_PELVIS,
                    on_ground=settings.root_height_source is ops.RootMotionHeightSource.SNAP_TO_GROUND,
                )
