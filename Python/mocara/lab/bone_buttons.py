"""A button for each main bone, laid out as a body that faces the animator."""

from collections.abc import Mapping

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QPushButton, QSizePolicy, QWidget

from mocara.authoring.posing.bones import LIMB_LABELS, TRUNK_LABELS, Bone
from mocara.lab import theme, widgets

_HEIGHT_PX = 17
_TRUNK_COLOUR = "#9fd36a"
_STYLE = f"""
QPushButton {{ padding: 0; border: 0; border-radius: 3px; font-size: 11px; }}
QPushButton[side="Left"] {{ border-right: 2px solid {theme.LEFT}; }}
QPushButton[side="Right"] {{ border-left: 2px solid {theme.RIGHT}; }}
QPushButton[keyed="true"] {{ color: {theme.SELECTION}; }}
QPushButton:checked {{ color: {theme.TEXT_BRIGHT}; }}
QPushButton:focus:!checked {{ background: {theme.HOVER}; }}
QLabel {{ font-size: 11px; }}
"""


def side_colour(label: str) -> str:
    """The same for a bone's dot, its button and its keys."""
    return {"Left": theme.LEFT, "Right": theme.RIGHT}.get(label.partition(" ")[0], _TRUNK_COLOUR)


class BoneButtons(QWidget):
    picked = Signal(str)  # the bone's exact name

    def __init__(self) -> None:
        super().__init__()
        self.buttons: dict[str, QPushButton] = {}  # by friendly name
        self._names: dict[str, str] = {}
        self.setStyleSheet(_STYLE)
        self._grid = grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(4)
        grid.setVerticalSpacing(1)
        for column in range(6):
            grid.setColumnStretch(column, 1)
        *back, head, jaw = TRUNK_LABELS
        self._add(head, "", 0, 2, 1)
        self._add(jaw, "", 0, 3, 1)
        for row, label in enumerate(reversed(back), 1):
            self._add(label, "", row, 2, 2)
        for side, column in (("Right", 0), ("Left", 4)):
            grid.addWidget(theme.label(side, "dim"), 0, column, 1, 2, Qt.AlignmentFlag.AlignCenter)
            for row, label in enumerate(LIMB_LABELS, 1):
                inwards = (1 if side == "Right" else -1) * (row > len(back))  # the feet stand under the hips
                self._add(label, side, row, column + inwards, 2)
        self.set_bones({})

    def set_bones(self, bones: Mapping[str, Bone]) -> None:
        self._names = {bone.label: name for name, bone in bones.items()}
        for label, button in self.buttons.items():
            button.setEnabled(label in self._names)
            button.setToolTip(theme.tip(f"{label}: {self._names.get(label, 'this character has no such bone')}"))

    def show_state(self, selected: str | None, keyed: set[str]) -> None:
        for label, button in self.buttons.items():
            name = self._names.get(label)
            button.setChecked(name is not None and name == selected)
            if bool(button.property("keyed")) != (name in keyed):
                button.setProperty("keyed", name in keyed)
                button.style().polish(button)

    def _add(self, part: str, side: str, row: int, column: int, columns: int) -> None:
        label = f"{side} {part}".strip()
        button = self.buttons[label] = widgets.button(part, "", lambda: self.picked.emit(self._names[label]))
        button.setAccessibleName(label)
        button.setProperty("side", side)
        button.setCheckable(True)
        button.setFixedHeight(_HEIGHT_PX)
        button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._grid.addWidget(button, row, column, 1, columns)
