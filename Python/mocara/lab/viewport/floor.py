"""What lies behind and under the figure: the backdrop, the grid and the shadow."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QPainter, QRadialGradient

from mocara.lab import theme
from mocara.lab.viewport import paths
from mocara.lab.viewport.camera import NEAR_M, Lens
from mocara.motion.arrays import Floats

_GLOW = (0.0, "#4d515a"), (0.3, "#3e424a"), (0.65, "#282a30"), (1.0, "#1b1c20")
_GRID = "#c4ccdc"
_RINGS = np.linspace(0, 1, 11)[1:, None] ** 0.8  # The grid fades in steps, at these shares of its radius.
_RING_COLOURS = [paths.faded(_GRID, 0.2 * (1 - ring / len(_RINGS)) ** 1.5) for ring in range(len(_RINGS))]
_LINES = np.arange(-10, 12)  # of the grid, each way
_SUN = np.array([-0.24, 0.2])  # How far a shadow falls to the right and away, per unit of height.
_SHADOW_CELLS = np.linspace(0, 1, 72, dtype=np.float32)


def paint_backdrop(painter: QPainter, lens: Lens) -> None:
    rect = lens.rect
    painter.drawImage(rect.topLeft(), _backdrop(rect.width(), rect.height(), painter.device().devicePixelRatioF()))


def paint_grid(painter: QPainter, lens: Lens, stature_m: float) -> None:
    """Half-metre squares for a person, which double as the camera draws back. They fade away from its target."""
    radius_m = max(1.2 * lens.camera.distance_m, 1.5 * stature_m)
    step_m = 2.0 ** np.ceil(np.log2(radius_m / 11))
    centre_m = lens.camera.target_m * (1, 0, 1)
    lines_m = np.zeros((len(_RINGS), 2, len(_LINES), 2, 2, 3))  # ring, direction, line, half, end
    for direction, (across, along) in enumerate(((0, 2), (2, 0))):
        sideways_m = _LINES * step_m - centre_m[across] % step_m
        outer_m = np.sqrt(np.maximum((_RINGS * radius_m) ** 2 - sideways_m**2, 0))
        reach_m = np.stack([np.vstack([0 * outer_m[0], outer_m[:-1]]), outer_m], axis=-1)
        lines_m[:, direction, ..., across] = sideways_m[:, None, None]
        lines_m[:, direction, ..., along] = np.stack([reach_m, -reach_m], axis=-2)
    drawn = (lines_m[..., 0, :] != lines_m[..., 1, :]).any(axis=-1)
    starts = np.cumsum([0, *drawn.sum(axis=(1, 2, 3))[:-1]]).tolist()
    rings = paths.polylines(lens.project_lines(lines_m[drawn] + centre_m), starts)
    for ring, colour in zip(rings, _RING_COLOURS, strict=True):
        paths.hairline(painter, ring, colour)

    origin_px = lens.project_lines(step_m * np.array([[(0, 0, 0), (1, 0, 0)], [(0, 0, 0), (0, 0, 1)]]))
    for axis, name in zip(paths.polylines(origin_px, (0, 1)), (theme.AXIS_X, theme.AXIS_Y), strict=True):
        paths.hairline(painter, axis, paths.faded(name, 0.7))


def paint_shadow(painter: QPainter, lens: Lens, ends_m: Floats, radii_m: Floats, stature_m: float) -> None:
    """A soft spot for each thick capsule. It is small and dark where the capsule touches the floor."""
    thick = radii_m[:, 0] > 0.28 * radii_m.max()
    balls_m, radii_m = ends_m[thick].reshape(-1, 3), radii_m[thick].ravel()
    balls_m, radii_m = np.vstack([balls_m, ends_m[thick].mean(axis=1)]), np.r_[radii_m, radii_m[::2]]
    right = lens.axes[0]
    fall = _SUN[0] * right + _SUN[1] * np.array([right[2], 0, -right[0]]) - (0, 1, 0)
    spots_m = balls_m + balls_m[:, 1:2] * fall
    spots_px, depths_m = lens.project(spots_m)
    if lens.eye_m[1] <= 0 or depths_m.min() <= NEAR_M:
        return
    gaps_m = np.maximum(balls_m[:, 1] - radii_m, 0)
    widths_px = (1.15 * radii_m + 0.06 * gaps_m) * lens.focal_px / depths_m
    heights_px = widths_px * np.maximum(lens.eye_m[1] / np.hypot(depths_m, lens.eye_m[1] / 2), 0.06).clip(max=1)
    darkness = 0.3 * np.exp(-gaps_m / (0.04 * stature_m)) + 0.11 * radii_m / (radii_m + 0.06 * gaps_m)

    # On the screen a spot is a bell along x times a bell along y, so their sum is one product of matrices.
    bells, box = [], []
    for centres_px, spreads_px in ((spots_px.real, widths_px), (spots_px.imag, heights_px)):
        low, high = (centres_px - 2 * spreads_px).min(), (centres_px + 2 * spreads_px).max()
        offsets = ((low + (high - low) * _SHADOW_CELLS - centres_px[:, None]) / spreads_px[:, None]).astype(np.float32)
        bells.append(np.exp(-np.minimum(offsets * offsets, 30)))
        box.append((low, high))
    cover = 1 - np.exp(-(bells[1].T * darkness.astype(np.float32)) @ bells[0])
    pixels = (cover * 190).astype(np.uint32) << 24
    image = QImage(pixels.data, *pixels.shape, QImage.Format.Format_ARGB32_Premultiplied)
    (left, right_px), (top, bottom) = box
    painter.drawImage(QRectF(QPointF(left, top), QPointF(right_px, bottom)), image)


@lru_cache(maxsize=4)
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
