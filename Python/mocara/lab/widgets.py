"""Small parts that the Lab's panels share."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import QEvent, QPoint, Qt, QUrl
from PySide6.QtGui import (
    QDesktopServices,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QValidator,
    QWheelEvent,
)
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QDialog,
    QDoubleSpinBox,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QMessageBox,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from mocara.lab import theme

_MOST_LINES = 4
_FILLED_SHARE = 0.85  # of each line of wrapped text


def button(text: str, tip: str, clicked: Callable[[], object] | None = None, role: str = "") -> QPushButton:
    made = QPushButton(text)
    made.setToolTip(theme.tip(tip))
    made.setProperty("role", role)
    made.setAutoDefault(False)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # after a click, Space must still play
    if clicked:
        made.clicked.connect(lambda: clicked())
    return made


def icon_button(icon: str, name: str, clicked: Callable[[], object]) -> QToolButton:
    made = QToolButton()
    made.setIcon(theme.icon(icon))
    made.setToolTip(theme.tip(name))
    made.setAccessibleName(name)
    made.clicked.connect(lambda: clicked())
    return made


def check_box(text: str, tip: str) -> QCheckBox:
    made = QCheckBox(text)
    made.setToolTip(theme.tip(tip))
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return made


def row(*parts: QWidget | QLayout | None, margin_px: int = 0) -> QHBoxLayout:
    """None is a stretch."""
    _fill(layout := QHBoxLayout(), parts, margin_px)
    return layout


def column(*parts: QWidget | QLayout | None, margin_px: int = 0) -> QVBoxLayout:
    _fill(layout := QVBoxLayout(), parts, margin_px)
    return layout


def _fill(layout: QBoxLayout, parts: tuple[QWidget | QLayout | None, ...], margin_px: int) -> None:
    layout.setContentsMargins(margin_px, margin_px, margin_px, margin_px)
    layout.setSpacing(6)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QWidget):
            layout.addWidget(part)
        else:
            layout.addLayout(part)


def panel(layout: QBoxLayout) -> QWidget:
    made = QWidget()
    made.setLayout(layout)
    theme.set_role(made, "panel")
    return made


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidget(content)
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return area


def confirm(parent: QWidget, title: str, question: str, verb: str, then: Callable[[], object]) -> None:
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, "", QMessageBox.StandardButton.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(question)
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    box.addButton(verb, QMessageBox.ButtonRole.AcceptRole).clicked.connect(lambda: then())
    box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    open_once(box)


def open_once(dialog: QDialog) -> None:
    """Returns at once: a nested event loop would stall the editor."""
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


def popup(parent: QWidget, at: QPoint, entries: Mapping[str, Callable[[], object]]) -> None:
    menu = QMenu(parent)
    for text, chosen in entries.items():
        menu.addAction(text).triggered.connect(lambda _=False, chosen=chosen: chosen())
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    menu.popup(at)


def is_window_shortcut(event: QEvent, *also: Qt.Key) -> bool:
    """Whether a field is asked to claim Undo or Redo, which it must leave to the window's one stack."""
    if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
        return False
    return event.key() in also or any(
        map(event.matches, (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo))
    )


def show_in_desktop(path: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(path))


class Number(QDoubleSpinBox):
    """Reports a typed number once it is whole, and leaves the wheel to the panel unless it has the focus."""

    def __init__(self, least: float, most: float, tip: str, *, decimals: int = 0, suffix: str = "") -> None:
        super().__init__()
        self.setDecimals(decimals)
        self.setRange(least, most)
        self.setSingleStep(0.1 if decimals else 1)
        self.setSuffix(suffix)
        self.setToolTip(theme.tip(tip))
        self.setKeyboardTracking(False)
        self.setCorrectionMode(QDoubleSpinBox.CorrectionMode.CorrectToNearestValue)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def show_value(self, value: float) -> None:
        """Leaves alone what is being typed, unless the value has changed."""
        if round(value, self.decimals()) != self.value():
            self.setValue(value)

    def event(self, event: QEvent) -> bool:
        return False if is_window_shortcut(event, Qt.Key.Key_Space) else super().event(event)

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        """A comma and a point both mean the decimal mark. Qt would read 1,5 as 15."""
        if self._is_special(text):
            return QValidator.State.Acceptable, text, position
        mark = self.locale().decimalPoint()
        return super().validate(text.replace(",", mark).replace(".", mark), position)

    def valueFromText(self, text: str) -> float:
        return self.minimum() if self._is_special(text) else super().valueFromText(text)

    def _is_special(self, text: str) -> bool:
        """The word that stands for the least value, which Qt would correct to 0 like any other word."""
        return bool(text) and text == self.specialValueText()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()


class Line(QLabel):
    """Plain text on one line, or on a few for a problem. What has no room is in the tooltip."""

    def __init__(self, role: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._lines = 1

    def say(self, text: str, role: str = "") -> None:
        self.setText(" ".join(text.split()))
        self.setToolTip(theme.tip(text))
        theme.set_role(self, role)
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        room_px = self.width() if self._lines == 1 else int(self._lines * self.width() * _FILLED_SHARE)
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, room_px)
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextWordWrap, text)

    def _fit(self) -> None:
        widths = self.fontMetrics().horizontalAdvance(self.text()) / max(self.width(), 1)
        wraps = widths > 1 and self.property("role") in ("warning", "error")
        self._lines = min(math.ceil(widths / _FILLED_SHARE), _MOST_LINES) if wraps else 1
        self.setFixedHeight(self._lines * self.fontMetrics().lineSpacing() + 2)


class Section(QWidget):
    """A header that folds its body away."""

    def __init__(self, title: str, body: QWidget, *, folded: bool = False) -> None:
        super().__init__()
        self._body = body
        self.header = QToolButton()
        self.header.setText(title)
        self.header.setProperty("role", "header")
        self.header.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.header.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.header.clicked.connect(lambda: self.fold(not body.isHidden()))
        self.setLayout(layout := column(self.header, body))
        layout.setSpacing(0)
        self.fold(folded)

    def fold(self, folded: bool) -> None:
        self._body.setHidden(folded)
        self.header.setIcon(theme.icon("right" if folded else "down"))
