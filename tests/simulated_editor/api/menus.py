"""ToolMenus. Any name can be extended, but only some menus are ever shown."""

from __future__ import annotations

from enum import auto

from tests.simulated_editor import process
from tests.simulated_editor.api.objects import Object, StructBase
from tests.simulated_editor.api.values import EnumBase, Name, Text
from tests.simulated_editor.boundary import Property

__all__ = ["MultiBlockType", "ToolMenu", "ToolMenuEntry", "ToolMenuStringCommandType", "ToolMenus"]

_SHOWN_SINCE = {
    "Sequencer.MainToolBar": "5.6",
    "Sequencer.TimelineMenu": "5.7",
    "Sequencer.KeyContextMenu": "5.8",
    "Sequencer.TransportControls.Left": "5.8",
    "Sequencer.TransportControls.Right": "5.8",
    "LevelEditor.ActorContextMenu": "5.6",
    "LevelEditor.LevelEditorSceneOutliner.ContextMenu": "5.6",
    "LevelEditor.MainMenu.Window": "5.6",
    "ContentBrowser.AssetContextMenu.SkeletalMesh": "5.6",
    "ContentBrowser.AssetContextMenu.AnimSequence": "5.6",
    "ContentBrowser.AssetContextMenu.LevelSequence": "5.6",
}


class MultiBlockType(EnumBase):
    NONE = auto()
    MENU_ENTRY = auto()
    TOOL_BAR_BUTTON = auto()


class ToolMenuStringCommandType(EnumBase):
    COMMAND = auto()
    PYTHON = auto()


class ToolMenuEntry(StructBase):
    name, type = Property(Name), Property(MultiBlockType)
    _label = _command = ""

    def __init__(self, name="None", *, type=MultiBlockType.NONE):
        self._fill(name=name, type=type)

    def set_label(self, label: Text):
        self._label = str(label)

    def set_string_command(self, type: ToolMenuStringCommandType, custom_type: Name, string: str):
        self._command = f"py {string}" if type is ToolMenuStringCommandType.PYTHON else string


class ToolMenu(Object):
    def __init__(self):
        super().__init__()
        self._entries, self._registered = {}, False

    def add_menu_entry(self, section_name: Name, args: ToolMenuEntry):
        self._entries[args.name] = args


class ToolMenus(Object):
    @classmethod
    def get(cls) -> ToolMenus:
        return None if process.editor.commandlet else cls()

    def extend_menu(self, name: Name) -> ToolMenu:
        return process.editor.menus.setdefault(name, ToolMenu())

    def is_menu_registered(self, name: Name) -> bool:
        return name in process.editor.menus and process.editor.menus[name]._registered

    def find_menu(self, name: Name) -> ToolMenu:
        return process.editor.menus[name] if self.is_menu_registered(name) else None


def open_menu(name):
    """What the user sees there: each label with its console command. None if this version has no such menu."""
    if name not in _SHOWN_SINCE or not process.at_least(_SHOWN_SINCE[name]):
        return None
    menu = ToolMenus.get().extend_menu(name)
    menu._registered = True
    return {entry._label: entry._command for entry in menu._entries.values()}
