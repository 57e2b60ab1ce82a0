"""The character that clips are retargeted to, and `Mocara.SaveMapping`."""

import unreal

from mocara.authoring import project_mappings
from mocara.authoring.forms.typed_names import referenced_path
from mocara.editor import assets, log, meshes
from mocara.editor.dispatcher import Steps, in_background
from mocara.editor.meshes import Character
from mocara.editor.project import Project
from mocara.runtime.errors import InputError

_MANNEQUINS = ("skm_manny", "skm_manny_simple", "skm_quinn", "skm_quinn_simple")  # by preference


def find_target(project: Project, mesh_path: str | None = None) -> Steps[Character]:
    """The mesh that is named, or else that of the `TargetMesh` setting, or else the project's mannequin."""
    return (yield from character_of(project, (yield from find_mesh(project, mesh_path))))


def character_of(project: Project, mesh: unreal.SkeletalMesh) -> Steps[Character]:
    """By the project's mapping for the mesh, if it has one."""
    (skeleton, scales), path = meshes.read_skeleton(mesh), assets.path_of(mesh)
    humanoid = yield from in_background(lambda _: project_mappings.humanoid_of(project.folder, path, skeleton))
    return Character(mesh.get_name(), mesh, humanoid, scales)


def save_mapping(project: Project, mesh_path: str | None) -> Steps[None]:
    mesh = yield from find_mesh(project, mesh_path)
    (skeleton, _), path = meshes.read_skeleton(mesh), assets.path_of(mesh)
    log.say((yield from in_background(lambda _: project_mappings.save_mapping(project.folder, path, skeleton))))


def find_mesh(project: Project, named: str | None) -> Steps[unreal.SkeletalMesh]:
    yield from assets.wait_until_usable()
    path = referenced_path(named or project.settings.target_mesh) or _mannequin_path()
    if mesh := assets.load(unreal.SkeletalMesh, path):
        return mesh
    fix = "Give" if named else "Set TargetMesh in Config/Mocara.json to"
    raise InputError(f"There is no skeletal mesh at {path}. {fix} its path, such as /Game/Hero/SK_Hero.")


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
            "Config/Mocara.json, or right-click your own skeletal mesh and choose Open in Mocara Lab."
        )
    return min(found)[1]
