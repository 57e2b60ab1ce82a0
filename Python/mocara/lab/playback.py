"""The playhead. It follows the clock, so a slow paint drops frames and never slows the motion."""

import time

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from mocara.motion import soma

_TICK_MS = 8


class Playback(QObject):
    moved = Signal(int)
    playing_changed = Signal(bool)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.frame = 0
        self.frame_count = 0
        self._started_s = 0.0  # when frame 0 was due
        self._just_moved = False
        self._timer = QTimer(self, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    def set_length(self, frame_count: int) -> None:
        self.frame_count = frame_count
        if not frame_count:
            self.pause()
        self.seek(self.frame)

    def seek(self, frame: int) -> None:
        self.frame = max(min(frame, self.frame_count - 1), 0)
        self._started_s = time.perf_counter() - self.frame / soma.FPS
        self.moved.emit(self.frame)

    def play(self) -> None:
        if self.frame_count:
            self.seek(self.frame)
            self._timer.start()
            self.playing_changed.emit(True)

    def pause(self) -> None:
        self._timer.stop()
        self.playing_changed.emit(False)

    def toggle(self) -> None:
        (self.pause if self.playing else self.play)()

    def stop(self) -> None:
        self.scrub(0)

    def scrub(self, frame: int) -> None:
        self.pause()
        self.seek(frame)

    def _tick(self) -> None:
        frame = int((time.perf_counter() - self._started_s) * soma.FPS) % self.frame_count
        # Never twice in a row: on Windows the editor ticks only once Qt's messages run out, and slow paints make more.
        self._just_moved = not self._just_moved and frame != self.frame
        if self._just_moved:
            self.frame = frame
            self.moved.emit(frame)
