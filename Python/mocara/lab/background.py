"""Work off the Qt thread, with its answers delivered back on it."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from mocara.runtime.errors import MocaraError
from mocara.runtime.threads import in_thread

T = TypeVar("T")
log = logging.getLogger(__name__)


def explained(error: BaseException) -> str:
    if isinstance(error, MocaraError):
        return str(error)
    log.error("Unexpected failure in the Lab", exc_info=error)
    return f"There was an unexpected error ({type(error).__name__}: {error}). Please report it."


class Background(QObject):
    """Nothing is delivered once it is closed, so no answer meets a window that has gone."""

    failed = Signal(str)
    _posted = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.closed = False
        self._posting = threading.Lock()  # Qt crashes if an object is deleted while another thread emits its signal
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def post(self, call: Callable[[], object]) -> None:
        """From any thread."""
        with self._posting, suppress(RuntimeError):  # as when the window was deleted without being closed
            if not self.closed:
                self._posted.emit(call)

    def run(
        self,
        work: Callable[[], T],
        then: Callable[[T], object] = lambda _: None,
        otherwise: Callable[[str], object] | None = None,
    ) -> None:
        self.watch(in_thread(work), then, otherwise)

    def watch(
        self, future: Future[T], then: Callable[[T], object], otherwise: Callable[[str], object] | None = None
    ) -> None:
        """A failure's message goes to `otherwise`, or else to the `failed` signal."""

        def settle() -> None:
            if error := MocaraError("That was cancelled.") if future.cancelled() else future.exception():
                (otherwise or self.failed.emit)(explained(error))
            else:
                then(future.result())

        future.add_done_callback(lambda _: self.post(settle))

    def close(self) -> None:
        with self._posting:
            self.closed = True

    def _deliver(self, call: Callable[[], object]) -> None:
        if not self.closed:
            call()
