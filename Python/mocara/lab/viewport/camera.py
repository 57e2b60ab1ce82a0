"""Where the view looks from, and how the world falls on a part of the widget."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRect

from mocara.motion.arrays import Floats

Pixels = NDArray[np.complexfloating[Any, Any]]  # x + iy, with y down, in the widget's logical pixels

NEAR_M = 0.02
UNREAL_AXES = [0, 2, 1]  # which of ours are Unreal's X, Y and Z
VIEWS_DEG = {"front": (0, 6), "side": (-90, 6), "top": (0, 89.9), "persp": (-38, 15)}  # turn from the front, and pitch

_FOCAL = 1.7  # in heights of the picture
_NARROWEST = 1.35  # A picture that is taller than this many widths shows more, not larger.
_RAD_PER_PX = 0.007
_MAX_PITCH_RAD = np.radians(89.9)
_DISTANCES_M = 0.15, 500.0


@dataclass(frozen=True, eq=False)
class Camera:
    """It looks at a target. At yaw 0 it stands on the target's +Z side."""

    yaw_rad: float = 0.0
    pitch_rad: float = 0.0
    distance_m: float = 4.0
    target_m: Floats = field(default_factory=lambda: np.zeros(3))

    @cached_property
    def axes(self) -> Floats:
        """Rows: right, down and ahead."""
        sin, cos, rise, run = (part(angle) for angle in (self.yaw_rad, self.pitch_rad) for part in (np.sin, np.cos))
        return np.array([(cos, 0, -sin), (rise * sin, -run, rise * cos), (-run * sin, -rise, -run * cos)])

    @property
    def eye_m(self) -> Floats:
        return self.target_m - self.distance_m * self.axes[2]

    def viewing(self, view: str, heading_rad: float) -> "Camera":
        turn_rad, pitch_rad = np.radians(VIEWS_DEG[view])
        return replace(self, yaw_rad=heading_rad + turn_rad, pitch_rad=pitch_rad)

    def framing(self, centre_m: Floats, size_m: float) -> "Camera":
        """So that something of this height fills the picture."""
        return replace(self, target_m=centre_m, distance_m=_FOCAL * size_m)

    def orbited(self, by_px: complex) -> "Camera":
        pitch_rad = np.clip(self.pitch_rad + by_px.imag * _RAD_PER_PX, -_MAX_PITCH_RAD, _MAX_PITCH_RAD)
        return replace(self, yaw_rad=self.yaw_rad - by_px.real * _RAD_PER_PX, pitch_rad=float(pitch_rad))

    def turned(self, by_px: complex) -> "Camera":
        """Looking around, from the same place."""
        turned = self.orbited(0.25 * by_px)
        return turned.moved(self.eye_m - turned.eye_m)

    def moved(self, by_m: Floats) -> "Camera":
        return replace(self, target_m=self.target_m + by_m)

    def zoomed(self, factor: float) -> "Camera":
        return replace(self, distance_m=float(np.clip(self.distance_m / factor, *_DISTANCES_M)))


class Lens:
    """A camera's picture in a rectangle of the widget."""

    def __init__(self, camera: Camera, rect: QRect) -> None:
        self.camera, self.rect, self.axes, self.eye_m = camera, rect, camera.axes, camera.eye_m
        self.centre_px = complex(rect.x() + rect.width() / 2, rect.y() + rect.height() / 2)
        self.focal_px = _FOCAL * max(min(rect.height(), _NARROWEST * rect.width()), 1)

    def project(self, points_m: Floats) -> tuple[Pixels, Floats]:
        """Each point's pixel and depth. A point behind the camera has the depth `NEAR_M`, and no true pixel."""
        return self._flatten(self._seen_m(points_m))

    def project_lines(self, lines_m: Floats) -> Pixels:
        """`[N, 2]` from `[N, 2, 3]`, cut where they pass behind the camera. One that is all behind has no length."""
        seen_m = self._seen_m(lines_m)
        if (behind_m := np.maximum(NEAR_M - seen_m[..., 2:], 0)).any():
            spans_m = seen_m[:, ::-1] - seen_m
            seen_m = seen_m + spans_m * np.minimum(behind_m / np.maximum(spans_m[..., 2:], 1e-9), 1)
            seen_m[(behind_m > 0).all(axis=(1, 2))] = (1e3, 1e3, 1)
        return self._flatten(seen_m)[0]

    def ray(self, at_px: complex) -> Floats:
        """From the eye through a pixel, with a depth of 1."""
        slope = (at_px - self.centre_px) / self.focal_px
        return np.array([slope.real, slope.imag, 1]) @ self.axes

    def hit_m(self, at_px: complex, through_m: Floats, normal: Floats) -> Floats | None:
        """The point of a plane that shows at a pixel, if one does."""
        ray = self.ray(at_px)
        if abs(closing := ray @ normal) < 0.01 or (depth_m := (through_m - self.eye_m) @ normal / closing) < NEAR_M:
            return None
        return self.eye_m + depth_m * ray

    def across_m(self, by_px: complex, depth_m: float) -> Floats:
        """The move that shifts a point at this depth by so many pixels."""
        return np.array([by_px.real, by_px.imag]) @ self.axes[:2] * depth_m / self.focal_px

    def _seen_m(self, points_m: Floats) -> Floats:
        return ((points_m.reshape(-1, 3) - self.eye_m) @ self.axes.T).reshape(points_m.shape)

    def _flatten(self, seen_m: Floats) -> tuple[Pixels, Floats]:
        depths_m = np.maximum(seen_m[..., 2], NEAR_M)
        return (seen_m[..., 0] + 1j * seen_m[..., 1]) * (self.focal_px / depths_m) + self.centre_px, depths_m


def to_point(at_px: complex) -> QPointF:
    return QPointF(at_px.real, at_px.imag)


def to_px(point: QPointF) -> complex:
    return complex(point.x(), point.y())


def distances_px(at_px: complex, starts_px: Pixels, ends_px: Pixels) -> Floats:
    """From a pixel to each of some line segments."""
    spans_px, offsets_px = ends_px - starts_px, at_px - starts_px
    along = np.clip((offsets_px * spans_px.conj()).real / np.maximum(np.abs(spans_px) ** 2, 1e-9), 0, 1)
    return np.abs(offsets_px - along * spans_px)
