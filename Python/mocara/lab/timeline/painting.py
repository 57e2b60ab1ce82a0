"""Drawing the timeline: all that stands still, and over it the playhead and the selected key."""

import math
from collections.abc import Iterator

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from mocara.authoring.posing.keys import Keys, PoseKey
from mocara.lab import theme
from mocara.lab.bone_buttons import side_colour
from mocara.lab.timeline.content import ANIMATION_LANE
from mocara.lab.timeline.layout import BLOCKS_PX, GUTTER_PX, LANE_PX, LANES_TOP_PX, RULER_PX, Layout

_BLOCK_COLOURS = ("#34577f", "#2f6b6b")
_TICK_STEPS = (1, 2, 5, 10, 30, 60, 150, 300, 600, 1500, 3000, 9000, 30_000, 90_000)
_LABEL_EVERY_PX, _TICK_EVERY_PX = 56, 7
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


def paint_still(painter: QPainter, layout: Layout, keys: Keys) -> None:
    painter.fillRect(0, 0, layout.width_px, layout.height_px, theme.RECESSED)
    _lanes(painter, layout)
    _clip_to(painter, layout, 0)
    _ruler(painter, layout)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for index in range(len(layout.content.blocks)):
        _block(painter, layout, index)
    _clip_to(painter, layout, LANES_TOP_PX)
    _waypoints(painter, layout)
    lanes = {lane.bone: place for place, lane in enumerate(layout.content.lanes)}
    for key in keys:
        if key.bone in lanes:
            _key(painter, layout, key, lanes[key.bone], selected=False)


def paint_moving(painter: QPainter, layout: Layout, frame: int, selected: PoseKey | None) -> None:
    content = layout.content
    time_s = frame / content.take_fps
    painter.setPen(theme.TEXT)
    painter.drawText(
        QRectF(8, 0, GUTTER_PX - 12, RULER_PX), _LEFT, f"{time_s + content.origin / content.ruler_fps:.2f} s"
    )
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    _clip_to(painter, layout, LANES_TOP_PX)
    if selected and (lane := layout.lane_of(selected.bone)) is not None:
        _key(painter, layout, selected, lane, selected=True)

    _clip_to(painter, layout, 0)
    x_px, number = round(layout.x_px(time_s)), str(content.origin + round(time_s * content.ruler_fps))
    painter.fillRect(QRectF(x_px, RULER_PX - 4, 1, layout.height_px), theme.PLAYHEAD)
    half_px = painter.fontMetrics().horizontalAdvance(number) / 2 + 5
    flag = QRectF(x_px + 0.5 - half_px, 2, 2 * half_px, RULER_PX - 6)
    _numbers(painter, layout, flag)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(theme.PLAYHEAD))
    painter.drawRoundedRect(flag, 3, 3)
    painter.setPen(theme.INPUT)
    painter.drawText(flag, Qt.AlignmentFlag.AlignCenter, number)


def _clip_to(painter: QPainter, layout: Layout, top_px: int) -> None:
    painter.setClipRect(GUTTER_PX, top_px, layout.width_px, layout.height_px)


def _lanes(painter: QPainter, layout: Layout) -> None:
    content, width_px = layout.content, layout.width_px
    painter.fillRect(0, 0, GUTTER_PX, layout.height_px, theme.PANEL)
    for place, lane in enumerate(content.lanes):
        top_px, chosen = layout.lane_top_px(place), lane.bone is not None and lane.bone == content.selected_bone
        if chosen:
            painter.fillRect(0, top_px, GUTTER_PX, LANE_PX, theme.SELECTED_ROW)
            painter.fillRect(GUTTER_PX, top_px, width_px, LANE_PX, theme.faded(theme.SELECTED_ROW, 0.35))
        painter.fillRect(0, top_px + LANE_PX - 1, width_px, 1, theme.BACKGROUND)
        painter.setPen(theme.TEXT_BRIGHT if chosen else theme.TEXT_DIM)
        label = painter.fontMetrics().elidedText(lane.label, Qt.TextElideMode.ElideMiddle, GUTTER_PX - 12)
        painter.drawText(QRectF(8, top_px, GUTTER_PX - 8, LANE_PX - 1), _LEFT, label)

    # Lanes scroll under the ruler and the blocks.
    painter.fillRect(0, 0, width_px, RULER_PX, theme.HEADER)
    painter.fillRect(0, RULER_PX, width_px, BLOCKS_PX, theme.RECESSED)
    painter.fillRect(0, RULER_PX, GUTTER_PX, BLOCKS_PX, theme.PANEL)
    painter.fillRect(0, LANES_TOP_PX - 1, width_px, 1, theme.BACKGROUND)
    painter.fillRect(GUTTER_PX - 1, 0, 1, layout.height_px, theme.BACKGROUND)
    painter.setPen(theme.TEXT)
    painter.drawText(QRectF(8, RULER_PX, GUTTER_PX, BLOCKS_PX), _LEFT, ANIMATION_LANE)

    _clip_to(painter, layout, LANES_TOP_PX)
    end_px = layout.frame_px(content.playable_frames)
    for left_px, right_px in ((0, layout.zero_px), (end_px, width_px)):  # where the playhead cannot go
        if right_px > left_px:
            painter.fillRect(QRectF(left_px, 0, right_px - left_px, layout.height_px), theme.faded(theme.INPUT, 0.75))


def _tick_steps(layout: Layout) -> tuple[int, int]:
    """Frames between ticks, and between those that have a number."""
    frame_px = layout.px_per_s / layout.content.ruler_fps
    labelled = next((step for step in _TICK_STEPS if step * frame_px >= _LABEL_EVERY_PX), _TICK_STEPS[-1])
    fine = (step for step in _TICK_STEPS if step * frame_px >= _TICK_EVERY_PX and not labelled % step)
    return next(fine, labelled), labelled


def _ticks(layout: Layout, step: int) -> Iterator[tuple[int, int]]:
    """The frames in view, each with its x."""
    content = layout.content
    first, last = (content.origin + layout.time_s(x_px) * content.ruler_fps for x_px in (0, layout.width_px))
    for frame in range(math.floor(first / step) * step, math.ceil(last), step):
        yield frame, round(layout.x_px((frame - content.origin) / content.ruler_fps))


def _numbers(painter: QPainter, layout: Layout, flag: QRectF) -> None:
    """Only those that can be read whole."""
    painter.setPen(theme.TEXT_DIM)
    for frame, x_px in _ticks(layout, _tick_steps(layout)[1]):
        rect = QRectF(x_px + 4, 0, painter.fontMetrics().horizontalAdvance(str(frame)) + 2, RULER_PX - 3)
        if rect.left() >= GUTTER_PX and rect.right() <= layout.width_px and not rect.intersects(flag):
            painter.drawText(rect, _LEFT, str(frame))


def _ruler(painter: QPainter, layout: Layout) -> None:
    content, (step, labelled) = layout.content, _tick_steps(layout)
    for frame, x_px in _ticks(layout, step):
        if frame % labelled:
            painter.fillRect(x_px, RULER_PX - 4, 1, 4, theme.HOVER)
        else:
            painter.fillRect(x_px, 5, 1, RULER_PX - 5, theme.HOVER)
            painter.fillRect(x_px, RULER_PX, 1, layout.height_px, theme.faded(theme.TEXT, 0.06))
    if sequence := content.sequence:  # as Sequencer marks its playback range
        for frame, colour in ((sequence.first, theme.SUCCESS), (sequence.last, theme.ERROR)):
            painter.fillRect(round(layout.x_px(content.block_s(frame))), 0, 2, LANES_TOP_PX, theme.faded(colour, 0.7))


def _block(painter: QPainter, layout: Layout, index: int) -> None:
    content = layout.content
    block, rect = content.blocks[index], layout.block_rect(index).adjusted(0.5, 0.5, -1, -0.5)
    if rect.right() < GUTTER_PX or rect.left() > layout.width_px:
        return
    text, selected = " ".join(block.prompt.split()), index == content.selected_block
    outline = QPen(QColor(theme.SELECTION if selected else theme.HOVER), 1)
    if not selected:
        outline.setStyle(Qt.PenStyle.NoPen if text else Qt.PenStyle.DashLine)
    painter.setPen(outline)
    painter.setBrush(QColor(_BLOCK_COLOURS[index % 2] if text else theme.PANEL))
    rect.setLeft(max(rect.left(), GUTTER_PX - 4))  # its text stays in view
    rect.setRight(min(rect.right(), layout.width_px + 4))
    painter.drawRoundedRect(rect, 3, 3)
    if rect.width() < 24:
        return
    painter.fillRect(
        QRectF(rect.right() - 4, rect.top() + 6, 1, rect.height() - 12), theme.faded(theme.TEXT_BRIGHT, 0.4)
    )
    inside, metrics = rect.adjusted(8, 0, -10, 0), painter.fontMetrics()
    if inside.width() > 110:
        seconds = f"{(block.end - block.start) / content.block_fps:.2f}".rstrip("0").rstrip(".") + " s"
        painter.setPen(theme.faded(theme.TEXT_BRIGHT, 0.6))
        painter.drawText(inside, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, seconds)
        inside.adjust(0, 0, -metrics.horizontalAdvance(seconds) - 8, 0)
    painter.setPen(theme.TEXT_BRIGHT if text else theme.TEXT_DIM)
    painter.drawText(
        inside, _LEFT, metrics.elidedText(text or "No prompt", Qt.TextElideMode.ElideRight, int(inside.width()))
    )


def _waypoints(painter: QPainter, layout: Layout) -> None:
    points = [layout.waypoint_point(index) for index in range(len(layout.content.waypoints))]
    if points:
        painter.setPen(QPen(theme.faded(theme.WAYPOINT, 0.45), 2))
        painter.drawLine(QPointF(layout.zero_px, points[0].y()), points[-1])
        painter.setPen(theme.RECESSED)
        painter.setBrush(QColor(theme.WAYPOINT))
        for point in points:
            painter.drawEllipse(point, 5, 5)


def _key(painter: QPainter, layout: Layout, key: PoseKey, lane: int, *, selected: bool) -> None:
    start_px, line_px, held_px, end_px = layout.key_edges_px(key)
    if end_px < GUTTER_PX or start_px > layout.width_px:
        return
    colour = theme.SELECTION if selected else side_colour(layout.content.lanes[lane].label)
    top_px, bottom_px = layout.lane_top_px(lane) + 2, layout.lane_top_px(lane) + LANE_PX - 3
    eases = QPainterPath(QPointF(start_px, bottom_px))  # these curves are the smoothstep itself
    in_px, out_px = (line_px - start_px) / 3, (end_px - held_px) / 3
    eases.cubicTo(start_px + in_px, bottom_px, line_px - in_px, top_px, line_px, top_px)
    eases.lineTo(held_px, top_px)
    eases.cubicTo(held_px + out_px, top_px, end_px - out_px, bottom_px, end_px, bottom_px)
    height_px = bottom_px - top_px
    painter.fillRect(QRectF(start_px, top_px, end_px - start_px, height_px), theme.faded(colour, 0.12))
    painter.fillPath(eases, theme.faded(colour, 0.35))
    painter.fillRect(QRectF(line_px, top_px, max(held_px - line_px, 2), height_px), colour)
    painter.fillRect(QRectF(round(line_px), top_px - 1, 1, height_px + 2), theme.TEXT_BRIGHT)
    if selected:
        painter.setPen(theme.INPUT)
        painter.setBrush(QColor(theme.TEXT_BRIGHT))
        for handle in layout.key_handles(key, lane).values():
            painter.drawEllipse(handle, 3.5, 3.5)
