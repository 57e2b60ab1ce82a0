"""The editor's own log file. Most of its failures are a line there and an empty result."""

import os
import re
from contextlib import suppress

from mocara.editor import log, typed_lines
from mocara.editor.dispatcher import Steps
from mocara.editor.self_test.claims import SkippedError, comes_true

_TROUBLE = re.compile(r"\b(Warning|Error): ")
_STAMPS = re.compile(r"^(\[[-\d.: ]*\]){2}")
_MOST_BYTES, _MOST_LINES = 2**22, 20


class Stretch:
    """Of the log, from the line that it writes on creation."""

    def __init__(self, text: str) -> None:
        self._marker, self._path, self._start = f"({os.urandom(3).hex()})", typed_lines.log_path(), 0
        with suppress(OSError):
            self._start = self._path.stat().st_size if self._path else 0
        log.say(f"{text} {self._marker}")

    def has(self, text: str) -> bool:
        return text in self._read()

    def troubles(self) -> Steps[list[str]]:
        """Its warnings and errors so far. Another thread writes the file, so this waits for a line of its own."""
        if self._path is None:
            raise SkippedError("This editor's log file was not found.")
        log.say(end := f"Reading the log ({os.urandom(3).hex()})")
        if not (yield from comes_true(lambda: self.has(end))):
            raise SkippedError("The editor has stopped writing its log file.")
        lines = filter(_TROUBLE.search, self._read().partition(end)[0].splitlines())
        return list(dict.fromkeys(_STAMPS.sub("", line) for line in lines))[:_MOST_LINES]

    def _read(self) -> str:
        if self._path is not None:
            with suppress(OSError), self._path.open("rb") as file:
                file.seek(self._start)
                return file.read(_MOST_BYTES).decode(errors="replace").partition(self._marker)[2]
        return ""
