"""The window with which `Mocara.SelfTest` tries Qt."""

from PySide6.QtCore import Qt, QTimer, qVersion
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QLabel


class TrialWindow(QLabel):
    def __init__(self) -> None:
        super().__init__("Mocara is testing its windows. This one closes by itself.")
        self.setWindowTitle("Mocara Self-Test")
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setMargin(24)
        self.qt_version, self.was_painted = qVersion(), False
        self.timer = QTimer(self, singleShot=True)
        self.timer.start(10)

    def paintEvent(self, event: QPaintEvent) -> None:
        self.was_painted = True
        super().paintEvent(event)
