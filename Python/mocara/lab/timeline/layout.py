"""Where the timeline's parts are, in logical pixels, and which of them is under a point."""

from dataclasses import dataclass
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF

from mocara.authoring.posing.keys import PoseKey
from mocara.authoring.request import FRAMES_PER_SECOND
from mocara.lab.timeline.content import Content

GUTTER_PX, MARGIN_PX = 112, 12
RULER_PX, BLOCKS_PX, LANE_PX = 22, 30, 18
LANES_TOP_PX = RULER_PX + BLOCKS_PX
_GRAB_PX = 5
_ROOM_FOR_HOLD_HANDLE_PX = 24


class Hit(NamedTuple):
    kind: str  # block, key, waypoint or lane
    place: int  # among the content's own
    region: str = "body"  # a block's start or end; a key's ease_in, hold or ease_out


@dataclass(frozen=True)
class Layout:
    content: Content
    width_px: int
    height_px: int
    zero_px: float  # where the take starts
    px_per_s: float
    scrolled_down_px: int

    def x_px(self, time_s: float) -> float:
        return self.zero_px + time_s * self.px_per_s

    def time_s(self, x_px: float) -> float:
        return (x_px - self.zero_px) / self.px_per_s

    def frame_px(self, frame: float) -> float:
        return self.x_px(frame / self.content.take_fps)

    def lane_top_px(self, lane: int) -> int:
        return LANES_TOP_PX + lane * LANE_PX - self.scrolled_down_px

    def lane_of(self, bone: str) -> int | None:
        return next((place for place, lane in enumerate(self.content.lanes) if lane.bone == bone), None)

    def block_rect(self, index: int) -> QRectF:
        block = self.content.blocks[index]
        left_px, right_px = (self.x_px(self.content.block_s(frame)) for frame in (block.start, block.end))
        return QRectF(left_px, RULER_PX + 3, right_px - left_px, BLOCKS_PX - 6)

    def key_edges_px(self, key: PoseKey) -> list[float]:
        """The start of Ease In, the key's frame, the end of Hold and the end of Ease Out."""
        held = key.held
        return [*map(self.frame_px, (held.start - key.ease_in, held.start, held.stop, held.stop + key.ease_out))]

    def key_handles(self, key: PoseKey, lane: int) -> dict[str, QPointF]:
        """Eases are at the bottom and Hold is at the top, so each can be reached when an ease is zero."""
        start_px, line_px, held_px, end_px = self.key_edges_px(key)
        start_px = min(start_px, line_px - _GRAB_PX)  # the line itself moves the key
        top_px, bottom_px = self.lane_top_px(lane) + 4, self.lane_top_px(lane) + LANE_PX - 5
        handles = {"ease_in": QPointF(start_px, bottom_px), "ease_out": QPointF(end_px, bottom_px)}
        if end_px - start_px >= _ROOM_FOR_HOLD_HANDLE_PX or self.frame_px(1) - self.zero_px >= _GRAB_PX:
            handles["hold"] = QPointF(held_px, top_px)
        return handles

    def waypoint_point(self, index: int) -> QPointF:
        x_px = self.x_px(self.content.waypoints[index].frame / FRAMES_PER_SECOND)
        return QPointF(x_px, self.lane_top_px(0) + LANE_PX / 2)

    def hit(self, point: QPointF, selected: PoseKey | None) -> Hit | None:
        x_px, y_px = point.x(), point.y()
        if y_px < LANES_TOP_PX:
            return self._block_at(x_px) if y_px >= RULER_PX and x_px >= GUTTER_PX else None
        lane = int((y_px - self.lane_top_px(0)) // LANE_PX)
        if lane >= len(self.content.lanes):
            return None
        if x_px < GUTTER_PX:
            return Hit("lane", lane)
        if lane:
            return self._key_at(point, lane, selected)
        away = [(abs(self.waypoint_point(index).x() - x_px), index) for index in range(len(self.content.waypoints))]
        return Hit("waypoint", min(away)[1]) if away and min(away)[0] <= _GRAB_PX + 2 else None

    def _block_at(self, x_px: float) -> Hit | None:
        found = []  # with how far outside the block the point is
        for index in range(len(self.content.blocks)):
            rect = self.block_rect(index)
            inset_px = min(_GRAB_PX, rect.width() / 3)
            outside_px = max(rect.left() - x_px, x_px - rect.right(), 0)
            if x_px >= rect.right() - inset_px:
                found.append((outside_px, Hit("block", index, "end")))
            elif x_px > rect.left() + inset_px:
                found.append((outside_px, Hit("block", index)))
            elif self.content.sequence:
                found.append((outside_px, Hit("block", index, "start")))
            else:  # a beat starts where the one before it ends
                found.append((outside_px, Hit("block", index - 1, "end") if index else Hit("block", 0)))
        return min(found)[1] if found and min(found)[0] <= _GRAB_PX else None

    def _key_at(self, point: QPointF, lane: int, selected: PoseKey | None) -> Hit | None:
        """A key's own line comes first, then handles, the selected key's before others', and then the nearest body."""
        x_px, found = point.x(), []
        for index, key in enumerate(self.content.keys):
            if key.bone != self.content.lanes[lane].bone:
                continue
            start_px, line_px, held_px, end_px = self.key_edges_px(key)
            if not min(start_px, line_px - _GRAB_PX) - _GRAB_PX <= x_px <= end_px + _GRAB_PX:
                continue
            if abs(x_px - line_px) <= 2:
                found.append((0, abs(x_px - line_px), Hit("key", index)))
            for region, handle in self.key_handles(key, lane).items():
                across_px, up_px = abs(handle.x() - x_px), abs(handle.y() - point.y())
                if across_px <= _GRAB_PX and (region != "hold" or up_px <= _GRAB_PX - 1):
                    found.append((1 if key == selected else 2, across_px + up_px, Hit("key", index, region)))
            found.append((3, max(line_px - x_px, x_px - held_px, 0), Hit("key", index)))
        return min(found)[2] if found else None
