"""The character that clips are retargeted to."""

import unreal

from mocara.editor import assets, meshes
from mocara.retarget.bone_map import BoneMap
from mocara.retarget.profiles import MANNEQUIN
from mocara.runtime.errors import InputError

_MANNEQUINS = ("skm_manny", "skm_manny_simple", "skm_quinn", "skm_quinn_simple")  # by preference
_FIX = "Set TargetMesh in Config/Mocara.json to the path of a skeletal mesh on the UE5 mannequin's skeleton."


def find_target(target_mesh: str) -> tuple[unreal.SkeletalMesh, BoneMap]:
    """The mesh of the `TargetMesh` setting or, if that is empty, the project's mannequin."""
    # Copy Reference gives Class'/Game/Folder/Name.Name'.
    path = target_mesh.split("'")[1] if target_mesh.count("'") == 2 else target_mesh or _mannequin_path()
    library = unreal.EditorAssetLibrary
    mesh = library.load_asset(path) if library.does_asset_exist(path) else None
    if not isinstance(mesh, unreal.SkeletalMesh):
        raise InputError(f"There is no skeletal mesh at {path}. {_FIX}")
    try:
        return mesh, MANNEQUIN.on_bones(meshes.bone_names(mesh), assets.path_of(mesh))
    except InputError as error:
        raise InputError(f"{error} {_FIX}") from error


def _mannequin_path() -> str:
    registry = unreal.AssetRegistryHelpers.get_asset_registry()
    found = [
        (_MANNEQUINS.index(name), path)
        for data in registry.get_assets_by_class(unreal.TopLevelAssetPath("/Script/Engine", "SkeletalMesh")) or ()
        if (name := str(data.asset_name).lower()) in _MANNEQUINS
        and (path := str(data.package_name)).startswith("/Game/")  # engine plugins carry mannequins of their own
    ]
    if not found:
        raise InputError(
            "The project has no UE5 mannequin. Add the Third Person content pack, or set TargetMesh in "
            "Config/Mocara.json."
        )
    return min(found)[1]
