"""Between our space (metres, right-handed, +Y up) and Unreal's (centimetres, left-handed, +Z up).

Y and Z change places, as in Unreal's glTF importer, so a figure that faces our +Z faces +Y, like the mannequin.
The swap is its own inverse, and holds for parent-relative and world transforms alike.
"""

from collections.abc import Iterator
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


def skeleton_from_unreal(names: list[str], parents: list[int], translations_cm: Floats, xyzw: Floats) -> Skeleton:
    """From a mesh's parent-relative reference pose."""
    return Skeleton(tuple(names), tuple(parents), positions_from_unreal_m(translations_cm), rotations_from_unreal(xyzw))


def tracks_to_unreal(clip: Clip) -> Iterator[UnrealTrack]:
    for joint, name in enumerate(clip.skeleton.joint_names):
        translations_m, matrices = clip.local_translations_m[:, joint], clip.local_rotations[:, joint]
        yield UnrealTrack(
            name,
            positions_to_unreal_cm(_one_row_if_constant(translations_m)),
            rotations_to_unreal_xyzw(_one_row_if_constant(matrices)),
        )


def _mirrored(xyzw: Floats) -> Floats:
    return xyzw[..., [*_XZY, 3]] * np.array([-1.0, -1.0, -1.0, 1.0])


def _one_row_if_constant(track: Floats) -> Floats:
    return track[:1] if (track == track[0]).all() else track
