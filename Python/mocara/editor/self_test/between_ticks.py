"""Running something outside Slate's tick, in which closing a window or destroying an actor has crashed editors."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

import unreal

from mocara.editor.dispatcher import Steps
from mocara.editor.self_test.claims import SkippedError, comes_true

T = TypeVar("T")

_waiting: list[tuple[Callable[[], Any], Future[Any]]] = []


def between_ticks(work: Callable[[], T]) -> Steps[T]:
    outcome: Future[T] = Future()
    _waiting.append((work, outcome))
    try:
        console_command(f"DEFER py __import__('sys').modules['{__name__}'].run_waiting()")
        if not (yield from comes_true(lambda: not _waiting)):
            raise SkippedError("The editor did not run a deferred command, and this is not safe inside a tick.")
    finally:
        _waiting.clear()
    while not outcome.done():  # a dialog of the work's is ticking the editor
        yield
    return outcome.result()


def run_waiting() -> None:
    while _waiting:
        work, outcome = _waiting.pop()
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)


def console_command(line: str) -> None:
    no_world: Any = None
    unreal.SystemLibrary.execute_console_command(no_world, line)
