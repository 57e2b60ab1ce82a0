"""Long runs of editor calls: spread over ticks where that is safe, and under a progress dialog where it is not."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import unreal

from mocara.editor.dispatcher import Steps

Item = TypeVar("Item")
Made = TypeVar("Made")

_SLICE_S = 0.008
_DIALOG_AFTER_S = 0.2


def in_slices(work: Callable[[Item], Made], items: Iterable[Item]) -> Steps[list[Made]]:
    """As many a tick as fit in a slice, and at least one."""
    made, deadline = [], 0.0
    for item in items:
        if time.perf_counter() >= deadline:
            yield
            deadline = time.perf_counter() + _SLICE_S
        made.append(work(item))
    return made


@contextmanager
def progress(title: str, count: int) -> Iterator[Callable[[], None]]:
    """For work that must end within its tick. Call what it yields before each of `count` parts."""
    with unreal.ScopedSlowTask(count, f"Mocara: {title}") as task:
        task.make_dialog_delayed(_DIALOG_AFTER_S)
        yield task.enter_progress_frame
