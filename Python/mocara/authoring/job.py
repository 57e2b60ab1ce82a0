"""What the editor and the Lab have their worker do. All of it blocks, so each calls it on a thread."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from mocara.authoring.records.generation import Generation
from mocara.authoring.request import Request
from mocara.retarget.character import Humanoid
from mocara.runtime.client import JobCancelledError, Json
from mocara.runtime.errors import MocaraError
from mocara.runtime.launcher import JobLostError, Worker
from mocara.runtime.settings import Settings
from mocara.runtime.worker_link import WorkerLink

if TYPE_CHECKING:
    from mocara.authoring.shots.run import Summary
    from mocara.authoring.shots.table import Shot

WAITING = "Waiting for the worker"


@dataclass(frozen=True, eq=False)
class Job:
    """Once `cancelled` is set, it soon raises `JobCancelledError`."""

    link: WorkerLink
    settings: Settings
    output_dir: Path
    on_progress: Callable[[str, float], None]  # a stage, and how much of it is done
    cancelled: threading.Event

    def report(self, stage: str, done: float = 0.0) -> None:
        self.stop_if_cancelled()
        self.on_progress(stage, done)

    def stop_if_cancelled(self) -> None:
        if self.cancelled.is_set():
            raise JobCancelledError("The job was cancelled.")

    def generate(self, request: Request, on_queued: Callable[[Json], None] = lambda job: None) -> Generation:
        def on_state(job: Json) -> None:
            self.report(WAITING if job["status"] == "queued" else job["stage"], job["progress"])

        worker = self._worker()
        self.stop_if_cancelled()
        try:
            finished = worker.run("/generate", request.model_dump(mode="json"), on_state, on_queued)
        except JobLostError:
            with suppress(MocaraError):  # so that it loads while the user reads; the next job would report a failure
                self._worker()
            raise
        return Generation.of_job(finished, self.output_dir)

    def rank(self, made: Generation, character: Humanoid, name: str) -> Generation:
        planting = self.settings.foot_planting_strength
        return made.ranked_on(character, name, planting, lambda done: self.report(f"Ranking on {name}", done))

    def make_shots(self, shots: Sequence["Shot"], folder: Path) -> "Summary":
        from mocara.authoring.shots.run import Progress, run_shot_list  # slow to import, and seldom used

        def on_progress(now: Progress) -> None:
            self.report(f"{now.done} of {now.total} shots: {now.stage}", now.done / now.total)

        return run_shot_list(shots, folder, self._worker, on_progress=on_progress)

    def _worker(self) -> Worker:
        return self.link.open(self.settings, self.output_dir, lambda: self.on_progress("Starting the worker", 0.0))
