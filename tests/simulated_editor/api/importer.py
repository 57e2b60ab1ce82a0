"""Interchange: importing a skinned GLB."""

import struct
from pathlib import Path

from tests.simulated_editor import process
from tests.simulated_editor.api.meshes import SkeletalMesh, Skeleton, new_mesh, new_skeleton
from tests.simulated_editor.api.objects import Object
from tests.simulated_editor.api.shell import log_error
from tests.simulated_editor.boundary import Property
from tests.simulated_editor.glb import read_skinned_bones

__all__ = [
    "InterchangeGenericAnimationPipeline",
    "InterchangeGenericAssetsPipeline",
    "InterchangeGenericCommonSkeletalMeshesAndAnimationsProperties",
    "InterchangeGenericMaterialPipeline",
    "InterchangeGenericMeshPipeline",
    "InterchangePipelineBase",
    "InterchangePipelineStackOverride",
    "PhysicsAsset",
]


class PhysicsAsset(Object):
    _class_path = "/Script/Engine.PhysicsAsset"


class InterchangePipelineBase(Object):
    pass


class InterchangeGenericMeshPipeline(InterchangePipelineBase):
    create_physics_asset = Property(bool, True)


class InterchangeGenericMaterialPipeline(InterchangePipelineBase):
    import_materials = Property(bool, True)


class InterchangeGenericAnimationPipeline(InterchangePipelineBase):
    import_animations = Property(bool, True)


class InterchangeGenericCommonSkeletalMeshesAndAnimationsProperties(InterchangePipelineBase):
    try_auto_select_skeleton = Property(bool, True, since="5.8")


def _part(kind):
    return Property(kind, kind, read_only=True)


class InterchangeGenericAssetsPipeline(InterchangePipelineBase):
    mesh_pipeline = _part(InterchangeGenericMeshPipeline)
    material_pipeline = _part(InterchangeGenericMaterialPipeline)
    animation_pipeline = _part(InterchangeGenericAnimationPipeline)
    common_skeletal_meshes_and_animations_properties = _part(
        InterchangeGenericCommonSkeletalMeshesAndAnimationsProperties
    )


class InterchangePipelineStackOverride(Object):
    _pipeline = None

    def add_pipeline(self, pipeline_base: InterchangePipelineBase):
        self._pipeline = pipeline_base


def run_import(task):
    """The new, unsaved assets, the mesh last. A failure is a log line and no assets."""
    editor = process.editor
    editor.show_dialog("Importing")
    if not task.automated:
        editor.faults.append("an import asked the user for its options")
    try:
        bones = read_skinned_bones((editor.binaries_dir / task.filename).read_bytes())
    except (OSError, ValueError, LookupError, struct.error) as error:
        log_error(f"Interchange could not import {task.filename}: {error}")
        return []
    if bones is None:
        return []
    pipeline = (task.options and task.options._pipeline) or InterchangeGenericAssetsPipeline()
    stem = Path(task.filename).stem
    package = f"{task.destination_path}/{stem}/SkeletalMeshes/{task.destination_name or stem}"
    assets = {}
    skeleton = _skeleton_in_project(bones, pipeline)
    if skeleton is None:
        skeleton = assets[f"{package}_Skeleton"] = new_skeleton(bones)
    if pipeline.mesh_pipeline.create_physics_asset:
        assets[f"{package}_PhysicsAsset"] = PhysicsAsset()
    assets[package] = new_mesh(bones, skeleton)
    return [editor.content.add(path, asset) for path, asset in assets.items()]


def _skeleton_in_project(bones, pipeline) -> Skeleton | None:
    """Where the importer can, it attaches the mesh to someone else's skeleton that has the same root."""
    if getattr(pipeline.common_skeletal_meshes_and_animations_properties, "try_auto_select_skeleton", False):
        for asset in process.editor.content.assets.values():
            if isinstance(asset, SkeletalMesh) and asset._bones.find(bones.names[0]) == 0:
                return asset.skeleton
    return None
