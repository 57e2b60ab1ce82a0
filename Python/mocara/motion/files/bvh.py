"""Clips to and from BVH. Files are written in centimetres with +Y up, and SOMA in Kimodo's own layout."""

import math
import re
from collections import defaultdict
from dataclasses import replace
from decimal import Decimal

import numpy as np

from mocara.motion import euler, rotations, soma
from mocara.motion.arrays import Bools, Floats
from mocara.motion.clip import Clip
from mocara.motion.files import bvh_space
from mocara.motion.files.bvh_text import POSITIONS, ROTATIONS, BvhFile, BvhJoint, format_bvh, parse_bvh
from mocara.motion.files.rules import as_soma, unique_names
from mocara.motion.files.tips import TippedSkeleton, tip_offsets_m
from mocara.motion.floor_root import clip_with_floor_root
from mocara.motion.skeleton import Skeleton

_CM = 100
_STILL_M = 1e-6

# BVH has no place for a unit or a comment. A frame time with just this many decimals marks a file as ours, so that
# a giant, a mouse or a sleeper is read back as it was written.
_OUR_DECIMALS = 21


def bvh_bytes(clip: Clip, *, standard_tpose: bool = True) -> bytes:
    """The zero pose is the rest pose. For SOMA, `standard_tpose=False` gives Kimodo's BONES-SEED convention instead."""
    if not (np.isfinite(clip.local_rotations).all() and np.isfinite(clip.local_translations_m).all()):
        raise ValueError("the clip holds numbers that are not finite")
    frame_time_s = Decimal(repr(1 / float(clip.fps)))
    soma_skeleton = as_soma(clip.skeleton)
    if soma_skeleton:
        clip = clip_with_floor_root(clip)
        if not standard_tpose:
            clip = _on_axes(clip, np.concatenate([np.eye(3)[None], _seed_axes(soma_skeleton)]))
    else:
        frame_time_s = round(frame_time_s, _OUR_DECIMALS)
        if clip.skeleton.parents.count(-1) > 1:  # Few readers take a second root.
            clip = clip_with_floor_root(clip)
        clip = _on_axes(clip, rotations.inverse(clip.skeleton.rest_pose[0]))

    longer_m = clip.local_translations_m.max(axis=0) - clip.skeleton.rest_offsets_m
    shorter_m = clip.skeleton.rest_offsets_m - clip.local_translations_m.min(axis=0)
    stretches_m = np.maximum(longer_m, shorter_m)
    translated = stretches_m.max(axis=-1) > _STILL_M
    translated[: 2 if soma_skeleton else 1] = True
    order = _depth_first(clip.skeleton)
    tracks = [clip.local_translations_m * _CM, _angles_deg(clip.local_rotations)]
    values = np.concatenate([track.reshape(len(clip), -1) for track in tracks], axis=-1)
    starts = [3 * (joint + turns * len(order)) for joint in order for turns in (0, 1) if turns or translated[joint]]
    joints = _describe(clip.skeleton, order, translated, end_sites=soma_skeleton is None)
    return format_bvh(
        BvhFile(joints, frame_time_s, values.take((np.array(starts)[:, None] + range(3)).ravel(), axis=1))
    )


def read_bvh(data: bytes) -> Clip:
    """In metres with +Y up, on the file's own joints. Kimodo's files come back on `SOMA77` or `SOMA30` itself."""
    file = parse_bvh(data)
    clip = _as_written(file)
    if file.frame_time_s.as_tuple().exponent == -_OUR_DECIMALS:
        return _scaled(clip, 1 / _CM)
    if on_soma := _on_soma(clip):
        return on_soma
    clip = _with_offsets_added(clip)
    clip = _scaled(clip, bvh_space.metres_per_unit(clip))
    return bvh_space.with_standing_rest_pose(_turned(clip, bvh_space.turn_to_y_up(clip)))


def _angles_deg(local_rotations: Floats) -> Floats:
    """`[T, J, 3]`. Most joints of a rig hold still, and need working out once."""
    moving = np.flatnonzero((local_rotations != local_rotations[0]).any(axis=0).any(axis=(1, 2)))
    angles_deg = np.degrees(euler.to_continuous_zyx_rad(local_rotations[:1])).repeat(len(local_rotations), axis=0)
    angles_deg[:, moving] = np.degrees(euler.to_continuous_zyx_rad(local_rotations.take(moving, axis=1)))
    return angles_deg


def _depth_first(skeleton: Skeleton) -> list[int]:
    paths: list[tuple[int, ...]] = []
    for joint, parent in enumerate(skeleton.parents):
        paths.append((*(paths[parent] if parent >= 0 else ()), joint))
    return sorted(range(len(skeleton)), key=paths.__getitem__)


def _describe(skeleton: Skeleton, order: list[int], translated: Bools, *, end_sites: bool) -> list[BvhJoint]:
    names = unique_names(re.sub(r"[\s{}\0]", "_", name) or "Joint" for name in skeleton.joint_names)
    places = {-1: -1} | {joint: place for place, joint in enumerate(order)}
    offsets_cm, tips_cm = (skeleton.rest_offsets_m * _CM).tolist(), (tip_offsets_m(skeleton) * _CM).tolist()
    offsets_cm[0] = [0.0, 0.0, 0.0]  # Some readers add a root's offset to its position, and some do not.
    parents = set(skeleton.parents)
    return [
        BvhJoint(
            names[joint],
            places[skeleton.parents[joint]],
            tuple(offsets_cm[joint]),
            POSITIONS + ROTATIONS if translated[joint] else ROTATIONS,
            tuple(tips_cm[joint]) if end_sites and joint not in parents else None,
        )
        for joint in order
    ]


def _as_written(file: BvhFile) -> Clip:
    """In the file's own unit and axes. Position channels take the place of the offset."""
    frames, joints = len(file.values), file.joints
    offsets = np.array([joint.offset for joint in joints])
    translations = np.tile(offsets, (frames, 1, 1))
    columns_by_order: dict[str, dict[int, list[int]]] = defaultdict(dict)
    start = 0
    for index, joint in enumerate(joints):
        columns = {channel: column for column, channel in enumerate(joint.channels, start)}
        start += len(columns)
        for axis, channel in enumerate(POSITIONS):
            if channel in columns:
                translations[:, index, axis] = file.values[:, columns.pop(channel)]
        columns_by_order["".join(channel[0] for channel in columns)][index] = list(columns.values())

    local_rotations = np.empty((frames, len(joints), 3, 3))
    for axes, columns_by_joint in columns_by_order.items():
        angles_deg = file.values[:, np.array(list(columns_by_joint.values()), dtype=int)]
        local_rotations[:, list(columns_by_joint)] = euler.from_euler(axes, np.radians(angles_deg))
    skeleton = TippedSkeleton(
        unique_names(joint.name for joint in joints),
        tuple(joint.parent for joint in joints),
        offsets,
        np.tile(np.eye(3), (len(joints), 1, 1)),
        np.array([joint.end_site or (0.0, 0.0, 0.0) for joint in joints]),
    )
    return Clip(skeleton, _fps(file.frame_time_s), local_rotations, translations)


def _fps(frame_time_s: Decimal) -> float:
    """The whole or NTSC rate that the frame time is a rounding of, if there is one."""
    seconds = float(frame_time_s)
    slack_s = min(max(10.0 ** int(frame_time_s.as_tuple().exponent), 1e-7 * seconds), 0.005 * seconds)
    whole = round(1 / seconds)
    rounded = (fps for fps in (whole, whole * 1000 / 1001) if abs(1 / fps - seconds) <= slack_s)
    return float(next(rounded, round(1 / seconds, 9)))


def _with_offsets_added(clip: Clip) -> Clip:
    """Some exporters count positions from the offset. Those start near zero, where no bone's end could be."""
    offsets, translations = clip.skeleton.rest_offsets_m, clip.local_translations_m
    moved = (translations[0] != offsets).any(axis=-1)
    is_root = np.array(clip.skeleton.parents) < 0
    added = np.zeros_like(offsets)
    for joints in (moved & is_root, moved & ~is_root):
        if np.linalg.norm(translations[0, joints]) < 0.05 * np.linalg.norm(offsets[joints]):
            added[joints] = offsets[joints]
    return replace(clip, local_translations_m=translations + added) if added.any() else clip


def _on_soma(clip: Clip) -> Clip | None:
    """The clip on SOMA itself, if that is its skeleton, in any metric unit and either convention, wrapped or not."""
    for skeleton in (soma.SOMA77, soma.SOMA30):
        wrappers = len(clip.skeleton) - len(skeleton)
        if wrappers not in (0, 1) or clip.skeleton.joint_names[wrappers:] != skeleton.joint_names:
            continue
        if clip.skeleton.parents[wrappers:] != tuple(parent + wrappers for parent in skeleton.parents):
            continue
        size = float(np.linalg.norm(clip.skeleton.rest_offsets_m[wrappers + 1 :]))
        clip = _scaled(clip, 10.0 ** round(math.log10(math.hypot(*skeleton.rest_offsets_m.flat) / max(size, 1e-9))))
        local_rotations, translations_m = clip.local_rotations[:, wrappers:], clip.local_translations_m[:, wrappers:]
        if wrappers:
            wrapper = clip.local_rotations[:, 0]
            local_rotations, translations_m = local_rotations.copy(), translations_m.copy()
            local_rotations[:, 0] = wrapper @ local_rotations[:, 0]
            translations_m[:, 0] = clip.root_positions_m + rotations.rotate(wrapper, translations_m[:, 0])
        bare = replace(skeleton, rest_offsets_m=clip.skeleton.rest_offsets_m[wrappers:])
        found = Clip(bare, clip.fps, local_rotations, translations_m)
        if not as_soma(found.skeleton):
            found = _on_axes(found, rotations.inverse(_seed_axes(skeleton)))
        if as_soma(found.skeleton):
            stretch_m = found.local_translations_m - found.skeleton.rest_offsets_m
            stretch_m[:, 0] = found.root_positions_m
            return Clip(skeleton, clip.fps, found.local_rotations, skeleton.rest_offsets_m + stretch_m)
    return None


def _seed_axes(skeleton: Skeleton) -> Floats:
    return soma.seed_rotations()[soma.SOMA77.indices(skeleton.joint_names)]


def _on_axes(clip: Clip, axes: Floats) -> Clip:
    """The same positions with each global rotation `G` made `G @ axes[joint]`. The zero pose is the new rest pose."""
    skeleton = clip.skeleton
    from_parent = rotations.inverse(np.concatenate([axes, np.eye(3)[None]])[list(skeleton.parents)])
    rebased = TippedSkeleton(
        skeleton.joint_names,
        skeleton.parents,
        rotations.rotate(from_parent, skeleton.rest_offsets_m),
        np.tile(np.eye(3), (len(skeleton), 1, 1)),
        rotations.rotate(rotations.inverse(axes), tip_offsets_m(skeleton)),
    )
    local_rotations = np.ascontiguousarray(from_parent) @ clip.local_rotations @ axes
    return Clip(rebased, clip.fps, local_rotations, rotations.rotate(from_parent, clip.local_translations_m))


def _scaled(clip: Clip, factor: float) -> Clip:
    return _transformed(clip, factor * np.eye(3))


def _turned(clip: Clip, turn: Floats) -> Clip:
    """Every joint's axes turn with the world's, so that a zero pose which stood in the file still stands."""
    if (turn == np.eye(3)).all():
        return clip
    return replace(_transformed(clip, turn), local_rotations=turn @ clip.local_rotations @ turn.T)


def _transformed(clip: Clip, matrix: Floats) -> Clip:
    old = clip.skeleton
    offsets_m, tips_m = old.rest_offsets_m @ matrix.T, tip_offsets_m(old) @ matrix.T
    skeleton = TippedSkeleton(old.joint_names, old.parents, offsets_m, old.rest_rotations, tips_m)
    return replace(clip, skeleton=skeleton, local_translations_m=clip.local_translations_m @ matrix.T)
