"""Pins as users store and send them: Kimodo's constraint format. Metres, radians, frames of the whole clip."""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import zip_longest
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from mocara.authoring.validation import Strict, Whole

MAX_CONSTRAINTS = 256
MAX_CONSTRAINT_BYTES = 16 * 2**20
_MAX_HIPS_HEIGHT_M = 50

Part = Literal["LeftHand", "RightHand", "LeftFoot", "RightFoot", "Hips"]
_Metres = Annotated[float, Field(strict=True, ge=-10_000, le=10_000)]
_Small = Annotated[float, Field(strict=True, ge=-100, le=100)]


def _distinct(frames: list[int]) -> list[int]:
    [(frame, count)] = Counter(frames).most_common(1)
    if count > 1:
        raise ValueError(f"frame {frame} is listed twice, so one of its pins would be lost")
    return frames


def _whole_pose(joints: list[tuple[float, float, float]]) -> list[tuple[float, float, float]]:
    if len(joints) not in (30, 77):
        raise ValueError(f"a pose has 30 or 77 joints, not {len(joints)}")
    return joints


def _in_metres(position: tuple[float, float, float]) -> tuple[float, float, float]:
    if abs(position[1]) > _MAX_HIPS_HEIGHT_M:
        raise ValueError(f"the hips are {position[1]:g} m from the floor; positions are in metres, with +Y up")
    return position


def _direction(cos_sin: tuple[float, float]) -> tuple[float, float]:
    if not 0.5 < math.hypot(*cos_sin) < 1.5:
        raise ValueError("a heading is the cosine and the sine of an angle")
    return cos_sin


class _Constraint(Strict):
    frame_indices: Annotated[
        list[Annotated[Whole, Field(ge=0)]], Field(min_length=1, fail_fast=True), AfterValidator(_distinct)
    ]

    @model_validator(mode="after")
    def _one_row_a_frame(self) -> Self:
        for name, rows in self:
            if name != "joint_names" and isinstance(rows, list) and len(rows) != len(self.frame_indices):
                raise ValueError(f"{name} has {len(rows)} rows for {len(self.frame_indices)} frame_indices")
        return self


# `fail_fast` keeps a large, wholly wrong array from costing one error for each number.
_FloorPoints = Annotated[list[tuple[_Metres, _Metres]], Field(fail_fast=True)]
_Headings = Annotated[list[Annotated[tuple[_Small, _Small], AfterValidator(_direction)]], Field(fail_fast=True)]
_Pose = Annotated[list[tuple[_Small, _Small, _Small]], Field(fail_fast=True), AfterValidator(_whole_pose)]
_Hips = Annotated[tuple[_Metres, _Metres, _Metres], AfterValidator(_in_metres)]


class PathConstraint(_Constraint):
    type: Literal["root2d"]
    smooth_root_2d: _FloorPoints
    global_root_heading: _Headings | None = None


class PoseConstraint(_Constraint):
    type: Literal["fullbody", "left-hand", "right-hand", "left-foot", "right-foot", "end-effector"]
    local_joints_rot: Annotated[list[_Pose], Field(fail_fast=True)]
    root_positions: Annotated[list[_Hips], Field(fail_fast=True)]
    smooth_root_2d: _FloorPoints | None = None
    joint_names: Annotated[list[Part], Field(min_length=1, max_length=5)] | None = None

    @model_validator(mode="after")
    def _names_suit_the_type(self) -> Self:
        if (self.type == "end-effector") != (self.joint_names is not None):
            raise ValueError("joint_names goes with the type end-effector, and with no other")
        return self


Constraint = PathConstraint | PoseConstraint
Constraints = Annotated[list[Annotated[Constraint, Field(discriminator="type")]], Field(max_length=MAX_CONSTRAINTS)]


def _turn(xyzw: tuple[float, float, float, float]) -> tuple[float, float, float, float]:
    if not 0.5 < math.hypot(*xyzw) < 1.5:
        raise ValueError("a rotation is a quaternion of length 1")
    return xyzw


_Turns = Annotated[list[Annotated[tuple[_Small, _Small, _Small, _Small], AfterValidator(_turn)]], Field(fail_fast=True)]


class ExactPin(Strict):
    """A wrist, an ankle or the hips of one character, in that character's own world."""

    index: Annotated[Whole, Field(ge=0, lt=2**31)]  # reported with its error; the parts of one pose share it
    part: Part
    times_s: Annotated[list[Annotated[float, Field(strict=True, ge=0, le=600)]], Field(min_length=1, fail_fast=True)]
    positions_m: Annotated[list[tuple[_Metres, _Metres, _Metres]], Field(fail_fast=True)]
    rotations_xyzw: _Turns
    bones_xyzw: Annotated[dict[str, _Turns], Field(max_length=256, default_factory=dict)]  # in parents' axes
    grip: Annotated[bool, Field(strict=True)] = False  # ties a left hand to the right hand of the next pin

    @model_validator(mode="after")
    def _one_row_a_time(self) -> Self:
        counts = {len(self.positions_m), len(self.rotations_xyzw), *map(len, self.bones_xyzw.values())}
        if counts != {len(self.times_s)}:
            raise ValueError("positions_m, rotations_xyzw and each of bones_xyzw need a row for each of times_s")
        return self


class ExactPins(Strict):
    character: Annotated[str, Field(max_length=64)]  # its `shape_key`
    pins: Annotated[list[ExactPin], Field(fail_fast=True)]

    @model_validator(mode="after")
    def _a_grip_has_two_hands(self) -> Self:
        for left, right in zip_longest(self.pins, self.pins[1:]):
            if left.grip and not (
                right
                and (left.part, right.part) == ("LeftHand", "RightHand")
                and left.times_s == right.times_s == sorted(set(left.times_s))
            ):
                raise ValueError("a grip is a LeftHand pin, followed by a RightHand pin with the same rising times_s")
        return self


def frame_past_the_end(constraints: Iterable[Constraint], frame_count: int) -> str | None:
    """What to tell the user about the first pin that lies beyond a clip, if there is one."""
    for index, constraint in enumerate(constraints):
        if (last := max(constraint.frame_indices)) >= frame_count:
            return (
                f"constraints[{index}].frame_indices: frame {last} is past the clip's last frame, {frame_count - 1}. "
                "Move the pin or lengthen the clip."
            )
    return None
