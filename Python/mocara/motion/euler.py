"""Euler angles for whole clips at once, many times faster than one general rotation class can be."""

import numpy as np

from mocara.motion.arrays import Floats
from mocara.motion.rotations import wrap_rad


def from_euler(axes: str, angles_rad: Floats) -> Floats:
    """Matrices from angles `[..., len(axes)]`. Axes "ZYX" mean Rz @ Ry @ Rx."""
    columns = list(np.eye(3).reshape(3, 3, *[1] * (angles_rad.ndim - 1)))
    for axis, angle_rad in zip(axes, np.moveaxis(angles_rad, -1, 0), strict=True):
        cos, sin = np.cos(angle_rad), np.sin(angle_rad)
        a, b = ("XYZ".index(axis) + 1) % 3, ("XYZ".index(axis) + 2) % 3
        columns[a], columns[b] = cos * columns[a] + sin * columns[b], cos * columns[b] - sin * columns[a]
    matrices = np.empty((*angles_rad.shape[:-1], 3, 3))
    for index, column in enumerate(columns):
        matrices[..., index] = np.moveaxis(column, 0, -1)
    return matrices


def to_continuous_zyx_rad(matrices: Floats) -> Floats:
    """Tracks `[T, J, 3, 3]` as angles `[T, J, 3]` about Z, Y and X that move as little as they can between frames."""
    (m00, m01, m02), (m10, m11, m12), (m20, _, _) = matrices.transpose(2, 3, 0, 1).copy()
    cos_y = np.sqrt(m00 * m00 + m10 * m10)
    z = np.arctan2(m10, m00)
    if (locked := cos_y < 1e-6).any():  # Any z will do in gimbal lock, so it stays where it was.
        z[0, locked[0]] = 0
        last_free = np.maximum.accumulate(np.where(locked, 0, np.arange(len(z))[:, None]), axis=0)
        z = np.take_along_axis(z, last_free, axis=0)
    cos_z, sin_z = np.cos(z), np.sin(z)
    y = np.arctan2(-m20, cos_y)
    x = np.arctan2(sin_z * m02 - cos_z * m12, cos_z * m11 - sin_z * m01)
    angles = np.stack([z, y, x])

    # Each rotation has a second set of angles. Only a track that jumps can gain from it.
    if (jumpy := (np.abs(np.diff(angles, axis=1)) > np.pi / 2).any(axis=(0, 1))).any():
        tracks = angles[:, :, jumpy]
        twins = np.pi + tracks * np.array([1, -1, 1])[:, None, None]
        switches = _distance(twins[:, 1:], tracks[:, :-1]) < _distance(tracks[:, 1:], tracks[:, :-1])
        tracks[:, 1:] = np.where(np.logical_xor.accumulate(switches, axis=0), twins[:, 1:], tracks[:, 1:])
        angles[:, :, jumpy] = np.unwrap(tracks, axis=1)
    return np.moveaxis(angles, 0, -1)


def _distance(first_rad: Floats, second_rad: Floats) -> Floats:
    return np.abs(wrap_rad(first_rad - second_rad)).sum(axis=0)
