"""The viewport's mouse and keys. It reports what the animator does."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from mocara.lab.viewport import gestures
from mocara.lab.viewport.camera import to_px
from mocara.lab.viewport.gestures import Gesture
from mocara.lab.viewport.gizmo import MOVE, ROTATE, Grip
from mocara.lab.viewport.scene import Hover
from mocara.lab.viewport.view import View
from mocara.motion.arrays import Floats

_BUTTON = Qt.MouseButton
_ZOOM_PER_NOTCH = 1.15


class Viewport(View):
    take_chosen = Signal(int)
    bone_picked = Signal(int)
    gizmo_changed = Signal(str, bool)  # the mode, and whether its axes are local
    drag_began = Signal(int)
    drag_moved = Signal(object)  # a Drag
    drag_ended = Signal(object)
    drag_cancelled = Signal()
    waypoints_changed = Signal(object)  # [N, 2]: x and z in metres

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._gesture: Gesture | None = None
        self._button = _BUTTON.NoButton
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setMouseTracking(True)
        bar, scene = self.toolbar, self.scene
        bar.rotate.clicked.connect(lambda: self._change_gizmo(ROTATE, scene.is_local))
        bar.move_ik.clicked.connect(lambda: self._change_gizmo(MOVE, scene.is_local))
        bar.space.clicked.connect(lambda: self._change_gizmo(scene.mode, not scene.is_local))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._gesture and event.buttons() & self._button and event.button() != self._button:
            if event.button() == _BUTTON.RightButton:
                self._cancel()
            return
        self._cancel()  # its release never came
        at_px, alt = to_px(event.position()), bool(event.modifiers() & Qt.KeyboardModifier.AltModifier)
        self._button, self._gesture = event.button(), self._begin(event.button(), at_px, alt)
        self.update(self.scene.rect)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        scene = self.scene
        scene.cursor_px = to_px(event.position())
        if self._gesture:
            self._gesture.move(scene.cursor_px)
            self.update(scene.rect)
        else:
            self._hover(scene.under(scene.cursor_px))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if (gesture := self._gesture) and event.button() == self._button:
            self._gesture = None
            gesture.release()
            self._changed()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if not self.scene.grip:
            turn = event.angleDelta()  # Alt turns the wheel sideways
            self.scene.camera = self.scene.camera.zoomed(_ZOOM_PER_NOTCH ** ((turn.y() or turn.x()) / 120))
            self.update(self.scene.rect)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        scene, key = self.scene, None if event.modifiers() else event.key()
        if self._gesture:
            if event.key() == Qt.Key.Key_Escape:
                self._cancel()
        elif key == Qt.Key.Key_F:
            self.focus()
        elif scene.mode and key in (Qt.Key.Key_W, Qt.Key.Key_E):
            self._change_gizmo(MOVE if key == Qt.Key.Key_W else ROTATE, scene.is_local)
        else:
            event.ignore()

    def leaveEvent(self, _event: QEvent) -> None:
        self._hover(Hover())

    def focusOutEvent(self, _event: QFocusEvent) -> None:
        self._cancel()

    def _begin(self, button: Qt.MouseButton, at_px: complex, alt: bool) -> Gesture:
        scene = self.scene
        hover = Hover() if alt else scene.under(at_px)
        scene.hover, scene.cursor_px = Hover(), at_px
        if button == _BUTTON.MiddleButton:
            return Gesture(at_px, partial(gestures.pan, scene))
        if button == _BUTTON.RightButton:
            remove = None if hover.waypoint is None else partial(self._remove_waypoint, hover.waypoint)
            return Gesture(at_px, partial(gestures.dolly if alt else gestures.look_around, scene), remove)
        if button != _BUTTON.LeftButton:
            return Gesture(at_px)
        if hover.handle:
            return self._hold_handle(hover.handle, at_px)
        if hover.waypoint is not None:
            return self._hold_waypoint(hover.waypoint, at_px)
        return Gesture(at_px, partial(gestures.orbit, scene), None if alt else partial(self._click, at_px, hover))

    def _click(self, at_px: complex, hover: Hover) -> None:
        scene, at = self.scene, QPoint(round(at_px.real), round(at_px.imag))
        pane = next((index for index, rect in enumerate(scene.panes()) if rect.contains(at)), self.chosen)
        if pane != self.chosen:
            self.set_chosen(pane)
            self.take_chosen.emit(pane)
        elif hover.bone is not None:
            self.select_bone(hover.bone)
            self.bone_picked.emit(hover.bone)
        elif self._is_placing() and (xz_m := scene.floor_xz_m(at_px)) is not None:
            self._change_waypoints([*self._waypoints(), xz_m])

    def _hold_handle(self, handle: str, at_px: complex) -> Gesture:
        scene = self.scene
        gizmo, joint = scene.gizmo(scene.posed(), scene.lens()), scene.selected
        assert gizmo and joint is not None
        scene.grip = grip = Grip(gizmo, handle, joint, at_px)

        def let_go(tell: Callable[[], None]) -> None:
            scene.grip = None
            tell()

        self.drag_began.emit(joint)
        return Gesture(
            at_px,
            lambda at_px, _: self.drag_moved.emit(grip.pull(at_px)),
            on_release=lambda: let_go(lambda: self.drag_ended.emit(grip.drag)),
            on_cancel=lambda: let_go(self.drag_cancelled.emit),
        )

    def _hold_waypoint(self, index: int, at_px: complex) -> Gesture:
        before, after = self._waypoints(), self._waypoints()

        def move(at_px: complex, _by_px: complex) -> None:
            if (xz_m := self.scene.floor_xz_m(at_px)) is not None:
                after[index] = xz_m
                self.set_waypoints(np.array(after))

        return Gesture(
            at_px,
            move,
            on_click=lambda: None,
            on_release=lambda: self._change_waypoints(after),
            on_cancel=lambda: self.set_waypoints(np.array(before)),
        )

    def _waypoints(self) -> list[Floats]:
        return [] if self.scene.waypoints_xz_m is None else list(self.scene.waypoints_xz_m)

    def _remove_waypoint(self, index: int) -> None:
        self._change_waypoints([xz_m for each, xz_m in enumerate(self._waypoints()) if each != index])

    def _change_waypoints(self, xz_m: list[Floats]) -> None:
        self.set_waypoints(np.array(xz_m))
        self.waypoints_changed.emit(np.reshape(xz_m, (-1, 2)))

    def _is_placing(self) -> bool:
        return self.scene.waypoints_xz_m is not None and self.toolbar.path.isChecked()

    def _change_gizmo(self, mode: str | None, local: bool) -> None:
        self.set_gizmo(mode, local)
        self.gizmo_changed.emit(mode, local)

    def _cancel(self) -> None:
        if gesture := self._gesture:
            self._gesture = None
            gesture.on_cancel()
            self._changed()

    def _hover(self, hover: Hover) -> None:
        if hover != self.scene.hover or hover.bone is not None:  # a bone's name follows the cursor
            self.scene.hover = hover
            self.update(self.scene.rect)
        placing = self._is_placing() and hover == Hover()
        self.setCursor(Qt.CursorShape.CrossCursor if placing else Qt.CursorShape.ArrowCursor)
