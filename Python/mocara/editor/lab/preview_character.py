"""Which character is shown in the level for a target mesh."""

import unreal

from mocara.authoring.forms.typed_names import referenced_path
from mocara.editor import assets, log
from mocara.editor.dispatcher import Steps

_METAHUMANS = "/Game/MetaHumans/"


def find_preview_character(mesh: unreal.SkeletalMesh, configured: str) -> Steps[unreal.Object]:
    """The configured Blueprint, or else a MetaHuman's, if it has a mesh on the same skeleton; or else the mesh."""
    yield from assets.wait_until_usable()
    if configured:
        blueprint = assets.load(unreal.Blueprint, path := referenced_path(configured).partition(".")[0])
        if blueprint and _parts_on(mesh.skeleton, blueprint):
            return blueprint
        fault = f"has no mesh on the skeleton of {mesh.get_name()}" if blueprint else "is not a Blueprint"
        log.warn(f"PreviewCharacterClass is not used, since {path} {fault}.")
    fallback: unreal.Object = mesh
    for path in _metahuman_blueprints():
        yield  # loading one can take seconds
        blueprint = assets.load(unreal.Blueprint, path)
        if blueprint and (parts := _parts_on(mesh.skeleton, blueprint)):
            if "body" in parts:
                return blueprint
            fallback = blueprint if fallback is mesh else fallback
    return fallback


def _metahuman_blueprints() -> list[str]:
    """Those named as assembly names them come first."""

    def order(path: str) -> tuple[bool, str]:
        *_, folder, name = path.lower().split("/")
        return name != f"bp_{folder}", path.lower()

    registry = unreal.AssetRegistryHelpers.get_asset_registry()
    found = registry.get_assets_by_class(unreal.TopLevelAssetPath("/Script/Engine", "Blueprint")) or ()
    return sorted((path for data in found if (path := str(data.package_name)).startswith(_METAHUMANS)), key=order)


def _parts_on(skeleton: unreal.Skeleton, blueprint: unreal.Blueprint) -> list[str]:
    """The names of its mesh components on that skeleton, in lower case. Nothing is spawned to find out."""
    parts, library = (
        unreal.get_engine_subsystem(unreal.SubobjectDataSubsystem),
        unreal.SubobjectDataBlueprintFunctionLibrary,
    )
    assert parts
    names = []
    for data in map(library.get_data, parts.k2_gather_subobject_data_for_blueprint(blueprint)):
        part = library.get_object_for_blueprint(data, blueprint)
        mesh = part.get_skeletal_mesh_asset() if isinstance(part, unreal.SkeletalMeshComponent) else None
        if mesh and mesh.skeleton == skeleton:
            names.append(str(library.get_variable_name(data)).lower())
    return names
