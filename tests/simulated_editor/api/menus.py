"""ToolMenus. Any name can be extended, but only some menus are ever shown."""

from __future__ import annotations

from enum import auto

from tests.simulated_editor import process
from tests.simulated_editor.api.objects import Object, StructBase
from tests.simulated_editor.api.ui import overridden, state
from tests.simulated_editor.api.values import EnumBase, Name, Text
from tests.simulated_editor.boundary import Property

__all__ = [
    "MultiBlockType",
    "ScriptSlateIcon",
    "ToolMenu",
    "ToolMenuContext",
    "ToolMenuEntry",
    "ToolMenuEntryScript",
    "ToolMenuEntryScriptData",
    "ToolMenuEntryScriptDataAdvanced",
    "ToolMenuStringCommandType",
    "ToolMenus",
]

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
    TOOL_BAR_COMBO_BUTTON = auto()


class ToolMenuStringCommandType(EnumBase):
    COMMAND = auto()
    PYTHON = auto()


class ToolMenuContext(StructBase):
    pass


class ToolMenuEntry(StructBase):
    name, type = Property(Name), Property(MultiBlockType)
    _label = _command = ""

    def __init__(self, name="None", *, type=MultiBlockType.NONE):
        self._fill(name=name, type=type)

    def set_label(self, label: Text):
        self._label = str(label)

    def set_string_command(self, type: ToolMenuStringCommandType, custom_type: Name, string: str):
        self._command = f"py {string}" if type is ToolMenuStringCommandType.PYTHON else string


class ScriptSlateIcon(StructBase):
    style_set_name, style_name = Property(Name), Property(Name)

    def __init__(self, style_set_name="None", style_name="None"):
        self._fill(style_set_name=style_set_name, style_name=style_name)


class ToolMenuEntryScriptDataAdvanced(StructBase):
    style_name_override = Property(Name, "None")
    entry_type, is_sub_menu = Property(MultiBlockType, MultiBlockType.MENU_ENTRY), Property(bool, False)


class ToolMenuEntryScriptData(StructBase):
    menu, section, name, owner_name = (Property(Name, "None") for _ in range(4))
    label, tool_tip = Property(Text, ""), Property(Text, "")
    icon = Property(ScriptSlateIcon, ScriptSlateIcon)
    advanced = Property(ToolMenuEntryScriptDataAdvanced, ToolMenuEntryScriptDataAdvanced)


class ToolMenuEntryScript(Object):
    data = Property(ToolMenuEntryScriptData, ToolMenuEntryScriptData)

    def init_entry(
        self, owner_name: Name, menu: Name, section: Name, name: Name, label: Text = "", tool_tip: Text = ""
    ):
        data = self.data
        data.owner_name, data.menu, data.section, data.name = owner_name, menu, section, name
        data.label, data.tool_tip = label, tool_tip
        self.data = data

    def register_menu_entry(self):
        data = self.data
        _menu(data.menu)._add(data.section, data.name, self)

    def execute(self, context: ToolMenuContext):
        pass

    def is_visible(self, context: ToolMenuContext) -> bool:
        return True

    def _ask(self, name):
        """As the engine calls it, where an exception has nowhere to go."""
        try:
            return (overridden(self, name) or getattr(super(type(self), self), name))(ToolMenuContext())
        except Exception as error:
            process.editor.faults.append(f"{name} of a menu entry raised {error!r}")
            raise


class ToolMenu(Object):
    def __init__(self):
        super().__init__()
        self._sections, self._headings, self._registered = {}, {}, False

    def add_section(self, section_name: Name, label: Text = ""):
        self._sections.setdefault(section_name, {})
        self._headings[section_name] = str(label)

    def add_menu_entry(self, section_name: Name, args: ToolMenuEntry):
        self._add(section_name, args.name, args)

    def _add(self, section, name, entry):
        self._sections.setdefault(section, {})[name] = entry

    def _entries(self):
        return [entry for section in self._sections.values() for entry in section.values()]


class ToolMenus(Object):
    @classmethod
    def get(cls) -> ToolMenus:
        return None if process.editor.commandlet else cls()

    def extend_menu(self, name: Name) -> ToolMenu:
        return _menu(name)

    def register_menu(self, name: Name) -> ToolMenu:
        menu = _menu(name)
        if menu._registered:
            process.editor.log.append(("warning", f"Menu already registered : {name}"))
        menu._registered = True
        return menu

    def is_menu_registered(self, name: Name) -> bool:
        return name in process.editor.menus and process.editor.menus[name]._registered

    def find_menu(self, name: Name) -> ToolMenu:
        return process.editor.menus[name] if self.is_menu_registered(name) else None

    def refresh_all_widgets(self):
        pass


def _menu(name):
    if (name := Name(name)) not in process.editor.menus:
        process.editor.menus[name] = ToolMenu()
    return process.editor.menus[name]


def open_menu(name):
    """What the user sees there, or None if this version has no such menu.

    Each label has its console command, or its script object, or the same again for a sub-menu or a dropdown.
    """
    if name not in _SHOWN_SINCE or not process.at_least(_SHOWN_SINCE[name]):
        return None
    _menu(name)._registered = True
    if name.startswith("Sequencer."):
        state().command_contexts.add(Name("Sequencer"))
    return _shown(name, is_toolbar="ToolBar" in name or "Transport" in name)


def _shown(name, is_toolbar=False):
    shown, menu = {}, _menu(name)
    for entry in menu._entries() if menu._registered else ():
        if isinstance(entry, ToolMenuEntry):
            shown[entry._label] = entry._command
            continue
        data = entry.data
        kind = data.advanced.entry_type
        if (kind is MultiBlockType.MENU_ENTRY) != is_toolbar and entry._ask("is_visible"):
            opens = data.advanced.is_sub_menu or kind is MultiBlockType.TOOL_BAR_COMBO_BUTTON
            shown[str(data.label)] = _shown(f"{name}.{data.name}") if opens else entry
    return shown
