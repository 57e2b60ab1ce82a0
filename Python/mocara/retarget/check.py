"""Whether a retargeted result moves like its source. Unreal returns an asset even when it retargeted nothing."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from mocara.motion import rotations
from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip
from mocara.retarget.bone_map import BoneMap, Span

MAX_MEAN_ANGLE_DEG = 15.0
_SAMPLED_FRAMES = 24
_MIN_MOTION_M = 0.001  # a source that moves less stands still
_MIN_MOTION_SHARE = 0.05
_MAX_HEIGHT_ERROR_M = 0.2
_MAX_TRAVEL_ERROR_M, _MAX_TRAVEL_ERROR_SHARE = 0.1, 0.2  # added: legs alone give the scale only roughly

Landmarks = Mapping[str, Floats]  # world positions in metres `[T, 3]`, by bone


@dataclass(frozen=True)
class Comparison:
    """Lengths are at the source's size."""

    moves: bool
    mean_angles_deg: dict[str, float]  # between the directions of each limb, the back and the hip line
    travel_m: float  # the source pelvis's furthest from its start, over the floor
    travel_error_m: float  # at its largest
    height_error_m: float  # the pelvis's, on average

    @property
    def differences(self) -> list[str]:
        """A phrase for each figure that is out of bounds."""
        found = [
            f"the {part} is {angle:.0f} degrees off"
            for part, angle in self.mean_angles_deg.items()
            if angle > MAX_MEAN_ANGLE_DEG
        ]
        if self.travel_error_m > _MAX_TRAVEL_ERROR_M + _MAX_TRAVEL_ERROR_SHARE * self.travel_m:
            found.append(f"the pelvis strays {100 * self.travel_error_m:.0f} cm from its path")
        if self.height_error_m > _MAX_HEIGHT_ERROR_M:
            found.append(f"the pelvis is {100 * self.height_error_m:.0f} cm off in height")
        return found


def frames_to_sample(frame_count: int) -> list[int]:
    return [round(frame) for frame in np.linspace(0, frame_count - 1, min(frame_count, _SAMPLED_FRAMES))]


def landmark_bones(bone_map: BoneMap) -> list[str]:
    return list(dict.fromkeys(bone for span in _spans(bone_map).values() for bone in span))


def landmarks_of(clip: Clip, bone_map: BoneMap, frames: list[int]) -> Landmarks:
    _, positions_m = clip.skeleton.forward_kinematics(clip.local_rotations[frames], clip.local_translations_m[frames])
    return {bone: positions_m[:, clip.skeleton.index(bone)] for bone in landmark_bones(bone_map)}


def compare(source: BoneMap, source_m: Landmarks, target: BoneMap, target_m: Landmarks) -> Comparison:
    """Both sets of landmarks are taken at the same times."""
    source_parts, target_parts = _parts(source, source_m), _parts(target, target_m)
    scale = _leg_length_m(source_parts) / max(_leg_length_m(target_parts), 1e-9)
    cosines = {
        part: np.sum(rotations.unit(vectors) * rotations.unit(target_parts[part]), axis=-1)
        for part, vectors in source_parts.items()
    }
    source_pelvis, target_pelvis = source_m[source.pelvis], scale * target_m[target.pelvis]
    source_path, target_path = ((pelvis - pelvis[0])[:, [0, 2]] for pelvis in (source_pelvis, target_pelvis))
    source_motion, target_motion = _motion_m(source_m), scale * _motion_m(target_m)
    return Comparison(
        moves=bool(np.isfinite(target_motion))
        and (source_motion < _MIN_MOTION_M or target_motion > _MIN_MOTION_SHARE * source_motion),
        mean_angles_deg={part: float(np.degrees(np.arccos(c.clip(-1, 1))).mean()) for part, c in cosines.items()},
        travel_m=float(np.linalg.norm(source_path, axis=-1).max()),
        travel_error_m=float(np.linalg.norm(target_path - source_path, axis=-1).max()),
        height_error_m=float(np.abs(target_pelvis - source_pelvis)[:, 1].mean()),
    )


def _spans(bone_map: BoneMap) -> dict[str, Span]:
    hip_line = bone_map.limbs["right thigh"][0], bone_map.limbs["left thigh"][0]
    return {**bone_map.limbs, "back": (bone_map.pelvis, bone_map.chains["Neck"][0]), "hip line": hip_line}


def _parts(bone_map: BoneMap, landmarks_m: Landmarks) -> dict[str, Floats]:
    return {part: landmarks_m[end] - landmarks_m[start] for part, (start, end) in _spans(bone_map).items()}


def _leg_length_m(parts: dict[str, Floats]) -> float:
    return float(np.linalg.norm(parts["left thigh"][0]) + np.linalg.norm(parts["left shin"][0]))


def _motion_m(landmarks_m: Landmarks) -> float:
    """The furthest that any landmark gets from where it starts."""
    tracks = np.array(list(landmarks_m.values()))
    return float(np.linalg.norm(tracks - tracks[:, :1], axis=-1).max())
