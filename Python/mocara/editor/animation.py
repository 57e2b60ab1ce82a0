"""Writing keys into an animation sequence, and reading them back."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias, TypeVar

import numpy as np
import unreal

from mocara.editor import assets, meshes
from mocara.editor.dispatcher import Steps
from mocara.editor.meshes import Character
from mocara.editor.slicing import in_slices, progress
from mocara.motion.arrays import Floats
from mocara.motion.unreal_space import UnrealTrack
from mocara.retarget.engine_result import frames_to_probe
from mocara.retarget.keys import holds, main_tracks
from mocara.runtime.errors import MocaraError

Key = TypeVar("Key", unreal.Vector, unreal.Quat)
_Keys: TypeAlias = "tuple[unreal.Array[unreal.Vector], unreal.Array[unreal.Quat], unreal.Array[unreal.Vector]]"

_BATCH_KEYS, _MOST_BATCHES = 15_000, 8  # the first holds every track of a 5 s take


def factory_for(mesh: unreal.SkeletalMesh) -> unreal.AnimSequenceFactory:
    factory = unreal.AnimSequenceFactory()
    factory.target_skeleton, factory.preview_skeletal_mesh = mesh.skeleton, mesh
    return factory


def frame_rate(sequence: unreal.AnimSequence) -> float:
    """A new sequence has the project's default, and takes few others, so clips are resampled to it."""
    rate = sequence.data_model_interface.get_frame_rate()
    return rate.numerator / rate.denominator


def write_tracks(
    sequence: unreal.AnimSequence,
    character: Character,
    tracks: list[UnrealTrack],
    key_count: int,
    *,
    keep_others: bool = False,
) -> Steps[None]:
    """A sequence has two keys or more. The editor can accept keys and write none, so a few are read back."""

    def engine_keys(track: UnrealTrack) -> _Keys:
        return (
            _keys(unreal.Vector, track.translations_cm, key_count),
            _keys(unreal.Quat, track.rotations_xyzw, key_count),
            _keys(unreal.Vector, track.scale, key_count),
        )

    # Closing a bracket compresses the whole clip, and one left open between ticks could meet an undo, a save or a
    # shutdown. So a batch's structs are made over many ticks, and then handed over in one tick and one bracket.
    size = max(_BATCH_KEYS // key_count, math.ceil(len(tracks) / _MOST_BATCHES), 1)
    for first in range(0, max(len(tracks), 1), size):
        keys = yield from in_slices(engine_keys, batch := tracks[first : first + size])
        yield
        with progress(f"Writing {sequence.get_name()}", len(batch)) as step, bracket(sequence.controller):
            if first == 0:
                _resize(sequence, key_count, keep_others)
            for track in batch:
                step()
                _set_keys(sequence, track.bone, keys.pop(0))

    probed, frames = main_tracks(tracks, character.humanoid), frames_to_probe(key_count)
    cm_xyzw = yield from read_keys(sequence, character.mesh, [unreal.Name(track.bone) for track in probed], frames)
    for track, read in zip(probed, cm_xyzw.swapaxes(0, 1), strict=True):
        if not holds(track, frames, read):
            path = assets.path_of(sequence)
            raise MocaraError(f"The editor did not keep the keys of {track.bone} in {path}. Please report this.")


def read_keys(
    sequence: unreal.AnimSequence,
    mesh: unreal.SkeletalMesh,
    bones: list[unreal.Name],
    frames: list[int],
    *,
    scales: bool = False,
) -> Steps[Floats]:
    """`[frames, bones, 7]`: parent-relative translations and rotations as Unreal has them, with any root motion.

    With `scales`, those are three more columns.
    """
    options = unreal.AnimPoseEvaluationOptions()
    options.optional_skeletal_mesh, options.should_retarget = mesh, False
    options.extract_root_motion, options.incorporate_root_motion_into_pose = False, True
    poses, local = unreal.AnimPoseExtensions, unreal.AnimPoseSpaces.LOCAL
    cm_xyzw = np.empty((len(frames), len(bones), 10 if scales else 7))
    numbers = meshes.numbers_with_scale if scales else meshes.numbers

    def read(row: int) -> None:
        pose = poses.get_anim_pose_at_frame(sequence, frames[row], options)
        cm_xyzw[row] = [numbers(poses.get_bone_pose(pose, bone, local)) for bone in bones]

    yield from in_slices(read, range(len(frames) if bones else 0))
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
def bracket(controller: unreal.AnimationDataController) -> Iterator[None]:
    controller.open_bracket(unreal.Text("Mocara"), should_transact=False)
    try:
        yield
    finally:
        controller.close_bracket(should_transact=False)


def _resize(sequence: unreal.AnimSequence, key_count: int, keep_tracks: bool) -> None:
    controller, model = sequence.controller, sequence.data_model_interface
    if not keep_tracks and model.get_bone_track_names():
        controller.remove_all_bone_tracks(should_transact=False)
    if model.get_number_of_keys() != key_count:
        controller.set_number_of_frames(unreal.FrameNumber(key_count - 1), should_transact=False)
    if (made := model.get_number_of_keys()) != key_count:
        raise MocaraError(f"The editor gave {assets.path_of(sequence)} {made} keys, not {key_count}.")


def _set_keys(sequence: unreal.AnimSequence, bone: str, keys: _Keys) -> None:
    controller, name = sequence.controller, unreal.Name(bone)
    controller.add_bone_curve(name, should_transact=False)
    if not controller.set_bone_track_keys(name, *keys, should_transact=False):
        raise MocaraError(f"The editor refused the keys of {bone} in {assets.path_of(sequence)}.")


def _keys(kind: type[Key], rows: Floats, count: int) -> "unreal.Array[Key]":
    """A lone row is made once and repeated, as making engine structs is the slow part."""
    return unreal.Array.cast(kind, [kind(*row) for row in rows.tolist()] * (count // len(rows)))
