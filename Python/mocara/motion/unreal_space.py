"""Between our space (metres, right-handed, +Y up) and Unreal's (centimetres, left-handed, +Z up).

Y and Z change places, as in Unreal's glTF importer, so a figure that faces our +Z faces +Y, like the mannequin.
The swap is its own inverse, and holds for parent-relative and world transforms alike.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mocara.motion import rotations
from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip
from mocara.motion.skeleton import Skeleton

_CM_PER_M = 100.0
_XZY = [0, 2, 1]


@dataclass(frozen=True, eq=False)
class UnrealTrack:
    """A bone's whole parent-relative transform in Unreal's space. A part that never changes has one row."""

    bone: str
    translations_cm: Floats  # [T or 1, 3]
    rotations_xyzw: Floats  # [T or 1, 4], with continuous signs
    scale: Floats  # [T or 1, 3]


def positions_to_unreal_cm(positions_m: Floats) -> Floats:
    return positions_m[..., _XZY] * _CM_PER_M


def positions_from_unreal_m(positions_cm: Floats) -> Floats:
    return positions_cm[..., _XZY] / _CM_PER_M


def rotations_to_unreal_xyzw(matrices: Floats) -> Floats:
    """A track `[T, ..., 3, 3]` as Unreal's quaternions, whose signs never flip in time."""
    return _mirrored(rotations.to_continuous_xyzw(matrices))


def rotations_from_unreal(xyzw: Floats) -> Floats:
    """Unreal's quaternions `[..., 4]` as our matrices."""
    return rotations.from_xyzw(_mirrored(xyzw))


def axes_from_unreal(xyzw: Floats, scales: Floats) -> Floats:
    """`[..., 3, 3]`: a scale along each axis, and then a rotation."""
    return rotations_from_unreal(xyzw) * scales[..., None, _XZY]


def keys_without_scale(cm_xyzw: Floats, joints: list[int], parents: Sequence[int], scales: Floats | None) -> Floats:
    """Keys `[T, len(joints), 7]` of a mesh with these `scales`, which become lengths as in `skeleton_from_unreal`."""
    return np.concatenate([cm_xyzw[..., :3] * _stretches(parents, scales)[joints], cm_xyzw[..., 3:]], axis=-1)


def skeleton_from_unreal(
    names: list[str], parents: list[int], translations_cm: Floats, xyzw: Floats, scales: Floats | None = None
) -> Skeleton:
    """From a mesh's parent-relative reference pose. Its `scales` `[J, 3]` become the lengths of the bones."""
    offsets_m = positions_from_unreal_m(translations_cm * _stretches(parents, scales))
    return Skeleton(tuple(names), tuple(parents), offsets_m, rotations_from_unreal(xyzw))


def tracks_to_unreal(clip: Clip, joints: Iterable[int], scales: Floats | None = None) -> Iterator[UnrealTrack]:
    """For a mesh whose reference pose has these `scales`, which the tracks keep."""
    stretches = _stretches(clip.skeleton.parents, scales)
    for joint in joints:
        translations_m, matrices = clip.local_translations_m[:, joint], clip.local_rotations[:, joint]
        yield UnrealTrack(
            clip.skeleton.joint_names[joint],
            positions_to_unreal_cm(_one_row_if_constant(translations_m)) / stretches[joint],
            rotations_to_unreal_xyzw(_one_row_if_constant(matrices)),
            np.ones((1, 3)) if scales is None else scales[[joint]],
        )


def _stretches(parents: Sequence[int], scales: Floats | None) -> Floats:
    """`[J, 3]`: what each bone's translation is multiplied by, as scales multiply down the hierarchy axis by axis."""
    stretches = np.ones((len(parents), 3))
    for joint, parent in enumerate(parents):
        if scales is not None and parent >= 0:
            stretches[joint] = stretches[parent] * scales[parent]
    return stretches


def _mirrored(xyzw: Floats) -> Floats:
    return xyzw[..., [*_XZY, 3]] * np.array([-1.0, -1.0, -1.0, 1.0])


def _one_row_if_constant(track: Floats) -> Floats:
    return track[:1] if np.ptp(track, axis=0).max() < 1e-9 else track
