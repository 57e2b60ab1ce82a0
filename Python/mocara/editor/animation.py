"""Writing keys into an animation sequence, and reading them back."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
import unreal

from mocara.editor import assets, meshes
from mocara.editor.dispatcher import Steps
from mocara.motion.arrays import Floats
from mocara.motion.unreal_space import UnrealTrack
from mocara.runtime.errors import MocaraError

Key = TypeVar("Key", unreal.Vector, unreal.Quat)

_SLICE_S = 0.008


def factory_for(mesh: unreal.SkeletalMesh) -> unreal.AnimSequenceFactory:
    factory = unreal.AnimSequenceFactory()
    factory.target_skeleton, factory.preview_skeletal_mesh = mesh.skeleton, mesh
    return factory


def frame_rate(sequence: unreal.AnimSequence) -> float:
    """A new sequence has the project's default, and takes few others, so clips are resampled to it."""
    rate = sequence.data_model_interface.get_frame_rate()
    return rate.numerator / rate.denominator


def write_tracks(sequence: unreal.AnimSequence, tracks: Iterable[UnrealTrack], key_count: int) -> Steps[None]:
    """As many bones a tick as fit in a slice, and at least one. A sequence has two keys or more."""
    controller, waiting = sequence.controller, deque(tracks)
    if unreal.AnimationLibrary.get_num_keys(sequence) != key_count:
        with _bracket(controller):
            controller.set_number_of_frames(unreal.FrameNumber(key_count - 1), should_transact=False)
    if (made := unreal.AnimationLibrary.get_num_keys(sequence)) != key_count:
        raise MocaraError(f"The editor gave {assets.path_of(sequence)} {made} keys, not {key_count}.")
    while waiting:
        yield
        deadline = time.perf_counter() + _SLICE_S
        with _bracket(controller):
            while True:
                track = waiting.popleft()
                bone = unreal.Name(track.bone)
                translations = _keys(unreal.Vector, track.translations_cm, key_count)
                rotations = _keys(unreal.Quat, track.rotations_xyzw, key_count)
                scales = _keys(unreal.Vector, track.scale, key_count)
                controller.add_bone_curve(bone, should_transact=False)
                if not controller.set_bone_track_keys(bone, translations, rotations, scales, should_transact=False):
                    raise MocaraError(f"The editor refused the keys of {track.bone} in {assets.path_of(sequence)}.")
                if not waiting or time.perf_counter() > deadline:
                    break


def read_keys(
    sequence: unreal.AnimSequence, mesh: unreal.SkeletalMesh, bones: list[unreal.Name], frames: list[int]
) -> Steps[Floats]:
    """`[frames, bones, 7]`: parent-relative translations and rotations as Unreal has them, with any root motion."""
    options = unreal.AnimPoseEvaluationOptions()
    options.optional_skeletal_mesh, options.should_retarget = mesh, False
    options.extract_root_motion, options.incorporate_root_motion_into_pose = False, True
    poses, local = unreal.AnimPoseExtensions, unreal.AnimPoseSpaces.LOCAL
    cm_xyzw, deadline = np.empty((len(frames), len(bones), 7)), 0.0
    for row, frame in zip(cm_xyzw, frames, strict=True):
        if time.perf_counter() > deadline:
            yield
            deadline = time.perf_counter() + _SLICE_S
        pose = poses.get_anim_pose_at_frame(sequence, frame, options)
        row[:] = [meshes.numbers(poses.get_bone_pose(pose, bone, local)) for bone in bones]
    return cm_xyzw


def set_mesh(sequence: unreal.AnimSequence, mesh: unreal.SkeletalMesh) -> None:
    """Bodies that share a skeleton differ in proportions, and the FBX exporter works from the preview mesh."""
    sequence.set_retarget_source_asset(mesh)
    sequence.set_preview_skeletal_mesh(mesh)


def set_root_motion(sequence: unreal.AnimSequence, enabled: bool) -> None:
    library = unreal.AnimationLibrary
    library.set_root_motion_enabled(sequence, enabled)
    library.set_root_motion_lock_type(sequence, unreal.RootMotionRootLock.REF_POSE)
    if library.is_root_motion_enabled(sequence) != enabled:
        raise MocaraError(f"The editor did not set Enable Root Motion on {assets.path_of(sequence)}.")


@contextmanager
def _bracket(controller: unreal.AnimationDataController) -> Iterator[None]:
    """Changes inside are compressed once. Never held across a tick."""
    controller.open_bracket(unreal.Text("Mocara"), should_transact=False)
    try:
        yield
    finally:
        controller.close_bracket(should_transact=False)


def _keys(kind: type[Key], rows: Floats, count: int) -> "unreal.Array[Key]":
    """A lone row is made once and repeated, as making engine structs is the slow part."""
    return unreal.Array.cast(kind, [kind(*row) for row in rows.tolist()] * (count // len(rows)))
