"""One generation as the Monitor shows it. Threads write its plain fields, and a window reads them on a timer."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal


@dataclass(eq=False)
class JobRow:
    character: str
    prompt: str
    status: Literal["running", "done", "cancelled", "failed"] = "running"
    stage: str = "Waiting"  # once it has ended, what came of it or what went wrong
    progress: float = 0.0  # of the stage, 0 to 1
    seed: int | None = None
    model: str = ""
    draft: bool = False
    worst_pin_cm: float | None = None  # on the character; None if nothing was pinned
    missed_pins: list[str] = field(default_factory=list)  # a sentence each
    record: Path | None = None  # in the history
    mesh_path: str = ""  # of the character
    use_seed: Callable[[], None] | None = None  # only queues work, so a slot may call it
    cancelled: threading.Event = field(default_factory=threading.Event)
    can_cancel: bool = True  # until its import starts
    started_s: float = field(default_factory=time.monotonic)
    ended_s: float | None = None

    @property
    def seconds(self) -> float:
        return (self.ended_s or time.monotonic()) - self.started_s
