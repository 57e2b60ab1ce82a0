"""What lies behind and under the figure: the backdrop, the grid and the shadow."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QRadialGradient

from mocara.lab import theme
from mocara.lab.viewport import paths
from mocara.lab.viewport.camera import NEAR_M, Lens
from mocara.motion.arrays import Floats

_GLOW = (0.0, "#4d515a"), (0.3, "#3e424a"), (0.65, "#282a30"), (1.0, "#1b1c20")
_GRID = "#c4ccdc"
_RINGS = np.array([0, 0.3, 0.45, 0.58, 0.7, 0.85, 1])[:, None]  # shares of the radius at which the grid fades a step
_PENS = [
    *(QPen(theme.faded(_GRID, opacity), 0) for opacity in (0.19, 0.15, 0.11, 0.075, 0.045, 0.02)),
    *(QPen(theme.faded(axis, 0.7), 0) for axis in (theme.AXIS_X, theme.AXIS_Y)),
]
_LINES = np.arange(-10, 12)  # of the grid, each way
_ACROSS = np.repeat([(1, 0, 0), (0, 0, 1)], len(_LINES), axis=0)
_ALONG = _ACROSS[:, None, None, ::-1] * np.array([1, -1])[:, None, None]
_ORIGIN = np.array([[(0, 0, 0), (1, 0, 0)], [(0, 0, 0), (0, 0, 1)]])
_ORIGIN_PENS = np.array([len(_PENS) - 2, len(_PENS) - 1])
_SUN = np.array([-0.24, 0.2])  # How far a shadow falls to the right and away, per unit of height.
_SHADOW_CELLS = np.linspace(0, 1, 48, dtype=np.float32)


def paint_backdrop(painter: QPainter, lens: Lens) -> None:
    rect = lens.rect
    painter.drawImage(rect.topLeft(), _backdrop(rect.width(), rect.height(), painter.device().devicePixelRatioF()))


def paint_grid(painter: QPainter, lens: Lens, stature_m: float, *, sparse: bool = False) -> None:
    """Half-metre squares for a person, which double as the camera draws back. They fade away from its target."""
    radius_m = max(1.15 * lens.camera.distance_m, 1.5 * stature_m)
    step_m = 2.0 ** (np.ceil(np.log2(radius_m / 11)) + sparse)
    centre_m = lens.camera.target_m * (1, 0, 1)
    # Each line is cut into the stretch that lies in each ring, on either side of the middle.
    sideways_m = _LINES * step_m - centre_m[::2, None] % step_m
    reach_m = np.sqrt(np.maximum((_RINGS * radius_m) ** 2 - sideways_m.ravel() ** 2, 0))
    ring, line = np.nonzero(reach_m[1:])
    along_m = np.array([reach_m[ring, line], reach_m[ring + 1, line]]).T[:, None, :, None] * _ALONG[line]
    lines_m = (along_m + (sideways_m.reshape(-1, 1) * _ACROSS + centre_m)[line, None, None]).reshape(-1, 2, 3)
    lines_px = lens.project_lines(np.concatenate([lines_m, step_m * _ORIGIN]))
    rings = np.concatenate([ring.repeat(2), _ORIGIN_PENS])
    sides = np.trunc((lines_px.real - lens.centre_px.real) / (lens.rect.width() / 2 + 1))
    shown = sides[:, 0] * sides[:, 1] <= 0  # not wholly to one side of the pane
    lines_px, starts = lines_px[shown], rings[shown].searchsorted(range(len(_PENS))).tolist()
    for path, pen in zip(paths.polylines(lines_px, starts), _PENS, strict=True):
        painter.strokePath(path, pen)


def paint_shadow(painter: QPainter, lens: Lens, ends_m: Floats, radii_m: Floats, stature_m: float) -> None:
    """A soft spot for each thick capsule. It is small and dark where the capsule touches the floor."""
    thick = radii_m[:, 0] > 0.28 * radii_m.max()
    balls_m, radii_m = ends_m[thick].reshape(-1, 3), radii_m[thick].ravel()
    right = lens.axes[0]
    fall = _SUN[0] * right + _SUN[1] * np.array([right[2], 0, -right[0]]) - (0, 1, 0)
    spots_m = balls_m + balls_m[:, 1:2] * fall
    spots_px, depths_m = lens.project(spots_m)
    if lens.eye_m[1] <= 0 or depths_m.min() <= NEAR_M:
        return
    gaps_m = np.maximum(balls_m[:, 1] - radii_m, 0)
    widths_px = (1.3 * radii_m + 0.04 * gaps_m) * lens.focal_px / depths_m
    heights_px = widths_px * np.maximum(lens.eye_m[1] / np.hypot(depths_m, lens.eye_m[1] / 2), 0.06).clip(max=1)
    darkness = 0.34 * np.exp(-gaps_m / (0.04 * stature_m)) + 0.13 * radii_m / (radii_m + 0.06 * gaps_m)

    # On the screen a spot is a bell along x times a bell along y, so their sum is one product of matrices.
    bells, box = [], []
    for centres_px, spreads_px in ((spots_px.real, widths_px), (spots_px.imag, heights_px)):
        low, high = (centres_px - 2 * spreads_px).min(), (centres_px + 2 * spreads_px).max()
        offsets = ((low + (high - low) * _SHADOW_CELLS - centres_px[:, None]) / spreads_px[:, None]).astype(np.float32)
        bells.append(np.exp(-np.minimum(offsets * offsets, 30)))
        box.append((float(low), float(high)))
    cover = 1 - np.exp(-(bells[1].T * darkness.astype(np.float32)) @ bells[0])
    pixels = (cover * 190).astype(np.uint32) << 24
    image = QImage(pixels.data, len(pixels), len(pixels), QImage.Format.Format_ARGB32_Premultiplied)
    (left, right_px), (top, bottom) = box
    painter.drawImage(QRectF(QPointF(left, top), QPointF(right_px, bottom)), image)


@lru_cache(maxsize=6)
def _backdrop(width_px: int, height_px: int, ratio: float) -> QImage:
    """A pool of light where a followed figure stands."""
    image = QImage(int(np.ceil(width_px * ratio)), int(np.ceil(height_px * ratio)), QImage.Format.Format_RGB32)
    glow = QRadialGradient(0.5, 0.78, 0.85)
    glow.setCoordinateMode(QRadialGradient.CoordinateMode.ObjectMode)
    glow.setStops([(share, QColor(colour)) for share, colour in _GLOW])
    with QPainter(image) as painter:
        painter.fillRect(image.rect(), glow)
    image.setDevicePixelRatio(ratio)
    return image
