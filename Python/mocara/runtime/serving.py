"""`mocara serve`: a shared worker that is kept running."""

import time
from collections.abc import Callable

from mocara.runtime.client import HOST, WorkerUnreachableError
from mocara.runtime.errors import InputError, MocaraError
from mocara.runtime.launcher import WorkerOptions, find_worker, log_file, open_worker, pid_file

_CRASHES_ALLOWED_A_MINUTE = 2


def keep_serving(options: WorkerOptions, say: Callable[[str], None]) -> None:
    """Returns when the worker is told to stop. After a crash it is started again."""
    folder = options.output_dir
    crashed = f"The worker stopped unexpectedly, and its jobs were lost. Its log is {log_file(folder)}"
    crash_times_s: list[float] = []
    while _serve_once(options, say):
        crash_times_s = [*(when for when in crash_times_s if time.monotonic() - when < 60), time.monotonic()]
        if len(crash_times_s) > _CRASHES_ALLOWED_A_MINUTE:
            raise MocaraError(crashed)
        say(crashed)


def _serve_once(options: WorkerOptions, say: Callable[[str], None]) -> int:
    """The worker's exit status."""
    folder = options.output_dir
    taken = InputError(f"A worker for {folder} already runs, as {pid_file(folder)} says. Use it or stop it.")
    if find_worker(folder):
        raise taken
    with open_worker(options) as worker:
        if worker.process is None:
            raise taken
        say(f"Listening on http://{HOST}:{worker.client.port}. Ctrl+C stops it.")
        say(f"Takes go to {folder}")
        say(f"The secret for requests is in {pid_file(folder)}")
        try:
            health = worker.client.wait_until_ready()
        except WorkerUnreachableError:
            worker.stop()
        else:
            say(f"Ready: {health['model']} on {health['device']}.")
        while (status := worker.process.poll()) is None:  # on Windows, Ctrl+C cannot interrupt a wait
            time.sleep(0.1)
        return status
