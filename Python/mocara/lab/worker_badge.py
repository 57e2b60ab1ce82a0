"""Always in sight: the model in use, and what the worker is doing. It also warms the worker up."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget

from mocara.lab import theme
from mocara.lab.context import Context
from mocara.lab.provenance import model_name
from mocara.lab.widgets import button, row
from mocara.runtime import launcher
from mocara.runtime.client import Json, WorkerClient, WorkerUnreachableError
from mocara.runtime.manifest import DRAFT
from mocara.runtime.model_files import default_model

_LOADING_POLL_MS, _IDLE_POLL_MS = 400, 4000
_WIDEST_PX = 380
_COLOURS = {"offline": theme.TEXT_DISABLED, "ready": theme.SUCCESS, "failed": theme.ERROR}
_DRAFT_TIP = "A small built-in model that needs no download. Kimodo knows far more actions, and moves better."


class _Answer(NamedTuple):
    model: str  # of the next job: the worker's health names the last one's, and Setup may have installed another
    client: WorkerClient | None = None
    health: Json | None = None


def _ask(client: WorkerClient | None, output_dir: Path) -> _Answer:
    if found := launcher.find_worker(output_dir):
        client = WorkerClient(found.port, found.secret)
    model = (found and found.model) or default_model()
    with suppress(WorkerUnreachableError):
        return _Answer(model, client, client.health() if client else None)
    return _Answer(model)


class WorkerBadge(QWidget):
    kimodo_wanted = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._client: WorkerClient | None = None
        self._asking = False
        self.state = "offline"
        self.character = theme.label(role="dim")
        self.character.setToolTip("The character that takes are shown and saved on.")
        self.model, self.worker, self._lamp = theme.label(), theme.label(), theme.label("●")
        self.get_kimodo = button("Get Kimodo…", _DRAFT_TIP, self.kimodo_wanted.emit)
        self.get_kimodo.setStyleSheet("padding: 2px 8px")
        self.get_kimodo.hide()
        self.setLayout(layout := row(self.character, self._lamp, self.worker, self.model, self.get_kimodo))
        layout.setContentsMargins(0, 0, 6, 0)
        layout.insertSpacing(1, 12)
        layout.insertSpacing(4, 12)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.refresh)
        context.character_changed.connect(self._show_character)
        self._show("offline")

    def warm_up(self) -> None:
        """So that the models load while the user types."""
        context, host = self._context, self._context.host

        def opened(worker: launcher.Worker) -> None:
            self._client, self._asking = worker.client, False
            self.refresh()

        self._asking = True
        self._show("starting")
        context.background.run(default_model, self._show_model)
        context.background.run(
            lambda: host.worker.open(context.settings(), host.output_dir), opened, self._stay_offline
        )

    def refresh(self) -> None:
        def answered(answer: _Answer) -> None:
            self._asking, self._client = False, answer.client
            self._show_model(answer.model)
            if answer.health:
                self._show_health(answer.health)
            elif self.state != "offline":
                self._show("offline", "It starts with the next job.")
            self._timer.start(_LOADING_POLL_MS if self.state == "loading" else _IDLE_POLL_MS)

        if not self._asking:
            self._asking, client, folder = True, self._client, self._context.host.output_dir
            self._context.background.run(lambda: _ask(client, folder), answered, self._stay_offline)

    def _stay_offline(self, why: str) -> None:
        self._asking = False
        self._show("offline", why)
        self._timer.start(_IDLE_POLL_MS)

    def _show_health(self, health: Json) -> None:
        if health["error"]:
            self._show("failed", health["error"], f": {health['error']}")
        elif health["ready"]:
            self._show("ready", suffix=f" on {health['device']}")
        else:
            self._show("loading")

    def _show(self, state: str, tip: str = "", suffix: str = "") -> None:
        self.state = state
        text = f"Worker {state}{suffix}"
        self.worker.setText(self.worker.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, _WIDEST_PX))
        self.worker.setToolTip(theme.tip(tip))
        self._lamp.setStyleSheet(f"color: {_COLOURS.get(state, theme.WARNING)}")

    def _show_model(self, name: str) -> None:
        draft = name == DRAFT
        self.model.setText(model_name(f"Model: {Path(name).name[:40]}", draft))
        self.model.setToolTip(theme.tip(_DRAFT_TIP if draft else name))
        theme.set_role(self.model, "warning" if draft else "")
        self.get_kimodo.setVisible(draft)

    def _show_character(self) -> None:
        if character := self._context.character:
            self.character.setText(character.name[:40])
