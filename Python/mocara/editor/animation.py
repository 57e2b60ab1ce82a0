"""Writing keys into an animation sequence, and reading poses back."""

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
from mocara.motion.unreal_space import UnrealTrack, positions_from_unreal_m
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
    with _bracket(controller):
        controller.set_number_of_frames(unreal.FrameNumber(key_count - 1), should_transact=False)
    if (made := unreal.AnimationLibrary.get_num_keys(sequence)) != key_count:
        raise MocaraError(f"The editor gave {assets.path_of(sequence)} {made} keys, not {key_count}.")
    scales = _keys(unreal.Vector, np.ones((1, 3)), key_count)
    while waiting:
        yield
        deadline = time.perf_counter() + _SLICE_S
        with _bracket(controller):
            while True:
                track = waiting.popleft()
                bone = unreal.Name(track.bone)
                translations = _keys(unreal.Vector, track.translations_cm, key_count)
                rotations = _keys(unreal.Quat, track.rotations_xyzw, key_count)
                controller.add_bone_curve(bone, should_transact=False)
                if not controller.set_bone_track_keys(bone, translations, rotations, scales, should_transact=False):
                    raise MocaraError(f"The editor refused the keys of {track.bone} in {assets.path_of(sequence)}.")
                if not waiting or time.perf_counter() > deadline:
                    break


def sample_positions_m(
    sequence: unreal.AnimSequence, mesh: unreal.SkeletalMesh, bones: list[str], frames: list[int]
) -> Steps[dict[str, Floats]]:
    """Where the bones of `mesh` are, `[frames, 3]` each, in our space and with any root motion."""
    options = unreal.AnimPoseEvaluationOptions()
    options.optional_skeletal_mesh = mesh
    options.extract_root_motion, options.incorporate_root_motion_into_pose = False, True
    poses, names, world = unreal.AnimPoseExtensions, [unreal.Name(bone) for bone in bones], unreal.AnimPoseSpaces.WORLD
    positions_cm, deadline = [], 0.0
    for frame in frames:
        if time.perf_counter() > deadline:
            yield
            deadline = time.perf_counter() + _SLICE_S
        pose = poses.get_anim_pose_at_frame(sequence, frame, options)
        positions_cm.append([meshes.xyz(poses.get_bone_pose(pose, name, world).translation) for name in names])
    return dict(zip(bones, positions_from_unreal_m(np.array(positions_cm)).swapaxes(0, 1), strict=True))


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
