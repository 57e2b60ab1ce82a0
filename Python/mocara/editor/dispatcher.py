"""Running long work without freezing the editor.

A task is a generator, which goes on to its next `yield` once a tick. What does not need `unreal` goes `in_background`.
"""

import threading
from collections import deque
from collections.abc import Callable, Generator
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

import unreal

from mocara.editor import log
from mocara.runtime.errors import MocaraError

if TYPE_CHECKING:  # this and `traceback` are imported on first use, to keep start-up short
    from concurrent.futures import Future

T = TypeVar("T")
Steps = Generator[None, None, T]
Say = Callable[[str], None]


class CancelledError(MocaraError):
    """Someone stopped the task, which is no failure."""


class _Dispatcher:
    """Ticks only while it has tasks, so an idle editor pays nothing."""

    def __init__(self) -> None:
        self._tasks: list[Steps[Any]] = []
        self._tick_handle: object = None
        self._shutdown_handle: object = None
        self._stepping: Steps[Any] | None = None
        self._using_assets: set[Steps[Any]] = set()
        self._holding = self._closed = False
        self._last_frame = -1

    def start(self, task: Steps[Any]) -> None:
        if self._closed:  # a window that closes with the editor may still ask for something
            return
        if self._shutdown_handle is None:
            self._shutdown_handle = unreal.register_python_shutdown_callback(self._shut_down)
        if self._tick_handle is None:
            self._tick_handle = unreal.register_slate_post_tick_callback(self._tick)
        self._tasks.append(task)

    def hold_during_play(self) -> Steps[None]:
        """From here to its end, the calling task takes no step during Play In Editor, and at most one a frame.

        In play mode the asset library answers that nothing exists, so a saved asset's name would look free.
        """
        assert self._stepping
        self._using_assets.add(self._stepping)
        yield

    def _tick(self, _seconds: float) -> None:
        if self._stepping:  # the importer's and the retargeter's dialogs tick the editor from inside a step
            return
        held = self._held()
        try:
            for task in list(self._tasks):
                self._stepping = task
                if task not in held and not _step(task):
                    self._tasks.remove(task)
                    self._using_assets.discard(task)
        finally:
            self._stepping = None
        if not self._tasks:
            self._stop_ticking()

    def _held(self) -> set[Steps[Any]]:
        was_holding, self._holding = self._holding, bool(self._using_assets) and is_playing()
        if self._holding and not was_holding:
            log.say("Waiting for Play In Editor to stop, as assets cannot be changed during it.")
        return set(self._using_assets) if self._holding or self._is_in_a_dialog() else set()

    def _is_in_a_dialog(self) -> bool:
        """The editor's own dialogs, as when it loads a level or saves, tick many times within one frame."""
        last_frame, self._last_frame = self._last_frame, unreal.SystemLibrary.get_frame_count()
        return last_frame == self._last_frame

    def _stop_ticking(self) -> None:
        if self._tick_handle is not None:
            unreal.unregister_slate_post_tick_callback(self._tick_handle)
            self._tick_handle = None

    def _shut_down(self) -> None:
        self._closed = True
        self._stop_ticking()
        while self._tasks:
            self._tasks.pop().close()


@cache
def _level_editor() -> "unreal.LevelEditorSubsystem | None":
    return unreal.get_editor_subsystem(unreal.LevelEditorSubsystem)


def is_playing() -> bool:
    level_editor = _level_editor()
    return level_editor is not None and level_editor.is_in_play_in_editor()


def _step(task: Steps[Any]) -> bool:
    """Whether the task has more to do."""
    try:
        next(task)
        return True
    except StopIteration:
        pass
    except CancelledError as error:
        log.say(str(error))
    except Exception as error:
        log.fail(explained(error))
    return False


def explained(error: Exception) -> str:
    if isinstance(error, MocaraError):
        return str(error)
    import traceback

    return f"There was an unexpected error. Please report it.\n{''.join(traceback.format_exception(error))}"


_dispatcher = _Dispatcher()
start, hold_during_play = _dispatcher.start, _dispatcher.hold_during_play


def promised(task: Steps[T]) -> "Future[T]":
    """Starts a task whose result or error is for a window, and not for the log."""
    from concurrent.futures import Future

    outcome: Future[T] = Future()

    def run() -> Steps[None]:
        try:
            outcome.set_result((yield from task))
        except Exception as error:
            outcome.set_exception(error)

    start(run())
    return outcome


def in_background(work: Callable[[Say], T]) -> Steps[T]:
    """The result of `work`, run on a thread that must not touch `unreal`.

    `work` logs through the function that it is given, which raises once the editor has begun to close.
    """
    from mocara.runtime.threads import in_thread

    lines: deque[str] = deque()
    abandoned = threading.Event()

    def say(line: str) -> None:
        if abandoned.is_set():
            raise MocaraError("The editor is closing.")
        lines.append(line)

    outcome = in_thread(lambda: work(say))
    try:
        done = False
        while not done:
            yield
            done = outcome.done()
            while lines:
                log.say(lines.popleft())
    finally:
        abandoned.set()
    return outcome.result()
