"""Classes defined in Python, hotkeys, foreign windows and the Content Browser's selection."""

from __future__ import annotations

from enum import auto
from types import SimpleNamespace
from weakref import WeakKeyDictionary

from tests.simulated_editor import process
from tests.simulated_editor.api.objects import Class, Object, StructBase
from tests.simulated_editor.api.values import Array, EnumBase, Name, Text
from tests.simulated_editor.boundary import Property, Wrapper, convert, exposed

__all__ = [
    "EditorUtilityLibrary",
    "ExecuteCommand",
    "InputChord",
    "Key",
    "ScriptingCommandInfo",
    "SlateParentWindowSearchMethod",
    "UICommandsScriptingSubsystem",
    "get_engine_subsystem",
    "parent_external_window_to_slate",
    "uclass",
    "ufunction",
    "uproperty",
]

_states = WeakKeyDictionary()


def state():
    """This run of the editor's. `user` answers the native dialogs, which are cancelled without one."""
    fresh = SimpleNamespace(
        user=None, command_contexts=set(), command_sets=set(), chords={}, commands={}, parented_windows={}
    )
    return _states.setdefault(process.editor.unreal, fresh)


def uclass():
    def generate(kind):
        for name, member in vars(kind).items():
            if getattr(member, "_overrides", False) and not hasattr(kind.__base__, name):
                raise Exception(f"Method '{kind.__name__}.{name}' was set to 'override', but there is none to override")
        kind._generated = True
        return kind

    return generate


def ufunction(meta=None, ret=None, params=None, override=None):
    def mark(function):
        function._overrides = bool(override)
        return function

    return mark


def uproperty(type, meta=None):
    declared = Property(type, None if issubclass(type, Object) else type)
    declared.meta = meta or {}
    return declared


def overridden(instance, name):
    """The engine sees a Python method only if both decorators are there."""
    method = getattr(instance, name)
    return method if vars(type(instance)).get("_generated") and getattr(method, "_overrides", False) else None


def show_details(title, shown):
    """Whether the user pressed OK in the modal details view of an object."""
    process.editor.show_dialog(str(title))
    user = state().user
    return bool(user and vars(type(shown)).get("_generated") and user(str(title), shown))


def ask(title, message):
    """The user's yes or no, or None if there is no user."""
    user = state().user
    return user(str(title), str(message)) if user else None


class SlateParentWindowSearchMethod(EnumBase):
    ACTIVE_WINDOW = auto()
    MAIN_WINDOW = auto()


@exposed
def parent_external_window_to_slate(
    external_window_handle,
    parent_search_method: SlateParentWindowSearchMethod = SlateParentWindowSearchMethod.ACTIVE_WINDOW,
):
    state().parented_windows[convert(external_window_handle, int)] = parent_search_method


class EditorUtilityLibrary(Object):
    @classmethod
    def get_selected_assets(cls) -> Array[Object]:
        return process.editor.browser_selection


@exposed
def get_engine_subsystem(subsystem):
    return convert(subsystem, Class)._type()


class Key(StructBase):
    key_name = Property(Name, "None", editor_only=True)


class InputChord(StructBase):
    key = Property(Key)
    shift, ctrl, alt = Property(bool), Property(bool), Property(bool)

    def __init__(self, key=None, shift=False, ctrl=False, alt=False):
        self._fill(key=key or Key(), shift=shift, ctrl=ctrl, alt=alt)

    def _text(self):
        held = [name.title() for name in ("ctrl", "alt", "shift") if getattr(self, name)]
        return "+".join([*held, str(self.key.get_editor_property("key_name"))])


# The SlateScripting plugin was off when the stub was made, so the three below follow its documented behaviour only.


class ScriptingCommandInfo(StructBase):
    context_name, set, name = (Property(Name, "None") for _ in range(3))
    label, description = Property(Text, ""), Property(Text, "")
    input_chord = Property(InputChord, InputChord)


class ExecuteCommand(Wrapper):
    _callable = None

    @classmethod
    def _convert(cls, value):
        return value if isinstance(value, cls) else NotImplemented

    def bind_callable(self, callable):
        self._callable = callable


class UICommandsScriptingSubsystem(Object):
    def is_context_registered(self, context_name: Name) -> bool:
        return context_name in state().command_contexts

    def register_command_set(self, set_name: Name) -> bool:
        is_new = set_name not in state().command_sets
        state().command_sets.add(set_name)
        return is_new

    def register_command(
        self, command_info: ScriptingCommandInfo, on_execute_command: ExecuteCommand, override_existing: bool = False
    ) -> bool:
        ui, chord = state(), command_info.input_chord._text()
        if command_info.context_name not in ui.command_contexts or command_info.set not in ui.command_sets:
            return False
        if chord in ui.chords:
            return False
        ui.commands[str(command_info.label)] = lambda: on_execute_command._callable(command_info)
        if chord != "None":
            ui.chords[chord] = ui.commands[str(command_info.label)]
        return True
