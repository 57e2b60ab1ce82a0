"""SOMA as the source of an engine's retargeter: its mesh, and a clip's keys on that mesh."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mocara.motion import soma
from mocara.motion.clip import Clip
from mocara.motion.file_rules import as_soma
from mocara.motion.floor_root import clip_with_floor_root, with_floor_root
from mocara.motion.formats import read_clip
from mocara.motion.resample import resample
from mocara.motion.skeleton import Skeleton
from mocara.motion.unreal_space import UnrealTrack, tracks_to_unreal
from mocara.retarget import check
from mocara.retarget.profiles import SOMA
from mocara.runtime.errors import InputError, MocaraError
from mocara.runtime.files import write_atomically
from mocara.runtime.paths import cache_dir

SOURCE_SKELETON = with_floor_root(soma.SOMA77)
_POSE_TOLERANCE = 1e-3  # in metres, and in entries of rotation matrices


@dataclass(frozen=True, eq=False)
class SourceKeys:
    key_count: int
    tracks: list[UnrealTrack]
    sampled_frames: list[int]
    landmarks_m: check.Landmarks  # at those frames, to check the retargeted result against


def figure_file() -> Path:
    """The source mesh, written for an importer to read."""
    from mocara.motion.gltf import figure_glb  # slow to import, and needed once for each project

    path = cache_dir() / "SKM_SOMA.glb"
    try:
        write_atomically(path, figure_glb(soma.SOMA77))
    except OSError as error:
        raise MocaraError(f"Cannot write {path}: {error.strerror}.") from error
    return path


def difference_from_source(skeleton: Skeleton) -> str | None:
    """How an imported skeleton differs from the one that was written, as a clause. Bone order and case may change."""
    names, wanted = ([name.lower() for name in each.joint_names] for each in (skeleton, SOURCE_SKELETON))
    if odd := sorted(set(names) ^ set(wanted)):
        return f"the bone {odd[0]} was {'added' if odd[0] in names else 'lost'}"
    turns, places_m = skeleton.rest_pose
    for joint, (turn, place_m) in enumerate(zip(*SOURCE_SKELETON.rest_pose, strict=True)):
        bone, parent = names.index(wanted[joint]), SOURCE_SKELETON.parents[joint]
        if skeleton.parents[bone] != (names.index(wanted[parent]) if parent >= 0 else -1):
            return f"the bone {wanted[joint]} has another parent"
        if max(np.abs(turns[bone] - turn).max(), np.abs(places_m[bone] - place_m).max()) > _POSE_TOLERANCE:
            return f"the bone {wanted[joint]} was moved or turned"
    return None


def read_source_clip(path: Path) -> Clip:
    """The file's motion on SOMA77."""
    clip = read_clip(path)
    skeleton = as_soma(clip.skeleton)
    if skeleton is None or len(clip) < 2:
        raise InputError(f"{path} does not hold two or more frames of SOMA motion. Use a Mocara or Kimodo take.")
    return soma.to_soma77(clip) if skeleton is soma.SOMA30 else clip


def source_keys(clip: Clip, fps: float) -> SourceKeys:
    """A SOMA77 clip as keys for the source mesh."""
    rooted = clip_with_floor_root(resample(clip, fps))
    frames = check.frames_to_sample(len(rooted))
    return SourceKeys(len(rooted), list(tracks_to_unreal(rooted)), frames, check.landmarks_of(rooted, SOMA, frames))
