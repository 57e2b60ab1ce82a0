"""The editor's own paths, which it may give relative to its binaries."""

from pathlib import Path

import unreal


def project_dir() -> Path:
    return _full(unreal.Paths.project_dir())


def log_dir() -> Path:
    return _full(unreal.Paths.project_log_dir())


def interpreter() -> Path:
    """The editor's Python. `sys.executable` is the editor itself."""
    return _full(unreal.get_interpreter_executable_path())


def _full(path: str) -> Path:
    return Path(unreal.Paths.convert_relative_path_to_full(path))
