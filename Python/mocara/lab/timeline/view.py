"""What the timeline shows, also of a drag that is under way, and its zoom and scrolling."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPixmap, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea

from mocara.authoring.posing import blocks
from mocara.authoring.posing.bones import Bone
from mocara.authoring.posing.keys import Keys, PoseKey, clamp, key_at
from mocara.authoring.posing.waypoints import Waypoints
from mocara.authoring.sequencer.sections import Section
from mocara.lab.timeline import content, painting
from mocara.lab.timeline.layout import GUTTER_PX, LANE_PX, LANES_TOP_PX, MARGIN_PX, Hit, Layout

_SPARE_SHARE = 0.08  # of the width, for the last block to be pulled into
_WIDEST_FRAME_PX = 48
_ZOOM_PER_NOTCH = 1.25


@dataclass
class Drag:
    hit: Hit | None  # None scrubs
    content: content.Content  # as it was at the press
    pressed_px: float
    pressed_s: float
    began: bool = False
    blocks: tuple[Section, ...] | None = None  # as they would be if the button were released
    place: int = 0  # of the dragged block among them


class TimelineView(QAbstractScrollArea):
    def __init__(self) -> None:
        super().__init__()
        self.content = content.Content()
        self.frame = 0
        self._zoom = 1.0  # 1 shows it all
        self._drag: Drag | None = None
        self._still: tuple[object, QPixmap] | None = None  # so that playing or dragging paints only what moves
        self.setFrameShape(QAbstractScrollArea.Shape.NoFrame)
        self.setAccessibleName("Timeline")
        self.setMinimumHeight(LANES_TOP_PX + 2 * LANE_PX)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.verticalScrollBar().setSingleStep(LANE_PX)
        self.horizontalScrollBar().setSingleStep(40)

    def set_beats(self, beats: Sequence[tuple[str, int]]) -> None:
        self._set_blocks(blocks.end_to_end(beats), None)

    def set_sections(self, sections: Sequence[Section], fps: float, first: int, last: int) -> None:
        origin = sections[0].start if sections else first
        self._set_blocks(tuple(sections), content.Sequence(float(fps), first, last, origin))

    def select_block(self, index: int | None) -> None:
        self._change(selected_block=index)

    def set_take(self, bones: Mapping[str, Bone], frame_count: int, fps: float) -> None:
        """A count of zero is no take."""
        self._change(bones=bones, take_frames=frame_count, take_fps=fps)

    def set_edits(self, keys: Keys, waypoints: Waypoints, selected_bone: str | None) -> None:
        looks = _timings(self.content.keys), self.content.waypoints, self.content.selected_bone
        if looks == (_timings(keys), waypoints, selected_bone):  # as all through a gizmo drag
            self.content = replace(self.content, keys=keys)
            return
        newly_selected = selected_bone != self.content.selected_bone or len(keys) != len(self.content.keys)
        self._change(keys=keys, waypoints=waypoints, selected_bone=selected_bone)
        if newly_selected and selected_bone and (lane := self.shown().lane_of(selected_bone)) is not None:
            bar = self.verticalScrollBar()
            bar.setValue(clamp(bar.value(), (lane + 1) * LANE_PX - bar.pageStep(), lane * LANE_PX))

    def set_frame(self, frame: int) -> None:
        if frame != self.frame:
            self.frame = frame
            self._keep_in_view(self.shown().frame_px(frame))
            self.viewport().update()

    def fit(self) -> None:
        self._zoom = 1.0
        self._size_scroll_bars()

    def shown(self) -> Layout:
        shown, size = self.content, self.viewport().size()
        if self._drag and self._drag.blocks:
            shown = replace(shown, blocks=self._drag.blocks, selected_block=self._drag.place)
        px_per_s = self._fitting_px_per_s() * self._zoom
        zero_px = GUTTER_PX + MARGIN_PX - self.horizontalScrollBar().value() - self.content.extent_s[0] * px_per_s
        return Layout(shown, size.width(), size.height(), zero_px, px_per_s, self.verticalScrollBar().value())

    def sizeHint(self) -> QSize:
        return QSize(800, LANES_TOP_PX + 7 * LANE_PX)

    def paintEvent(self, event: QPaintEvent) -> None:
        layout, ratio, selected = self.shown(), self.devicePixelRatioF(), self._selected_key()
        keys = tuple(key for key in layout.content.keys if not (self._drag and self._drag.hit and key is selected))
        looks = replace(layout, content=replace(layout.content, keys=())), layout.content.lanes, _timings(keys), ratio
        if not self._still or self._still[0] != looks:
            picture = QPixmap(self.viewport().size() * ratio)
            picture.setDevicePixelRatio(ratio)
            with QPainter(picture) as painter:
                painter.setFont(self.font())
                painting.paint_still(painter, layout, keys)
            self._still = looks, picture
        with QPainter(self.viewport()) as painter:
            painter.drawPixmap(0, 0, self._still[1])
            painting.paint_moving(painter, layout, self.frame, selected)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._size_scroll_bars()

    def wheelEvent(self, event: QWheelEvent) -> None:
        turned, bar = event.angleDelta(), self.horizontalScrollBar()
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            x_px = event.position().x()
            under_s = self.shown().time_s(x_px)
            most = max(_WIDEST_FRAME_PX * self.content.ruler_fps / self._fitting_px_per_s(), 1)
            self._zoom = min(max(self._zoom * _ZOOM_PER_NOTCH ** (turned.y() / 120), 1), most)
            self._size_scroll_bars()
            bar.setValue(bar.value() + round(self.shown().x_px(under_s) - x_px))
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            bar.setValue(bar.value() - (turned.x() or turned.y()))
        else:
            super().wheelEvent(event)

    def _set_blocks(self, new: tuple[Section, ...], sequence: content.Sequence | None) -> None:
        if (new, sequence) == (self.content.blocks, self.content.sequence):
            return
        if self._drag and self._drag.hit and self._drag.hit.kind == "block":
            self._drag = None  # what it began from is gone
        selected = self.content.selected_block
        self._change(blocks=new, sequence=sequence, selected_block=selected if selected in range(len(new)) else None)

    def _change(self, **changes: Any) -> None:
        self.content = replace(self.content, **changes)
        self._size_scroll_bars()

    def _fitting_px_per_s(self) -> float:
        first_s, last_s = self.content.extent_s
        return (1 - _SPARE_SHARE) * self._track_px() / (last_s - first_s)

    def _track_px(self) -> int:
        return max(self.viewport().width() - GUTTER_PX - MARGIN_PX, 1)

    def _size_scroll_bars(self) -> None:
        lanes_px = max(self.viewport().height() - LANES_TOP_PX, LANE_PX)
        self.verticalScrollBar().setRange(0, max(len(self.content.lanes) * LANE_PX - lanes_px, 0))
        self.verticalScrollBar().setPageStep(lanes_px)
        self.horizontalScrollBar().setRange(0, round((self._zoom - 1) * (1 - _SPARE_SHARE) * self._track_px()))
        self.horizontalScrollBar().setPageStep(self._track_px())
        self.viewport().update()

    def _keep_in_view(self, x_px: float) -> None:
        """A drag pushes the view along. Playing turns the page."""
        left_px, right_px, bar = GUTTER_PX, self.viewport().width() - 2, self.horizontalScrollBar()
        if not left_px <= x_px <= right_px:
            edge_px = min(max(x_px, left_px), right_px) if self._drag else left_px + MARGIN_PX
            bar.setValue(bar.value() + round(x_px - edge_px))

    def _selected_key(self) -> PoseKey | None:
        return key_at(self.content.keys, self.content.selected_bone or "", self.frame)


def _timings(keys: Keys) -> list[tuple[str, int, int, int, int]]:
    return [(key.bone, key.frame, key.ease_in, key.hold, key.ease_out) for key in keys]
