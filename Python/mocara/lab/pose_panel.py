"""The pose controls beside the viewport. It shows what it is told, and reports what the animator does."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QAbstractSpinBox, QBoxLayout, QCheckBox, QPushButton, QSizePolicy, QWidget

from mocara.authoring.posing.bones import Bone
from mocara.authoring.posing.handle import Handle, from_rotator
from mocara.authoring.posing.keys import MAX_LENGTH, MAX_MOVE_M, PoseKey
from mocara.lab import theme, widgets
from mocara.lab.bone_buttons import BoneButtons
from mocara.lab.viewport.gizmo import MOVE, ROTATE
from mocara.motion import rotations
from mocara.motion.arrays import Floats

_ROW_PX = 22
_SUMMARY_PX = 48  # three lines, so that nothing shifts when the third comes
_SAME_TURN_RAD = np.radians(0.1)
_STYLE = f"""
QPushButton {{ padding: 0 2px; }}
QAbstractSpinBox {{ padding: 0 0 0 1px; font-size: 11px; }}
QAbstractSpinBox[axis="X"]:enabled {{ border-left: 2px solid {theme.AXIS_X}; }}
QAbstractSpinBox[axis="Y"]:enabled {{ border-left: 2px solid {theme.AXIS_Y}; }}
QAbstractSpinBox[axis="Z"]:enabled {{ border-left: 2px solid {theme.AXIS_Z}; }}
"""
_LENGTHS = {
    "ease_in": ("Ease In", 0, "Frames over which the key fades in. 0 is a hard switch."),
    "hold": ("Hold", 1, "Frames at full strength, from the key's frame on."),
    "ease_out": ("Ease Out", 0, "Frames over which the key fades out. 0 is a hard switch."),
}


class PosePanel(QWidget):
    gizmo_changed = Signal(str, bool)  # the mode, and whether its axes are local
    angles_edited = Signal(object)  # pitch, yaw and roll in degrees
    move_edited = Signal(object)  # x, y and z in centimetres
    length_edited = Signal(str, int)  # ease_in, hold or ease_out
    ik_toggled = Signal(bool)

    def __init__(self) -> None:
        super().__init__()
        self._mode, self._local = ROTATE, False
        self.bones = BoneButtons()
        self.rotate = self._switch("Rotate", "Turn the bone with the gizmo (E).", ROTATE, None)
        self.move_ik = self._switch("Move / IK", "Move a hand, a foot or the hips with the gizmo (W).", MOVE, None)
        self.local = self._switch("Local", "The gizmo and the numbers use the bone's own axes.", None, True)
        self.world = self._switch("World", "The gizmo and the numbers use the world's axes, as in Unreal.", None, False)

        self.angles = [
            _number(name, -180, 180, f"Degrees about {axis}, from the clip's own pose.", axis, 1)
            for name, axis in (("Pitch", "Y"), ("Yaw", "Z"), ("Roll", "X"))
        ]
        limit_cm = 100 * MAX_MOVE_M
        self.moves = [
            _number(name, -limit_cm, limit_cm, f"Centimetres along {name[-1]}, from the clip's own pose.", name[-1], 1)
            for name in ("Move X", "Y", "Z")
        ]
        self.lengths = {field: _number(name, least, MAX_LENGTH, tip) for field, (name, least, tip) in _LENGTHS.items()}
        for angle, move in zip(self.angles, self.moves, strict=True):
            angle.valueChanged.connect(lambda: self.angles_edited.emit(_values(self.angles)))
            move.valueChanged.connect(lambda: self.move_edited.emit(_values(self.moves)))
        for field, number in self.lengths.items():
            number.valueChanged.connect(partial(self._length_edited, field))
        self.two_bone_ik = QCheckBox("Two-bone IK")
        self.two_bone_ik.setToolTip(
            theme.tip("The arm or leg bends to reach a moved hand or foot, without stretching.")
        )
        self.two_bone_ik.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.two_bone_ik.clicked.connect(self.ik_toggled)

        self.key_pose = widgets.button("Key pose", "Key this bone on this frame (S). Any drag or number does so too.")
        self.delete_key = widgets.button("Delete key", "Remove the selected key (Delete).")
        self.duplicate = widgets.button("Duplicate", "Copy the selected key to the next frame (Ctrl+D).")
        self.copy = widgets.button("Copy", "Copy the selected key (Ctrl+C).")
        self.paste = widgets.button("Paste", "Paste the copied key at the playhead (Ctrl+V).")
        self.summary = theme.label(role="dim")
        self.summary.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.summary.setFixedHeight(_SUMMARY_PX)
        self.summary.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.autopose = widgets.button(
            "Apply local AutoPose", "Bake the keys into a new take, exactly as shown and without the model."
        )
        self.regenerate = widgets.button(
            "Regenerate with constraints",
            "Generate again through the keyed poses and the waypoints, so that the motion around them adapts.",
        )
        self.grip = widgets.button(
            "Two-Hand Grip + Regenerate",
            "Generate again with the hands tied together as they are on frame 0. The right hand leads.",
        )

        layout = widgets.column(
            self.bones,
            _row([self.rotate, self.move_ik, self.local, self.world], (5, 7, 5, 5)),
            _row(self.angles),
            _row(self.moves, (6, 5, 5)),
            _row(list(self.lengths.values()), (6, 5, 7)),
            _row([self.two_bone_ik, self.key_pose, self.delete_key], (9, 7, 7)),
            _row([self.duplicate, self.copy, self.paste], (9, 7, 7)),
            self.summary,
            None,
            *(_row([button]) for button in (self.autopose, self.regenerate, self.grip)),
            margin_px=6,
        )
        layout.setSpacing(3)
        self.setLayout(layout)
        self.setMinimumWidth(246)
        self.setStyleSheet(_STYLE)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # after a click on a button, Delete must mean the key
        theme.set_role(self, "panel")
        self.set_gizmo(self._mode, self._local)

    def set_gizmo(self, mode: str, local: bool) -> None:
        self._mode, self._local = mode, local
        switches = {self.rotate: mode == ROTATE, self.move_ik: mode == MOVE, self.local: local, self.world: not local}
        for button, on in switches.items():
            button.setChecked(on)

    def show_handle(self, bone: Bone | None, handle: Handle | None) -> None:
        """None while there is no take."""
        posable = (self.key_pose, self.delete_key, self.duplicate, self.copy, self.paste)
        for control in (*self.angles, *self.lengths.values(), *posable):
            control.setEnabled(handle is not None)
        for number in self.moves:
            number.setEnabled(bool(handle and bone and bone.part))
        self.two_bone_ik.setEnabled(bool(handle and bone and bone.limb))
        self.two_bone_ik.setChecked(bool(handle and bone and bone.limb and handle.key.two_bone_ik))
        angles_deg = handle.pitch_yaw_roll_deg(self._local) if handle else np.zeros(3)
        # Other angles can mean the same turn, and a Pitch of 120 must stay as it was typed.
        typed_deg = _values(self.angles)
        if (typed_deg != angles_deg).any() and (
            rotations.angle_rad(from_rotator(typed_deg), from_rotator(angles_deg)) > _SAME_TURN_RAD
        ):
            _show(self.angles, angles_deg.tolist())
        _show(self.moves, handle.move_cm(self._local).tolist() if handle else [0, 0, 0])
        lengths = handle.key if handle else PoseKey("", 0)
        _show(list(self.lengths.values()), [getattr(lengths, field) for field in self.lengths])

    def _switch(self, text: str, tip: str, mode: str | None, local: bool | None) -> QPushButton:
        def clicked() -> None:
            self.set_gizmo(mode or self._mode, self._local if local is None else local)
            self.gizmo_changed.emit(self._mode, self._local)

        button = widgets.button(text, tip, clicked)
        button.setCheckable(True)
        return button

    def _length_edited(self, field: str, frames: float) -> None:
        self.length_edited.emit(field, round(frames))


def _number(name: str, least: float, most: float, tip: str, axis: str = "", decimals: int = 0) -> widgets.Number:
    number = widgets.Number(least, most, tip, decimals=decimals)
    number.setPrefix(f"{name}  ")
    number.setAccessibleName(name)
    number.setSingleStep(1)
    number.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
    number.setProperty("axis", axis)
    return number


def _row(controls: Sequence[QWidget], widths: Sequence[int] = (1, 1, 1)) -> QBoxLayout:
    row = widgets.row()
    row.setSpacing(3)
    for control, width in zip(controls, widths, strict=False):
        control.setFixedHeight(_ROW_PX)
        control.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        row.addWidget(control, width)
    return row


def _values(numbers: Sequence[widgets.Number]) -> Floats:
    return np.array([number.value() for number in numbers])


def _show(numbers: Sequence[widgets.Number], values: Sequence[float]) -> None:
    for number, value in zip(numbers, values, strict=True):
        if (rounded := round(value, number.decimals()) + 0.0) != number.value():  # or typing would be interrupted
            with QSignalBlocker(number):
                number.setValue(rounded)
