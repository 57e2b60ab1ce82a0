"""Kimodo's two skeletons: SOMA30, which the model drives, and SOMA77, which adds fingers and end joints.

Both rest in a T-pose that faces +Z, with the hips at the origin and every joint on the world's axes.
The figures are NVIDIA's; `Resources/soma.json` carries the attribution.
"""

import json
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from mocara.motion import rotations
from mocara.motion.arrays import Bools, Floats
from mocara.motion.clip import Clip
from mocara.motion.skeleton import Skeleton
from mocara.runtime.paths import resources_dir

FPS = 30
CONTACT_JOINTS = ("LeftFoot", "LeftToeBase", "RightFoot", "RightToeBase")
CONTACT_MAX_SPEED_M_S = 0.15
CONTACT_MAX_HEIGHT_M = 0.10

_JOINTS: list[dict[str, Any]] = json.loads((resources_dir() / "soma.json").read_bytes())["joints"]


def _skeleton(kept: list[int]) -> Skeleton:
    """The `kept` SOMA77 joints, each hanging from its nearest kept ancestor."""

    def kept_parent(joint: int) -> int:
        parent: int = _JOINTS[joint]["parent"]
        return -1 if parent < 0 else kept.index(parent) if parent in kept else kept_parent(parent)

    parents = [kept_parent(joint) for joint in kept]
    positions_m = np.array([_JOINTS[joint]["rest_position_m"] for joint in kept])
    offsets_m = positions_m - positions_m[np.maximum(parents, 0)]
    return Skeleton.from_offsets((_JOINTS[joint]["name"] for joint in kept), parents, offsets_m)


SOMA30_IN_SOMA77 = [index for index, joint in enumerate(_JOINTS) if joint["in_soma30"]]
SOMA30 = _skeleton(SOMA30_IN_SOMA77)
SOMA77 = _skeleton(list(range(len(_JOINTS))))


@cache
def seed_rotations() -> Floats:
    """The BONES-SEED convention of upstream's BVH files: bones run along X, and G_seed = G_tpose @ these."""
    return rotations.from_xyzw(np.array([joint["seed_rotation_xyzw"] for joint in _JOINTS]))


@cache
def relaxed_rotations() -> Floats:
    """SOMA77's local rotations where nothing drives it."""
    quaternions = [joint.get("relaxed_rotation_xyzw", (0, 0, 0, 1)) for joint in _JOINTS]
    return rotations.from_xyzw(np.array(quaternions, dtype=float))


def to_soma77(clip: Clip) -> Clip:
    """A SOMA30 clip on SOMA77, with relaxed hands."""
    local_rotations = np.tile(relaxed_rotations(), (len(clip), 1, 1, 1))
    local_rotations[:, SOMA30_IN_SOMA77] = clip.local_rotations
    return _on_skeleton(clip, SOMA77, local_rotations)


def to_soma30(clip: Clip) -> Clip:
    """A SOMA77 clip without its finger and end joints."""
    return _on_skeleton(clip, SOMA30, clip.local_rotations[:, SOMA30_IN_SOMA77])


def heading_rad(clip: Clip) -> Floats:
    """`[T]`: where the hips of a SOMA clip face. 0 is +Z, and a quarter turn is +X, to the character's left."""
    right, left = clip.skeleton.indices(("RightLeg", "LeftLeg"))
    return facing_rad(clip.positions_m[:, right] - clip.positions_m[:, left])


def heading_cos_sin(clip: Clip) -> Floats:
    """`[T, 2]`: the heading as Kimodo stores it."""
    angle_rad = heading_rad(clip)
    return np.stack([np.cos(angle_rad), np.sin(angle_rad)], axis=-1)


def facing_rad(left_to_right_m: Floats) -> Floats:
    """The heading of hips, from the line `[..., 3]` between their joints."""
    return np.arctan2(left_to_right_m[..., 2], -left_to_right_m[..., 0])


def velocities_m_s(positions_m: Floats, fps: float) -> Floats:
    """Forward differences of tracks `[T, ...]`. The last frame repeats the one before; a lone frame is still."""
    if len(positions_m) < 2:
        return np.zeros_like(positions_m)
    velocities = np.diff(positions_m, axis=0) * fps
    return np.concatenate([velocities, velocities[-1:]])


def detect_contacts(clip: Clip) -> Bools:
    """`[T, 4]`: Kimodo's rule for a planted ankle or toe of a SOMA clip, which is slow and low."""
    feet_m = clip.positions_m[:, clip.skeleton.indices(CONTACT_JOINTS)]
    speeds = np.linalg.norm(velocities_m_s(feet_m, clip.fps), axis=-1)
    return (speeds < CONTACT_MAX_SPEED_M_S) & (feet_m[..., 1] < CONTACT_MAX_HEIGHT_M)


def _on_skeleton(clip: Clip, skeleton: Skeleton, local_rotations: Floats) -> Clip:
    translations_m = Clip.rigid(skeleton, clip.fps, local_rotations, clip.root_positions_m).local_translations_m
    return replace(clip, skeleton=skeleton, local_rotations=local_rotations, local_translations_m=translations_m)
