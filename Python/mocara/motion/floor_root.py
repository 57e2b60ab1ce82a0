"""A root joint on the floor, which game engines and Kimodo's BVH files put above the hips."""

from dataclasses import replace

import numpy as np

from mocara.motion import rotations
from mocara.motion.anatomy import Anatomy
from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip
from mocara.motion.files.rules import as_soma, unique_names
from mocara.motion.files.tips import TippedSkeleton, tip_offsets_m
from mocara.motion.skeleton import Skeleton

ROOT_NAME = "Root"
SOMA_HIPS_M = (0.0, 1.0, 0.0)


def with_floor_root(skeleton: Skeleton) -> Skeleton:
    """The skeleton standing on the floor under one `Root` at the origin, which becomes joint 0.

    A skeleton that already stands on such a root, by any name, is returned as it is.
    """
    offsets_m = np.array(skeleton.rest_offsets_m, dtype=float)
    if as_soma(skeleton):
        offsets_m[0] = SOMA_HIPS_M
    else:
        rest_rotations, rest_m = skeleton.rest_pose
        anatomy = Anatomy(skeleton)
        tips_m = rest_m + rotations.rotate(rest_rotations, tip_offsets_m(skeleton))
        lowest_m = min(rest_m[anatomy.body, 1].min(), tips_m[anatomy.body, 1].min())
        rooted = skeleton.parents.count(-1) == 1 and np.abs(rest_m[0]).max() < 1e-4
        if rooted and abs(lowest_m) <= 0.1 * anatomy.stature:
            return skeleton
        offsets_m[np.array(skeleton.parents) < 0] -= (rest_m[0, 0], lowest_m, rest_m[0, 2])
    *names, root_name = unique_names([*skeleton.joint_names, ROOT_NAME])
    return TippedSkeleton(
        (root_name, *names),
        (-1, *(parent + 1 for parent in skeleton.parents)),
        _prepend(np.zeros(3), offsets_m),
        _prepend(np.eye(3), skeleton.rest_rotations),
        _prepend(np.zeros(3), tip_offsets_m(skeleton)),
    )


def clip_with_floor_root(clip: Clip) -> Clip:
    """The same motion on `with_floor_root(clip.skeleton)`. A root that is added stays at the origin."""
    skeleton = with_floor_root(clip.skeleton)
    if skeleton is clip.skeleton:
        return clip
    return replace(
        clip,
        skeleton=skeleton,
        local_rotations=_prepend(np.eye(3), clip.local_rotations),
        local_translations_m=_prepend(np.zeros(3), clip.local_translations_m),
    )


def _prepend(root: Floats, joints: Floats) -> Floats:
    axis = -1 - root.ndim
    return np.concatenate([np.broadcast_to(root, (*joints.shape[:axis], 1, *root.shape)), joints], axis=axis)
