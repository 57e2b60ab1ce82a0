"""Cutting, joining and moving clips, with every track that they carry."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from mocara.motion import rotations
from mocara.motion.arrays import Floats, Ints
from mocara.motion.clip import Clip
from mocara.motion.rigid import transformed

_TRACKS = ("local_rotations", "local_translations_m", "foot_contacts", "removed_travel_m")


def cut(clip: Clip, frames: slice | Ints | list[int]) -> Clip:
    """These frames. What Kimodo's files derive from the motion is left out, here and below."""
    tracks = {name: track[frames] for name in _TRACKS if (track := getattr(clip, name)) is not None}
    return Clip(clip.skeleton, clip.fps, **tracks)


def in_a_row(first: Clip, *others: Clip) -> Clip:
    """One after another. A track is kept if all have it."""
    parts = {name: [getattr(clip, name) for clip in (first, *others)] for name in _TRACKS}
    tracks = {name: np.concatenate(each) for name, each in parts.items() if all(one is not None for one in each)}
    return Clip(first.skeleton, first.fps, **tracks)


def with_poses(clip: Clip, frames: slice | Ints, poses: Clip) -> Clip:
    """With other poses on these frames. Its other tracks stay."""
    local_rotations, translations_m = clip.local_rotations.copy(), clip.local_translations_m.copy()
    local_rotations[frames], translations_m[frames] = poses.local_rotations, poses.local_translations_m
    return replace(clip, local_rotations=local_rotations, local_translations_m=translations_m)


def sampled(clip: Clip, frames: Floats, fps: float) -> Clip:
    """A clip of the poses at these frames, which may lie between keys or past either end."""
    frames = np.clip(np.round(frames, 6), 0, len(clip) - 1)
    contacts = clip.foot_contacts
    return replace(
        clip.poses_at(frames),
        fps=fps,
        foot_contacts=None if contacts is None else contacts[np.rint(frames).astype(int)],
        removed_travel_m=track_at(clip.removed_travel_m, frames),
    )


def track_at(track: Floats | None, frames: Floats) -> Floats | None:
    """A clip's optional track `[T, N]` at frames that may lie between its keys."""
    return None if track is None else np.stack([np.interp(frames, np.arange(len(track)), x) for x in track.T], -1)


def moved(clip: Clip, shifts_m: ArrayLike = (0, 0, 0), turns_rad: ArrayLike = 0.0) -> Clip:
    """Turned about the vertical through the origin and then shifted, all alike or frame by frame."""
    turns = rotations.about_up(np.broadcast_to(turns_rad, len(clip)))
    return cut(transformed(clip, turns, np.asarray(shifts_m, dtype=float)), slice(None))


def placed_pose(pose: Clip, shift_m: Floats, turn_rad: float, in_place: bool) -> Clip:
    """A pose at the origin, put elsewhere. In place, the shift is only remembered."""
    if in_place:
        return replace(moved(pose, turns_rad=turn_rad), removed_travel_m=np.tile(shift_m, (len(pose), 1)))
    return moved(pose, shift_m, turn_rad)


def with_hips_shifted(clip: Clip, hips: int, shifts_m: ArrayLike) -> Clip:
    """The body moved in the world, and what it hangs from left where it is."""
    parent, translations_m = clip.skeleton.parents[hips], clip.local_translations_m.copy()
    above = np.eye(3) if parent < 0 else clip.of_joints([parent])[0].global_rotations[:, -1]
    translations_m[:, hips] += rotations.rotate(rotations.inverse(above), np.asarray(shifts_m, dtype=float))
    return replace(cut(clip, slice(None)), local_translations_m=translations_m)


def hips_m(clip: Clip, hips: int) -> Floats:
    """`[T, 3]`."""
    return clip.positions_of_m([hips])[:, 0]


def changes(start: Clip, end: Clip) -> Floats:
    """`[T, J, 6]`: the rotation vectors and the shifts that take each joint from one clip's poses to another's."""
    turns = rotations.to_rotation_vectors(
        rotations.compose(end.local_rotations, rotations.inverse(start.local_rotations))
    )
    return np.concatenate([turns, end.local_translations_m - start.local_translations_m], axis=-1)


def changed(clip: Clip, by: Floats) -> Clip:
    """With `changes` applied."""
    return replace(
        clip,
        local_rotations=rotations.compose(rotations.from_rotation_vectors(by[..., :3]), clip.local_rotations),
        local_translations_m=clip.local_translations_m + by[..., 3:],
    )


def ease(shares: Floats) -> Floats:
    """From 0 to 1, at rest at both ends."""
    shares = np.clip(shares, 0, 1)
    return shares**2 * (3 - 2 * shares)
