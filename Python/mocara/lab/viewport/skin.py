"""Paints a posed shape as a solid figure, and tells which capsule shows at a pixel.

Outlines are vector paths, so they are sharp at any size. They are filled from small tiles of shading, which NumPy works
out for the whole figure at once and Qt stretches. So the cost of shading does not grow with the window.
"""

import numpy as np
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QTransform

from mocara.lab.viewport import paths
from mocara.lab.viewport.camera import NEAR_M, Lens, distances_px
from mocara.lab.viewport.shape import Shape
from mocara.motion.arrays import Bools, Floats

COLOURS_RGB = np.array([(222, 225, 232), (168, 202, 244), (242, 200, 168), (30, 34, 46)], dtype=float)

SMOOTH = QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform

_F = np.float32
_CELLS = 22  # along each side of a tile, whose outer cells lie just outside the outline
_STEPS = (np.arange(_CELLS, dtype=_F) - 1) / (_CELLS - 3)
_GRID = np.stack([np.tile(_STEPS, _CELLS), np.repeat(_STEPS, _CELLS), np.ones(_CELLS**2, dtype=_F)])
_MELT = 3.2  # Lower makes capsules run together more softly.
_SHADES = 128  # along each side of the table of light


def _light_table() -> Floats:
    """By the normal's x and y: what multiplies a colour's blue, green and red. A warm key light and a cool fill."""
    y, x = np.meshgrid(*[np.linspace(-1, 1, _SHADES)] * 2, indexing="ij")
    normals = np.stack([x, y, np.sqrt(np.maximum(1 - 0.94 * (x * x + y * y), 0.04))], axis=-1)
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    key, fill, gloss = (normals @ each for each in ((0.48, -0.6, 0.64), (-0.9, 0.1, 0.1), (0.27, -0.33, 0.9)))
    lights = (
        0.2 + 0.13 * normals[..., 2],
        (0.5 + 0.5 * key) ** 2.6,
        np.maximum(fill, 0) ** 3,
        np.maximum(gloss, 0) ** 28,
    )
    tints = (1.14, 1.02, 0.95), (0.6, 0.65, 0.68), (0.2, 0.15, 0.11), (0.08, 0.08, 0.08)
    return (np.transpose(tints) @ np.reshape(lights, (len(tints), -1))).astype(_F)


_LIGHT = _light_table()


class Skin:
    """A shape in one pose, through one lens."""

    def __init__(self, shape: Shape, ends_m: Floats, lens: Lens) -> None:
        self._shape = shape
        self._ends_px, self._depths_m = lens.project(ends_m)
        self._seen = (self._depths_m > NEAR_M + shape.mannequin.radii_m).all(axis=1)
        self._radii_px = np.maximum(shape.mannequin.radii_m * lens.focal_px / self._depths_m, 0.4)

    def paint(self, painter: QPainter, colours_rgb: Floats) -> None:
        """`colours_rgb` `[C, 3]` run into each other where capsules meet."""
        shape, starts = self._shape, self._shape.piece_starts
        pixels, transforms = self._tiles(colours_rgb)
        brush = QBrush(QImage(pixels.data, _CELLS, len(pixels) // _CELLS, QImage.Format.Format_RGB32))
        outlines = paths.capsules(self._ends_px, self._radii_px, starts.tolist())
        depths_m = np.add.reduceat(self._depths_m.sum(axis=1), starts) / np.diff(starts, append=len(self._seen))
        order = np.argsort(-depths_m)
        for piece in order[np.logical_and.reduceat(self._seen, starts)[order]].tolist():
            brush.setTransform(QTransform(*transforms[shape.piece_tiles[piece]]))
            painter.fillPath(outlines[piece], brush)

    def paint_flat(self, painter: QPainter, colour: QColor, only: Bools) -> None:
        """The outline of the capsules for which `only` `[C]` is set."""
        shown = self._seen & only
        painter.fillPath(paths.capsules(self._ends_px[shown], self._radii_px[shown])[0], colour)

    def capsule_at(self, at_px: complex) -> int | None:
        radii_px = self._radii_px.mean(axis=1)
        inside = 1 - (distances_px(at_px, *self._ends_px.T) / (radii_px + 2)) ** 2
        if not len(hit := np.flatnonzero(self._seen & (inside > 0))):
            return None
        bulges_m = self._shape.mannequin.radii_m[hit].mean(axis=1) * np.sqrt(inside[hit])
        return int(hit[np.argmin(self._depths_m[hit].mean(axis=1) - bulges_m)])

    def _tiles(self, colours_rgb: Floats) -> tuple[np.ndarray, list[list[float]]]:
        """The pixels of all tiles, one below the other, and for each the transform that lays it on the screen."""
        starts = self._shape.tile_starts
        counts = np.diff(starts, append=len(self._seen))
        # A tile is turned to lie along its capsules, and just covers them.
        along = np.exp(1j * np.angle(self._ends_px[starts + counts - 1, 1] - self._ends_px[starts, 0]))
        turned = (self._ends_px / np.repeat(along, counts)[:, None]).view(float).reshape(-1, 2, 2)
        lows = np.minimum.reduceat((turned - self._radii_px[..., None]).min(axis=1), starts)
        sizes = np.maximum.reduceat((turned + self._radii_px[..., None]).max(axis=1), starts) - lows
        origins, across, down = (lows[:, 0] + 1j * lows[:, 1]) * along, sizes[:, 0] * along, 1j * sizes[:, 1] * along

        sums = self._melted(origins, across, down, colours_rgb)
        sums[:, 1:] /= sums[:, :1]
        x, y = (np.clip(sums[:, 1:3], -1, 1) * _F(_SHADES / 2 - 0.5) + _F(_SHADES / 2)).astype(np.intp).swapaxes(0, 1)
        lit = _LIGHT.take(y * _SHADES + x, axis=1) * sums[:, 3:].swapaxes(0, 1)
        pixels = np.full((lit[0].size, 4), 255, dtype=np.uint8)
        pixels[:, :3] = np.minimum(lit, 255).reshape(3, -1).T

        across, down = across / (_CELLS - 3), down / (_CELLS - 3)
        origins = origins - 1.5 * (across + down) - down * _CELLS * np.arange(len(starts))
        return pixels, np.stack([across, down, origins], axis=1).view(float).tolist()

    def _melted(self, origins: np.ndarray, across: np.ndarray, down: np.ndarray, colours_rgb: Floats) -> Floats:
        """`[L, 6, cells]`: the weight of the capsules at each cell, and by that weight their normal and colour."""
        tiles, capsules = np.nonzero(self._shape.melts)
        ends_px, radii_px = self._ends_px[capsules], self._radii_px[capsules]
        spans_px = ends_px[:, 1] - ends_px[:, 0]
        # A cell's offset from a capsule's start, and its place along it, are linear in its column and row.
        frames = np.stack([across[tiles], down[tiles], origins[tiles] - ends_px[:, 0]], axis=1)
        shares = (frames * (spans_px.conj() / np.maximum(np.abs(spans_px) ** 2, 1e-2))[:, None]).real
        x, y, along = np.stack([frames.real, frames.imag, shares]).astype(_F) @ _GRID
        span_x, span_y, radius, taper = np.array(
            [spans_px.real, spans_px.imag, radii_px[:, 0], radii_px[:, 1] - radii_px[:, 0]], dtype=_F
        )[..., None]
        within = np.clip(along, 0, 1)
        radius = radius + within * taper
        squares = ((x - within * span_x) ** 2 + (y - within * span_y) ** 2) / radius**2
        weights = np.exp(_F(-_MELT) * np.minimum(squares, _F(16)))
        before, beyond = self._shape.runs_on[capsules].T[..., None].astype(_F)
        np.clip(along, -before, 1 + beyond, out=along)
        x, y, weights = weights * (x - along * span_x), weights * (y - along * span_y), weights * radius

        # What is further away is a little darker, which tells one limb from the other.
        depths_m = self._depths_m.mean(axis=1)
        shade = np.clip(1 - 0.6 * (depths_m - depths_m.mean()) / self._shape.mannequin.stature_m, 0.8, 1.06)
        members = (tiles == np.arange(len(origins))[:, None]).astype(_F)
        tinted = members[:, None] * (colours_rgb[:, ::-1] * shade[:, None])[capsules].T.astype(_F)
        sums = np.empty((len(origins), 6, _CELLS**2), dtype=_F)
        sums[:, 0], sums[:, 1], sums[:, 2] = members @ weights, members @ x, members @ y
        sums[:, 3:] = (tinted.reshape(-1, len(tiles)) @ weights).reshape(len(origins), 3, -1)
        return sums
