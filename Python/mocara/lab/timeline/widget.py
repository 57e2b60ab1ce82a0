"""The timeline's mouse and keys. It reports edits, and shows them when its owner has made them."""

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QToolTip

from mocara.authoring.posing import blocks
from mocara.authoring.posing.keys import clamp
from mocara.authoring.request import FRAMES_PER_SECOND
from mocara.lab import theme
from mocara.lab.timeline.layout import GUTTER_PX, LANES_TOP_PX, Hit
from mocara.lab.timeline.tips import tip_for
from mocara.lab.timeline.view import Drag, TimelineView

_DRAG_STARTS_PX = 3


class Timeline(TimelineView):
    scrubbed = Signal(int)
    bone_picked = Signal(str)
    key_pressed = Signal(object)
    key_dragged = Signal(object, object)  # the key that was pressed, and what it has become
    key_menu_requested = Signal(QPoint)
    waypoint_dragged = Signal(int, int)  # its index and its new frame
    waypoint_removed = Signal(int)
    drag_ended = Signal()
    drag_cancelled = Signal()
    beat_resized = Signal(int, int)
    beat_moved = Signal(int, int)
    section_changed = Signal(int, int, int)
    block_selected = Signal(int)
    block_activated = Signal(int)
    block_menu_requested = Signal(int, QPoint)

    def __init__(self) -> None:
        super().__init__()
        self._panned_from_px: float | None = None
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.viewport().setMouseTracking(True)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            tip = tip_for(self.content, self._hit(QPointF(event.pos())))
            QToolTip.showText(event.globalPos(), theme.tip(tip), self)
            return True
        return super().viewportEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, hit = event.position(), self._hit(event.position())
        if self._drag:
            self._cancel_drag()
        elif event.button() == Qt.MouseButton.MiddleButton:
            self._panned_from_px = point.x() + self.horizontalScrollBar().value()
        elif event.button() == Qt.MouseButton.RightButton:
            self._right_click(hit, event)
        elif event.button() == Qt.MouseButton.LeftButton:
            if point.x() >= GUTTER_PX:
                self._drag = Drag(hit, self.content, point.x(), self.shown().time_s(point.x()))
            self._select(hit, point)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        x_px = event.position().x()
        if self._panned_from_px is not None:
            self.horizontalScrollBar().setValue(round(self._panned_from_px - x_px))
        elif drag := self._drag:
            drag.began |= drag.hit is None or abs(x_px - drag.pressed_px) >= _DRAG_STARTS_PX
            if drag.began:
                self._keep_in_view(x_px)
                self._drag_to(drag, x_px)
        else:
            hit = self._hit(event.position())
            resizes = hit is not None and hit.region != "body"
            self.viewport().setCursor(Qt.CursorShape.SizeHorCursor if resizes else Qt.CursorShape.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag, self._drag, self._panned_from_px = self._drag, None, None
        self.viewport().update()
        if not drag or not drag.hit:
            return
        if drag.hit.kind != "block":
            self.drag_ended.emit()
        elif not drag.began:
            self._scrub(event.position().x())
        elif drag.blocks:
            index, old, new = drag.hit.place, drag.content.blocks[drag.hit.place], drag.blocks[drag.place]
            if drag.place != index:
                self.beat_moved.emit(index, drag.place)
            elif new != old and drag.content.sequence:
                self.section_changed.emit(index, new.start, new.end)
            elif new != old:
                self.beat_resized.emit(index, new.end - new.start)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        hit = self._hit(event.position())
        if hit and hit.kind == "block" and event.button() == Qt.MouseButton.LeftButton:
            self.block_activated.emit(hit.place)
        else:
            self.mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self._drag:
            self._cancel_drag()
        elif event.key() == Qt.Key.Key_Home:
            self.fit()
        else:
            event.ignore()

    def _hit(self, point: QPointF) -> Hit | None:
        return self.shown().hit(point, self._selected_key())

    def _scrub(self, x_px: float) -> None:
        frame = round(self.shown().time_s(x_px) * self.content.take_fps)
        self.scrubbed.emit(clamp(frame, 0, self.content.playable_frames - 1))

    def _select(self, hit: Hit | None, point: QPointF) -> None:
        if hit is None:
            if point.x() >= GUTTER_PX:
                self._scrub(point.x())
        elif hit.kind == "block":
            self.select_block(hit.place)
            self.block_selected.emit(hit.place)
        elif hit.kind == "key":
            self.key_pressed.emit(self.content.keys[hit.place])
        elif hit.kind == "waypoint":
            self._scrub(self.shown().waypoint_point(hit.place).x())
        elif bone := self.content.lanes[hit.place].bone:
            self.bone_picked.emit(bone)

    def _right_click(self, hit: Hit | None, event: QMouseEvent) -> None:
        where = event.globalPosition().toPoint()
        if hit and hit.kind == "waypoint":
            self.waypoint_removed.emit(hit.place)
            return
        if hit:
            self._select(hit, event.position())
        if event.position().y() < LANES_TOP_PX:
            self.block_menu_requested.emit(hit.place if hit else -1, where)
        else:
            self.key_menu_requested.emit(where)

    def _drag_to(self, drag: Drag, x_px: float) -> None:
        hit, was, shift_s = drag.hit, drag.content, self.shown().time_s(x_px) - drag.pressed_s
        if hit is None:
            self._scrub(x_px)
        elif hit.kind == "waypoint":
            self.waypoint_dragged.emit(hit.place, was.waypoints[hit.place].frame + round(shift_s * FRAMES_PER_SECOND))
        elif hit.kind == "key":
            key, frames = was.keys[hit.place], round(shift_s * was.take_fps)
            if hit.region == "body":
                self.key_dragged.emit(key, key.at(key.frame + frames, was.take_frames))
            else:
                self.key_dragged.emit(key, key.lengthened(hit.region, -frames if hit.region == "ease_in" else frames))
        elif hit.region == "body" and len(was.blocks) == 1 and not was.sequence:  # a lone beat has nowhere to go
            self._scrub(x_px)
        else:
            drag_block = blocks.dragged_sections if was.sequence else blocks.dragged_beats
            drag.blocks, drag.place = drag_block(was.blocks, hit.place, hit.region, round(shift_s * was.block_fps))
            self.viewport().update()

    def _cancel_drag(self) -> None:
        self._drag = None
        self.viewport().update()
        self.drag_cancelled.emit()
