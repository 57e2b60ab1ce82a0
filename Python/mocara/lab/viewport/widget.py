"""The viewport: setters in, signals out. It has no clock, and setters emit nothing."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QSize, Qt, Signal
from PySide6.QtGui import QFocusEvent, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from mocara.lab.viewport import gestures, painting
from mocara.lab.viewport.bones import Pickable
from mocara.lab.viewport.camera import to_px
from mocara.lab.viewport.gestures import Gesture
from mocara.lab.viewport.gizmo import MOVE, ROTATE, Grip
from mocara.lab.viewport.scene import MAX_TAKES, Hover, Scene
from mocara.lab.viewport.take import LocalPose, Take
from mocara.lab.viewport.toolbar import Toolbar
from mocara.motion.arrays import Floats
from mocara.retarget.character import Humanoid

_BUTTON = Qt.MouseButton
_ZOOM_PER_NOTCH = 1.15


class Viewport(QWidget):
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
        self.scene, self.toolbar = Scene(), Toolbar(self)
        self._gesture: Gesture | None = None
        self._button = _BUTTON.NoButton
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setMouseTracking(True)
        self.setMinimumSize(320, 220)

        bar, scene = self.toolbar, self.scene
        for view, button in bar.views.items():
            button.clicked.connect(lambda _=False, view=view: self.set_view(view))
        bar.reset_view.clicked.connect(self.reset_view)
        bar.focus.clicked.connect(self.focus)
        bar.frame_bone.clicked.connect(self.frame_bone)
        bar.follow.clicked.connect(self.set_follow)
        bar.bones.clicked.connect(lambda: self.set_show_bones(not scene.shows_bones))
        bar.rotate.clicked.connect(lambda: self._change_gizmo(ROTATE, scene.is_local))
        bar.move_ik.clicked.connect(lambda: self._change_gizmo(MOVE, scene.is_local))
        bar.space.clicked.connect(lambda: self._change_gizmo(scene.mode, not scene.is_local))
        self._changed()

    @property
    def chosen(self) -> int:
        return self.scene.chosen

    @property
    def selected_bone(self) -> int | None:
        return self.scene.selected

    def set_takes(self, takes: Sequence[Take], chosen: int = 0) -> None:
        """The camera stays, unless the figure is of another size."""
        if len(takes) > MAX_TAKES:
            raise ValueError(f"the viewport shows up to {MAX_TAKES} takes")
        scene, before_m = self.scene, self.scene.stature_m
        scene.takes, scene.pose, scene.chosen = tuple(takes), None, chosen if takes else 0
        scene.captions = [take.label for take in takes]
        self._prepare(before_m)

    def set_chosen(self, index: int) -> None:
        if index != self.chosen:
            self.set_takes(self.scene.takes, index)

    def set_character(self, humanoid: Humanoid | None) -> None:
        """It stands dimmed while there is no take."""
        before_m = self.scene.stature_m
        self.scene.stand_in = Take.standing(humanoid) if humanoid else None
        self._prepare(before_m)

    def set_empty_text(self, text: str) -> None:
        self.scene.empty_text = text
        self._changed()

    def set_frame(self, frame: int, pose: LocalPose | None = None) -> None:
        """`pose` is the chosen take's, as edited. The clip's own is then its ghost."""
        self.scene.frame, self.scene.pose = frame, pose if self.scene.takes else None
        self.update(self.scene.rect)

    def set_bones(
        self, labels: Mapping[int, str], movable: Collection[int] = (), colours: Mapping[int, str] | None = None
    ) -> None:
        """The joints that can be picked, with their names."""
        self.scene.pickable = Pickable(dict(labels), movable, colours)
        self._prepare(self.scene.stature_m)

    def select_bone(self, joint: int | None) -> None:
        self.scene.selected = joint
        self._changed()

    def set_gizmo(self, mode: str | None, local: bool = False) -> None:
        self.scene.mode, self.scene.is_local = mode, local
        self._changed()

    def set_waypoints(self, xz_m: Floats | Sequence[Sequence[float]] | None) -> None:
        self.scene.waypoints_xz_m = None if xz_m is None else np.array(xz_m, dtype=float).reshape(-1, 2)
        self._changed()

    def set_view(self, view: str) -> None:
        self.scene.set_view(view)
        self._changed()

    def reset_view(self) -> None:
        self.scene.reset_view()
        self._changed()

    def focus(self) -> None:
        self.scene.focus()
        self._changed()

    def frame_bone(self) -> None:
        self.scene.frame_bone()
        self._changed()

    def set_follow(self, on: bool) -> None:
        self.scene.set_follow(on)
        self._changed()

    def set_show_bones(self, on: bool) -> None:
        self.scene.shows_bones = on
        self._changed()

    def picture(self) -> QImage:
        return self.grab(self.scene.rect).toImage()

    def sizeHint(self) -> QSize:
        return QSize(800, 480)

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._lay_out()

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painting.paint(self.scene, painter)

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

    def _prepare(self, stature_before_m: float) -> None:
        self.scene.prepare()
        if abs(self.scene.stature_m / stature_before_m - 1) > 0.08:
            self.scene.reset_view()
        self._changed()

    def _lay_out(self) -> None:
        self.toolbar.fit(self.width())
        self.scene.rect = self.rect().adjusted(0, self.toolbar.height(), 0, 0)

    def _changed(self) -> None:
        bar, scene = self.toolbar, self.scene
        bar.follow.setChecked(scene.follows)
        bar.bones.setText("Hide Bones" if scene.shows_bones else "Show Bones")
        bar.frame_bone.setEnabled(bool(scene.takes) and scene.selected is not None)
        bar.path.setVisible(scene.waypoints_xz_m is not None)
        bar.rotate.setChecked(scene.mode == ROTATE)
        bar.move_ik.setChecked(scene.mode == MOVE)
        bar.space.setText("Local" if scene.is_local else "World")
        for button in (bar.rotate, bar.move_ik, bar.space):
            button.setVisible(scene.mode is not None)
        self._lay_out()
        self.update(scene.rect)
