"""A character's two IK Retargeters, from SOMA and back: finding them in the project, and building them."""

from functools import cache
from typing import NamedTuple

import unreal

from mocara.editor import assets, log, meshes, retargeter, source_mesh
from mocara.editor.dispatcher import Steps, explained
from mocara.editor.ik_rigs import BUILT_FOR
from mocara.editor.meshes import Character
from mocara.editor.retargeter import Side
from mocara.retarget.rig_setup import fingerprint
from mocara.retarget.source import SOMA_MESH, difference_from_source
from mocara.runtime.settings import Settings


class Pair(NamedTuple):
    forward: unreal.IKRetargeter | None  # from SOMA to the character
    reverse: unreal.IKRetargeter | None

    def filled_from(self, other: "Pair") -> "Pair":
        return Pair(self.forward or other.forward, self.reverse or other.reverse)


def wizard_folder(target: Character, settings: Settings) -> str:
    return f"{settings.retarget_path}/{target.name}"


def all_retargeter_paths() -> list[str]:
    """Without loading any. The list is complete only after `assets.wait_until_usable`."""
    registry = unreal.AssetRegistryHelpers.get_asset_registry()
    found = registry.get_assets_by_class(unreal.TopLevelAssetPath("/Script/IKRig", "IKRetargeter")) or ()
    paths = (str(data.package_name) for data in found)
    return sorted((path for path in paths if not assets.is_in(path, assets.SCRATCH)), key=str.lower)


def find_pair(target: Character, settings: Settings) -> Steps[Pair]:
    """From anywhere in the project, by their meshes. One asset is loaded in each tick.

    The wizard's folder comes first, then what Mocara built, then what was made by hand for this mesh or its skeleton.
    What Mocara built for another mesh or an earlier mapping is passed over.
    """
    yield from assets.wait_until_usable()
    folder, soma = wizard_folder(target, settings), fingerprint(SOMA_MESH)
    ways = (
        (Side.SOURCE, Side.TARGET, f"{soma} {target.fingerprint}"),
        (Side.TARGET, Side.SOURCE, f"{target.fingerprint} {soma}"),
    )
    is_soma = cache(_is_soma)
    best: list[tuple[tuple[bool, bool, bool], unreal.IKRetargeter] | None] = [None, None]
    paths = all_retargeter_paths()
    for path in sorted(
        paths, key=lambda path: (not assets.is_in(path, folder), not assets.is_in(path, settings.retarget_path))
    ):
        outside = not assets.is_in(path, folder)
        if all(found and found[0] <= (outside, False, False) for found in best):
            break  # nothing further on can be better
        yield
        if (asset := assets.load(unreal.IKRetargeter, path)) is None:
            continue
        built_for = assets.tag(asset, BUILT_FOR)
        for way, (soma_side, own_side, fitting) in enumerate(ways):
            own, other = _mesh(asset, own_side), _mesh(asset, soma_side)
            if own is None or other is None:
                continue
            exact = own == target.mesh
            fits = exact and built_for == fitting if built_for else own.skeleton == target.mesh.skeleton
            rank, found = (outside, not built_for, not exact), best[way]
            if fits and (found is None or rank < found[0]) and is_soma(assets.path_of(other)):
                best[way] = rank, asset
    return Pair(*(found[1] if found else None for found in best))


def build_pair(target: Character, folder: str, settings: Settings, saver: assets.Saver) -> Steps[Pair]:
    """What is in the folder and still fits is used as it is. If the way back cannot be built, that is logged."""
    yield from assets.wait_until_usable()
    soma = yield from source_mesh.find_or_import(settings.retarget_path, saver)
    return Pair(*(yield from _build(soma, target, folder, saver)))


def forward_for(
    soma: Character, target: Character, settings: Settings, saver: assets.Saver
) -> Steps[unreal.IKRetargeter]:
    """For a take that has no track: the wizard's, if it has been run for this mesh. The way back is built with it."""
    folder = wizard_folder(target, settings)
    if not assets.find(
        unreal.IKRetargeter, folder, _forward_name(target), lambda asset: _mesh(asset, Side.TARGET) == target.mesh
    ):
        folder = settings.retarget_path
    return (yield from _build(soma, target, folder, saver))[0]


def _build(
    soma: Character, target: Character, folder: str, saver: assets.Saver
) -> Steps[tuple[unreal.IKRetargeter, unreal.IKRetargeter | None]]:
    yield
    forward = retargeter.find_or_build(_forward_name(target), soma, target, folder, saver)
    yield
    try:
        return forward, retargeter.find_or_build(f"RTG_{target.name}_ToSoma", target, soma, folder, saver)
    except Exception as error:  # the IK calls change with each engine version, and Unreal raises bare Exceptions
        log.warn(f"There is no retargeter from {target.name} back to SOMA. {explained(error)}")
        return forward, None


def _forward_name(target: Character) -> str:
    return f"RTG_SomaTo_{target.name}"


def _mesh(asset: unreal.IKRetargeter, side: Side) -> unreal.SkeletalMesh | None:
    """The rig's, since an animator may preview on any other."""
    controller = unreal.IKRetargeterController.get_controller(asset)
    rig = controller.get_ik_rig(side)
    return unreal.IKRigController.get_controller(rig).get_skeletal_mesh() if rig else None


def _is_soma(mesh_path: str) -> bool:
    mesh = assets.load(unreal.SkeletalMesh, mesh_path)
    return mesh is not None and difference_from_source(meshes.read_skeleton(mesh)[0]) is None
