"""Clips to and from NPZ: Kimodo's arrays, and beside them what any other skeleton needs."""

import io
import zipfile
import zlib
from dataclasses import replace
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mocara.motion import rotations, soma
from mocara.motion.arrays import Floats
from mocara.motion.body import soma_body
from mocara.motion.clip import Clip
from mocara.motion.contacts import contacts_of
from mocara.motion.files import rules as file_rules
from mocara.motion.files.tips import TippedSkeleton, tip_offsets_m
from mocara.motion.skeleton import Skeleton
from mocara.motion.smooth_root import smooth_root_m
from mocara.runtime.errors import InputError
from mocara.runtime.versions import refuse_newer

FORMAT_VERSION = 1
_SIX_CONTACTS = [0, 1, 1, 2, 3, 3]  # On SOMA77, each toe's end copies the toe.
_FOUR_CONTACTS = [0, 1, 3, 4]
_LARGEST = file_rules.MAX_MAGNITUDE
_FIX = "Export the file again."
_DAMAGE = (ValueError, OSError, EOFError, MemoryError, RuntimeError, OverflowError, SyntaxError, TokenError)
_DAMAGE_TO_ZIP = (zipfile.BadZipFile, zlib.error)


def npz_bytes(clip: Clip) -> bytes:
    """A SOMA clip gets all of Kimodo's arrays: those that it lacks are derived from its motion."""
    skeleton = clip.skeleton
    contacts, smooth_m, heading = clip.foot_contacts, clip.smooth_root_m, clip.heading_cos_sin
    if soma_skeleton := file_rules.as_soma(skeleton):
        contacts = contacts_of(clip, soma_body(soma_skeleton))
        contacts = contacts[:, _SIX_CONTACTS] if soma_skeleton is soma.SOMA77 else contacts
        smooth_m = smooth_root_m(clip.root_positions_m) if smooth_m is None else smooth_m
        heading = soma.heading_cos_sin(clip) if heading is None else heading
    floats = {
        "local_rot_mats": clip.local_rotations,
        "global_rot_mats": clip.global_rotations,
        "posed_joints": clip.positions_m,
        "root_positions": clip.root_positions_m,
        "smooth_root_pos": smooth_m,
        "global_root_heading": heading,
        "removed_travel": clip.removed_travel_m,
        "rest_offsets": skeleton.rest_offsets_m,
        "rest_rot_mats": skeleton.rest_rotations,
        "tip_offsets": tip_offsets_m(skeleton),
    }
    arrays: dict[str, Any] = {name: array.astype(np.float32) for name, array in floats.items() if array is not None}
    if contacts is not None:
        arrays["foot_contacts"] = contacts.astype(bool)
    file = io.BytesIO()
    np.savez(
        file,
        **arrays,
        joint_names=np.array(skeleton.joint_names),
        parents=np.array(skeleton.parents, dtype=np.int32),
        fps=np.float64(clip.fps),
        mocara_format_version=np.int32(FORMAT_VERSION),
    )
    return file.getvalue()


def read_npz(data: bytes) -> Clip:
    """From our layout or either of Kimodo's. All three hold the motion in `posed_joints` and `global_rot_mats`."""
    file = _Archive(data)
    if "mocara_format_version" in file:
        refuse_newer("it", int(file.floats("mocara_format_version", ())), FORMAT_VERSION)
    positions_m = file.floats("posed_joints", ("frames", "joints", 3))
    frames, joints, _ = positions_m.shape
    if joints > file_rules.MAX_JOINTS or frames * joints > file_rules.MAX_JOINT_FRAMES:
        raise InputError(
            f"'posed_joints' has {frames:,} frames of {joints:,} joints, over the limit of {file_rules.MAX_JOINTS:,} "
            f"joints or {file_rules.MAX_JOINT_FRAMES:,} frames times joints. Export a shorter part."
        )
    fps = float(file.floats("fps", ())) if "fps" in file else soma.FPS
    if not file_rules.MIN_FPS <= fps <= file_rules.MAX_FPS:
        raise InputError(f"'fps' is {fps:g}, not {file_rules.MIN_FPS} to {file_rules.MAX_FPS:,}. {_FIX}")
    global_rotations = file.rotations("global_rot_mats", (frames, joints))

    skeleton = _hierarchy(file, joints)
    parents = np.array(skeleton.parents)
    children = parents >= 0
    translations_m = positions_m.copy()
    translations_m[:, children] = rotations.rotate(
        rotations.inverse(global_rotations[:, parents[children]]),
        positions_m[:, children] - positions_m[:, parents[children]],
    )
    skeleton = _with_rest_pose(file, skeleton, translations_m[0])
    rounding_m = 1e-5 + 3e-7 * np.abs(positions_m).max()  # of float32, which must not read as stretching bones
    rigid = children & (np.abs(translations_m - skeleton.rest_offsets_m).max(axis=(0, 2)) < rounding_m)
    translations_m[:, rigid] = skeleton.rest_offsets_m[rigid]

    clip = Clip(skeleton, fps, skeleton.to_local_rotations(global_rotations), translations_m)
    if "foot_contacts" in file:
        six = file.array("foot_contacts").shape[-1:] == (6,)
        contacts = file.floats("foot_contacts", (frames, 6 if six else 4)) > 0.5
        clip = replace(clip, foot_contacts=contacts[:, _FOUR_CONTACTS] if six else contacts)
    if "smooth_root_pos" in file:
        clip = replace(clip, smooth_root_m=file.floats("smooth_root_pos", (frames, 3)))
    if "global_root_heading" in file:
        clip = replace(clip, heading_cos_sin=file.floats("global_root_heading", (frames, 2)))
    if "removed_travel" in file:
        clip = replace(clip, removed_travel_m=file.floats("removed_travel", (frames, 3)))
    # These repeat the motion, but damage to them still means a damaged file.
    for name, shape in {"local_rot_mats": (frames, joints, 3, 3), "root_positions": (frames, 3)}.items():
        if name in file:
            file.floats(name, shape)
    return clip


class _Archive:
    """Arrays that are checked as they are taken out. Nothing is ever unpickled."""

    def __init__(self, data: bytes) -> None:
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except _DAMAGE + _DAMAGE_TO_ZIP:
            raise InputError("it is not an NPZ file, or is cut short. Copy or export it again.") from None
        if sum(member.file_size for member in self._zip.infolist()) > file_rules.MAX_FILE_BYTES:
            raise InputError(f"it unpacks to over {file_rules.MAX_FILE_BYTES >> 20} MiB. Export a shorter part.")

    def __contains__(self, name: str) -> bool:
        return f"{name}.npy" in self._zip.namelist()

    def array(self, name: str) -> NDArray[Any]:
        if name not in self:
            raise InputError(f"it has no array '{name}'. Choose an NPZ file written by Mocara or Kimodo.")
        try:
            with self._zip.open(f"{name}.npy") as member:
                return np.lib.format.read_array(member, allow_pickle=False)
        except _DAMAGE + _DAMAGE_TO_ZIP:
            raise InputError(f"'{name}' is damaged or holds pickled objects. {_FIX}") from None

    def floats(self, name: str, shape: tuple[int | str, ...]) -> Floats:
        """A word in `shape` stands for any size but zero."""
        array = self.array(name)
        if array.ndim == len(shape) + 1 and len(array) == 1:  # a batch of one
            array = array[0]
        sizes = zip(array.shape, shape, strict=False)
        if array.ndim != len(shape) or not all(size and (isinstance(fit, str) or size == fit) for size, fit in sizes):
            raise InputError(f"'{name}' has shape {list(array.shape)}, not [{', '.join(map(str, shape))}]. {_FIX}")
        if array.size > 9 * file_rules.MAX_JOINT_FRAMES:
            raise InputError(f"'{name}' holds too many numbers. Export a shorter part.")
        if array.dtype.kind not in "biuf" or not np.abs(floats := np.array(array, dtype=float)).max() <= _LARGEST:
            raise InputError(f"'{name}' holds values that are not finite numbers within {_LARGEST:,.0f}. {_FIX}")
        return floats

    def rotations(self, name: str, shape: tuple[int, ...]) -> Floats:
        stored = self.floats(name, (*shape, 3, 3))
        exact = rotations.from_6d(rotations.to_6d(stored))
        if np.abs(exact - stored).max() > 0.02 or np.linalg.norm(exact[..., 1], axis=-1).min() < 0.5:
            raise InputError(f"'{name}' holds matrices that are not rotations. {_FIX}")
        return exact


def _hierarchy(file: _Archive, joints: int) -> Skeleton:
    """Kimodo's files name no joints, so their number tells the skeleton."""
    if "joint_names" not in file:
        for skeleton in (soma.SOMA77, soma.SOMA30):
            if len(skeleton) == joints:
                return skeleton
        raise InputError(f"it has {joints} joints and no 'joint_names'. Use a Kimodo SOMA clip, of 77 or 30 joints.")
    names, parents = file.array("joint_names"), file.floats("parents", (joints,))
    if names.shape != (joints,) or names.dtype.kind != "U":
        raise InputError(f"'joint_names' is not a list of {joints} names. {_FIX}")
    if not all(parent in range(-1, joint) for joint, parent in enumerate(parents.astype(int).tolist())):
        raise InputError(f"'parents' does not start with -1 and list parents before their children. {_FIX}")
    unique = file_rules.unique_names(names.tolist())
    return Skeleton.from_offsets(unique, parents.astype(int).tolist(), np.zeros((joints, 3)))


def _with_rest_pose(file: _Archive, skeleton: Skeleton, first_translations_m: Floats) -> Skeleton:
    joints = len(skeleton)
    if "joint_names" not in file:
        if np.abs(first_translations_m - skeleton.rest_offsets_m)[1:].max() > 0.1:
            raise InputError(f"'posed_joints' and 'global_rot_mats' are not a SOMA{joints} pose in metres. {_FIX}")
        return skeleton
    skeleton = TippedSkeleton(
        skeleton.joint_names,
        skeleton.parents,
        file.floats("rest_offsets", (joints, 3)) if "rest_offsets" in file else first_translations_m.copy(),
        file.rotations("rest_rot_mats", (joints,)) if "rest_rot_mats" in file else skeleton.rest_rotations,
        file.floats("tip_offsets", (joints, 3)) if "tip_offsets" in file else np.zeros((joints, 3)),
    )
    return file_rules.as_soma(skeleton) or skeleton
