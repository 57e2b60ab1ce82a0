"""The editor's dark look, for Mocara's own windows. Other plugins share the application, so it is left alone."""

import html
from functools import cache
from pathlib import Path

from PySide6.QtCore import QDir, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPalette
from PySide6.QtWidgets import QLabel, QWidget

BACKGROUND = "#151515"  # between panels, and behind tabs
RECESSED = "#1a1a1a"  # lists and lanes
INPUT = "#0f0f0f"
PANEL = "#242424"
HEADER = "#2f2f2f"
BUTTON = "#383838"
HOVER = "#575757"
TEXT = "#c8c8c8"
TEXT_BRIGHT = "#ffffff"
TEXT_DIM = "#8c8c8c"
TEXT_DISABLED = "#5e5e5e"
ACCENT = "#0070e0"
ACCENT_HOVER = "#0e86ff"
SELECTED_ROW = "#2c3f55"
SELECTION = "#ffa824"  # a picked bone or key
PLAYHEAD = "#ff5a4f"
WAYPOINT = "#d9a8ff"
SUCCESS = "#8bc24a"
WARNING = "#ffb800"
ERROR = "#ff6b61"
AXIS_X, AXIS_Y, AXIS_Z = "#e5483c", "#7cc23a", "#3d8bff"
LEFT, RIGHT = "#58a6ff", "#ff9a4a"  # the sides of the body

_ICONS = Path(__file__).with_name("icons")
_STYLE = f"""
QWidget {{ color: {TEXT}; font-family: "Roboto", "Segoe UI", "Noto Sans", "Liberation Sans"; font-size: 12px;
    selection-background-color: {ACCENT}; selection-color: {TEXT_BRIGHT}; outline: 0; }}
QWidget:disabled {{ color: {TEXT_DISABLED}; }}
QMainWindow, QSplitter::handle {{ background: {BACKGROUND}; }}
QDialog, QWidget[role="panel"] {{ background: {PANEL}; }}
QWidget[role="notice"] {{ background: {SELECTED_ROW}; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QScrollArea {{ border: 0; }}
QLabel[role="header"] {{ background: {HEADER}; color: {TEXT_BRIGHT}; font-weight: bold; padding: 5px 8px; }}
QLabel[role="dim"] {{ color: {TEXT_DIM}; }}
QLabel[role="warning"] {{ color: {WARNING}; }}
QLabel[role="error"] {{ color: {ERROR}; }}
QToolTip {{ background: {INPUT}; color: {TEXT}; border: 1px solid {HOVER}; padding: 4px; }}

QPushButton, QToolButton {{ background: {BUTTON}; border: 1px solid {INPUT}; border-radius: 4px; padding: 4px 10px; }}
QToolButton {{ background: transparent; border-color: transparent; padding: 3px 5px; }}
QPushButton:hover, QToolButton:hover {{ background: {HOVER}; color: {TEXT_BRIGHT}; }}
QPushButton:focus {{ border-color: {ACCENT_HOVER}; }}
QPushButton:pressed, QToolButton:pressed {{ background: {HEADER}; }}
QPushButton:checked, QToolButton:checked, QPushButton[role="primary"] {{ background: {ACCENT}; color: {TEXT_BRIGHT}; }}
QPushButton[role="primary"]:hover {{ background: {ACCENT_HOVER}; }}
QPushButton:disabled, QPushButton[role="primary"]:disabled {{ background: {HEADER}; color: {TEXT_DISABLED}; }}
QToolButton[role="header"] {{ background: {HEADER}; color: {TEXT_BRIGHT}; font-weight: bold; border: 0;
    border-radius: 0; padding: 4px; }}
QToolButton::menu-indicator {{ image: none; }}

QLineEdit, QPlainTextEdit, QTextEdit, QAbstractSpinBox, QComboBox {{ background: {INPUT}; border: 1px solid {BUTTON};
    border-radius: 4px; padding: 3px 5px; }}
QLineEdit:hover, QPlainTextEdit:hover, QAbstractSpinBox:hover, QComboBox:hover {{ border-color: {HOVER}; }}
QLineEdit:focus, QPlainTextEdit:focus, QAbstractSpinBox:focus, QComboBox:focus {{ border-color: {ACCENT}; }}
QLineEdit:disabled, QAbstractSpinBox:disabled, QComboBox:disabled {{ background: {RECESSED}; border-color: {HEADER}; }}
QAbstractSpinBox::up-button, QAbstractSpinBox::down-button {{ border: 0; width: 14px; }}
QAbstractSpinBox::up-arrow {{ image: url(mocara:up.svg); width: 10px; height: 10px; }}
QAbstractSpinBox::down-arrow {{ image: url(mocara:down.svg); width: 10px; height: 10px; }}
QAbstractSpinBox::up-arrow:disabled, QAbstractSpinBox::down-arrow:disabled {{ image: none; }}
QComboBox[role="narrow"] {{ font-size: 11px; padding: 4px 0 4px 4px; }}
QComboBox::drop-down {{ border: 0; width: 16px; }}
QComboBox::down-arrow {{ image: url(mocara:down.svg); width: 12px; height: 12px; }}
QCheckBox, QRadioButton {{ spacing: 6px; }}
QCheckBox:focus, QRadioButton:focus {{ color: {TEXT_BRIGHT}; }}
QCheckBox::indicator, QRadioButton::indicator, QAbstractItemView::indicator {{ width: 14px; height: 14px;
    background: {INPUT}; border: 1px solid {HOVER}; border-radius: 3px; }}
QRadioButton::indicator {{ border-radius: 8px; }}
QCheckBox::indicator:checked, QRadioButton::indicator:checked, QAbstractItemView::indicator:checked {{
    background: {ACCENT}; border-color: {ACCENT}; image: url(mocara:check.svg); }}
QCheckBox::indicator:disabled, QRadioButton::indicator:disabled {{ background: {HEADER}; border-color: {BUTTON}; }}
QSlider::groove:horizontal {{ background: {INPUT}; height: 4px; border-radius: 2px; }}
QSlider::handle:horizontal {{ background: {TEXT}; width: 12px; margin: -4px 0; border-radius: 6px; }}
QProgressBar {{ background: {INPUT}; border: 0; border-radius: 3px; text-align: center; }}
QProgressBar::chunk {{ background: {ACCENT}; border-radius: 3px; }}

QAbstractItemView {{ background: {RECESSED}; alternate-background-color: {PANEL}; border: 0;
    gridline-color: {BACKGROUND}; }}
QAbstractItemView::item:hover {{ background: {PANEL}; }}
QAbstractItemView::item:selected {{ background: {SELECTED_ROW}; color: {TEXT_BRIGHT}; }}
QHeaderView::section {{ background: {HEADER}; border: 0; border-right: 1px solid {BACKGROUND}; padding: 4px 6px; }}
QGroupBox {{ border: 0; border-top: 1px solid {BUTTON}; margin-top: 20px; }}
QGroupBox::title {{ subcontrol-origin: margin; color: {TEXT_BRIGHT}; }}
QTabWidget::pane {{ border: 0; background: {PANEL}; }}
QTabBar::tab {{ background: {BACKGROUND}; color: {TEXT_DIM}; padding: 6px 14px; border-top-left-radius: 4px;
    border-top-right-radius: 4px; }}
QTabBar::tab:hover {{ color: {TEXT}; }}
QTabBar::tab:selected {{ background: {PANEL}; color: {TEXT_BRIGHT}; }}
QScrollBar {{ background: {RECESSED}; border: 0; }}
QScrollBar:vertical {{ width: 10px; }}
QScrollBar:horizontal {{ height: 10px; }}
QScrollBar::handle {{ background: {HOVER}; border-radius: 3px; margin: 2px; }}
QScrollBar::handle:vertical {{ min-height: 24px; }}
QScrollBar::handle:horizontal {{ min-width: 24px; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}

QMenuBar, QStatusBar {{ background: {BACKGROUND}; }}
QStatusBar::item {{ border: 0; }}
QMenuBar::item {{ background: transparent; padding: 5px 10px; }}
QMenuBar::item:selected {{ background: {BUTTON}; color: {TEXT_BRIGHT}; }}
QToolBar {{ background: {PANEL}; border: 0; padding: 2px; spacing: 2px; }}
QToolBar::separator {{ background: {BACKGROUND}; width: 1px; margin: 2px 5px; }}
QMenu {{ background: {BUTTON}; border: 1px solid {HOVER}; padding: 4px 0; }}
QMenu::item {{ padding: 5px 24px 5px 14px; }}
QMenu::item:selected {{ background: {ACCENT}; color: {TEXT_BRIGHT}; }}
QMenu::item:disabled {{ background: transparent; color: {TEXT_DIM}; }}
QMenu::icon, QMenu::indicator {{ left: 8px; }}
QMenu::indicator:checked {{ image: url(mocara:check.svg); }}
QMenu::separator {{ background: {HOVER}; height: 1px; margin: 4px 8px; }}
"""
_PALETTE = {
    QPalette.ColorRole.Window: PANEL,
    QPalette.ColorRole.WindowText: TEXT,
    QPalette.ColorRole.Base: INPUT,
    QPalette.ColorRole.Text: TEXT,
    QPalette.ColorRole.Button: BUTTON,
    QPalette.ColorRole.ButtonText: TEXT,
    QPalette.ColorRole.Highlight: ACCENT,
    QPalette.ColorRole.HighlightedText: TEXT_BRIGHT,
    QPalette.ColorRole.PlaceholderText: TEXT_DIM,
    QPalette.ColorRole.Link: ACCENT_HOVER,
}


def apply(widget: QWidget) -> None:
    """Style a window or menu, and all that is or will be inside it."""
    QDir.setSearchPaths("mocara", [str(_ICONS)])  # a path in a style sheet would need escaping
    palette = QPalette(QColor(BUTTON), QColor(PANEL))
    for role, colour in _PALETTE.items():
        palette.setColor(role, QColor(colour))
    widget.setPalette(palette)
    widget.setStyleSheet(f"{_STYLE} QScrollArea > QWidget > QWidget {{ background-color: {PANEL}; }}")


def set_role(widget: QWidget, role: str) -> None:
    """`panel` or `notice` for a container, `primary` for a button; `header`, `dim`, `warning` or `error` for text."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        widget.style().polish(widget)


def faded(colour: str, opacity: float) -> QColor:
    made = QColor(colour)
    made.setAlphaF(opacity)
    return made


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """A label that never reads its text as HTML."""
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setWordWrap(wrap)
    made.setProperty("role", role)
    return made


def tip(text: str) -> str:
    """Any text as a tooltip, which wraps and shows markup as it was typed."""
    return f'<p style="white-space: pre-wrap">{html.escape(text)}</p>' if text else ""


@cache
def icon(name: str) -> QIcon:
    made = QIcon(str(_ICONS / f"{name}.svg"))
    for size_px in (16, 32):  # a style would draw it lighter, which on dark looks enabled
        faded = made.pixmap(QSize(size_px, size_px), 1.0)
        with QPainter(faded) as painter:
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceIn)
            painter.fillRect(faded.rect(), QColor(TEXT_DISABLED))
        made.addPixmap(faded, QIcon.Mode.Disabled)
    return made
