"""Work on a thread of its own, for the editor and the Lab."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def in_thread(work: Callable[[], T]) -> Future[T]:
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    # A daemon, unlike an executor's thread, does not hold up the editor's exit.
    threading.Thread(target=run, name="Mocara", daemon=True).start()
    return outcome
