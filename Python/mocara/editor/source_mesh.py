"""The SOMA mesh that source clips play on. It is imported once for each project."""

from pathlib import Path

import unreal

from mocara.editor import assets, meshes
from mocara.editor.dispatcher import Steps, in_background
from mocara.editor.meshes import Character
from mocara.retarget import source
from mocara.runtime.errors import MocaraError

_FOLDER = "SOMA_v1"


def find_or_import(retarget_folder: str, saver: assets.Saver) -> Steps[Character]:
    if (mesh := _find(retarget_folder)) is None:
        glb = yield from in_background(lambda _: source.figure_file())
        mesh = _find(retarget_folder) or _import(glb, retarget_folder, saver)  # another take may have got there first
    return Character("SOMA", mesh, source.SOMA_MESH)


def _find(retarget_folder: str) -> unreal.SkeletalMesh | None:
    return assets.find(unreal.SkeletalMesh, retarget_folder, _FOLDER, lambda mesh: not _fault(mesh))


def _fault(mesh: unreal.SkeletalMesh) -> str | None:
    return source.difference_from_source(meshes.read_skeleton(mesh)[0]) if mesh.skeleton else "it has no skeleton"


def import_glb(glb: Path, folder: str) -> list[unreal.Object]:
    """What it added to the folder, which must be empty. The importer chooses subfolders and names."""
    task = unreal.AssetImportTask()
    task.filename, task.destination_path, task.destination_name = str(glb), folder, glb.stem
    task.automated, task.options = True, _mesh_only()
    unreal.AssetToolsHelpers.get_asset_tools().import_asset_tasks(unreal.Array.cast(unreal.AssetImportTask, [task]))
    return [asset for asset in task.get_objects() if assets.is_in(assets.path_of(asset), folder)]


def _import(glb: Path, retarget_folder: str, saver: assets.Saver) -> unreal.SkeletalMesh:
    folder = assets.free_folder(f"{retarget_folder}/{_FOLDER}")
    imported = import_glb(glb, folder)  # only these are ours to move
    with assets.set_aside_on_error(*imported):
        mesh = next((asset for asset in imported if isinstance(asset, unreal.SkeletalMesh)), None)
        if mesh is None:
            raise MocaraError(f"The editor imported no skeletal mesh from {glb}. Enable the Interchange plugins.")
        elsewhere = mesh.skeleton and not assets.is_in(assets.path_of(mesh.skeleton), folder)
        if fault := _fault(mesh) or (elsewhere and f"it was put on {assets.path_of(mesh.skeleton)}"):
            raise MocaraError(f"The editor changed the SOMA mesh as it imported it: {fault}. Please report this.")
    assets.mark_complete(mesh)
    saver.save(mesh.skeleton)
    saver.save(mesh)
    return mesh


def _mesh_only() -> unreal.InterchangePipelineStackOverride:
    pipeline = unreal.InterchangeGenericAssetsPipeline()
    pipeline.mesh_pipeline.create_physics_asset = False
    pipeline.material_pipeline.import_materials = False
    pipeline.animation_pipeline.import_animations = False
    common = pipeline.common_skeletal_meshes_and_animations_properties
    if hasattr(common, "try_auto_select_skeleton"):
        common.set_editor_property("try_auto_select_skeleton", False)
    options = unreal.InterchangePipelineStackOverride()
    options.add_pipeline(pipeline)
    return options
