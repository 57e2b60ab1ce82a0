"""Waiting for a lock that another process holds."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mocara.runtime.files import try_lock


@contextmanager
def locked(path: Path, while_waiting: Callable[[], None]) -> Iterator[None]:
    """Hold the lock. `while_waiting` is called over and over while another has it, and may raise to give up."""
    path.parent.mkdir(parents=True, exist_ok=True)
    while True:
        with try_lock(path) as held:
            if held:
                yield
                return
        while_waiting()
        time.sleep(0.2)
