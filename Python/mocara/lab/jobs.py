"""The Lab's one job at a time. A newer job cancels the older, whose late answers are dropped."""

import threading
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from PySide6.QtCore import QObject, Signal

from mocara.authoring.job import WAITING, Job
from mocara.lab.context import Context

T = TypeVar("T")


class _Started(NamedTuple):
    is_preview: bool
    cancelled: threading.Event


class Jobs(QObject):
    changed = Signal()
    progressed = Signal(str, float)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._context = context
        self.current: _Started | None = None

    @property
    def busy(self) -> bool:
        """A preview gives way to any other job, so it does not count."""
        return self.current is not None and not self.current.is_preview

    def start(self, work: Callable[[Job], T], then: Callable[[T], object], *, is_preview: bool = False) -> None:
        context, background, job = self._context, self._context.background, _Started(is_preview, threading.Event())

        def run() -> T:
            return work(Job(context.host.worker, context.settings(), context.host.output_dir, report, job.cancelled))

        def report(stage: str, done: float) -> None:
            background.post(lambda: self.progressed.emit(stage, done) if job is self.current else None)

        def ending(tell: Callable[..., object]) -> Callable[..., None]:
            def end(outcome: object) -> None:
                if not is_preview:  # even a cancelled job may have left a take
                    context.history_changed.emit()
                if job is self.current:
                    self.current = None
                    self.changed.emit()
                    tell(outcome)

            return end

        if self.current:
            self.current.cancelled.set()
        self.current = job
        self.changed.emit()
        self.progressed.emit(WAITING, 0.0)
        background.run(run, ending(then), ending(context.fail))

    def cancel(self) -> None:
        if job := self.current:
            job.cancelled.set()
            self.current = None
            self.changed.emit()
            self._context.say("" if job.is_preview else "Cancelled.")

    def cancel_preview(self) -> None:
        if not self.busy:
            self.cancel()
