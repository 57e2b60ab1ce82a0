"""Alt+M in Sequencer opens the Mocara menu at the cursor. It needs the optional SlateScripting plugin."""

from collections.abc import Sequence
from typing import Any

import unreal

from mocara.editor import dispatcher, log
from mocara.editor.action import Action, in_project
from mocara.editor.dispatcher import Steps

_CONTEXT, _SET, _LABEL = "Sequencer", "Mocara", "Mocara Menu"
_REBIND = f'"{_LABEL}" in Editor Preferences > Keyboard Shortcuts'
_PATIENCE_TICKS = 600
_plugin: Any = unreal  # SlateScripting's names are not in the API stub

status = "It is registered when Sequencer first opens."
is_bound = False
was_asked = False
_delegate: object = None  # held, since the engine does not keep the callable alive


def register_once(actions: Sequence[Action]) -> None:
    """Call it while Sequencer is open, since only then does its context exist."""
    global was_asked
    if not was_asked:
        was_asked = True
        dispatcher.start(_register(actions))


def show_popup(_project: object, actions: Sequence[Action]) -> Steps[None]:
    from mocara.editor import qt_host

    yield from qt_host.require("lab.dialogs.popup")
    from mocara.lab.dialogs.popup import popup_menu

    qt_host.keep(popup_menu([action for action in actions if action.shows()], Action.start))


def _register(actions: Sequence[Action]) -> Steps[None]:
    global status
    kind = getattr(unreal, "UICommandsScriptingSubsystem", None)
    commands: Any = kind and unreal.get_engine_subsystem(kind)
    if not commands:
        status = "Enable the Slate Scripting plugin to have one."
        return
    try:
        for _ in range(_PATIENCE_TICKS):
            if commands.is_context_registered(_CONTEXT):
                status = _bind(commands, actions)
                return
            yield
        status = "Sequencer takes no commands from scripts in this version."
    except Exception as error:  # the plugin's spelling in Python is not documented
        status = f"The editor refused it ({error})."
        log.say(f"There is no hotkey for the Mocara menu. {status}")


def _bind(commands: Any, actions: Sequence[Action]) -> str:
    global is_bound, _delegate
    _delegate = delegate = _plugin.ExecuteCommand()
    delegate.bind_callable(lambda _info: dispatcher.start(in_project("hotkey", "show_popup", actions)))
    key = unreal.Key()
    key.set_editor_property("key_name", "M")
    commands.register_command_set(_SET)

    def register(chord: unreal.InputChord) -> bool:
        info = _plugin.ScriptingCommandInfo()
        fields = {"context_name": _CONTEXT, "set": _SET, "name": "MocaraMenu", "label": _LABEL, "input_chord": chord}
        for name, value in {**fields, "description": "Open the Mocara menu at the cursor"}.items():
            info.set_editor_property(name, value)
        return bool(commands.register_command(info, delegate, True))

    if is_bound := register(unreal.InputChord(key, alt=True)):
        return f"Alt+M in Sequencer, unless you have changed {_REBIND}."
    return f"Alt+M is taken. Give a key to {_REBIND}." if register(unreal.InputChord()) else "The editor refused it."
