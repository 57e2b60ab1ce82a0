"""Finding, starting and stopping the worker."""

import hashlib
import json
import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

from mocara.runtime.client import WorkerClient
from mocara.runtime.errors import InputError, MocaraError
from mocara.runtime.paths import PACKAGE_DIR, cache_dir
from mocara.runtime.processes import start_process
from mocara.runtime.settings import DEFAULT_PORT, Settings

_FIND_TIMEOUT_S = 10.0
_STOP_TIMEOUT_S = 8.0
_MAX_LOG_BYTES = 2**20


@dataclass(frozen=True)
class WorkerOptions:
    """What a worker is launched with. Folders reach it this way, and never in a request."""

    output_dir: Path
    model: str | None = None  # a name or a folder; None is the default model
    encoder: str | None = None  # a name or a folder; None is the model's own
    port: int = DEFAULT_PORT
    shared: bool = True  # outlives one job, so it loads ahead and other clients can find it
    encoder_vram_gb: float = Settings.encoder_vram_gb
    idle_release_minutes: float = Settings.idle_release_minutes

    def to_argument(self) -> str:
        return json.dumps(asdict(self), default=str)

    @classmethod
    def from_argument(cls, argument: str) -> Self:
        options = cls(**json.loads(argument))
        return replace(options, output_dir=Path(options.output_dir))


@dataclass(frozen=True)
class Announcement:
    """How to reach a worker: its first line of output, and the content of its pid file."""

    pid: int
    port: int
    secret: str
    instance: str  # not secret: `/health` repeats it, which tells our worker from a later owner of the port
    model: str | None
    encoder: str | None


@dataclass(frozen=True)
class Worker:
    """A running worker. It is stopped only by whoever started it, so `process` is None if it was found."""

    client: WorkerClient
    process: "subprocess.Popen[str] | None" = None

    def stop(self) -> None:
        if self.process is not None:
            try:
                self.process.communicate(timeout=_STOP_TIMEOUT_S)  # closes its input, which is the signal
            except subprocess.TimeoutExpired:
                self.process.kill()
                self.process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def open_worker(options: WorkerOptions, python: Path | None = None, package_dir: Path = PACKAGE_DIR) -> Worker:
    """The running worker of this output folder if it has the models asked for, or else a new one.

    `python` is the interpreter that has the worker's packages; None means this one.
    """
    if found := find_worker(options.output_dir):
        if options.model in (None, found.model) and options.encoder in (None, found.encoder):
            return Worker(WorkerClient(found.port, found.secret))
        options = replace(options, shared=False)
    return _start(options, python, package_dir)


def find_worker(output_dir: Path) -> Announcement | None:
    """The shared worker that writes to this folder, if it still runs. A stale pid file is removed."""
    path = pid_file(output_dir)
    if not path.exists():
        return None
    with suppress(OSError, ValueError, TypeError, MocaraError):
        found = Announcement(**json.loads(path.read_bytes()))
        if WorkerClient(found.port, secret="").health(_FIND_TIMEOUT_S).get("instance") == found.instance:
            return found
    with suppress(OSError):
        path.unlink()
    return None


def pid_file(output_dir: Path) -> Path:
    if override := os.environ.get("MOCARA_PIDFILE"):
        return Path(override).expanduser().resolve()
    return cache_dir() / "workers" / f"{_project_key(output_dir)}.json"


def log_file(output_dir: Path) -> Path:
    return cache_dir() / "workers" / f"{_project_key(output_dir)}.log"


def _project_key(output_dir: Path) -> str:
    return hashlib.sha256(os.fsencode(os.path.normcase(output_dir.resolve()))).hexdigest()[:16]


def _start(options: WorkerOptions, python: Path | None, package_dir: Path) -> Worker:
    log = log_file(options.output_dir)
    log.parent.mkdir(parents=True, exist_ok=True)
    search_path = [str(package_dir.parent), "" if python else os.environ.get("PYTHONPATH", "")]
    with log.open("wb" if log.exists() and log.stat().st_size > _MAX_LOG_BYTES else "ab") as log_stream:
        try:
            process = start_process(
                [python or sys.executable, "-P", "-m", "mocara.worker", options.to_argument()],
                extra_environment={"PYTHONPATH": os.pathsep.join(filter(None, search_path))},
                stdin=subprocess.PIPE,
                stderr=log_stream.fileno(),
            )
        except OSError as error:
            raise MocaraError(f"Cannot start the worker with {python}: {error.strerror}. Run Setup again.") from error
    assert process.stdout is not None
    first_line = process.stdout.readline()
    try:
        announced = Announcement(**json.loads(first_line))
    except (ValueError, TypeError):
        process.communicate()
        if process.returncode == 2:
            raise InputError(first_line.strip()) from None
        raise MocaraError(f"The worker stopped as it started. Its log is {log}.") from None
    return Worker(WorkerClient(announced.port, announced.secret), process)
