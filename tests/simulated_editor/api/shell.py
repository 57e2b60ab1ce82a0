"""The editor around the assets: its log, ticks, folders, console and dialogs."""

from __future__ import annotations

import os
from enum import auto

from tests.simulated_editor import process
from tests.simulated_editor.api import ui
from tests.simulated_editor.api.objects import Class, Object
from tests.simulated_editor.api.values import EnumBase, Text
from tests.simulated_editor.boundary import Wrapper, convert, exposed

__all__ = [
    "AppMsgType",
    "AppReturnType",
    "EditorDialog",
    "EditorPythonScripting",
    "LevelEditorSubsystem",
    "Paths",
    "ScopedSlowTask",
    "SystemLibrary",
    "get_editor_subsystem",
    "get_interpreter_executable_path",
    "log",
    "log_error",
    "log_warning",
    "register_python_shutdown_callback",
    "register_slate_post_tick_callback",
    "unregister_python_shutdown_callback",
    "unregister_slate_post_tick_callback",
]


@exposed
def log(arg):
    process.editor.log.append(("info", str(arg)))


@exposed
def log_warning(arg):
    process.editor.log.append(("warning", str(arg)))


@exposed
def log_error(arg):
    process.editor.log.append(("error", str(arg)))


@exposed
def get_interpreter_executable_path() -> str:
    return _relative(process.editor.interpreter)


@exposed
def register_slate_post_tick_callback(callable):
    process.editor.tick_callbacks[handle := object()] = callable
    return handle


@exposed
def unregister_slate_post_tick_callback(handle):
    del process.editor.tick_callbacks[handle]


@exposed
def register_python_shutdown_callback(callable):
    process.editor.shutdown_callbacks[handle := object()] = callable
    return handle


@exposed
def unregister_python_shutdown_callback(handle):
    del process.editor.shutdown_callbacks[handle]


def _relative(path):
    """Relative to the editor's binaries, which are not in the working directory."""
    try:
        return os.path.relpath(path, process.editor.binaries_dir).replace(os.sep, "/")
    except ValueError:  # on another drive
        return str(path)


class Paths(Object):
    @classmethod
    def project_dir(cls) -> str:
        return _relative(process.editor.project_dir) + "/"

    @classmethod
    def project_saved_dir(cls) -> str:
        return cls.project_dir() + "Saved/"

    @classmethod
    def project_log_dir(cls) -> str:
        return cls.project_saved_dir() + "Logs/"

    @classmethod
    def convert_relative_path_to_full(cls, path: str, base_path: str = "") -> str:
        full = os.path.normpath(f"{base_path or process.editor.binaries_dir}/{path}" if path[:1] == "." else path)
        return full.replace(os.sep, "/") + "/" * path.endswith("/")


class SystemLibrary(Object):
    @classmethod
    def get_engine_version(cls) -> str:
        return f"{process.editor.version}.0-0+++UE5+Release-{process.editor.version}"

    @classmethod
    def get_frame_count(cls) -> int:
        """It stands still while a dialog is up."""
        return process.editor.frame_count

    @classmethod
    def is_unattended(cls) -> bool:
        return process.editor.unattended or process.editor.commandlet

    @classmethod
    def is_valid(cls, object: Object) -> bool:
        """A removed track or section stays valid, since the undo buffer holds it."""
        if object is not None and object._deleted:  # deleting an asset empties Python's references to it
            raise TypeError("SystemLibrary: Failed to convert parameter 'object'")
        return object is not None and not object._destroyed

    @classmethod
    def get_command_line(cls) -> str:
        return "Game.uproject" + " -run=pythonscript -script=job.py" * process.editor.commandlet

    @classmethod
    def execute_console_command(cls, world_context_object: Object, command: str):
        process.editor.console(command)


class EditorPythonScripting(Object):
    @classmethod
    def get_keep_python_script_alive(cls) -> bool:
        return process.editor.keeps_script_alive

    @classmethod
    def set_keep_python_script_alive(cls, new_keep_alive: bool):
        process.editor.keeps_script_alive = new_keep_alive


class LevelEditorSubsystem(Object):
    def is_in_play_in_editor(self) -> bool:
        return process.editor.playing


@exposed
def get_editor_subsystem(subsystem):
    return convert(subsystem, Class)._type()


class AppMsgType(EnumBase):
    OK = auto()
    YES_NO = auto()


class AppReturnType(EnumBase):
    NO = auto()
    YES = auto()
    OK = auto()


class EditorDialog(Object):
    @classmethod
    def show_message(
        cls, title: Text, message: Text, message_type: AppMsgType, default_value: AppReturnType = AppReturnType.NO
    ) -> AppReturnType:
        process.editor.show_dialog(str(title))
        if message_type is AppMsgType.YES_NO and (said := ui.ask(title, message)) is not None:
            return AppReturnType.YES if said else AppReturnType.NO
        return AppReturnType.OK if message_type is AppMsgType.OK else default_value

    @classmethod
    def show_object_details_view(cls, title: Text, out_object: Object) -> bool:
        return ui.show_details(title, out_object)


class ScopedSlowTask(Wrapper):
    def __init__(self, work, desc="", enabled=True):
        self._title, self._shown = str(desc), False

    def __enter__(self):
        return self

    def __exit__(self, type, value, traceback):
        return False

    def make_dialog(self, can_cancel: bool = False, allow_in_pie: bool = False):
        self._shown = True

    def make_dialog_delayed(self, delay: float, can_cancel: bool = False, allow_in_pie: bool = False):
        """The work is taken to be slow."""
        self._shown = True

    def enter_progress_frame(self, work: float = 1.0, desc: Text = ""):
        if self._shown:
            process.editor.show_dialog(self._title)

    def should_cancel(self) -> bool:
        return process.editor.user_cancels
