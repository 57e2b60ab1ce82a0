"""SOMA as the source of an engine's retargeter: its mesh, and any clip as keys on that mesh."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from mocara.motion import soma
from mocara.motion.clip import Clip
from mocara.motion.contacts import contacts_of
from mocara.motion.files.rules import as_soma
from mocara.motion.floor_root import clip_with_floor_root, with_floor_root
from mocara.motion.in_place import in_place, with_travel
from mocara.motion.skeleton import Skeleton
from mocara.motion.unreal_space import UnrealTrack, tracks_to_unreal
from mocara.retarget.clip_recognition import recognise_clip
from mocara.retarget.keys import changed_joints
from mocara.retarget.recognition import recognise
from mocara.retarget.transfer import transfer
from mocara.runtime.errors import MocaraError
from mocara.runtime.files import write_atomically
from mocara.runtime.paths import cache_dir

SOURCE_SKELETON = with_floor_root(soma.SOMA77)
SOMA, SOMA_MESH = recognise(soma.SOMA77), recognise(SOURCE_SKELETON)  # as clips have it, and under the mesh's root
_POSE_TOLERANCE = 1e-3  # in metres, and in entries of rotation matrices


def figure_file() -> Path:
    """The source mesh, written for an importer to read."""
    from mocara.motion.files.gltf import figure_glb  # slow to import, and needed once for each project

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


def on_soma(clip: Clip) -> Clip:
    """Any humanoid's motion on SOMA77. A lone pose is held for a second key, as a sequence needs two."""
    if len(clip) == 1:
        clip = clip.poses_at(np.zeros(2))
    if skeleton := as_soma(clip.skeleton):
        return soma.to_soma77(clip) if skeleton is soma.SOMA30 else clip
    if clip.removed_travel_m is not None:
        return in_place(on_soma(with_travel(clip)))
    humanoid = recognise_clip(clip)
    # On SOMA's proportions the feet already slide a little, so contacts are found before that.
    return transfer(replace(clip, foot_contacts=contacts_of(clip, humanoid.body)), humanoid, SOMA)


def without_floor_root(clip: Clip) -> Clip:
    """A clip of the source mesh on SOMA77."""
    hips, _ = clip.of_joints([1])
    local_rotations = np.concatenate([hips.global_rotations[:, 1:], clip.local_rotations[:, 2:]], axis=1)
    return Clip.rigid(soma.SOMA77, clip.fps, local_rotations, hips.positions_m[:, 1])


def source_tracks(clip: Clip) -> list[UnrealTrack]:
    """A SOMA77 clip as keys for the source mesh. Bones at rest need none."""
    rooted = clip_with_floor_root(clip)
    return list(tracks_to_unreal(rooted, changed_joints(rooted)))
