"""Which bones' keys are worth an editor's time to read or write."""

import numpy as np

from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip
from mocara.motion.unreal_space import UnrealTrack
from mocara.retarget.character import Humanoid

_SAME = 1e-5  # in metres, and in entries of rotation matrices: above the rounding of float32 keys
_KEPT_CM, _KEPT_DEG = 0.1, 1.0  # loose, as an engine may store keys in another form, such as Euler angles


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


def main_tracks(tracks: list[UnrealTrack], humanoid: Humanoid) -> list[UnrealTrack]:
    """Those of the root, the trunk and the limbs."""
    names = {humanoid.skeleton.joint_names[joint] for joint in (humanoid.root or 0, *humanoid.body.main_joints)}
    return [track for track in tracks if track.bone in names]


def holds(track: UnrealTrack, frames: list[int], cm_xyzw: Floats) -> bool:
    """Whether the keys `[len(frames), 7]` that were read at these frames are the track's."""
    cm, xyzw = (rows.take(frames, axis=0, mode="clip") for rows in (track.translations_cm, track.rotations_xyzw))
    placed = np.linalg.norm(cm_xyzw[:, :3] - cm, axis=1) <= _KEPT_CM
    aligned = np.abs(np.sum(cm_xyzw[:, 3:] * xyzw, axis=1)) >= np.cos(np.radians(_KEPT_DEG) / 2)
    return bool((placed & aligned).all())
