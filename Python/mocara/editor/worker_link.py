"""This editor's worker. Nothing here touches `unreal`, and all of it blocks."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from mocara.editor.dispatcher import Say
from mocara.runtime import environment, launcher
from mocara.runtime.client import JobCancelledError, Json, WorkerClient
from mocara.runtime.errors import InputError, MocaraError
from mocara.runtime.settings import Settings

_PROGRESS_INTERVAL_S = 5.0


class WorkerLink:
    def __init__(self) -> None:
        self._opening = threading.Lock()  # two commands in a row must not start two workers
        self._started: dict[Path, launcher.Worker] = {}  # by output folder
        self._closed = False

    def generate(
        self,
        request: Json,
        settings: Settings,
        output_dir: Path,
        say: Say,
        on_queued: Callable[[Json], None],
        cancelled: threading.Event,
    ) -> Json:
        """The record of the finished generation."""
        said_stage, said_at = "", 0.0

        def report(job: Json) -> None:
            nonlocal said_stage, said_at
            if cancelled.is_set():
                raise JobCancelledError
            if job["stage"] != said_stage or time.monotonic() - said_at > _PROGRESS_INTERVAL_S:
                said_stage, said_at = job["stage"], time.monotonic()
                say(f"{said_stage} ({job['progress']:.0%})" if job["progress"] else said_stage)

        worker = self._worker(settings, output_dir, say)
        if cancelled.is_set():
            raise JobCancelledError
        try:
            return dict(worker.run("/generate", request, report, on_queued)["provenance"])
        except launcher.JobLostError:
            with suppress(MocaraError):  # so that it loads while the user reads; the next job would report a failure
                self._worker(settings, output_dir, say)
            raise

    def stop(self) -> None:
        """Stop the workers that this editor started, and no others. The next job starts one again."""
        while self._started:
            self._started.popitem()[1].stop()

    def close(self) -> None:
        self._closed = True
        self.stop()

    def _worker(self, settings: Settings, output_dir: Path, say: Say) -> launcher.Worker:
        options = launcher.WorkerOptions(
            output_dir,
            port=settings.port,
            encoder_vram_gb=settings.encoder_vram_gb,
            idle_release_minutes=settings.idle_release_minutes,
        )
        with self._opening:
            if (found := launcher.find_worker(output_dir)) and found.suits(options):
                return launcher.Worker(WorkerClient(found.port, found.secret), output_dir)
            if own := self._started.get(output_dir):
                if own.answers():  # it is not listed if MOCARA_PIDFILE is another project's
                    return own
                self._started.pop(output_dir, own).stop()
            if self._closed:
                raise MocaraError("The editor is closing.")
            if not settings.auto_start_sidecar:
                raise InputError(
                    "No worker is running, and bAutoStartSidecar is off in Config/Mocara.json. "
                    f'Turn it on, or run: mocara serve --out "{output_dir}"'
                )
            if not environment.worker_is_ready():
                raise InputError("The worker's packages are not installed yet. Run: py Mocara.Setup")
            say("Starting the worker")
            worker = launcher.open_worker(options, environment.worker_python(), settings.worker_package_dir)
            self._started[output_dir] = worker
            if self._closed:  # while it started
                self.stop()
                raise MocaraError("The editor is closing.")
            return worker
