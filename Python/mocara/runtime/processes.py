"""The one way to start a child process, in or outside the editor."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

if sys.platform == "win32":
    NO_WINDOW = subprocess.CREATE_NO_WINDOW
else:
    NO_WINDOW = 0

# The editor's values would make another interpreter load the editor's standard library and packages.
_EDITOR_ONLY = ("PYTHONHOME", "PYTHONPATH", "PYTHONEXECUTABLE")


def child_environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """Environment variables for a child Python that finds its own packages and speaks UTF-8, plus `extra`."""
    inherited = {name: value for name, value in os.environ.items() if name not in _EDITOR_ONLY}
    return {**inherited, "PYTHONUTF8": "1", "PYTHONIOENCODING": "utf-8", **(extra or {})}


def start_process(
    arguments: Sequence[str | Path],
    *,
    extra_environment: Mapping[str, str] | None = None,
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
