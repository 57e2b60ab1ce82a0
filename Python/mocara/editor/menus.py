"""The action table on the editor's menus. Those of Sequencer's rows and sections can be extended only in C++."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import unreal

from mocara.editor import hotkey
from mocara.editor.action import Action, Place
from mocara.editor.dispatcher import Steps

_OURS = "Mocara"  # the owner, the section, and the name of the dropdown
_TIP = "Generate motion for the selected character"


class Surface(NamedTuple):
    label: str
    menu: str
    place: Place
    folded: bool  # under one entry


TOOLBAR = Surface("Sequencer toolbar", "Sequencer.MainToolBar", Place.SEQUENCER, True)
SURFACES = (
    TOOLBAR,
    Surface("time ruler", "Sequencer.TimelineMenu", Place.SEQUENCER, True),
    Surface("keys", "Sequencer.KeyContextMenu", Place.SEQUENCER, True),
    Surface("actors", "LevelEditor.ActorContextMenu", Place.ACTOR, True),
    Surface("skeletal meshes", "ContentBrowser.AssetContextMenu.SkeletalMesh", Place.SKELETAL_MESH, False),
    Surface("animations", "ContentBrowser.AssetContextMenu.AnimSequence", Place.ANIM_SEQUENCE, False),
    Surface("Window", "LevelEditor.MainMenu.Window", Place.WINDOW, False),
)


class _Behaviour(NamedTuple):
    entry: unreal.ToolMenuEntryScript  # held, or the engine would collect it
    shows: Callable[[], bool]
    start: Callable[[], None]


# By menu and name, since the engine may hand over a new wrapper without Python's attributes.
_behaviours: dict[str, _Behaviour] = {}


@unreal.uclass()
class MocaraMenuEntry(unreal.ToolMenuEntryScript):
    @unreal.ufunction(override=True)
    def is_visible(self, context: unreal.ToolMenuContext) -> bool:
        behaviour = _behaviours.get(_key(self.data))
        return behaviour is not None and behaviour.shows()

    @unreal.ufunction(override=True)
    def execute(self, context: unreal.ToolMenuContext) -> None:
        _behaviours[_key(self.data)].start()


def install(actions: Sequence[Action]) -> Steps[None]:
    """One surface a tick. A menu that this version lacks can be extended all the same, and is never shown."""
    for surface in SURFACES:
        if not (offered := [action for action in actions if surface.place in action.places]):
            continue
        _add_section(surface.menu, _OURS, _OURS)
        if surface is TOOLBAR:
            _fill(_add_dropdown(offered), offered)
        elif surface.folded:
            _fill(_add_submenu(surface.menu, _OURS, _OURS, offered, _TIP), offered)
        else:
            _fill(surface.menu, offered, _OURS)
        yield
    unreal.ToolMenus.get().refresh_all_widgets()


def report() -> str:
    """The editor registers a menu only when it first shows it."""
    menus = unreal.ToolMenus.get()
    shown = [surface.label for surface in SURFACES if menus.is_menu_registered(unreal.Name(surface.menu))]
    others = ", ".join(surface.label for surface in SURFACES if surface.label not in shown)
    later = f" Not opened yet, or not in this version: {others}." if others else ""
    return f"Registered: {', '.join(shown) or 'none'}.{later}"


def _fill(menu: str, actions: Sequence[Action], only_section: str = "", *, nested: bool = False) -> None:
    headed, folded = set(), set()
    for action in actions:
        section = only_section or action.group or _OURS
        if not (only_section or section in headed):
            headed.add(section)
            _add_section(menu, section, action.group)
        if nested or not action.submenu:
            _add(_entry(menu, section, action.name, action.label, action.tip), action.shows, action.start)
        elif action.submenu not in folded:
            folded.add(action.submenu)
            inner = [each for each in actions if each.submenu == action.submenu]
            _fill(_add_submenu(menu, section, action.submenu, inner), inner, _OURS, nested=True)


def _add_dropdown(actions: Sequence[Action]) -> str:
    def shows() -> bool:
        hotkey.register_once(actions)  # being drawn is the sign that Sequencer has opened, so nothing has to poll
        return True

    entry = _entry(TOOLBAR.menu, _OURS, _OURS, _OURS, _TIP)
    _set_advanced(entry, "entry_type", unreal.MultiBlockType.TOOL_BAR_COMBO_BUTTON)
    _set_advanced(entry, "style_name_override", "CalloutToolbar")  # this toolbar's own style hides labels
    data = entry.data
    data.icon = unreal.ScriptSlateIcon(unreal.Name("EditorStyle"), unreal.Name("ClassIcon.Character"))
    entry.data = data
    _add(entry, shows)
    return _opened_by(entry)


def _add_submenu(menu: str, section: str, label: str, actions: Sequence[Action], tip: str = "") -> str:
    """Unlike one from `add_sub_menu`, it hides when it has nothing to offer."""
    name = "".join(filter(str.isalnum, label)) + "Menu"
    entry = _entry(menu, section, name, label, tip)
    _set_advanced(entry, "is_sub_menu", True)
    _add(entry, lambda: any(action.shows() for action in actions))
    return _opened_by(entry)


def _opened_by(entry: MocaraMenuEntry) -> str:
    unreal.ToolMenus.get().register_menu(unreal.Name(opened := _key(entry.data)))
    return opened


def _add_section(menu: str, section: str, heading: str) -> None:
    unreal.ToolMenus.get().extend_menu(unreal.Name(menu)).add_section(unreal.Name(section), unreal.Text(heading))


def _entry(menu: str, section: str, name: str, label: str, tip: str) -> MocaraMenuEntry:
    entry = MocaraMenuEntry()
    owner, in_menu, in_section, named = map(unreal.Name, (_OURS, menu, section, name))
    entry.init_entry(owner, in_menu, in_section, named, unreal.Text(label), unreal.Text(tip))
    return entry


def _set_advanced(entry: MocaraMenuEntry, name: str, value: object) -> None:
    data = entry.data
    advanced = data.advanced
    advanced.set_editor_property(name, value)
    data.advanced = advanced
    entry.data = data


def _add(entry: MocaraMenuEntry, shows: Callable[[], bool], start: Callable[[], None] = lambda: None) -> None:
    _behaviours[_key(entry.data)] = _Behaviour(entry, shows, start)
    entry.register_menu_entry()


def _key(data: unreal.ToolMenuEntryScriptData) -> str:
    return f"{data.menu}.{data.name}"
