"""Pins as the denoiser sees them: values for some feature columns on some frames."""

from collections.abc import Iterable

import numpy as np

from mocara.engine import features
from mocara.motion import rotations, soma
from mocara.motion.arrays import Floats
from mocara.motion.pins import Pin, PosePin


def observe(pins: Iterable[Pin], frame_count: int) -> Floats:
    """Un-normalised features `[T, 369]`, NaN where nothing is pinned. Where pins collide, the later one wins."""
    observed = np.full((frame_count, features.WIDTH), np.nan)
    positions_m = np.full((frame_count, features.JOINTS, 3), np.nan)
    rotations_6d = np.full((frame_count, features.JOINTS, 6), np.nan)
    for pin in pins:
        observed[pin.frames, features.ROOT_XZ] = pin.root_xz_m
        if isinstance(pin, PosePin):
            poses, placed, turned = pin.poses, pin.position_joints, pin.rotation_joints
            observed[pin.frames, features.ROOT_HEIGHT] = poses.root_positions_m[:, 1]
            observed[pin.frames, features.HEADING] = soma.heading_cos_sin(poses)
            positions_m[pin.frames[:, None], placed] = poses.positions_m[:, placed]
            rotations_6d[pin.frames[:, None], turned] = rotations.to_6d(poses.global_rotations[:, turned])
        elif pin.heading_cos_sin is not None:
            observed[pin.frames, features.HEADING] = pin.heading_cos_sin
    # Only now is each frame's winning root known.
    positions_m -= features.floor_under_root_m(observed)[:, None]
    observed[:, features.POSITIONS] = positions_m.reshape(frame_count, -1)
    observed[:, features.ROTATIONS] = rotations_6d.reshape(frame_count, -1)
    return observed
