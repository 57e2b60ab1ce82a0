"""Painter paths from arrays. Qt reads them from its stream format, which spares a Python call for every point."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QByteArray, QDataStream, QLineF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from mocara.lab.viewport.camera import Pixels
from mocara.motion.arrays import Floats

_MOVE, _LINE, _CURVE, _CONTROL = range(4)
_ELEMENT = np.dtype([("kind", "<i4"), ("at", "<c16")])
_WINDING = np.array([0, Qt.FillRule.WindingFill.value], "<i4").tobytes()
_CAP = [_CURVE, _CONTROL, _CONTROL] * 2
_CAPSULE = [_MOVE, *_CAP, _LINE, *_CAP]


def polylines(points_px: Pixels, starts: Iterable[int] = (0,)) -> list[QPainterPath]:
    """From `[N, points]`: a path for each run of rows that begins at one of `starts`."""
    return _read(points_px, [_MOVE] + [_LINE] * (points_px.shape[1] - 1), starts)


def capsules(ends_px: Pixels, radii_px: Floats, starts: Iterable[int] = (0,)) -> list[QPainterPath]:
    """The outlines around pairs of circles `[N, 2]`, in runs as for `polylines`."""
    spans_px = ends_px[:, ::-1] - ends_px
    spans_px += np.where(np.abs(spans_px) < 1e-6, (1e-3, -1e-3), 0)
    lengths_px = np.abs(spans_px)
    # Each cap is two arcs of this angle. The larger circle shows more than its half.
    arcs_rad = np.arccos(np.clip((radii_px[:, ::-1] - radii_px) / lengths_px, -1, 1))
    tip, turn, handle = -spans_px / lengths_px * radii_px, np.exp(1j * arcs_rad), 4j / 3 * np.tan(arcs_rad / 4)
    first, last, on, back = tip / turn, tip * turn, 1 + handle, 1 - handle
    caps_px = np.stack([first, first * on, tip * back, tip, tip * on, last * back, last], axis=-1) + ends_px[..., None]
    return _read(caps_px.reshape(len(ends_px), len(_CAPSULE)), _CAPSULE, starts)


def hulls(centres_px: Pixels, radii_px: Floats, corners: int, starts: Iterable[int] = (0,)) -> list[QPainterPath]:
    """For each row of `[N, circles]`, the convex outline around its circles, in runs as for `polylines`."""
    around = np.exp(2j * np.pi / corners * np.arange(corners))
    reach_px = np.array([around.real, around.imag, np.ones(corners)]).T @ np.stack(
        [centres_px.real, centres_px.imag, radii_px], axis=1
    )
    outermost = reach_px.argmax(axis=-1) + centres_px.shape[1] * np.arange(len(centres_px))[:, None]
    return polylines(centres_px.take(outermost) + radii_px.take(outermost) * around, starts)


def wide_lines(painter: QPainter, lines_px: Pixels, width_px: float, colour: QColor) -> None:
    """Segments `[N, 2]`. Qt rasterises these directly, which is several times quicker than a path of them."""
    painter.setPen(QPen(colour, width_px, Qt.PenStyle.SolidLine, Qt.PenCapStyle.FlatCap))
    painter.drawLines([QLineF(*ends) for ends in np.ascontiguousarray(lines_px, complex).view(float).tolist()])


def hairline(painter: QPainter, path: QPainterPath, colour: QColor) -> None:
    """One device pixel wide, for which Qt has a fast rasteriser."""
    painter.strokePath(path, QPen(colour, 0))


def _read(points_px: Pixels, kinds: list[int], starts: Iterable[int]) -> list[QPainterPath]:
    elements = np.empty(points_px.shape, _ELEMENT)
    elements["kind"], elements["at"] = kinds, points_px
    whole, row = elements.view(np.uint8).tobytes(), _ELEMENT.itemsize * len(kinds)
    runs = [whole[start * row : stop * row] for start, stop in pairwise([*starts, len(elements)])]
    data = b"".join((len(run) // _ELEMENT.itemsize).to_bytes(4, "little") + run + _WINDING for run in runs if run)
    stream = QDataStream(QByteArray(data))
    stream.setByteOrder(QDataStream.ByteOrder.LittleEndian)
    paths = [QPainterPath() for _ in runs]
    for path, run in zip(paths, runs, strict=True):
        if run:
            stream >> path
    return paths
