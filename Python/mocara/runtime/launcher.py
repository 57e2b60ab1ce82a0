"""Finding, starting and stopping the worker."""

import json
import os
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self

from mocara.runtime import take_folder
from mocara.runtime.client import Json, WorkerClient, WorkerUnreachableError
from mocara.runtime.errors import InputError, MocaraError
from mocara.runtime.files import try_lock
from mocara.runtime.paths import PACKAGE_DIR, cache_dir
from mocara.runtime.processes import module_command, start_process
from mocara.runtime.settings import DEFAULT_PORT, Settings

EXIT_REFUSED = 2  # its one line of output says why
EXIT_SECOND = 3  # another worker holds the pid file
_FIND_TIMEOUT_S = 10.0
_OPEN_TIMEOUT_S = 60.0
_STOP_TIMEOUT_S = 8.0
_MAX_LOG_BYTES = 2**20


class JobLostError(MocaraError):
    """The worker died before the job had finished."""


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
    secret: str = field(repr=False)
    instance: str  # not secret: `/health` repeats it, which tells our worker from a later owner of the port
    output_dir: str
    model: str | None
    encoder: str | None

    def suits(self, options: WorkerOptions) -> bool:
        """With `MOCARA_PIDFILE`, the worker that is found may write to another folder."""
        same_folder = take_folder.folder_key(Path(self.output_dir)) == take_folder.folder_key(options.output_dir)
        return same_folder and options.model in (None, self.model) and options.encoder in (None, self.encoder)


@dataclass(frozen=True)
class Worker:
    """A running worker. It is stopped only by whoever started it, so `process` is None if it was found."""

    client: WorkerClient
    output_dir: Path
    process: "subprocess.Popen[str] | None" = None

    def run(
        self,
        path: str,
        body: Json | None = None,
        on_progress: Callable[[Json], None] = lambda job: None,
        on_queued: Callable[[Json], None] = lambda job: None,
    ) -> Json:
        """Queue a job and wait for it. A take that was finished when the worker died is still returned."""
        job: Json = {}
        try:
            job = self.client.queue(path, body)
            on_queued(job)
            return self.client.wait(job["job_id"], on_progress)
        except WorkerUnreachableError as error:
            if job and (record := self._rescue(job["job_id"])):
                return job | {"status": "done", "candidates": record["candidates"], "provenance": record}
            lost = f"job {job['job_id']}" if job else "the job"
            again = "Try again" if job.get("seed") is None else f"Try again with seed {job['seed']} for the same take"
            raise JobLostError(
                f"The worker stopped unexpectedly, and {lost} was lost. {again}. "
                f"The worker's log is {log_file(self.output_dir)}"
            ) from error

    def answers(self) -> bool:
        """A worker of our own that has ended is not asked, since its port may have a new owner."""
        with suppress(MocaraError):
            return (self.process is None or self.process.poll() is None) and bool(self.client.health())
        return False

    def _rescue(self, job_id: str) -> Json | None:
        for _ in range(20):  # a dying process closes its socket a moment before it frees its locks
            take_folder.recover(self.output_dir)
            if not take_folder.staging_dir(self.output_dir, job_id).exists():
                break
            time.sleep(0.05)
        with suppress(OSError, ValueError):
            return dict(json.loads((self.output_dir / take_folder.record_name(job_id)).read_bytes()))
        return None

    def stop(self) -> None:
        if self.process is not None and self.process.stdout and not self.process.stdout.closed:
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
    deadline = time.monotonic() + _OPEN_TIMEOUT_S
    while time.monotonic() < deadline:
        if found := find_worker(options.output_dir):
            if found.suits(options):
                return Worker(WorkerClient(found.port, found.secret), options.output_dir)
            options = replace(options, shared=False)
        if started := _start(options, python, package_dir):
            return started
        time.sleep(0.05)  # another is starting or stopping
    raise MocaraError(
        f"The worker for {options.output_dir} runs but does not answer. Close the editor or command that started it. "
        f"Its log is {log_file(options.output_dir)}"
    )


def find_worker(output_dir: Path) -> Announcement | None:
    """The shared worker of this folder, if it runs and answers. A stale pid file is removed."""
    path = pid_file(output_dir)
    with suppress(OSError, ValueError, TypeError, MocaraError):
        if not path.exists():
            return None
        with try_lock(lock_file(output_dir)) as nobody_runs:
            if nobody_runs:
                path.unlink()
                return None
        found = Announcement(**json.loads(path.read_bytes()))
        if WorkerClient(found.port, secret="").health(_FIND_TIMEOUT_S).get("instance") == found.instance:
            return found
    return None


def pid_file(output_dir: Path) -> Path:
    if override := os.environ.get("MOCARA_PIDFILE"):
        return Path(override).expanduser().resolve()
    return log_file(output_dir).with_suffix(".json")


def lock_file(output_dir: Path) -> Path:
    """A shared worker holds this all its life, and only its holder may write or remove the pid file."""
    return Path(f"{pid_file(output_dir)}.lock")


def log_file(output_dir: Path) -> Path:
    return cache_dir() / "workers" / f"{take_folder.folder_key(output_dir)}.log"


def _start(options: WorkerOptions, python: Path | None, package_dir: Path) -> Worker | None:
    """None if another worker came first."""
    log = log_file(options.output_dir)
    log.parent.mkdir(0o700, parents=True, exist_ok=True)
    command, variables = module_command("mocara.worker", python, package_dir)
    with suppress(OSError):  # a restart must not erase the crash that the user has just been told to look up
        if log.stat().st_size > _MAX_LOG_BYTES:
            log.replace(log.with_suffix(".old.log"))
    with log.open("ab") as log_stream:
        try:
            process = start_process(
                [*command, options.to_argument()],
                extra_environment=variables,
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
        if process.returncode == EXIT_SECOND:
            return None
        if process.returncode == EXIT_REFUSED and first_line:
            raise InputError(first_line.strip()) from None
        raise MocaraError(f"The worker stopped as it started. Its log is {log}") from None
    return Worker(WorkerClient(announced.port, announced.secret), options.output_dir, process)
