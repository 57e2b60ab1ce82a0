"""What is drawn on the floor and over the figure: its trail, its planted feet, waypoints and captions."""

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from mocara.lab import theme
from mocara.lab.viewport import paths
from mocara.lab.viewport.camera import NEAR_M, UNREAL_AXES, Lens, to_point
from mocara.lab.viewport.take import Posed, Take
from mocara.motion.arrays import Floats

AXIS_COLOURS = theme.AXIS_X, theme.AXIS_Y, theme.AXIS_Z
WAYPOINT_PX = 9

_TRAIL = "#5fe0b0"
_TRAIL_S = 10  # each way from the playhead
_TRAIL_POINTS = 48  # likewise
_TURNS_RAD = np.linspace(0, 2 * np.pi, 17)
_CIRCLE = np.stack([np.cos(_TURNS_RAD), 0 * _TURNS_RAD, np.sin(_TURNS_RAD)], axis=-1)


def paint_trail(painter: QPainter, lens: Lens, take: Take, frame: int) -> None:
    """Bright where the hips have been, and faint where they will go."""
    reach = round(_TRAIL_S * take.clip.fps)
    step = -(-min(reach, len(take.clip)) // _TRAIL_POINTS)
    grid = range(max(frame - reach, 0) // step * step, min(frame + reach, len(take.clip) - 1), step)
    frames = sorted({*grid, frame, grid.stop})
    trail_m = take.hips_m[frames] * (1, 0, 1)
    lines_px, past = lens.project_lines(np.stack([trail_m[:-1], trail_m[1:]], axis=1)), frames.index(frame)
    paths.wide_lines(painter, lines_px[:past], 2.2, theme.faded(_TRAIL, 0.85))
    paths.hairline(painter, paths.polylines(lines_px[past:])[0], theme.faded(_TRAIL, 0.5))


def paint_contacts(painter: QPainter, lens: Lens, take: Take, frame: int, posed: Posed) -> None:
    """A disc in the side's colour under each planted heel and toe."""
    if take.humanoid is None or take.contacts is None or not (planted := take.contacts[frame]).any():
        return
    body = take.humanoid.body
    soles_m = posed.positions_m[body.contact_joints] - np.outer(body.standing_heights_m - body.floor_m, (0, 1, 0))
    discs_px, depths_m = lens.project(soles_m[planted, None] + 0.048 * take.stature_m * _CIRCLE)
    if depths_m.min() > NEAR_M:
        sides = paths.polylines(discs_px, (0, int(planted[:2].sum())))
        for discs, colour in zip(sides, (theme.LEFT, theme.RIGHT), strict=True):
            painter.fillPath(discs, theme.faded(colour, 0.42))


def on_floor_m(xz_m: Floats) -> Floats:
    return np.insert(xz_m, 1, 0, axis=-1)


def paint_route(painter: QPainter, lens: Lens, start_m: Floats, waypoints_xz_m: Floats) -> None:
    stops_m = np.vstack([start_m * (1, 0, 1), on_floor_m(waypoints_xz_m)])
    lines_px = lens.project_lines(np.stack([stops_m[:-1], stops_m[1:]], axis=1))
    paths.wide_lines(painter, lines_px, 1.6, theme.faded(theme.WAYPOINT, 0.7))


def paint_waypoints(painter: QPainter, lens: Lens, waypoints_xz_m: Floats, hovered: int | None) -> None:
    for index, (at_px, depth_m) in enumerate(zip(*lens.project(on_floor_m(waypoints_xz_m)), strict=True)):
        if depth_m > NEAR_M:
            box = QRectF(at_px.real - WAYPOINT_PX, at_px.imag - WAYPOINT_PX, 2 * WAYPOINT_PX, 2 * WAYPOINT_PX)
            painter.setPen(QColor(theme.INPUT))
            painter.setBrush(QColor(theme.TEXT_BRIGHT if index == hovered else theme.WAYPOINT))
            painter.drawEllipse(box)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, str(index + 1))


def paint_compass(painter: QPainter, lens: Lens) -> None:
    """The world's axes under Unreal's names, in a corner."""
    corner_px = complex(lens.rect.left() + 34, lens.rect.bottom() - 32)
    for name, colour, (x, y) in zip("XYZ", AXIS_COLOURS, lens.axes[:2, UNREAL_AXES].T.tolist(), strict=True):
        painter.setPen(QPen(QColor(colour), 1.5))
        painter.drawLine(to_point(corner_px), to_point(corner_px + 18 * complex(x, y)))
        painter.drawText(to_point(corner_px + 26 * complex(x, y) - (4 - 4j)), name)


def paint_caption(painter: QPainter, within: QRect, at_px: complex, text: str, fill: QColor) -> None:
    """A line of text on a chip whose top left is near `at_px`. It is moved and shortened to stay inside."""
    metrics = painter.fontMetrics()
    text = metrics.elidedText(" ".join(text.split()), Qt.TextElideMode.ElideRight, within.width() - 32)
    box = QRectF(0, 0, metrics.horizontalAdvance(text) + 16, metrics.height() + 6)
    left = max(min(at_px.real, within.right() - box.width() - 8), within.left() + 8)
    box.moveTopLeft(QPointF(round(left), round(min(at_px.imag, within.bottom() - box.height() - 8))))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(fill)
    painter.drawRoundedRect(box, 4, 4)
    painter.setPen(QColor(theme.TEXT_BRIGHT))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def paint_notice(painter: QPainter, within: QRect, text: str, fill: QColor) -> None:
    """Wrapped text on a card in the middle."""
    flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
    margin_px = max((within.width() - 360) // 2, 24)
    box = painter.boundingRect(QRectF(within.adjusted(margin_px, 0, -margin_px, 0)), flags, text)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(fill)
    painter.drawRoundedRect(box.adjusted(-16, -12, 16, 12), 6, 6)
    painter.setPen(QColor(theme.TEXT_BRIGHT))
    painter.drawText(box, flags, text)
