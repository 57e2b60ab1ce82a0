"""Splines, with automatic tangents. Distances are measured with the component's scale."""

from __future__ import annotations

from enum import auto

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from tests.simulated_editor.api.actors import SceneComponent
from tests.simulated_editor.api.structs import Vector
from tests.simulated_editor.api.values import EnumBase

__all__ = ["SplineComponent", "SplineCoordinateSpace"]

STEPS_PER_SPAN = 100


class SplineCoordinateSpace(EnumBase):
    LOCAL = auto()
    WORLD = auto()


class SplineComponent(SceneComponent):
    def _shape(self, points, closed):
        points = np.array(points, dtype=float)
        self._point_count, self._closed, self._line = len(points), closed, points
        if closed:
            around = np.concatenate([points[-1:], points, points[:2]])
            points, tangents = around[1:-1], (around[2:] - around[:-2]) / 2
        elif len(points) > 1:
            tangents = np.gradient(points, axis=0)
        if (spans := len(points) - 1) > 0:
            curve = CubicHermiteSpline(np.arange(spans + 1), points, tangents)
            self._line = curve(np.linspace(0, spans, spans * STEPS_PER_SPAN + 1))

    def _distances(self, scale):
        return np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(self._line * scale, axis=0), axis=1))])

    def is_closed_loop(self) -> bool:
        return self._closed

    def get_number_of_spline_points(self) -> int:
        return self._point_count

    def get_spline_length(self) -> float:
        return self._distances(self._now().scale)[-1]

    def get_location_at_distance_along_spline(self, distance: float, coordinate_space: SplineCoordinateSpace) -> Vector:
        world = self._now()
        point = np.array([np.interp(distance, self._distances(world.scale), axis) for axis in self._line.T])
        return Vector(*(world.applied(point) if coordinate_space is SplineCoordinateSpace.WORLD else point))
