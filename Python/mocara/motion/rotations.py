"""Rotation matrices `[..., 3, 3]`, acting on column vectors, to and from other forms."""

import numpy as np
import scipy

from mocara.motion.arrays import Floats


def from_rotation_vectors(vectors_rad: Floats) -> Floats:
    """From axis times angle, `[..., 3]`."""
    if not vectors_rad.size:  # older SciPy refuses to make no rotations
        return np.empty((*vectors_rad.shape, 3))
    flat = np.array(vectors_rad, dtype=float).reshape(-1, 3)
    return scipy.spatial.transform.Rotation.from_rotvec(flat).as_matrix().reshape(*vectors_rad.shape[:-1], 3, 3)


def to_rotation_vectors(matrices: Floats) -> Floats:
    """To axis times angle in radians, `[..., 3]`."""
    if not matrices.size:
        return np.empty(matrices.shape[:-1])
    return _flat(matrices).as_rotvec().reshape(*matrices.shape[:-2], 3)


def from_xyzw(quaternions: Floats) -> Floats:
    """From quaternions `[..., 4]`, scalar last, of any non-zero length."""
    flat = np.array(quaternions, dtype=float).reshape(-1, 4)
    return scipy.spatial.transform.Rotation.from_quat(flat).as_matrix().reshape(*quaternions.shape[:-1], 3, 3)


def to_xyzw(matrices: Floats) -> Floats:
    """To unit quaternions `[..., 4]`, scalar last, of either sign."""
    return _flat(matrices).as_quat().reshape(*matrices.shape[:-2], 4)


def to_continuous_xyzw(matrices: Floats) -> Floats:
    """Tracks `[T, ..., 3, 3]` as quaternions whose signs never flip in time, so that players take the short way."""
    quaternions = to_xyzw(matrices)
    flips = np.sum(quaternions[1:] * quaternions[:-1], axis=-1, keepdims=True) < 0
    quaternions[1:] *= np.cumprod(np.where(flips, -1.0, 1.0), axis=0)
    return quaternions


def to_6d(matrices: Floats) -> Floats:
    """Kimodo's form `[..., 6]`: the first column, then the second."""
    return np.concatenate([matrices[..., 0], matrices[..., 1]], axis=-1)


def from_6d(columns: Floats) -> Floats:
    """From two columns `[..., 6]` that need not be orthonormal. The first keeps its direction."""
    first = unit(columns[..., :3])
    third = unit(np.cross(first, columns[..., 3:]))
    return np.stack([first, np.cross(third, first), third], axis=-1)


def slerp(start: Floats, end: Floats, share: Floats) -> Floats:
    """The rotations that lie `share` `[...]` of the short way from `start` to `end`."""
    return start @ from_rotation_vectors(to_rotation_vectors(inverse(start) @ end) * share[..., None])


def swing(start: Floats, end: Floats) -> Floats:
    """The shortest rotations `[..., 3, 3]` that take one direction to another."""
    start, end = unit(start), unit(end)
    square = np.cross(start, np.eye(3)[np.abs(start).argmin(axis=-1)])
    half = unit(np.where(np.linalg.norm(start + end, axis=-1, keepdims=True) < 1e-6, square, start + end))
    mirror_half, mirror_start = (np.eye(3) - 2 * v[..., :, None] * v[..., None, :] for v in (half, start))
    return mirror_half @ mirror_start


def angle_rad(first: Floats, second: Floats) -> Floats:
    """`[...]`: how far two rotations are apart."""
    chord = np.linalg.norm(first - second, axis=(-2, -1))
    return 2 * np.arcsin(np.minimum(chord / np.sqrt(8), 1))


def about_up(angles_rad: Floats) -> Floats:
    """Turns about +Y, which take +Z towards +X."""
    return from_rotation_vectors(np.asarray(angles_rad)[..., None] * (0, 1, 0))


def wrap_rad(angles_rad: Floats) -> Floats:
    """The same angles, within half a turn of zero."""
    return (angles_rad + np.pi) % (2 * np.pi) - np.pi


def inverse(matrices: Floats) -> Floats:
    return np.swapaxes(matrices, -1, -2)


def rotate(matrices: Floats, vectors: Floats) -> Floats:
    """Apply rotations to vectors `[..., 3]`, with broadcasting."""
    return np.einsum("...ij,...j->...i", matrices, vectors)


def unit(vectors: Floats) -> Floats:
    """Vectors scaled to length 1 along the last axis. A zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def _flat(matrices: Floats) -> "scipy.spatial.transform.Rotation":
    return scipy.spatial.transform.Rotation.from_matrix(np.array(matrices, dtype=float).reshape(-1, 3, 3))
