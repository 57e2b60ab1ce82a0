"""The one way to start a child process, in or outside the editor."""

import os
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from mocara.runtime.paths import PACKAGE_DIR

if sys.platform == "win32":
    NO_WINDOW = subprocess.CREATE_NO_WINDOW
else:
    NO_WINDOW = 0

# The editor's values would make another interpreter load the editor's standard library and packages.
_EDITOR_ONLY = ("PYTHONHOME", "PYTHONPATH", "PYTHONEXECUTABLE")


def child_environment(extra: Mapping[str, str | None] | None = None) -> dict[str, str]:
    """Variables for a child Python that finds its own packages and speaks UTF-8. None in `extra` unsets one."""
    changes = {**dict.fromkeys(_EDITOR_ONLY), "PYTHONUTF8": "1", "PYTHONIOENCODING": "utf-8", **(extra or {})}
    return {name: value for name, value in {**os.environ, **changes}.items() if value is not None}


def module_command(
    module: str, python: Path | None, package_dir: Path = PACKAGE_DIR
) -> tuple[list[str | Path], dict[str, str]]:
    """The arguments and variables that run one of Mocara's modules. None is this interpreter, with its search path."""
    search_path = [str(package_dir.parent), "" if python else os.environ.get("PYTHONPATH", "")]
    return [python or sys.executable, "-P", "-m", module], {"PYTHONPATH": os.pathsep.join(filter(None, search_path))}


def start_process(
    arguments: Sequence[str | Path],
    *,
    extra_environment: Mapping[str, str | None] | None = None,
    cwd: Path | None = None,
    stdin: int = subprocess.DEVNULL,
    stdout: int = subprocess.PIPE,
    stderr: int = subprocess.STDOUT,
) -> "subprocess.Popen[str]":
    """Start a child with no window. All three streams are redirected, because the editor has none to inherit."""
    return subprocess.Popen(
        arguments,
        env=child_environment(extra_environment),
        cwd=cwd,
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        encoding="utf-8",
        errors="replace",
        creationflags=NO_WINDOW,
    )


def run_process(
    arguments: Sequence[str | Path],
    on_line: Callable[[str], None] | None = None,
    *,
    extra_environment: Mapping[str, str | None] | None = None,
    cwd: Path | None = None,
    timeout_s: float | None = None,
) -> "subprocess.CompletedProcess[str]":
    """Run a child to its end, with both outputs in `stdout`. Ctrl+C, an error in `on_line` or the timeout kills it."""
    lines = []
    with start_process(arguments, extra_environment=extra_environment, cwd=cwd) as child:
        deadline = threading.Timer(timeout_s or 0, child.kill)
        deadline.daemon = True
        try:
            if timeout_s:
                deadline.start()
            for line in _interruptible(child.stdout or ()):
                lines.append(line)
                if on_line:
                    on_line(line.rstrip())
            return subprocess.CompletedProcess(arguments, child.wait(), "".join(lines))
        finally:
            deadline.cancel()
            child.kill()


def _interruptible(pipe: Iterable[str]) -> Iterator[str]:
    """On Windows, Ctrl+C interrupts neither a read nor a wait without a timeout."""
    lines: queue.SimpleQueue[str] = queue.SimpleQueue()

    def read() -> None:
        with suppress(ValueError, OSError):  # the pipe is closed when its child has been killed
            for line in pipe:
                lines.put(line)
        lines.put("")

    threading.Thread(target=read, daemon=True).start()
    while True:
        with suppress(queue.Empty):
            if not (line := lines.get(timeout=0.2)):
                return
            yield line
