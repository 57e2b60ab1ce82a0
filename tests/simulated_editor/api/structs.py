"""Vectors, rotations, time and colour."""

from __future__ import annotations

import math

from tests.simulated_editor.api.objects import StructBase
from tests.simulated_editor.boundary import Property, convert

__all__ = ["Color", "FrameNumber", "FrameRate", "FrameTime", "Quat", "Rotator", "Transform", "Vector"]


class Vector(StructBase):
    x, y, z = Property(float), Property(float), Property(float)

    def __init__(self, x=0.0, y=0.0, z=0.0):
        self._fill(x=x, y=y, z=z)


class Quat(StructBase):
    x, y, z, w = Property(float), Property(float), Property(float), Property(float)

    def __init__(self, x=0.0, y=0.0, z=0.0, w=0.0):
        self._fill(x=x, y=y, z=z, w=w)


class Rotator(StructBase):
    roll, pitch, yaw = Property(float), Property(float), Property(float)

    def __init__(self, roll=0.0, pitch=0.0, yaw=0.0):
        self._fill(roll=roll, pitch=pitch, yaw=yaw)

    def quaternion(self) -> Quat:
        """Roll about -X, then pitch about -Y, then yaw about +Z."""
        halves = [math.radians(angle) / 2 for angle in (-self.roll, -self.pitch, self.yaw)]
        (sx, sy, sz), (cx, cy, cz) = map(math.sin, halves), map(math.cos, halves)
        return Quat(
            sx * cy * cz - cx * sy * sz,
            cx * sy * cz + sx * cy * sz,
            cx * cy * sz - sx * sy * cz,
            cx * cy * cz + sx * sy * sz,
        )


class Transform(StructBase):
    translation, rotation, scale3d = Property(Vector), Property(Quat), Property(Vector)

    def __init__(self, location=None, rotation=None, scale=None):
        turn = convert(rotation or Rotator(), Rotator).quaternion()
        self._fill(translation=location or Vector(), rotation=turn, scale3d=scale or Vector(1, 1, 1))

    def make_relative(self, relative_to: Transform) -> Transform:
        return Transform._of(*self._placement().seen_from(relative_to._placement()))

    def multiply(self, b: Transform) -> Transform:
        return Transform._of(*self._placement().inside(b._placement()))

    def _placement(self):
        from tests.simulated_editor.placements import Placement  # which needs NumPy

        return Placement.of_rows(list(part._values.values()) for part in self._values.values())

    @classmethod
    def _of(cls, translation, xyzw, scale=(1, 1, 1)):
        transform = object.__new__(cls)
        parts = _made(Vector, translation), _made(Quat, xyzw), _made(Vector, scale)
        transform._values = dict(zip(("translation", "rotation", "scale3d"), parts, strict=True))
        return transform


def _made(kind, components, fields="xyzw"):
    """By the engine itself, so nothing needs checking."""
    struct = object.__new__(kind)
    vars(struct)["_values"] = dict(zip(fields, map(float, components), strict=False))
    return struct


NO_TURN = _made(Rotator, (0, 0, 0), ("roll", "pitch", "yaw"))


class FrameNumber(StructBase):
    value = Property(int)

    def __init__(self, value=0):
        self._fill(value=value)


class FrameTime(StructBase):
    frame_number, sub_frame = Property(FrameNumber), Property(float)

    def __init__(self, frame_number=None, sub_frame=0.0):
        self._fill(frame_number=frame_number or FrameNumber(), sub_frame=sub_frame)

    @classmethod
    def _of(cls, frames):
        return cls(FrameNumber(math.floor(frames)), float(frames % 1))


class FrameRate(StructBase):
    numerator, denominator = Property(int), Property(int)

    def __init__(self, numerator=0, denominator=1):
        self._fill(numerator=numerator, denominator=denominator)


class Color(StructBase):
    b, g, r, a = Property(int), Property(int), Property(int), Property(int)

    def __init__(self, b=0, g=0, r=0, a=0):
        self._fill(b=b, g=g, r=r, a=a)


def numbers(structs):
    """The fields of each struct in an Array, as rows."""
    return [list(struct._values.values()) for struct in structs._items]
