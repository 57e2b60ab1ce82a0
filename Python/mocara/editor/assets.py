"""Naming, making, finding and saving assets. Nothing is ever overwritten.

Nor is anything deleted: the editor's delete closes every asset editor and can clear the undo history.
"""

import itertools
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

import unreal

from mocara.editor import log
from mocara.editor.dispatcher import Steps, hold_during_play
from mocara.runtime.errors import MocaraError

Asset = TypeVar("Asset", bound=unreal.Object)

SCRATCH = "/Game/MocaraScratch"  # for what is of no lasting use, and is never saved
IN_SHOT = "InShot"  # the tag of a take whose root says where it is in a level sequence
_COMPLETE = "Complete"  # tagged last, so an asset whose building was cut short lacks it
_left_unsaved: set[str] = set()  # meshes, skeletons, rigs and retargeters of ours, which later takes build on


class Saver:
    """Saves assets as they are made, if the settings say so, and remembers which it could not."""

    def __init__(self, enabled: bool) -> None:
        self.enabled = enabled
        self.failed: list[str] = []
        self.unsaved_earlier: list[str] = []

    def save(self, asset: unreal.Object) -> None:
        if self.enabled:
            if unreal.EditorAssetLibrary.save_loaded_asset(asset, only_if_is_dirty=False):
                return
            self.failed.append(path_of(asset))
        if not isinstance(asset, unreal.AnimSequence):
            _left_unsaved.add(path_of(asset))


@contextmanager
def saving(enabled: bool) -> Iterator[Saver]:
    """However the block ends, what could not be saved is reported.

    What an earlier take left unsaved is reported and not tried again, since by now it may hold an animator's edits.
    """
    saver = Saver(enabled)
    try:
        yield saver
        if enabled:
            _left_unsaved.intersection_update([path for path in _left_unsaved if is_only_in_memory(path)])
            saver.unsaved_earlier = sorted(_left_unsaved.difference(saver.failed))
    finally:
        faults = [f"The editor could not save {', '.join(saver.failed)}."] if saver.failed else []
        if saver.unsaved_earlier:
            faults.append(f"Takes depend on assets that have never been saved: {', '.join(saver.unsaved_earlier)}.")
        if faults:
            log.fail(f"{' '.join(faults)} Check that the files can be written, then use Save All before you quit.")


def is_only_in_memory(path: str) -> bool:
    found, package = unreal.AssetRegistryHelpers.get_asset_registry().get_assets_by_package_name, unreal.Name(path)
    return bool(found(package)) and not found(package, include_only_on_disk_assets=True)


def wait_until_usable() -> Steps[None]:
    """Comes before a task's first use of assets. In play mode, or until the first scan ends, they look missing."""
    yield from hold_during_play()
    registry = unreal.AssetRegistryHelpers.get_asset_registry()
    if registry.is_loading_assets():
        log.say("Waiting for the editor to finish discovering assets")
    while registry.is_loading_assets():
        yield


def is_in(path: str, folder: str) -> bool:
    return path.lower().startswith(f"{folder.lower()}/")


def path_of(asset: unreal.Object) -> str:
    """Such as `/Game/Folder/Name`."""
    return asset.get_path_name().partition(".")[0]


def numbered(name: str) -> Iterator[str]:
    """`name`, `name_2` and so on. The editor's own unique names would turn candidate `C01` into `C02`."""
    return itertools.chain([name], (f"{name}_{number}" for number in itertools.count(2)))


def free_name(name: str, *folders: str) -> str:
    exists = unreal.EditorAssetLibrary.does_asset_exist
    return next(free for free in numbered(name) if not any(exists(f"{folder}/{free}") for folder in folders))


def free_folder(path: str) -> str:
    return next(free for free in numbered(path) if not unreal.EditorAssetLibrary.list_assets(free))


def load(kind: type[Asset], path: str) -> Asset | None:
    library = unreal.EditorAssetLibrary
    asset = library.load_asset(path) if library.does_asset_exist(path) else None
    return asset if isinstance(asset, kind) else None


def find(kind: type[Asset], folder: str, name: str, fits: Callable[[Asset], bool]) -> Asset | None:
    """A complete asset of ours that fits, among the assets and subfolders that `numbered` names."""
    ours = re.compile(re.escape(f"{folder}/{name}") + r"(_\d+)?[./]", re.IGNORECASE)
    for path in sorted(filter(ours.match, unreal.EditorAssetLibrary.list_assets(folder))):
        asset = unreal.EditorAssetLibrary.load_asset(path)
        if isinstance(asset, kind) and tag(asset, _COMPLETE) and fits(asset):
            return asset
    return None


@contextmanager
def building(kind: type[Asset], factory: unreal.Factory, folder: str, name: str) -> Iterator[Asset]:
    """A new asset under a free name. It is set aside if the block fails, and marked complete if not."""
    name = free_name(name, folder)
    asset = unreal.AssetToolsHelpers.get_asset_tools().create_asset(name, folder, kind.static_class(), factory)
    if not isinstance(asset, kind):
        raise MocaraError(f"The editor could not create {folder}/{name}. Check the folders in Config/Mocara.json.")
    with completing(asset):
        yield asset


@contextmanager
def completing(new_asset: Asset) -> Iterator[Asset]:
    with set_aside_on_error(new_asset):
        yield new_asset
    mark_complete(new_asset)


@contextmanager
def set_aside_on_error(*new_assets: unreal.Object) -> Iterator[None]:
    try:
        yield
    except Exception:  # not GeneratorExit: at shutdown assets are left alone
        for asset in new_assets:
            _set_aside(asset)
        raise


def _set_aside(new_asset: unreal.Object) -> None:
    if not is_in(path_of(new_asset), SCRATCH):
        path = f"{SCRATCH}/{free_name(new_asset.get_name(), SCRATCH)}"
        if not unreal.EditorAssetLibrary.rename_loaded_asset(new_asset, path):
            log.warn(f"{path_of(new_asset)} is of no use and could not be moved to {SCRATCH}. Please delete it.")
    let_go_if_scratch(new_asset)


def let_go_if_scratch(asset: unreal.Object) -> None:
    """Save All passes it over and quitting does not ask about it, so it ends with this run of the editor."""
    if is_in(path_of(asset), SCRATCH) and (library := unreal.get_editor_subsystem(unreal.EditorAssetSubsystem)):
        library.set_dirty_flag(asset, False)


def mark_complete(asset: unreal.Object) -> None:
    set_tags(asset, {_COMPLETE: "1"})
    let_go_if_scratch(asset)


def set_tags(asset: unreal.Object, tags: Mapping[str, str]) -> None:
    for name, value in tags.items():
        unreal.EditorAssetLibrary.set_metadata_tag(asset, unreal.Name(f"Mocara.{name}"), value)


def show(asset: unreal.Object) -> None:
    unreal.EditorAssetLibrary.sync_browser_to_objects(unreal.Array.cast(str, [asset.get_path_name()]))


def tag(asset: unreal.Object, name: str) -> str:
    return unreal.EditorAssetLibrary.get_metadata_tag(asset, unreal.Name(f"Mocara.{name}"))
