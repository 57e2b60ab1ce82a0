"""The job queue: one job runs at a time, on one thread, which alone touches the models."""

import logging
import os
import queue
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel

from mocara.authoring.record import Candidate, Record
from mocara.authoring.verdict import Verdict
from mocara.runtime.errors import InputError, MocaraError

MAX_WAITING_JOBS = 32
REMEMBERED_JOBS = 128
_CLOSE_TIMEOUT_S = 3.0
_GRACE_S = 0.2  # before chores, which would slow the answer to the job that has just ended

log = logging.getLogger(__name__)


class JobState(BaseModel):
    """What `GET /jobs/{id}` answers. Each change replaces the whole value, so a reader never sees half of one."""

    job_id: str
    seed: int | None = None
    status: Literal["queued", "running", "done", "cancelled", "error"] = "queued"
    stage: str = "Waiting"
    progress: float = 0.0  # of the stage, 0 to 1
    error: str | None = None
    bad_input: bool = False  # the error is the user's to fix
    candidates_finished: int = 0
    fps: int | None = None
    frame_count: int | None = None
    candidates: list[Candidate] = []
    provenance: Record | None = None
    embeddings: list[list[float]] | None = None
    verdict: Verdict | None = None


class QueueFullError(MocaraError):
    pass


class FatalError(BaseException):
    """No later job could succeed in this process."""


class _CancelledError(Exception):
    pass


@dataclass
class Job:
    state: JobState
    work: "Work | None"  # dropped once it has run, since it holds the whole request
    cancelled: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)
    _reporting: threading.Lock = field(default_factory=threading.Lock)  # sampling and finishing both report

    def report(self, **changes: object) -> None:
        """Publish progress. This is also where a cancelled job stops."""
        if self.cancelled.is_set():
            raise _CancelledError
        with self._reporting:
            self.state = self.state.model_copy(update=changes)

    def view(self) -> JobState:
        """The state with its large results, which are kept as functions so that old jobs cost little memory."""
        state = self.state
        try:
            return state.model_copy(update={name: value() for name, value in state if callable(value)})
        except InputError as error:  # the user has deleted the take since
            return state.model_copy(update={"provenance": None, "error": str(error)})

    def end(self, **changes: object) -> None:
        self.state, self.work = self.state.model_copy(update=changes), None
        self.ended.set()


Work = Callable[[Job], dict[str, object]]  # returns the fields of the finished state
# Gets the seconds since the last job, does a short chore, and returns when to be called again, if ever.
Idle = Callable[[float], float | None]


class JobQueue:
    def __init__(self, first: Callable[[], None] = lambda: None, idle: Idle = lambda idle_s: None) -> None:
        """`first` runs on the job thread before any job, and `idle` whenever none is waiting."""
        self._idle = idle
        self._jobs: dict[str, Job] = {}
        self._queue: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._run, args=(first,), daemon=True, name="jobs")
        self._thread.start()

    def submit(self, work: Work, seed: int | None = None) -> JobState:
        with self._lock:
            if sum(job.state.status == "queued" for job in self._jobs.values()) >= MAX_WAITING_JOBS:
                raise QueueFullError(f"{MAX_WAITING_JOBS} jobs are already waiting. Try again when some have run.")
            state = JobState(job_id=secrets.token_hex(6), seed=seed)
            self._jobs[state.job_id] = job = Job(state, work)
            if len(self._jobs) > REMEMBERED_JOBS:
                del self._jobs[next(job_id for job_id, old in self._jobs.items() if old.ended.is_set())]
            self._queue.put(job)
            return state

    def get(self, job_id: str) -> Job | None:
        return self._jobs.get(job_id)

    def cancel(self, job: Job) -> None:
        with self._lock:
            job.cancelled.set()
            if job.state.status == "queued":
                job.end(status="cancelled")

    def close(self) -> None:
        """Cancel everything, and give the running job a moment to remove its unfinished files."""
        jobs = list(self._jobs.values())
        running = [job for job in jobs if job.state.status == "running"]
        for job in reversed(jobs):  # the waiting ones first, or the next would start
            self.cancel(job)
        self._queue.put(None)
        for job in running:
            job.ended.wait(_CLOSE_TIMEOUT_S)

    def _next_job(self) -> Job | None:
        since: float = time.monotonic()
        wait_s: float | None = _GRACE_S
        while True:
            with suppress(queue.Empty):
                return self._queue.get(timeout=wait_s)
            wait_s = self._idle(time.monotonic() - since)

    def _run(self, first: Callable[[], None]) -> None:
        try:
            self._work_through(first)
        except BaseException:  # Jobs would wait for ever. A client reports its job as lost, and starts a new worker.
            log.exception("The worker cannot go on")
            os._exit(1)

    def _work_through(self, first: Callable[[], None]) -> None:
        first()
        while job := self._next_job():
            with self._lock:
                if (work := job.work) is None:
                    continue
                job.report(status="running")
            try:
                job.end(**work(job), status="done", stage="Done", progress=1.0)
            except _CancelledError:
                log.info("Job %s is cancelled", job.state.job_id)
                job.end(status="cancelled")
            except Exception as error:
                job.end(status="error", error=explain(error), bad_input=isinstance(error, InputError))
            del work  # and the request with it


def explain(error: Exception) -> str:
    """Log a failure, and return the line that the user sees."""
    if isinstance(error, MocaraError):
        log.error("%s", error)
        return str(error)
    log.error("Unexpected failure", exc_info=error)
    return f"{type(error).__name__}: {' '.join(str(error).split())}"
