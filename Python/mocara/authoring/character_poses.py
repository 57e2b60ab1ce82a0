"""Poses of the user's own character as the fields of a request: SOMA's for the model, and exact ones for finishing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mocara.motion import rotations, soma
from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip
from mocara.motion.pins import PART_JOINTS
from mocara.retarget.character import Humanoid
from mocara.retarget.character_pins import CharacterPin, part_joint, shape_key
from mocara.retarget.source import SOMA
from mocara.retarget.transfer import size_ratio, transfer

Json = dict[str, Any]
_TYPES = {"LeftHand": "left-hand", "RightHand": "right-hand", "LeftFoot": "left-foot", "RightFoot": "right-foot"}
_DECIMALS = 5


@dataclass(frozen=True, eq=False)
class PinnedPoses:
    """In the take's world: the floor is at 0, and the take starts near the origin."""

    times_s: Floats  # [K], which need not fall on the model's frames
    poses: Clip  # K frames on the character
    parts: tuple[str, ...] | None = None  # keys of PART_JOINTS; None is the full body
    on_soma: Clip | None = None  # the same on SOMA77, if a retargeter made it; else our own transfer does
    bones: Sequence[int] = ()  # joints of a full body whose own turns are met too


def pin_fields(pinned: Sequence[PinnedPoses], character: Humanoid, frame_count: int) -> Json:
    """A pin's error is reported under its index in `pinned`. Of two on one part at one time, the later wins."""
    if not pinned:
        return {"constraints": []}
    rows: dict[str | None, dict[int, tuple[Floats, Floats]]] = {None: {}}  # full bodies first, so that parts win
    exact = []
    for index, each in enumerate(pinned):
        on_soma = soma.to_soma30(transfer(each.poses, character, SOMA) if each.on_soma is None else each.on_soma)
        frames = np.clip(np.rint(each.times_s * soma.FPS), 0, frame_count - 1).astype(int).tolist()
        poses = zip(rotations.to_rotation_vectors(on_soma.local_rotations), on_soma.root_positions_m, strict=True)
        by_frame = dict(zip(frames, poses, strict=True))
        for kind in each.parts or (None,):
            rows.setdefault(kind, {}).update(by_frame)
        exact += [_exact(index, part, each, character) for part in each.parts or PART_JOINTS]
    return {
        "constraints": [_constraint(kind, by_frame) for kind, by_frame in rows.items() if by_frame],
        "character_pins": {"character": shape_key(character), "pins": exact},
        "thin_pins": True,
    }


def path_constraint(times_s: Floats, xz_m: Floats, character: Humanoid, headings_rad: Floats | None = None) -> Json:
    """Points `[K, 2]` on the character's floor. Of several that fall on one frame, the first is kept."""
    frames, rows = np.unique(np.rint(times_s * soma.FPS).astype(int), return_index=True)
    points_m = xz_m[rows] * size_ratio(character, SOMA)
    constraint = {"type": "root2d", "frame_indices": frames.tolist(), "smooth_root_2d": _rounded(points_m)}
    if headings_rad is not None:
        constraint["global_root_heading"] = _rounded(np.stack([np.cos(headings_rad), np.sin(headings_rad)], -1)[rows])
    return constraint


def exact_pin(pin: CharacterPin) -> Json:
    return {
        "index": pin.index,
        "part": pin.part,
        "times_s": pin.times_s.astype(float).tolist(),
        "positions_m": _rounded(pin.positions_m),
        "rotations_xyzw": _rounded(rotations.to_xyzw(pin.rotations)),
        "bones_xyzw": {name: _rounded(rotations.to_xyzw(turns)) for name, turns in pin.bones.items()},
        "grip": pin.grip,
    }


def _constraint(part: str | None, by_frame: dict[int, tuple[Floats, Floats]]) -> Json:
    vectors_rad, hips_m = map(np.array, zip(*by_frame.values(), strict=True))
    kind: Json = {"type": "end-effector", "joint_names": [part]}
    if part is None or part in _TYPES:
        kind = {"type": _TYPES[part] if part else "fullbody"}
    poses = {"local_joints_rot": _rounded(vectors_rad), "root_positions": _rounded(hips_m)}
    return {**kind, "frame_indices": list(by_frame), **poses}


def _exact(index: int, part: str, pinned: PinnedPoses, character: Humanoid) -> Json:
    chain, _ = pinned.poses.of_joints([part_joint(character.body, part)])
    names = character.skeleton.joint_names
    bones = {names[joint]: pinned.poses.local_rotations[:, joint] for joint in pinned.bones if part == "Hips"}
    place_m, turns = chain.positions_m[:, -1], chain.global_rotations[:, -1]
    return exact_pin(CharacterPin(index, part, pinned.times_s, place_m, turns, bones))


def _rounded(values: Floats) -> list[Any]:
    rows: list[Any] = np.round(values.astype(float), _DECIMALS).tolist()
    return rows
