"""Running an IK Retargeter on a sequence. The call differs between engine versions."""

from typing import Any

import unreal

from mocara.editor import assets
from mocara.editor.dispatcher import CancelledError
from mocara.editor.meshes import Character
from mocara.runtime.errors import MocaraError


def run_retargeter(
    retargeter: unreal.IKRetargeter, sequence: unreal.AnimSequence, source: Character, target: Character
) -> unreal.AnimSequence:
    """An unsaved sequence beside `sequence`, with the target's name added. It may hold no motion."""
    folder, _, source_name = assets.path_of(sequence).rpartition("/")
    name = assets.free_name(f"{source_name}_{target.name}", folder, "/Game")  # before 5.8 it lands in /Game
    data = unreal.EditorAssetLibrary.find_asset_data(assets.path_of(sequence))
    if source.mesh == target.mesh or not data.is_valid():
        raise MocaraError(f"Unreal cannot retarget {assets.path_of(sequence)} to {target.name}.")
    arguments: dict[str, Any] = {  # by name, since the order changed in 5.8
        "assets_to_retarget": unreal.Array.cast(unreal.AssetData, [data]),
        "source_mesh": source.mesh,
        "target_mesh": target.mesh,
        "ik_retarget_asset": retargeter,
        "suffix": name.removeprefix(source_name),
        "include_referenced_assets": False,
    }
    operation = unreal.IKRetargetBatchOperation
    if hasattr(operation, "run_batch_retarget") and hasattr(unreal, "IKRetargetBatchOperationInputs"):
        inputs = unreal.IKRetargetBatchOperationInputs()
        for key, value in {**arguments, "target_path": folder, "overwrite_existing_files": False}.items():
            inputs.set_editor_property(key, value)
        results = operation.run_batch_retarget(inputs)
    else:
        results = operation.duplicate_and_retarget(**arguments)

    result = next((data.get_asset() for data in results or ()), None)
    if result is None:  # what it would refuse is ruled out above, and a retarget that fails still gives an asset
        raise CancelledError(f"Retargeting was cancelled, so nothing was made for {target.name}.")
    if not isinstance(result, unreal.AnimSequence) or result == sequence:
        raise MocaraError("The editor's retargeter made no new sequence; any reason is in the log above.")
    path = f"{folder}/{name}"
    with assets.set_aside_on_error(result):
        if assets.path_of(result) != path and not unreal.EditorAssetLibrary.rename_loaded_asset(result, path):
            raise MocaraError(f"The editor could not move the retargeted clip to {path}.")
    assets.let_go_if_scratch(result)
    return result
