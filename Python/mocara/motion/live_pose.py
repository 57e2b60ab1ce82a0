"""A pose as the few bones that a live Unreal component must be given to show it."""

from typing import NamedTuple

import numpy as np

from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip
from mocara.motion.unreal_space import positions_to_unreal_cm, rotations_to_unreal_xyzw


class LiveBone(NamedTuple):
    """In the component's space."""

    name: str
    position_cm: list[float]
    rotation_xyzw: list[float]
    scale: list[float]


def changed_bones(pose: Clip, shown: Clip | None, scales: Floats | None = None) -> list[LiveBone]:
    """Those that have moved against their parent since `shown`, or since the rest pose. Parents come first.

    Both clips have one frame. `scales` `[J, 3]` are those of the mesh's reference pose.
    """
    skeleton = pose.skeleton
    turned = pose.local_rotations[0] - (shown.local_rotations[0] if shown else skeleton.rest_rotations)
    moved_m = pose.local_translations_m[0] - (shown.local_translations_m[0] if shown else skeleton.rest_offsets_m)
    joints = np.flatnonzero((np.abs(turned).max(axis=(1, 2)) > 1e-7) | (np.abs(moved_m).max(axis=1) > 1e-7))
    if not len(joints):
        return []
    part, kept = pose.of_joints(joints)
    rows = np.searchsorted(kept, joints)
    own_scales = np.ones((len(kept), 3)) if scales is None else scales[kept]
    whole_scales = np.where(part.skeleton.lineage[rows, :, None], own_scales, 1).prod(axis=1)
    return list(
        map(
            LiveBone,
            (skeleton.joint_names[joint] for joint in joints),
            positions_to_unreal_cm(part.positions_m[0, rows]).tolist(),
            rotations_to_unreal_xyzw(part.global_rotations[:, rows])[0].tolist(),
            whole_scales.tolist(),
        )
    )
