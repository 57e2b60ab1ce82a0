"""`Mocara.Cancel`. It needs neither the settings nor the packages, so nothing can stand in its way."""

import threading

from mocara.editor import log
from mocara.editor.dispatcher import Steps

pending: set[threading.Event] = set()  # one for each generation, from its command until its import starts


def cancel() -> Steps[None]:
    if not pending:
        log.say("Nothing is being generated.")
    for cancelled in pending:
        cancelled.set()
    yield from ()
