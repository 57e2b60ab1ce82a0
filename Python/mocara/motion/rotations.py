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
    quaternions = to_xyzw(matrices)
    vectors, cosines = quaternions[..., :3], quaternions[..., 3]
    sines = np.maximum(length(vectors), 1e-100)
    return vectors * np.copysign(2 * np.arctan2(sines, np.abs(cosines)) / sines, cosines)[..., None]


def from_xyzw(quaternions: Floats) -> Floats:
    """From quaternions `[..., 4]`, scalar last, of any non-zero length."""
    flat = np.array(quaternions, dtype=float).reshape(-1, 4)
    return scipy.spatial.transform.Rotation.from_quat(flat).as_matrix().reshape(*quaternions.shape[:-1], 3, 3)


def to_xyzw(matrices: Floats) -> Floats:
    """To unit quaternions `[..., 4]`, scalar last, of either sign. SciPy's checks make it ten times slower at this."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = matrices.reshape(-1, 3, 3).transpose(1, 2, 0).astype(float, order="C")
    # Each row is the quaternion times four of one of its parts. That of the largest part is the most exact.
    rows = np.array(
        [
            [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
            [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
            [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
            [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
        ]
    )
    best = rows[rows.diagonal().argmax(axis=-1), :, np.arange(len(xx))]
    return unit(best).reshape(*matrices.shape[:-2], 4)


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
    third = unit(cross(first, columns[..., 3:]))
    return np.stack([first, cross(third, first), third], axis=-1)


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


def about_up(angles_rad: Floats | float) -> Floats:
    """Turns about +Y, which take +Z towards +X."""
    return from_rotation_vectors(np.asarray(angles_rad)[..., None] * (0, 1, 0))


def wrap_rad(angles_rad: Floats) -> Floats:
    """The same angles, within half a turn of zero."""
    return (angles_rad + np.pi) % (2 * np.pi) - np.pi


def inverse(matrices: Floats) -> Floats:
    return np.swapaxes(matrices, -1, -2)


def compose(first: Floats, *others: Floats) -> Floats:
    """The product of rotations of one shape. Past a hundred it is faster than `@`, which takes one at a time."""
    product = first.reshape(-1, 3, 3).transpose(1, 2, 0).copy()
    for other in others:
        product = np.einsum("ijn,jkn->ikn", product, other.reshape(-1, 3, 3).transpose(1, 2, 0).copy())
    return product.transpose(2, 0, 1).copy().reshape(first.shape)


def rotate(matrices: Floats, vectors: Floats) -> Floats:
    """Apply rotations to vectors `[..., 3]`, with broadcasting."""
    return np.einsum("...ij,...j->...i", matrices, vectors)


def cross(first: Floats, second: Floats) -> Floats:
    """`np.cross` for arrays `[..., 3]`, without the checks that take most of its time on short clips."""
    product = np.empty(np.broadcast_shapes(first.shape, second.shape), np.result_type(first, second))
    for axis, (a, b) in enumerate(((1, 2), (2, 0), (0, 1))):
        product[..., axis] = first[..., a] * second[..., b] - first[..., b] * second[..., a]
    return product


def length(vectors: Floats) -> Floats:
    """`[...]`, along the last axis. Several times as fast as `np.linalg.norm` when that axis is short."""
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def unit(vectors: Floats) -> Floats:
    """Vectors scaled to length 1 along the last axis. A zero vector stays zero."""
    return vectors / np.maximum(length(vectors), 1e-12)[..., None]
