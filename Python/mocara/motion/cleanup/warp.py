"""The first, coarse pass: bend a SOMA clip smoothly through its pins, however far away they are.

The solver makes only small changes well. This puts it where small ones are enough.
"""

from dataclasses import replace

import numpy as np
import scipy

from mocara.motion import rotations, soma
from mocara.motion.arrays import Bools, Floats, Ints
from mocara.motion.cleanup.merging import MergedPins, Pose
from mocara.motion.clip import Clip
from mocara.motion.frames import ease
from mocara.motion.smoothing import spread, stiffness_bands

_POSE_FADE_S = 0.25, 0.15  # of `stiffness_bands`
_PATH_FADE_S = 0.4, 0.2
_PATH_ITERATIONS = 80
_PATH_RELAXATION = 1.7
# A hand or foot that misses by less than the first is left to the solver; past the second it takes the pin's pose.
_PART_MISS_M = 0.4, 0.7
_ONE_HOLD_FRAMES = 15  # pins of one part that are nearer in time than this move together
_METRES_PER_RADIAN = 0.2


def warp_to_pins(clip: Clip, pins: MergedPins) -> Clip:
    if not np.isnan(pins.headings_rad).all():
        clip = _turned(clip, pins.headings_rad)
    if not np.isnan(pins.path_xz_m).all():
        clip = _on_path(clip, pins)
    return _through_poses(clip, pins) if pins.parts or pins.full_body.pinned.any() else clip


def _turned(clip: Clip, headings_rad: Floats) -> Clip:
    pinned = ~np.isnan(headings_rad)
    misses_rad = rotations.wrap_rad(headings_rad - soma.heading_rad(clip))
    misses_rad[pinned] = np.unwrap(misses_rad[pinned])
    turns = rotations.about_up(spread(misses_rad[:, None], pinned, clip.fps, _PATH_FADE_S)[:, 0])
    local_rotations = clip.local_rotations.copy()
    local_rotations[:, 0] = turns @ local_rotations[:, 0]
    return replace(clip, local_rotations=local_rotations)


def _on_path(clip: Clip, pins: MergedPins) -> Clip:
    """The smoothest shift that brings the hips within the radius of each point, by ADMM. Their sway is kept."""
    hips_m = clip.root_positions_m[:, ::2]
    misses_m, radii_m = pins.path_xz_m - hips_m, pins.path_radii_m[:, None].copy()
    posed = pins.full_body.frames
    misses_m[posed], radii_m[posed] = pins.full_body.positions_m[:, 0, ::2] - hips_m[posed], 1e-9
    pinned = ~np.isnan(misses_m[:, :1])
    misses_m = np.nan_to_num(misses_m)
    bands = stiffness_bands(len(clip), clip.fps, *_PATH_FADE_S)
    rho = np.sqrt(bands[-1].max()) * pinned
    bands[-1] += rho[:, 0]
    factor = scipy.linalg.cholesky_banded(bands)
    shift_m, dual_m = np.zeros_like(hips_m), np.zeros_like(hips_m)
    for _ in range(_PATH_ITERATIONS):
        away_m = shift_m + dual_m - misses_m
        distances_m = np.hypot(away_m[:, :1], away_m[:, 1:])
        shares = radii_m / np.maximum(distances_m, radii_m)
        held_m = misses_m + away_m * shares
        dual_m += _PATH_RELAXATION * (shift_m - held_m)
        shift_m, _ = scipy.linalg.lapack.dpbtrs(factor, rho * (held_m - dual_m))
    translations_m = clip.local_translations_m.copy()
    translations_m[:, 0, ::2] += shift_m
    return replace(clip, local_translations_m=translations_m)


def _same_way_round(turns_rad: Floats, frames: Ints) -> Floats:
    """`[K, J, 3]`. A turn that passes half a circle within a hold must not flip, or the limb would spin beside it."""
    if np.linalg.norm(turns_rad, axis=-1).max() > np.pi / 2:
        twins_rad = turns_rad - 2 * np.pi * rotations.unit(turns_rad)
        for row in 1 + np.flatnonzero(np.diff(frames) <= _ONE_HOLD_FRAMES):
            twin, own = (np.linalg.norm(each[row] - turns_rad[row - 1], axis=-1) for each in (twins_rad, turns_rad))
            turns_rad[row, twin < own] = twins_rad[row, twin < own]
    return turns_rad


def _through_poses(clip: Clip, pins: MergedPins) -> Clip:
    joints = np.array(clip.skeleton.indices(soma.SOMA30.joint_names))
    turns_rad, shifts_m = np.full((len(clip), len(joints), 3), np.nan), np.full((len(clip), 3), np.nan)

    def ask(pose: Pose, shares: Floats, chain: Bools) -> None:
        """Go `shares [K]` of the way to the pose, with the joints of the chain."""
        rows = np.flatnonzero(shares)
        frames, own = pose.frames[rows], np.flatnonzero(chain)
        now = clip.local_rotations[np.ix_(frames, joints[own])]
        if len(rows):
            turns = rotations.to_rotation_vectors(pose.local_rotations[np.ix_(rows, own)] @ rotations.inverse(now))
            turns_rad[np.ix_(frames, own)] = shares[rows, None, None] * _same_way_round(turns, frames)
            shifts_m[frames] = shares[rows, None] * (pose.positions_m[rows, 0] - clip.root_positions_m[frames])

    for part, pose in pins.parts.items():
        joint = soma.SOMA30.index(part)
        now = pose.frames, joints[joint]
        misses_m = np.linalg.norm(pose.positions_m[:, joint] - clip.positions_m[now], axis=-1)
        misses_m += _METRES_PER_RADIAN * rotations.angle_rad(
            pose.global_rotations[:, joint], clip.global_rotations[now]
        )
        holds = np.split(misses_m, np.flatnonzero(np.diff(pose.frames) > _ONE_HOLD_FRAMES) + 1)
        shares = np.interp(np.concatenate([np.full(len(hold), hold.min()) for hold in holds]), _PART_MISS_M, (0, 1))
        ask(pose, ease(shares), soma.SOMA30.lineage[joint])
    ask(pins.full_body, np.ones(len(pins.full_body.frames)), np.ones(len(joints), dtype=bool))

    pinned = ~np.isnan(turns_rad[..., 0]).T
    if not pinned.any():
        return clip
    local_rotations, translations_m = clip.local_rotations.copy(), clip.local_translations_m.copy()
    translations_m[:, 0] += spread(shifts_m, pinned[0], clip.fps, _POSE_FADE_S)
    for frames in {row.tobytes(): row for row in pinned if row.any()}.values():
        own = np.flatnonzero((pinned == frames).all(axis=1))
        spread_rad = spread(turns_rad[:, own].reshape(len(clip), -1), frames, clip.fps, _POSE_FADE_S)
        turns = rotations.from_rotation_vectors(spread_rad.reshape(len(clip), -1, 3))
        local_rotations[:, joints[own]] = rotations.compose(turns, local_rotations[:, joints[own]])
    return replace(clip, local_rotations=local_rotations, local_translations_m=translations_m)
