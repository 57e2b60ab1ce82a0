"""Which pin decides each joint on each frame. The later pin wins."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mocara.motion import soma
from mocara.motion.arrays import Bools, Floats, Ints
from mocara.motion.pins import PART_JOINTS, PATH_TOLERANCE_M, PathPin, Pin
from mocara.motion.rotations import wrap_rad

PARTS = tuple(PART_JOINTS)
_PATH_RADIUS_M = PATH_TOLERANCE_M - 0.001
_YIELDING_FRAMES = 20


@dataclass(frozen=True, eq=False)
class Pose:
    """Poses on the frames where `pinned` is set. Arrays have a row for each such frame."""

    pinned: Bools  # [T]
    local_rotations: Floats  # [K, 30, 3, 3]
    global_rotations: Floats  # [K, 30, 3, 3]
    positions_m: Floats  # [K, 30, 3]

    @property
    def frames(self) -> Ints:
        return np.flatnonzero(self.pinned)


@dataclass(frozen=True, eq=False)
class MergedPins:
    full_body: Pose
    parts: dict[str, Pose]  # only where the part's pin is not overruled by a later full-body one
    path_xz_m: Floats  # [T, 2], NaN where there is none
    path_radii_m: Floats  # [T]
    headings_rad: Floats  # [T], NaN where there is none


def merge_pins(pins: Sequence[Pin], frame_count: int) -> MergedPins:
    # For each frame, the row of the winning pose in the stack of all poses, or -1.
    rows = {part: np.full(frame_count, -1) for part in (None, *PARTS)}
    path_xz_m, headings_rad = np.full((frame_count, 2), np.nan), np.full(frame_count, np.nan)
    joints = len(soma.SOMA30)
    stacks: list[tuple[Floats, Floats, Floats]] = [
        (np.zeros((0, joints, 3, 3)), np.zeros((0, joints, 3, 3)), np.zeros((0, joints, 3)))
    ]
    stacked = 0
    for pin in pins:
        if isinstance(pin, PathPin):
            path_xz_m[pin.frames] = pin.root_xz_m
            if pin.heading_cos_sin is not None:
                headings_rad[pin.frames] = np.arctan2(pin.heading_cos_sin[:, 1], pin.heading_cos_sin[:, 0])
            continue
        for part in pin.parts or rows:
            rows[part][pin.frames] = stacked + np.arange(len(pin.frames)) if pin.parts or part is None else -1
        stacks.append((pin.poses.local_rotations, pin.poses.global_rotations, pin.poses.positions_m))
        stacked += len(pin.frames)
    arrays = [np.concatenate(each) for each in zip(*stacks, strict=True)]
    poses = {part: Pose(row >= 0, *(array[row[row >= 0]] for array in arrays)) for part, row in rows.items()}
    # A pose says exactly where the hips are. A path or heading that disagrees gives way around it, or they would jump.
    radii_m = np.full(frame_count, _PATH_RADIUS_M)
    for pose in (pose for pose in (poses[None], poses["Hips"]) if pose.pinned.any()):
        off_m = np.linalg.norm(pose.positions_m[:, 0, ::2] - path_xz_m[pose.pinned], axis=-1) - _PATH_RADIUS_M
        radii_m = np.maximum(radii_m, _PATH_RADIUS_M + _faded(off_m, pose.frames, frame_count))
        across_m = np.subtract(*pose.positions_m[:, soma.SOMA30.indices(("RightLeg", "LeftLeg"))].swapaxes(0, 1))
        off_rad = wrap_rad(soma.facing_rad(across_m) - headings_rad[pose.pinned])
        headings_rad += _faded(off_rad, pose.frames, frame_count) - _faded(-off_rad, pose.frames, frame_count)
        path_xz_m[pose.pinned], headings_rad[pose.pinned] = np.nan, np.nan
    parts = {part: poses[part] for part in PARTS if poses[part].pinned.any()}
    return MergedPins(poses[None], parts, path_xz_m, radii_m, headings_rad)


def _faded(peaks: Floats, frames: Ints, frame_count: int) -> Floats:
    """`[T]`: the positive peaks on their frames, each easing to zero on both sides."""
    faded, offsets = np.zeros(frame_count), np.arange(-_YIELDING_FRAMES, _YIELDING_FRAMES + 1)
    ease = np.cos(offsets / _YIELDING_FRAMES * np.pi / 2) ** 2
    around = frames[:, None] + offsets
    inside = (around >= 0) & (around < frame_count)
    np.maximum.at(faded, around[inside], (np.nan_to_num(peaks)[:, None] * ease)[inside])
    return faded
