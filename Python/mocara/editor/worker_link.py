"""This editor's worker. Nothing here touches `unreal`, and all of it blocks."""

import threading
import time
from pathlib import Path

from mocara.editor.dispatcher import Say
from mocara.runtime import environment, launcher
from mocara.runtime.client import Json, WorkerClient
from mocara.runtime.errors import InputError, MocaraError
from mocara.runtime.settings import Settings

_PROGRESS_INTERVAL_S = 5.0


class WorkerLink:
    def __init__(self) -> None:
        self._opening = threading.Lock()  # two commands in a row must not start two workers
        self._started: list[launcher.Worker] = []
        self._closed = False

    def generate(self, request: Json, settings: Settings, output_dir: Path, say: Say) -> Json:
        """The record of the finished generation."""
        client = self._client(settings, output_dir, say)
        said_stage, said_at = "", 0.0

        def report(job: Json) -> None:
            nonlocal said_stage, said_at
            if job["stage"] != said_stage or time.monotonic() - said_at > _PROGRESS_INTERVAL_S:
                said_stage, said_at = job["stage"], time.monotonic()
                say(f"{said_stage} ({job['progress']:.0%})" if job["progress"] else said_stage)

        return dict(client.wait(client.submit(request), report)["provenance"])

    def close(self) -> None:
        """Stop the workers that this editor started, and no others."""
        self._closed = True
        while self._started:
            self._started.pop().stop()

    def _client(self, settings: Settings, output_dir: Path, say: Say) -> WorkerClient:
        with self._opening:
            if found := launcher.find_worker(output_dir):
                return WorkerClient(found.port, found.secret)
            if not settings.auto_start_sidecar:
                raise InputError(
                    "No worker is running, and bAutoStartSidecar is off in Config/Mocara.json. "
                    f'Turn it on, or run: mocara serve --out "{output_dir}"'
                )
            if not environment.worker_is_ready():
                raise InputError("The worker's packages are not installed yet. Run: py Mocara.Setup")
            say("Starting the worker")
            options = launcher.WorkerOptions(
                output_dir,
                port=settings.port,
                encoder_vram_gb=settings.encoder_vram_gb,
                idle_release_minutes=settings.idle_release_minutes,
            )
            worker = launcher.open_worker(options, environment.worker_python(), settings.worker_package_dir)
            self._started.append(worker)
            if self._closed:  # while it started
                self.close()
                raise MocaraError("The editor is closing.")
            return worker.client
