"""Paints a posed shape as a solid figure, and tells which capsule shows at a pixel.

Outlines are vector paths, so they are sharp at any size. They are filled from small tiles of shading, which NumPy works
out for the whole figure at once and Qt stretches. So the cost of shading does not grow with the window.
"""

from itertools import accumulate, chain

import numpy as np
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPainterPath, QTransform

from mocara.lab.viewport import paths
from mocara.lab.viewport.camera import NEAR_M, Lens, Pixels, distances_px
from mocara.lab.viewport.shape import Shape
from mocara.motion.arrays import Bools, Floats
from mocara.motion.blas import one_blas_thread

COLOURS_RGB = np.array([(222, 225, 232), (168, 202, 244), (242, 200, 168), (30, 34, 46)], dtype=float)

SMOOTH = QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform

_F = np.float32
_UNBOUNDED = np.array([-np.inf, np.inf], dtype=_F)
_MELT = 3.2  # Lower makes capsules run together more softly.
_SHADES = 128  # along each side of the table of light


class Detail:
    def __init__(self, *, cells: int, corners: int, fingers: bool) -> None:
        self.cells = cells  # along each side of a tile, whose outer cells lie just outside the outline
        self.corners = corners  # of an outline
        self.fingers = fingers  # or else mittens
        steps = (np.arange(cells) - 1) / (cells - 3)
        self.grid = np.array([np.tile(steps, cells), np.repeat(steps, cells), np.ones(cells**2)], dtype=_F)


FINE = Detail(cells=17, corners=32, fingers=True)
COARSE = Detail(cells=13, corners=20, fingers=False)  # for ghosts, and for takes side by side, which are smaller


def _light_table() -> Floats:
    """By the normal's x and y: what multiplies a colour's blue, green and red. A warm key light and a cool fill."""
    y, x = np.meshgrid(*[np.linspace(-1, 1, _SHADES)] * 2, indexing="ij")
    normals = np.stack([x, y, np.sqrt(np.maximum(1 - 0.94 * (x * x + y * y), 0.04))], axis=-1)
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    key, fill, gloss = (normals @ each for each in ((0.48, -0.6, 0.64), (-0.9, 0.1, 0.1), (0.27, -0.33, 0.9)))
    lights = (
        0.22 + 0.15 * normals[..., 2],
        (0.5 + 0.5 * key) ** 2.6,
        np.maximum(fill, 0) ** 3,
        np.maximum(gloss, 0) ** 28,
    )
    tints = (1.14, 1.02, 0.95), (0.6, 0.65, 0.68), (0.2, 0.15, 0.11), (0.08, 0.08, 0.08)
    return (np.transpose(tints) @ np.reshape(lights, (len(tints), -1))).astype(_F)


_LIGHT = _light_table()


class Skin:
    """A shape in one pose, through one lens."""

    def __init__(self, shape: Shape, ends_m: Floats, lens: Lens, detail: Detail = FINE) -> None:
        self._shape, self._detail = shape, detail
        self._ends_px, self._depths_m = lens.project(ends_m)
        self._seen: Bools = np.asarray((self._depths_m > NEAR_M + shape.mannequin.radii_m).all(axis=1))
        self._radii_px = np.maximum(shape.mannequin.radii_m * lens.focal_px / self._depths_m, 0.4)

    def paint(self, painter: QPainter, colours_rgb: Floats) -> None:
        """`colours_rgb` `[C, 3]` run into each other where capsules meet."""
        shape, starts, cells = self._shape, self._shape.piece_starts, self._detail.cells
        with one_blas_thread(np):
            pixels, frames = self._tiles(colours_rgb)
        transforms = [QTransform(*each) for each in frames]
        brush = QBrush(QImage(pixels.data, cells, len(pixels) // cells, QImage.Format.Format_RGB32))
        outlines = self._outlines()
        order = np.argsort(-np.add.reduceat(self._depths_m.ravel(), 2 * starts) / shape.piece_counts)
        for piece in order[np.logical_and.reduceat(self._seen, starts)[order]].tolist():
            brush.setTransform(transforms[shape.piece_tiles[piece]])
            painter.fillPath(outlines[piece], brush)

    def paint_flat(self, painter: QPainter, colour: QColor, only: Bools) -> None:
        """One outline of all the pieces with a capsule for which `only` `[C]` is set."""
        balls = self._shape.piece_balls
        balls = balls[only[balls // 2].any(axis=1) & self._seen[balls // 2].all(axis=1)]
        (outline,) = paths.hulls(self._ends_px.take(balls), self._radii_px.take(balls), self._detail.corners)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)  # slow on so large a path, and too faint to see
        painter.fillPath(outline, colour)
        painter.setRenderHints(SMOOTH)

    def capsule_at(self, at_px: complex) -> int | None:
        radii_px = self._radii_px.mean(axis=1)
        inside = 1 - (distances_px(at_px, *self._ends_px.T) / (radii_px + 2)) ** 2
        if not len(hit := np.flatnonzero(self._seen & (inside > 0))):
            return None
        bulges_m = self._shape.mannequin.radii_m[hit].mean(axis=1) * np.sqrt(inside[hit])
        return int(hit[np.argmin(self._depths_m[hit].mean(axis=1) - bulges_m)])

    def _outlines(self) -> list[QPainterPath]:
        """One convex outline is smoother than the capsules inside it, and much quicker to fill."""
        shape, balls = self._shape, self._shape.piece_balls
        outlines = paths.hulls(
            self._ends_px.take(balls), self._radii_px.take(balls), self._detail.corners, range(len(balls))
        )
        if self._detail.fingers and (pieces := np.flatnonzero(shape.open_pieces).tolist()):
            runs = [range(row[0] // 2, row[-1] // 2 + 1) for row in balls[pieces].tolist()]
            capsules, starts = list(chain(*runs)), accumulate(map(len, runs[:-1]), initial=0)
            shapes = paths.capsules(self._ends_px[capsules], self._radii_px[capsules], starts)
            for piece, outline in zip(pieces, shapes, strict=True):
                outlines[piece] = outline
        return outlines

    def _tiles(self, colours_rgb: Floats) -> tuple[np.ndarray, list[list[float]]]:
        """The pixels of all tiles, one below the other, and for each the transform that lays it on the screen."""
        starts, counts, cells = self._shape.tile_starts, self._shape.tile_counts, self._detail.cells
        # A tile is turned to lie along its capsules, and just covers them.
        along = np.exp(1j * np.angle(self._ends_px[starts + counts - 1, 1] - self._ends_px[starts, 0]))
        turned = (self._ends_px / np.repeat(along, counts)[:, None]).view(float).reshape(-1, 2, 2)
        lows = np.minimum.reduceat((turned - self._radii_px[..., None]).min(axis=1), starts)
        sizes = np.maximum.reduceat((turned + self._radii_px[..., None]).max(axis=1), starts) - lows
        origins, across, down = (lows[:, 0] + 1j * lows[:, 1]) * along, sizes[:, 0] * along, 1j * sizes[:, 1] * along

        normals, colours = self._melted(origins, across, down, colours_rgb)
        x, y = (normals.clip(-1, 1) * _F(_SHADES / 2 - 0.5) + _F(_SHADES / 2)).astype(np.intp)
        pixels = np.full((len(x), 4), 255, dtype=np.uint8)
        pixels.T[:3] = np.minimum(_LIGHT.take(y * _SHADES + x, axis=1) * colours, _F(255))

        across, down = across / (cells - 3), down / (cells - 3)
        origins = origins - 1.5 * (across + down) - down * cells * np.arange(len(starts))
        return pixels, np.stack([across, down, origins], axis=1).view(float).tolist()

    def _melted(self, origins: Pixels, across: Pixels, down: Pixels, colours_rgb: Floats) -> tuple[Floats, Floats]:
        """For every cell, a mean over the capsules there: of the normal's x and y, and of blue, green and red."""
        tiles, capsules = np.nonzero(self._shape.melts)
        ends_px, radii_px = self._ends_px[capsules], self._radii_px[capsules]
        spans_px = ends_px[:, 1] - ends_px[:, 0]
        # In a capsule's own frame, a cell's place along it and across it are linear in the cell's column and row.
        lengths_px = np.maximum(np.abs(spans_px), 0.1)
        headings = np.exp(1j * np.angle(spans_px))
        frames = np.array([across[tiles], down[tiles], origins[tiles] - ends_px[:, 0]]) / headings
        along, aside = np.array([frames.real.T, frames.imag.T], dtype=_F) @ self._detail.grid
        length, radius, taper = np.array(
            [lengths_px, radii_px[:, 0], (radii_px[:, 1] - radii_px[:, 0]) / lengths_px], dtype=_F
        )[..., None]
        # In place, since these are the large arrays.
        radii = np.minimum(np.maximum(along, _F(0)), length)
        along -= radii
        radii *= taper
        radii += radius
        weights = along * along
        weights += aside * aside
        weights /= radii * radii * _F(-1 / _MELT)
        np.exp(np.maximum(weights, _F(-50), out=weights), out=weights)
        least, most = np.where(self._shape.runs_on[capsules], _F(0), _UNBOUNDED).T[..., None]
        np.minimum(np.maximum(along, least, out=along), most, out=along)
        along *= weights
        aside *= weights
        weights *= radii

        # What is further away is a little darker, which tells one limb from the other.
        depths_m = self._depths_m.mean(axis=1)
        shade = np.clip(1 - 0.6 * (depths_m - depths_m.mean()) / self._shape.mannequin.stature_m, 0.8, 1.06)
        members = (tiles == np.arange(len(origins))[:, None]).astype(_F)
        tints = (colours_rgb[:, ::-1] * shade[:, None])[capsules].T
        factors = np.array([-headings.imag, headings.real, headings.imag, *tints, np.ones(len(tiles))], dtype=_F)
        sums = (factors[:, None] * members).reshape(len(factors), -1, len(tiles))
        normals, others = sums[1:3] @ along + sums[:2] @ aside, sums[3:] @ weights
        return (normals / others[-1]).reshape(2, -1), (others[:-1] / others[-1]).reshape(3, -1)
