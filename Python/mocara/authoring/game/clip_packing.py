"""Clips to and from the form in which a request carries them. Only the tracks that vary take room."""

import base64
import math

import numpy as np

from mocara.authoring.game.stored_clips import MAX_JOINT_FRAMES, MAX_STORED_BYTES, StoredCanvas, StoredClip
from mocara.motion import rotations, soma
from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip
from mocara.motion.files.rules import MAX_MAGNITUDE, as_soma
from mocara.motion.files.tips import TippedSkeleton, tip_offsets_m
from mocara.motion.joins.canvas import Canvas
from mocara.runtime.errors import InputError

_ROUNDING = 5e-7  # of a take's float32 file, by which SOMA's fingers seem to move
_DAMAGED = "A clip that the request carries is damaged. Make the request again."


def pack(clip: Clip) -> StoredClip:
    """The clip must have its contacts."""
    assert clip.foot_contacts is not None
    skeleton, removed_m = clip.skeleton, clip.removed_travel_m
    still = _ROUNDING if as_soma(skeleton) else 0.0
    turning, sliding = (_varying(tracks, still) for tracks in (clip.local_rotations, clip.local_translations_m))
    size = 32 / 3 * len(clip) * (4 * len(turning) + 3 * len(sliding) + 7) + 200 * len(skeleton)
    if size > MAX_STORED_BYTES or len(clip) * len(skeleton) > MAX_JOINT_FRAMES:
        raise InputError(
            f"A clip of {len(clip):,} frames with {len(turning):,} moving bones is more than a request can carry "
            f"({MAX_STORED_BYTES >> 20} MiB). Use a shorter part of it."
        )
    arrays = (
        rotations.to_xyzw(skeleton.rest_rotations),
        skeleton.rest_offsets_m,
        tip_offsets_m(skeleton),
        rotations.to_xyzw(clip.local_rotations[0]),
        clip.local_translations_m[0],
        *(() if not turning else [rotations.to_xyzw(clip.local_rotations[:, turning])]),
        clip.local_translations_m[:, sliding],
        clip.foot_contacts,
        *(() if removed_m is None else [removed_m]),
    )
    return StoredClip(
        fps=clip.fps,
        frame_count=len(clip),
        joint_names=list(skeleton.joint_names),
        parents=list(skeleton.parents),
        turning=turning,
        sliding=sliding,
        in_place=removed_m is not None,
        numbers=base64.b64encode(np.concatenate(arrays, axis=None).astype("<f8").tobytes()).decode(),
    )


def unpack(stored: StoredClip) -> Clip:
    arrays = _arrays(stored)
    skeleton = TippedSkeleton(
        tuple(stored.joint_names),
        tuple(stored.parents),
        arrays["rest_offsets_m"],
        rotations.from_xyzw(arrays["rest_rotations"]),
        arrays["tip_offsets_m"],
    )
    local_rotations = np.tile(rotations.from_xyzw(arrays["first_rotations"]), (stored.frame_count, 1, 1, 1))
    translations_m = np.tile(arrays["first_translations_m"], (stored.frame_count, 1, 1))
    if stored.turning:
        local_rotations[:, stored.turning] = rotations.from_xyzw(arrays["rotations"])
    translations_m[:, stored.sliding] = arrays["translations_m"]
    return Clip(
        as_soma(skeleton) or skeleton,
        stored.fps,
        local_rotations,
        translations_m,
        arrays["foot_contacts"] > 0.5,
        removed_travel_m=arrays["removed_travel_m"] if stored.in_place else None,
    )


def unpack_soma(stored: StoredClip) -> Clip:
    if (clip := unpack(stored)).skeleton is not soma.SOMA77:
        raise InputError(_DAMAGED)
    return clip


def pack_canvas(canvas: Canvas) -> StoredCanvas:
    return StoredCanvas(clip=pack(canvas.clip), start=canvas.start, stop=canvas.stop)


def _varying(tracks: Floats, still: float) -> list[int]:
    joints: list[int] = np.flatnonzero(np.ptp(tracks, axis=0).reshape(tracks.shape[1], -1).max(1) > still).tolist()
    return joints


def _arrays(stored: StoredClip) -> dict[str, Floats]:
    try:
        numbers = np.frombuffer(base64.b64decode(stored.numbers, validate=True), "<f8")
    except ValueError:
        raise InputError(_DAMAGED) from None
    ends = np.cumsum([math.prod(shape) for shape in stored.shapes.values()])
    if len(numbers) != ends[-1] or not np.abs(numbers).max() <= MAX_MAGNITUDE:
        raise InputError(_DAMAGED)
    parts = zip(stored.shapes.items(), np.split(numbers.astype(float), ends[:-1]), strict=True)
    arrays = {name: part.reshape(shape) for (name, shape), part in parts}
    if any((np.linalg.norm(array, axis=-1) < 0.5).any() for name, array in arrays.items() if "rotations" in name):
        raise InputError(_DAMAGED)
    return arrays
