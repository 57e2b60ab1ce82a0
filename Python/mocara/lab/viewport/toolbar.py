"""The strip of buttons along the top of the viewport."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QToolButton, QWidget

from mocara.lab import theme

_MARGIN_PX = 3
_GAP_PX = 8  # between groups


class Toolbar(QWidget):
    """The camera's buttons on the left and the tools on the right. What does not fit goes on another row."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        theme.set_role(self, "panel")
        self.setStyleSheet("QToolButton { padding: 2px 1px; }")
        self.setCursor(Qt.CursorShape.ArrowCursor)
        self.views = {
            "front": self._button("Front", "Look at the character from its front"),
            "side": self._button("Side", "Look at the character from its right"),
            "persp": self._button("3/4", "Look at the character from between its front and its side"),
            "top": self._button("Top", "Look down on the character"),
        }
        self.reset_view = self._button(
            "Reset View", "Alt+drag orbits, the middle button pans, the wheel zooms and the right button looks around"
        )
        self.focus = self._button("Focus", "Fit the whole character in the view (F)")
        self.frame_bone = self._button("Frame Bone", "Move in on the selected bone")
        self.follow = self._button("Follow", "Keep the character in view as it travels")
        self.bones = self._button("Show Bones", "Draw the bones that can be picked")
        self.path = self._button("Path", "Click the floor to add a waypoint. Drag moves one; right-click removes it")
        self.rotate = self._button("Rotate", "Rotate: turn the selected bone (E)")
        self.move_ik = self._button("Move / IK", "Move / IK: move a hand, a foot or the hips (W)")
        self.space = self._button("World", "Switch the gizmo between the world's axes and the bone's own")
        self.rotate.setIcon(theme.icon("gizmo_rotate"))
        self.move_ik.setIcon(theme.icon("gizmo_move"))
        for button in (self.follow, self.path, self.rotate, self.move_ik):
            button.setCheckable(True)
        self._groups = [
            list(self.views.values()),
            [self.reset_view, self.focus, self.frame_bone],
            [self.follow, self.bones],
            [self.path, self.rotate, self.move_ik, self.space],
        ]

    def fit(self, width_px: int) -> None:
        x, y, row_px = _MARGIN_PX, _MARGIN_PX, self.rotate.sizeHint().height()
        for group in self._groups:
            widths_px = {button: button.sizeHint().width() for button in group if not button.isHidden()}
            room_px = width_px - _MARGIN_PX - sum(widths_px.values())
            if widths_px and x > room_px:
                x, y = _MARGIN_PX, y + row_px
            x = room_px if group is self._groups[-1] else x
            for button, button_px in widths_px.items():
                button.setGeometry(x, y, button_px, row_px)
                x += button_px
            x += _GAP_PX
        self.resize(width_px, y + row_px + _MARGIN_PX)

    def _button(self, text: str, tip: str) -> QToolButton:
        button = QToolButton(self)
        button.setText(text)
        button.setToolTip(theme.tip(tip))
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # Space must stay Play and Pause
        return button
