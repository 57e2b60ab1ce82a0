"""The Animation Lab's window: it makes the parts, lays them out and joins them."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QIcon, QImage
from PySide6.QtWidgets import QMainWindow, QSplitter, QTabWidget, QWidget

from mocara.lab import theme
from mocara.lab.briefing import Briefing
from mocara.lab.clip_tools import ClipTools
from mocara.lab.context import Context
from mocara.lab.generating import Generating
from mocara.lab.history_panel import HistoryPanel
from mocara.lab.host import LabHost
from mocara.lab.jobs import Jobs
from mocara.lab.library import Library
from mocara.lab.menus import Menus
from mocara.lab.playback import Playback
from mocara.lab.posing import Posing
from mocara.lab.prompt_panel import PromptPanel
from mocara.lab.saving import Saving
from mocara.lab.settings_page import SettingsPage
from mocara.lab.setup_banner import SetupBanner
from mocara.lab.takes import Takes
from mocara.lab.takes_panel import TakesPanel
from mocara.lab.track_editing import TrackEditing
from mocara.lab.viewport.widget import Viewport
from mocara.lab.widgets import Line, column, open_once, panel, scrolling
from mocara.lab.worker_badge import WorkerBadge
from mocara.runtime.paths import resources_dir

if TYPE_CHECKING:
    from mocara.lab.batches import Batches

_WISHED_SIZE_PX = QSize(1560, 920)
_FRAME_PX = QSize(0, 32)  # the title bar
_LEFT_PX, _RIGHT_PX, _TIMELINE_PX, _PROMPT_PX, _TAKES_PX = 304, 274, 205, 340, 460
_START_AFTER_MS = 50  # the worker and Doctor would take the cores from the first picture
_FIRST_STEP = "Describe a motion on the left, then press Generate."


class LabWindow(QMainWindow):
    def __init__(self, host: LabHost) -> None:
        super().__init__()
        self.setWindowTitle("Mocara Animation Lab")
        self.setWindowIcon(QIcon(str(resources_dir() / "Icon128.png")))
        theme.apply(self)
        self.context = context = Context(host, self)
        self.viewport = Viewport()
        self.posing = Posing(self.viewport)
        self.playback = Playback(context)
        self.jobs = Jobs(context)
        self.briefing = Briefing(context, self.posing, self)
        self.takes = Takes(context, self.viewport, self.posing, self.playback)
        self.library = Library(context, self.briefing, self.takes, self.playback)
        self.generating = Generating(
            context, self.jobs, self.briefing, self.posing, self.takes, self.library, self.playback
        )
        self.saving = Saving(context, self.takes, self.library, self.posing, self)
        self.clip_tools = ClipTools(
            context, self.briefing, self.posing, self.takes, self.generating, self.playback, self
        )
        self.track_editing = TrackEditing(context, self.briefing, self.posing, self)

        self.prompt_panel = PromptPanel(self.briefing)
        self.takes_panel = TakesPanel(context, self.takes, self.library)
        self.history_panel = HistoryPanel(context, self.library)
        self.banner = SetupBanner(context)
        self.badge = WorkerBadge(context)
        self.status, self._progress_line = Line(), ""
        self.tabs = QTabWidget()
        self.menus = Menus(self)
        self._lay_out()
        self._connect()
        self.viewport.set_empty_text(_FIRST_STEP)
        self.prompt_panel.beats[0].prompt.setFocus()
        self._starting = QTimer(context, singleShot=True, interval=_START_AFTER_MS)
        self._starting.timeout.connect(self._start)
        self._starting.start()

    @cached_property
    def batches(self) -> "Batches":
        from mocara.lab.batches import Batches  # slow to import, and seldom used

        return Batches(self.context, self.jobs, self)

    @property
    def is_settled(self) -> bool:
        """No character or take is loading."""
        return not (self.context.finding_character or self.library.reading or self.takes.opening)

    def open_record(self, path: Path, candidate: int | None = None) -> None:
        self.library.open_record(path, candidate)

    def open_clip(self, path: Path) -> None:
        self.library.open_file(path)

    def reload_character(self) -> None:
        self.context.find_character_again()
        self.takes.reopen()

    def set_view(self, name: str) -> None:
        self.viewport.set_view(name)

    def capture(self, frame: int | None = None) -> QImage:
        if frame is not None:
            self.playback.scrub(frame)
        return self.viewport.picture()

    def show_selected_track(self) -> None:
        self.track_editing.show_selected()

    def show_settings(self) -> None:
        page = SettingsPage(self.context.host.settings_dir, self.context.in_editor, self)
        page.saved.connect(lambda: self.context.say("Saved the settings."))
        page.saved.connect(self.reload_character)
        open_once(page)

    def generate(self) -> None:
        self._finish_typing()
        self.generating.generate()

    def closeEvent(self, event: QCloseEvent) -> None:
        """A job that is not a preview goes on, and its takes are in the history."""
        self.jobs.cancel_preview()
        self.context.background.close()
        for timer in (*self.context.findChildren(QTimer), *self.badge.findChildren(QTimer)):
            timer.stop()
        self.context.host.show(None)
        super().closeEvent(event)

    def _finish_typing(self) -> None:
        """A number counts once its field loses the focus, which a click on a button leaves there. Space then plays."""
        self.viewport.setFocus()

    def _start(self) -> None:
        self.badge.warm_up()
        self.banner.check_once()

    def _lay_out(self) -> None:
        self.tabs.addTab(self.takes_panel, "Takes")
        self.tabs.addTab(self.history_panel, "History")
        self.tabs.tabBar().setFocusPolicy(Qt.FocusPolicy.TabFocus)
        below = column(self.menus.transport, self.posing.timeline)
        below.setSpacing(1)
        self.resize(_WISHED_SIZE_PX.boundedTo(self.screen().availableSize() - _FRAME_PX))
        across, down = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        left = _split(down, (self.prompt_panel, max(_PROMPT_PX, self.height() - _TAKES_PX)), (self.tabs, 0))
        pose = column(theme.label("Pose", "header"), scrolling(self.posing.panel))
        pose.setSpacing(0)
        stage = _split(across, (self.viewport, 0), (panel(pose), _RIGHT_PX))
        right = _split(down, (stage, 0), (panel(below), _TIMELINE_PX))
        whole = column(_split(across, (left, _LEFT_PX), (right, 0)), self.banner)  # low, so its going moves little
        whole.setSpacing(2)
        whole.setStretch(0, 1)
        self.setCentralWidget(central := QWidget())
        central.setLayout(whole)
        self.statusBar().setSizeGripEnabled(False)
        self.statusBar().setContentsMargins(6, 0, 0, 0)
        self.statusBar().addWidget(self.status, 1)
        self.statusBar().addPermanentWidget(self.badge)

    def _connect(self) -> None:
        context, posing, playback = self.context, self.posing, self.playback
        context.said.connect(self.status.say)
        context.character_changed.connect(self._show_character)
        for clicked, start in (
            (posing.autopose_clicked, self.generating.autopose),
            (posing.regenerate_clicked, self.generating.regenerate),
            (posing.grip_clicked, self.generating.grip),
        ):
            clicked.connect(self._finish_typing)
            clicked.connect(start)
        posing.message.connect(context.say)
        posing.frame_changed.connect(playback.scrub)
        playback.moved.connect(posing.set_frame)
        playback.moved.connect(lambda frame: context.host.seek(frame))
        self.viewport.drag_began.connect(self.generating.hold_preview)
        self.viewport.drag_cancelled.connect(self.generating.release_preview)
        self.prompt_panel.generate_clicked.connect(self.generate)
        self.prompt_panel.cancel_clicked.connect(self.jobs.cancel)
        self.prompt_panel.beats_wanted.connect(self.track_editing.leave)
        self.jobs.changed.connect(self._show_job)
        self.jobs.progressed.connect(self._show_progress)
        self.takes.changed.connect(self._show_empty_text)
        self.takes.offered.connect(lambda: self.tabs.setCurrentWidget(self.takes_panel))
        self.badge.kimodo_wanted.connect(self.banner.offer_kimodo)
        self.banner.installed.connect(self.badge.warm_up)

    def _show_character(self) -> None:
        assert self.context.character
        self.viewport.set_character(self.context.character.humanoid)
        self.posing.set_character(self.context.character.humanoid)

    def _show_job(self) -> None:
        self._progress_line = ""
        self.prompt_panel.show_job(self.jobs.current is not None, self.jobs.busy)
        self.posing.set_busy(self.jobs.busy)
        QTimer.singleShot(0, self, self._show_empty_text)  # by then, a job that ended has offered its takes
        self.badge.refresh()

    def _show_empty_text(self) -> None:
        idle = "Loading…" if self.takes.opening else _FIRST_STEP
        self.viewport.set_empty_text("Generating…" if self.jobs.current else idle)

    def _show_progress(self, stage: str, done: float) -> None:
        self.prompt_panel.progress.setValue(round(done * self.prompt_panel.progress.maximum()))
        if waiting := self.badge.state != "ready" and not done:
            self.badge.refresh()
        line = f"{stage}. The job starts by itself once the worker is ready." if waiting else f"{stage}…"
        if line != self._progress_line:  # or it would wipe out any other message at once
            self._progress_line = line
            self.context.say(line if self.jobs.busy else f"Live preview: {line}")


def _split(direction: Qt.Orientation, *parts: tuple[QWidget, int]) -> QSplitter:
    """A part of size 0 takes the rest, and grows with the window."""
    splitter = QSplitter(direction, childrenCollapsible=False, handleWidth=3)
    for place, (widget, size_px) in enumerate(parts):
        splitter.addWidget(widget)
        splitter.setStretchFactor(place, int(not size_px))
    splitter.setSizes([size_px or 1 for _, size_px in parts])
    return splitter
