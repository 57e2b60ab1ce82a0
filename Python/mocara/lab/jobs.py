"""The Lab's one job at a time. A newer job cancels the older, whose late answers are dropped."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from mocara.authoring.records.record import Record
from mocara.authoring.request import Request
from mocara.lab.context import Context
from mocara.runtime.client import JobCancelledError, Json
from mocara.runtime.take_folder import scratch_dir

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Job:
    """What a job's thread works with."""

    context: Context
    is_preview: bool
    report: Callable[[str, float], None]  # a stage, and how much of it is done
    cancelled: threading.Event = field(default_factory=threading.Event)

    def generate(self, request: Request, prefix: str = "") -> tuple[Record, Path]:
        """The record and its folder."""

        def on_state(state: Json) -> None:
            stage = "Waiting for the worker" if state["status"] == "queued" else state["stage"]
            self.report(prefix + stage, state["progress"])

        host, body = self.context.host, request.model_dump(mode="json")
        stored = host.worker.generate(
            body, self.context.settings(), host.output_dir, lambda line: self.report(line, 0), on_state, self.cancelled
        )
        folder = host.output_dir if request.keep else scratch_dir(host.output_dir)
        return Record.from_job({"provenance": stored}), folder

    def stop_if_cancelled(self) -> None:
        if self.cancelled.is_set():
            raise JobCancelledError


class Jobs(QObject):
    changed = Signal()
    progressed = Signal(str, float)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._context = context
        self.current: Job | None = None

    @property
    def busy(self) -> bool:
        """A preview gives way to any other job, so it does not count."""
        return self.current is not None and not self.current.is_preview

    def start(self, work: Callable[[Job], T], then: Callable[[T], object], *, is_preview: bool = False) -> None:
        background = self._context.background

        def report(stage: str, done: float) -> None:
            background.post(lambda: self.progressed.emit(stage, done) if job is self.current else None)

        def ending(tell: Callable[..., object]) -> Callable[..., None]:
            def end(outcome: object) -> None:
                if not is_preview:  # even a cancelled job may have left a take
                    self._context.history_changed.emit()
                if job is self.current:
                    self.current = None
                    self.changed.emit()
                    tell(outcome)

            return end

        if self.current:
            self.current.cancelled.set()
        self.current = job = Job(self._context, is_preview, report)
        self.changed.emit()
        self.progressed.emit("Waiting for the worker", 0.0)
        background.run(lambda: work(job), ending(then), ending(self._context.fail))

    def cancel(self) -> None:
        if job := self.current:
            job.cancelled.set()
            self.current = None
            self.changed.emit()
            self._context.say("" if job.is_preview else "Cancelled.")

    def cancel_preview(self) -> None:
        if not self.busy:
            self.cancel()
