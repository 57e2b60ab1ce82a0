"""`Mocara.Doctor` without `py`. Python cannot register a console command, but the editor logs each typed line."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import unreal

from mocara.editor import log, paths

_POLL_S, _SEARCH_S = 0.25, 30.0
_READ_BYTES, _SEARCHED_BYTES, _LINE_BYTES = 2**18, 2**21, 2**10
_SIGN = re.compile(rb"Cmd: [Mm][Oo][Cc][Aa][Rr][Aa]\.")  # rules most of the log out at once
_TYPED = re.compile(rb"^(?:\[[-\d.: ]*\]){0,2}Cmd: Mocara\.(\w+[^\r\n]*)", re.MULTILINE | re.IGNORECASE)


class _Watcher:
    """A second editor on the project has a log of its own, so this one's is the one that holds its marker."""

    def __init__(self, folder: Path, run: Callable[[str], None]) -> None:
        self.file: BinaryIO | None = None
        self._folder, self._run = folder, run
        self._marker = f"(editor {os.urandom(4).hex()})"
        self._waited_s, self._searches_left, self._unended = 0.0, _SEARCH_S / _POLL_S, b""
        self.handle: object = unreal.register_slate_post_tick_callback(self._tick)
        unreal.register_python_shutdown_callback(self._stop)
        log.say(f"Ready {self._marker}. The Animation Lab is under Window > Mocara.")

    def _tick(self, seconds: float) -> None:
        self._waited_s += seconds
        if self._waited_s < _POLL_S:
            return
        self._waited_s = 0.0
        if self.file:
            with suppress(OSError):
                self._read(self.file)
            return
        self._searches_left -= 1
        self.file = next(filter(None, map(self._opened_at_marker, _logs(self._folder))), None)
        if not (self.file or self._searches_left > 0):
            self._stop()

    def _read(self, file: BinaryIO) -> None:
        if not (new := file.read(_READ_BYTES)):
            return
        if len(new) == _READ_BYTES:
            self._waited_s = _POLL_S  # more on the next tick
        lines, _, unended = (self._unended + new).rpartition(b"\n")
        self._unended = unended[:_LINE_BYTES]
        for typed in _TYPED.findall(lines) if _SIGN.search(lines) else ():
            self._run(typed.decode(errors="replace"))

    def _opened_at_marker(self, path: Path) -> BinaryIO | None:
        with suppress(OSError):
            with path.open("rb") as file:
                start = file.seek(max(path.stat().st_size - _SEARCHED_BYTES, 0))
                found = file.read(_SEARCHED_BYTES).find(self._marker.encode())
            if found >= 0:
                kept = path.open("rb", buffering=0)
                kept.seek(start + found)
                return kept
        return None

    def _stop(self) -> None:
        if self.handle is not None:
            unreal.unregister_slate_post_tick_callback(self.handle)
        if self.file:
            self.file.close()
        self.handle = self.file = None


_watcher: _Watcher | None = None


def watch(run: Callable[[str], None]) -> None:
    """`run` gets what follows `Mocara.` on each typed line. An editor that writes no log is not watched."""
    global _watcher
    if _logs(folder := paths.log_dir()):
        _watcher = _Watcher(folder, run)


def log_path() -> Path | None:
    """The file that is being watched."""
    return Path(_watcher.file.name) if _watcher and _watcher.file else None


def is_searching() -> bool:
    return bool(_watcher and _watcher.handle and not _watcher.file)


def _logs(folder: Path) -> list[Path]:
    """The newest few. Each earlier run has left a backup."""
    with suppress(OSError):
        found = [path for path in folder.glob("*.log") if "-backup-" not in path.name and path.name != "Mocara.log"]
        return sorted(found, key=lambda path: path.stat().st_mtime, reverse=True)[:3]
    return []
