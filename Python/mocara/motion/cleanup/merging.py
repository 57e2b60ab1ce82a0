"""Which pin decides each joint on each frame. The later pin wins."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mocara.motion import soma
from mocara.motion.arrays import Bools, Floats, Ints
from mocara.motion.pins import PART_JOINTS, PathPin, Pin

PARTS = tuple(PART_JOINTS)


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
    headings_rad: Floats  # [T], likewise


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
    # A pose says exactly where the hips are, which a path only says roughly.
    placed = poses[None].pinned | poses["Hips"].pinned
    path_xz_m[placed], headings_rad[placed] = np.nan, np.nan
    return MergedPins(
        poses[None], {part: poses[part] for part in PARTS if poses[part].pinned.any()}, path_xz_m, headings_rad
    )
