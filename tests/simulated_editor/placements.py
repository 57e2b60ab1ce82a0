"""Quaternions `[..., 4]` (x, y, z, w) and whole transforms, by the engine's rules and for many frames at once."""

from typing import NamedTuple

import numpy as np

_CONJUGATE = np.array([-1.0, -1.0, -1.0, 1.0])


def product(a, b):
    """`b`, then `a`."""
    (ax, ay, az, aw), (bx, by, bz, bw) = np.moveaxis(a, -1, 0), np.moveaxis(b, -1, 0)
    parts = (
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    )
    return np.stack(parts, axis=-1)


def conjugate(xyzw):
    return xyzw * _CONJUGATE


def rotated(xyzw, vectors):
    twice = 2 * np.cross(xyzw[..., :3], vectors)
    return vectors + xyzw[..., 3:] * twice + np.cross(xyzw[..., :3], twice)


def mixed(a, b, share_of_b):
    """By the shorter way, and linearly, as the engine blends poses."""
    sign = np.where(np.sum(a * b, axis=-1, keepdims=True) < 0, -1.0, 1.0)
    blend = (1 - share_of_b) * a + share_of_b * sign * b
    return blend / np.linalg.norm(blend, axis=-1, keepdims=True)


def xyzw_of_rotator(degrees):
    """From roll, pitch and yaw `[..., 3]`."""
    halves = np.moveaxis(np.radians(degrees) * (-0.5, -0.5, 0.5), -1, 0)
    (sx, sy, sz), (cx, cy, cz) = np.sin(halves), np.cos(halves)
    parts = (
        sx * cy * cz - cx * sy * sz,
        cx * sy * cz + sx * cy * sz,
        cx * cy * sz - sx * sy * cz,
        cx * cy * cz + sx * sy * sz,
    )
    return np.stack(parts, axis=-1)


def rotator_of_xyzw(xyzw):
    """Through half sums and differences, which stay exact at a pitch of 90 degrees."""
    x, y, z, w = np.moveaxis(xyzw, -1, 0)
    half_sum, half_difference = np.arctan2(z + x, w - y), np.arctan2(z - x, w + y)
    pitch = np.pi / 2 - 2 * np.arctan2(np.hypot(w + y, z - x), np.hypot(w - y, z + x))
    degrees = np.degrees(np.stack([half_difference - half_sum, pitch, half_sum + half_difference], axis=-1))
    return (degrees + 180) % 360 - 180


class Placement(NamedTuple):
    location: np.ndarray
    xyzw: np.ndarray
    scale: np.ndarray

    @classmethod
    def of(cls, location=(0, 0, 0), rotator=(0, 0, 0), scale=1):
        return cls(np.array(location, dtype=float), xyzw_of_rotator(rotator), np.ones(3) * scale)

    @classmethod
    def of_channels(cls, values):
        """From `[..., 9]`: location, roll, pitch and yaw, and scale."""
        return cls(values[..., :3], xyzw_of_rotator(values[..., 3:6]), values[..., 6:])

    @classmethod
    def of_rows(cls, rows):
        return cls(*map(np.array, rows))

    def channels(self):
        return np.concatenate([self.location, rotator_of_xyzw(self.xyzw), self.scale], axis=-1)

    def applied(self, points):
        return self.location + rotated(self.xyzw, self.scale * points)

    def inside(self, parent):
        return Placement(parent.applied(self.location), product(parent.xyzw, self.xyzw), parent.scale * self.scale)

    def seen_from(self, parent):
        """The inverse of `inside`."""
        back = conjugate(parent.xyzw)
        location = rotated(back, self.location - parent.location) / parent.scale
        return Placement(location, product(back, self.xyzw), self.scale / parent.scale)
