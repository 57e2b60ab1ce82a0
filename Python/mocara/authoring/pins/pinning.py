"""From stored constraints to the pins that the maths works with."""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from pydantic import BaseModel, TypeAdapter

from mocara.authoring.pins.constraints import (
    MAX_CONSTRAINT_BYTES,
    Constraint,
    Constraints,
    ExactPins,
    PathConstraint,
    frame_past_the_end,
)
from mocara.authoring.record import record_of
from mocara.authoring.validation import validate
from mocara.motion import rotations, soma
from mocara.motion.clip import Clip
from mocara.motion.files.rules import as_soma
from mocara.motion.pins import PathPin, Pin, PosePin
from mocara.retarget.character import Humanoid
from mocara.retarget.character_pins import CharacterPin, on_character, shape_key
from mocara.runtime.errors import InputError
from mocara.runtime.files import read_json

_PARTS = {
    "fullbody": None,
    "left-hand": ("LeftHand",),
    "right-hand": ("RightHand",),
    "left-foot": ("LeftFoot",),
    "right-foot": ("RightFoot",),
}


class _ConstraintsFile(BaseModel):
    """What matters here of a request. A bare list is read as its constraints."""

    constraints: Constraints
    character_pins: ExactPins | None = None
    in_place: bool = False


@dataclass(frozen=True, eq=False)
class TakePins:
    on_soma: list[Pin] = field(default_factory=list)  # their frames count at SOMA's rate, whatever the clip's
    exact: ExactPins | None = None

    def on(self, target: Humanoid) -> list[CharacterPin]:
        """The exact ones on the character that they were made on, and SOMA's on any other."""
        if self.exact is None or self.exact.character != shape_key(target):
            return on_character(self.on_soma, target)
        return [
            CharacterPin(
                pin.index,
                pin.part,
                np.array(pin.times_s),
                np.array(pin.positions_m),
                rotations.from_xyzw(np.array(pin.rotations_xyzw)),
                {name: rotations.from_xyzw(np.array(xyzw)) for name, xyzw in pin.bones_xyzw.items()},
                pin.grip,
            )
            for pin in self.exact.pins
        ]


def to_pin(constraint: Constraint) -> Pin:
    frames = np.array(constraint.frame_indices)
    if isinstance(constraint, PathConstraint):
        heading = constraint.global_root_heading
        return PathPin(frames, np.array(constraint.smooth_root_2d), None if heading is None else np.array(heading))
    vectors_rad = np.array(
        [
            pose if len(pose) == len(soma.SOMA30) else [pose[joint] for joint in soma.SOMA30_IN_SOMA77]
            for pose in constraint.local_joints_rot
        ]
    )
    hips_m = np.array(constraint.root_positions)
    poses = Clip.rigid(soma.SOMA30, soma.FPS, rotations.from_rotation_vectors(vectors_rad), hips_m)
    root_xz_m = hips_m[:, ::2] if constraint.smooth_root_2d is None else np.array(constraint.smooth_root_2d)
    parts = tuple(dict.fromkeys(constraint.joint_names)) if constraint.joint_names else _PARTS[constraint.type]
    return PosePin(frames, root_xz_m, poses, parts)


def print_warning(line: str) -> None:
    print(f"Warning: {line}", file=sys.stderr)


def pins_for(clip_path: Path, clip: Clip, constraints_path: Path | None) -> list[Pin]:
    return take_pins(clip_path, clip, constraints_path).on_soma


def take_pins(
    clip_path: Path, clip: Clip, constraints_path: Path | None, warn: Callable[[str], None] = print_warning
) -> TakePins:
    """The pins of a constraints file. Without one, a take has those of the record beside it."""
    if constraints_path:
        return read_pins(constraints_path, clip)
    if (record := record_of(clip_path)) is None or as_soma(clip.skeleton) is None:
        return TakePins()
    try:
        return read_pins(record, clip)
    except InputError as error:  # the clip itself is still of use
        warn(f"The pins of {clip_path.name} are left out. {error}")
        return TakePins()


def read_pins(path: Path, clip: Clip) -> TakePins:
    """The pins of a constraints file, a request or a record, for the clip that they were made for."""
    stored = read_json(path, 4 * MAX_CONSTRAINT_BYTES)  # the limit does not count indentation
    if isinstance(stored, dict) and isinstance(stored.get("request"), dict):
        stored = stored["request"]
    if not isinstance(stored, dict):
        stored = {"constraints": stored}
    elif "constraints" not in stored:
        raise InputError(f"{path} must hold a list of constraints, in [ ], or a request that has one.")
    body = validate(TypeAdapter(_ConstraintsFile), stored)
    if body.constraints and (as_soma(clip.skeleton) is None or round(clip.fps, 2) != soma.FPS):
        raise InputError(f"The pins in {path} need a SOMA clip at {soma.FPS} frames a second. Use it as generated.")
    if body.constraints and body.in_place and clip.removed_travel_m is None:
        raise InputError("The clip plays in place and has lost its travel, so its pins cannot be met. Use its .npz.")
    if problem := frame_past_the_end(body.constraints, len(clip)):
        raise InputError(problem)
    return TakePins([to_pin(constraint) for constraint in body.constraints], body.character_pins)


def first_heading_rad(pins: Sequence[Pin]) -> float:
    """Where the last pin that gives frame 0 a heading faces, or else 0. The model must be told this apart."""
    for pin in reversed(pins):
        for row in np.flatnonzero(pin.frames == 0):
            if isinstance(pin, PosePin):
                return float(soma.heading_rad(pin.poses)[row])
            if pin.heading_cos_sin is not None:
                cos, sin = pin.heading_cos_sin[row]
                return math.atan2(sin, cos)
    return 0.0
