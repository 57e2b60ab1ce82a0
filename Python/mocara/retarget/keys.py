"""Which bones' keys are worth an editor's time to read or write."""

import numpy as np

from mocara.motion.clip import Clip

_SAME = 1e-5  # in metres, and in entries of rotation matrices: above the rounding of float32 keys


def changed_joints(clip: Clip, before: Clip | None = None) -> list[int]:
    """Those that differ from `before`, which may be a single pose, or else from the rest pose."""
    skeleton = clip.skeleton
    old_rotations = skeleton.rest_rotations[None] if before is None else before.local_rotations
    old_m = skeleton.rest_offsets_m[None] if before is None else before.local_translations_m
    return [
        joint
        for joint in range(len(skeleton))
        if np.abs(clip.local_rotations[:, joint] - old_rotations[:, joint]).max() > _SAME
        or np.abs(clip.local_translations_m[:, joint] - old_m[:, joint]).max() > _SAME
    ]


def varying_joints(clip: Clip) -> list[int]:
    return changed_joints(clip, clip.poses_at(np.zeros(1)))
