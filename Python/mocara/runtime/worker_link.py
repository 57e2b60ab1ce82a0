"""The worker of an editor or a Lab: found, or started on first use and kept. All of it blocks."""

import threading
from collections.abc import Callable
from pathlib import Path

from mocara.runtime import environment, launcher
from mocara.runtime.client import WorkerClient
from mocara.runtime.errors import InputError, MocaraError
from mocara.runtime.settings import Settings


class WorkerLink:
    def __init__(self, *, own_packages: bool = False) -> None:
        """With `own_packages`, the worker runs on this interpreter and not in Setup's environment."""
        self._own_packages = own_packages
        self._opening = threading.Lock()  # two commands in a row must not start two workers
        self._started: dict[Path, launcher.Worker] = {}  # by output folder
        self._closed = False

    def stop(self) -> None:
        """Stop the workers that were started here, and no others. The next job starts one again."""
        while self._started:
            self._started.popitem()[1].stop()

    def close(self) -> None:
        self._closed = True
        self.stop()

    def open(
        self, settings: Settings, output_dir: Path, on_starting: Callable[[], None] = lambda: None
    ) -> launcher.Worker:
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
            if not (self._own_packages or environment.worker_is_ready()):
                raise InputError("The worker's packages are not installed yet. Run: py Mocara.Setup")
            on_starting()
            python = None if self._own_packages else environment.worker_python()
            worker = launcher.open_worker(options, python, settings.worker_package_dir)
            self._started[output_dir] = worker
            if self._closed:  # while it started
                self.stop()
                raise MocaraError("The editor is closing.")
            return worker
