"""This editor's generations, oldest first, and `Mocara.Cancel`. Nothing here needs the settings or the packages."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from mocara.editor import log
from mocara.editor.dispatcher import CancelledError, Steps, explained

if TYPE_CHECKING:  # dataclasses would slow the editor's start
    from mocara.authoring.forms.job_row import JobRow

_REMEMBERED = 200

rows: list[JobRow] = []


@contextmanager
def listed(row: JobRow) -> Iterator[JobRow]:
    """The row ends as the block does."""
    forgotten = [old for old in rows[:-_REMEMBERED] if old.status != "running"]
    rows[:] = [*(old for old in rows if old not in forgotten), row]
    try:
        yield row
        row.status, row.progress = "done", 1.0
    except Exception as error:
        row.status, row.stage = "cancelled" if isinstance(error, CancelledError) else "failed", explained(error)
        raise
    finally:
        row.can_cancel, row.ended_s = False, time.monotonic()


def generating() -> list[JobRow]:
    return [row for row in rows if row.can_cancel]


def cancel() -> Steps[None]:
    if not generating():
        log.say("Nothing is being generated.")
    for row in generating():
        row.cancelled.set()
    yield from ()
