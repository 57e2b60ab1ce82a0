"""Creating, finding, moving and saving assets."""

from __future__ import annotations

from functools import wraps

from tests.simulated_editor import process
from tests.simulated_editor.api.objects import Class, Object, StructBase
from tests.simulated_editor.api.shell import log_error
from tests.simulated_editor.api.values import Array, Name
from tests.simulated_editor.boundary import Property
from tests.simulated_editor.content import duplicated

__all__ = [
    "AssetData",
    "AssetImportTask",
    "AssetRegistry",
    "AssetRegistryHelpers",
    "AssetTools",
    "AssetToolsHelpers",
    "EditorAssetLibrary",
    "EditorAssetSubsystem",
    "Factory",
    "TopLevelAssetPath",
]


class TopLevelAssetPath(StructBase):
    package_name, asset_name = Property(Name), Property(Name)

    def __init__(self, package_name="", asset_name=""):
        self._fill(package_name=package_name, asset_name=asset_name)


class AssetData(StructBase):
    package_name = Property(Name, "None", read_only=True)
    asset_name = Property(Name, "None", read_only=True)

    @classmethod
    def _of(cls, asset):
        data = cls()
        if asset is not None:
            data._values = {"package_name": asset._package, "asset_name": asset._package.rpartition("/")[2]}
        return data

    def is_valid(self) -> bool:
        return not self.package_name.is_none()

    def get_asset(self) -> Object:
        return process.editor.content.find(str(self.package_name))


def _registered(assets):
    """The registry learns of saved assets only when its first scan ends."""
    editor = process.editor
    return [asset for asset in assets if not (editor.registry_ticks_left and editor.content.is_saved(asset))]


def _find(path):
    asset = process.editor.content.find(path)
    return asset if asset is not None and _registered([asset]) else None


class AssetRegistry(Object):
    def is_loading_assets(self) -> bool:
        return process.editor.registry_ticks_left > 0

    def get_assets_by_class(
        self, class_path_name: TopLevelAssetPath, search_sub_classes: bool = False
    ) -> Array[AssetData] | None:
        wanted = f"{class_path_name.package_name}.{class_path_name.asset_name}"
        assets = _registered(process.editor.content.assets.values())
        return [AssetData._of(asset) for asset in assets if asset._class_path == wanted] or None

    def get_assets_by_package_name(
        self, package_name: Name, include_only_on_disk_assets: bool = False
    ) -> Array[AssetData] | None:
        asset = _find(str(package_name))
        if asset is None or (include_only_on_disk_assets and not process.editor.content.is_saved(asset)):
            return None
        return [AssetData._of(asset)]


class AssetRegistryHelpers(Object):
    @classmethod
    def get_asset_registry(cls) -> AssetRegistry:
        return AssetRegistry()


def _in_play_mode(answer):
    """What a call gives, in place of doing anything, during Play In Editor."""

    def guard(function):
        @wraps(function)
        def call(*args, **keywords):
            if not process.editor.playing:
                return function(*args, **keywords)
            process.editor.faults.append(f"{function.__name__} was called in play mode")
            return answer

        return call

    return guard


class EditorAssetLibrary(Object):
    @classmethod
    @_in_play_mode(False)
    def does_asset_exist(cls, asset_path: str) -> bool:
        return _find(asset_path) is not None

    @classmethod
    @_in_play_mode(False)
    def does_directory_have_assets(cls, directory_path: str, recursive: bool = True) -> bool:
        return len(cls.list_assets(directory_path, recursive)) > 0

    @classmethod
    @_in_play_mode(())
    def list_assets(cls, directory_path: str, recursive: bool = True) -> Array[str]:
        depth = directory_path.rstrip("/").count("/") + 1
        assets = _registered(process.editor.content.under(directory_path))
        return [asset.get_path_name() for asset in assets if recursive or asset._package.count("/") == depth]

    @classmethod
    @_in_play_mode(None)
    def load_asset(cls, asset_path: str) -> Object:
        if (asset := _find(asset_path)) is None:
            log_error(f"LoadAsset failed: The asset '{asset_path}' could not be found in the Asset Registry.")
        return asset

    @classmethod
    @_in_play_mode(AssetData())
    def find_asset_data(cls, asset_path: str) -> AssetData:
        return AssetData._of(_find(asset_path))

    @classmethod
    @_in_play_mode(False)
    def save_loaded_asset(cls, asset_to_save: Object, only_if_is_dirty: bool = True) -> bool:
        return process.editor.content.save(asset_to_save)

    @classmethod
    @_in_play_mode(False)
    def rename_loaded_asset(cls, source_asset: Object, destination_asset_path: str) -> bool:
        content, package = process.editor.content, destination_asset_path.partition(".")[0]
        if not content.is_free(package):
            return False
        content.remove(source_asset)
        content.add(package, source_asset)
        return True

    @classmethod
    @_in_play_mode(None)
    def duplicate_loaded_asset(cls, source_asset: Object, destination_asset_path: str) -> Object:
        content, package = process.editor.content, destination_asset_path.partition(".")[0]
        return content.add(package, duplicated(source_asset)) if content.is_free(package) else None

    @classmethod
    @_in_play_mode(False)
    def delete_loaded_asset(cls, asset_to_delete: Object) -> bool:
        process.editor.content.remove(asset_to_delete)
        asset_to_delete._deleted = True
        process.editor.history.clear()
        return True

    @classmethod
    @_in_play_mode(None)
    def set_metadata_tag(cls, object: Object, tag: Name, value: str):
        object._tags[tag] = value
        process.editor.content.dirty.add(object)

    @classmethod
    @_in_play_mode("")
    def get_metadata_tag(cls, object: Object, tag: Name) -> str:
        return object._tags.get(tag, "")

    @classmethod
    @_in_play_mode(None)
    def sync_browser_to_objects(cls, asset_paths: Array[str]):
        process.editor.browser_selection = [_find(path) for path in asset_paths]


class EditorAssetSubsystem(Object):
    @_in_play_mode(False)
    def set_dirty_flag(self, object: Object, dirty_state: bool) -> bool:
        dirty = process.editor.content.dirty
        (dirty.add if dirty_state else dirty.discard)(object)
        return True


class Factory(Object):
    def _create(self):
        """The new asset, or None."""
        raise NotImplementedError


class AssetImportTask(Object):
    filename, destination_path, destination_name = Property(str, ""), Property(str, ""), Property(str, "")
    automated, replace_existing, save = Property(bool, False), Property(bool, False), Property(bool, False)
    options = Property(Object)
    _imported = ()

    def get_objects(self) -> Array[Object]:
        return self._imported


class AssetTools(Object):
    def create_asset(self, asset_name: str, package_path: str, asset_class: Class, factory: Factory) -> Object:
        content, package = process.editor.content, f"{package_path}/{asset_name}"
        asset = factory._create() if content.is_free(package) else None
        return content.add(package, asset) if isinstance(asset, asset_class._type) else None

    def import_asset_tasks(self, import_tasks: Array[AssetImportTask]):
        from tests.simulated_editor.api.importer import run_import

        for task in import_tasks:
            task._imported = run_import(task)


class AssetToolsHelpers(Object):
    @classmethod
    def get_asset_tools(cls) -> AssetTools:
        return AssetTools()
