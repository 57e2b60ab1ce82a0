"""Qt inside the editor. It is pumped only while one of Mocara's windows is open.

A slot can run while the editor is inside a dialog or an import, so it must only start a task.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

import unreal

from mocara.editor import log, paths
from mocara.editor.dispatcher import Steps, in_background
from mocara.runtime import environment
from mocara.runtime.errors import MocaraError
from mocara.runtime.processes import run_process

if TYPE_CHECKING:
    from mocara.lab.application import Window

_TRIAL = "import site, sys; site.addsitedir(sys.argv[1]); from PySide6.QtWidgets import QApplication; QApplication([])"

_windows: "list[Window]" = []
_awaited: "set[Window]" = set()
_tick_handle: object = None
_shutdown_handle: object = None
_pumping = False
_trouble: str | None = None  # None until Qt has been tried, then empty or why it cannot be used


def load() -> Steps[bool]:
    """Whether Qt can be used. Call it once the project is open. The log says once why not."""
    global _trouble
    if _trouble is None:
        try:
            yield from _start()
            _trouble = ""
        except (ImportError, MocaraError) as error:
            _trouble = f"Qt does not load ({str(error).rstrip('.')}). Run py Mocara.Setup, then restart the editor."
            log.warn(f"{_trouble} Until then, the editor's own dialogs are used.")
    return not _trouble


def require(*modules: str) -> Steps[None]:
    """For a window that has no fallback. `modules`, under `mocara`, are imported off the game thread."""
    if not (yield from load()):
        raise MocaraError(f"This window needs Qt. {_trouble}")
    if wanted := [name for module in modules if (name := f"mocara.{module}") not in sys.modules]:
        yield from in_background(lambda _: list(map(import_module, wanted)))
    for module in modules:
        import_module(f"mocara.{module}")  # waits, if another task's thread has only begun it


def show(window: "Window", *, take_focus: bool = True) -> None:
    """In front of the editor's main window. It is deleted when it closes, if `until_closed` is not waiting for it."""
    from mocara.lab.application import present

    present(window, take_focus=take_focus)
    if window not in _windows:
        main_window = unreal.SlateParentWindowSearchMethod.MAIN_WINDOW  # the active one may be a menu that is closing
        unreal.parent_external_window_to_slate(int(window.winId()), main_window)
        keep(window)


def keep(window: "Window") -> None:
    """Pump Qt for as long as this window or popup is open."""
    global _tick_handle, _shutdown_handle
    _windows.append(window)
    if _tick_handle is None:
        _tick_handle = unreal.register_slate_post_tick_callback(_tick)
    if _shutdown_handle is None:
        _shutdown_handle = unreal.register_python_shutdown_callback(_shut_down)


def is_open(window: "Window | None") -> bool:
    if window is None:
        return False
    from mocara.lab import application

    return application.is_open(window)


def until_closed(window: "Window") -> Steps[None]:
    """Its fields can be read until the task's next `yield`."""
    _awaited.add(window)
    try:
        while is_open(window):
            yield
    finally:
        _awaited.discard(window)


def _start() -> Steps[None]:
    # On the game thread, since Qt takes the thread that loads it for its main one. A library a tick.
    for module in ("QtCore", "QtGui", "QtWidgets"):
        import_module(f"PySide6.{module}")
        yield
    from mocara.lab import application

    if sys.platform != "win32" and not application.exists():
        # Without a display library such as libxcb-cursor, Qt aborts the whole process.
        trial = [str(paths.interpreter()), "-c", _TRIAL, str(environment.editor_packages_dir())]
        tried = yield from in_background(lambda _: run_process(trial, timeout_s=60))
        if tried.returncode:
            raise MocaraError(tried.stdout.strip().partition("\n")[0][:300] or "it cannot open a window")
    application.application()


def _tick(_seconds: float) -> None:
    global _pumping
    if _pumping:
        return
    from mocara.lab.application import dispose, pump

    for window in [window for window in _windows if window not in _awaited and not is_open(window)]:
        _windows.remove(window)
        dispose(window)
    _pumping = True
    try:
        pump()
    finally:
        _pumping = False
    if not _windows:
        _stop_ticking()


def _stop_ticking() -> None:
    global _tick_handle
    if _tick_handle is not None:
        unreal.unregister_slate_post_tick_callback(_tick_handle)
        _tick_handle = None


def _shut_down() -> None:
    _awaited.clear()
    for window in _windows:
        if is_open(window):
            window.close()
            window.hide()  # even if it refused
    _tick(0)
