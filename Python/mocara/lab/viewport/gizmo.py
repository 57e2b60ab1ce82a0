"""The rotate and move handles, and what dragging one means in the world."""

from typing import NamedTuple

import numpy as np
from PySide6.QtGui import QColor, QPainter

from mocara.lab import theme
from mocara.lab.viewport import paths
from mocara.lab.viewport.camera import UNREAL_AXES, Lens, Pixels, distances_px
from mocara.lab.viewport.marks import AXIS_COLOURS
from mocara.motion import rotations
from mocara.motion.arrays import Floats

ROTATE, MOVE = "rotate", "move"
# Handles are X, Y and Z under Unreal's names, "view" for the screen's own axis or plane, and the planes between axes.
AXES, VIEW, PLANES = ("X", "Y", "Z"), "view", ("YZ", "XZ", "XY")

_SIZE_PX = 62
_REACH_PX = 7
_HOT = "#ffe94d"
_COLOURS = {VIEW: theme.TEXT, **dict(zip(AXES + PLANES, AXIS_COLOURS * 2, strict=True))}
_TURNS = np.exp(2j * np.pi * np.linspace(0, 1, 41))
_EDGE_ON = 0.25  # A ring or plane that faces the eye less than this is too thin to follow the cursor on.


class Drag(NamedTuple):
    """The change in the world since the drag began. The rotation is about the joint itself."""

    joint: int
    rotation: Floats  # [3, 3]
    translation_m: Floats  # [3]
    is_move: bool


class Gizmo:
    """At a joint, and of one size on the screen. `orientation` is the joint's for local axes."""

    def __init__(self, mode: str, lens: Lens, centre_m: Floats, orientation: Floats) -> None:
        self.mode, self.lens, self.centre_m = mode, lens, centre_m
        centre_px, depth_m = lens.project(centre_m)
        self.centre_px, self.size_m = complex(centre_px), _SIZE_PX * float(depth_m) / lens.focal_px
        self.towards = rotations.unit(lens.eye_m - centre_m)
        self._axes = orientation.T[UNREAL_AXES]
        # An axis, or the normal of a plane.
        self.directions = dict(zip(AXES + PLANES, [*self._axes] * 2, strict=True)) | {VIEW: -lens.axes[2]}
        self.lines_px = self._rings() if mode == ROTATE else self._arrows()  # [N, 2] for each handle that shows

    def handle_at(self, at_px: complex) -> str | None:
        gaps_px = {name: distances_px(at_px, *lines_px.T).min() for name, lines_px in self.lines_px.items()}
        if self.mode == MOVE and abs(at_px - self.centre_px) < _REACH_PX + 2:
            return VIEW
        nearest = min(gaps_px, key=gaps_px.__getitem__)
        return nearest if gaps_px[nearest] < _REACH_PX else None

    def paint(self, painter: QPainter, hot: str | None, *, alone: bool = False) -> None:
        """`alone` leaves out all but the hot handle."""
        for name, lines_px in self.lines_px.items():
            if alone and name != hot:
                continue
            colour = QColor(_HOT if name == hot else _COLOURS[name])
            if name in AXES or name == hot:
                paths.wide_lines(painter, lines_px, 3, colour)
            else:
                paths.hairline(painter, paths.polylines(lines_px)[0], colour)
            if self.mode == MOVE and name in AXES:
                start_px, tip_px = lines_px[0]
                head_px = tip_px + (tip_px - start_px) / abs(tip_px - start_px) * np.array([[8, -8 + 6j, -8 - 6j]])
                painter.fillPath(paths.polylines(head_px)[0], colour)
            elif self.mode == MOVE:
                colour.setAlphaF(0.45)
                painter.fillPath(paths.polylines(lines_px[None, :, 0])[0], colour)

    def _rings(self) -> dict[str, Pixels]:
        """Only the near half of each, unless it faces the eye."""
        rings = {VIEW: _segments(self.centre_px + 1.22 * _SIZE_PX * _TURNS)}
        for index, name in enumerate(AXES):
            spokes = np.outer(_TURNS.real, self._axes[index - 1]) + np.outer(_TURNS.imag, self._axes[index - 2])
            ring_px = self.lens.project(self.centre_m + self.size_m * spokes)[0]
            rings[name] = _segments(ring_px)[(spokes[1:] + spokes[:-1]) @ self.towards > -0.45]
        return rings

    def _arrows(self) -> dict[str, Pixels]:
        """Without an arrow that points at the eye, or a plane that is seen edge on."""
        arrows, facing = {VIEW: _segments(self.centre_px + 5 * _TURNS[::4])}, np.abs(self._axes @ self.towards)
        for index, (axis, plane) in enumerate(zip(AXES, PLANES, strict=True)):
            corners = np.array([(0.3, 0.3), (0.55, 0.3), (0.55, 0.55), (0.3, 0.55), (0.3, 0.3)])
            for name, shown, points in (
                (plane, facing[index] > _EDGE_ON, corners @ self._axes[[index - 1, index - 2]]),
                (axis, facing[index] < 0.97, np.outer((0.14, 1.2), self._axes[index])),
            ):
                if shown:
                    arrows[name] = _segments(self.lens.project(self.centre_m + self.size_m * points)[0])
        return arrows


class Grip:
    """A handle that is held. It keeps the gizmo as it was at the press, so the answer to a drag never feeds back."""

    def __init__(self, gizmo: Gizmo, handle: str, joint: int, at_px: complex) -> None:
        self.gizmo, self.handle, self.joint, self._start_px = gizmo, handle, joint, at_px
        self._direction, self._angle_rad = gizmo.directions[handle], 0.0
        self.drag = Drag(joint, np.eye(3), np.zeros(3), gizmo.mode == MOVE)

    @property
    def amount(self) -> str:
        size = f"{100 * np.linalg.norm(self.drag.translation_m):.1f} cm" if self.drag.is_move else None
        return f"{'' if self.handle == VIEW else self.handle} {size or f'{abs(np.degrees(self._angle_rad)):.1f}°'}"

    def pull(self, at_px: complex) -> Drag:
        """Where the cursor leaves the handle's plane, the drag stays as it was."""
        if not self.drag.is_move:
            self._angle_rad = self._turn_rad(at_px)
            self.drag = self.drag._replace(rotation=rotations.from_rotation_vectors(self._angle_rad * self._direction))
        elif (shift_m := self._shift_m(at_px)) is not None:
            self.drag = self.drag._replace(translation_m=shift_m)
        return self.drag

    def _shift_m(self, at_px: complex) -> Floats | None:
        gizmo, axis, on_axis = self.gizmo, self._direction, self.handle in AXES
        normal = rotations.unit(gizmo.towards - (gizmo.towards @ axis) * axis) if on_axis else axis
        start_m, now_m = (gizmo.lens.hit_m(each, gizmo.centre_m, normal) for each in (self._start_px, at_px))
        if start_m is None or now_m is None:
            return None
        return (now_m - start_m) @ axis * axis if on_axis else now_m - start_m

    def _turn_rad(self, at_px: complex) -> float:
        gizmo, axis = self.gizmo, self._direction
        if abs(axis @ gizmo.towards) < _EDGE_ON:  # It rolls under the cursor, like a wheel.
            rolling = rotations.unit(np.cross(axis, gizmo.towards)) @ gizmo.lens.axes[:2].T
            return ((at_px - self._start_px) * complex(*rolling).conjugate()).real / _SIZE_PX
        start_m, now_m = (gizmo.lens.hit_m(each, gizmo.centre_m, axis) for each in (self._start_px, at_px))
        if start_m is None or now_m is None:
            return self._angle_rad
        start_m, now_m = start_m - gizmo.centre_m, now_m - gizmo.centre_m
        angle_rad = np.arctan2(np.cross(start_m, now_m) @ axis, start_m @ now_m)
        return self._angle_rad + float(rotations.wrap_rad(angle_rad - self._angle_rad))


def _segments(points_px: Pixels) -> Pixels:
    return np.stack([points_px[:-1], points_px[1:]], axis=1)
