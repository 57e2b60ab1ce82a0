"""Clips and poses as a request carries them, so that its record needs no other file. `clip_packing` fills them."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from mocara.authoring.validation import Number, Strict, Whole

MAX_STORED_BYTES = 16 * 2**20  # as text, of all the clips in one request
MAX_JOINTS = 2_000
MAX_JOINT_FRAMES = 4_000_000
SOMA_JOINTS, SOMA_FPS = 77, 30

_Joints = Annotated[list[Annotated[Whole, Field(ge=-1, lt=MAX_JOINTS)]], Field(max_length=MAX_JOINTS, fail_fast=True)]
_Name = Annotated[str, Field(max_length=255)]


class StoredClip(Strict):
    """`numbers` is little-endian float64 in base64, in the order and shapes of `shapes`. Rotations are x, y, z, w."""

    version: Literal[1] = 1
    fps: Annotated[Number, Field(ge=1, le=2_000)]
    frame_count: Annotated[Whole, Field(ge=1, le=MAX_JOINT_FRAMES)]
    joint_names: Annotated[list[_Name], Field(min_length=1, max_length=MAX_JOINTS, fail_fast=True)]
    parents: _Joints
    turning: _Joints  # the joints that have a rotation for each frame; the others hold their first
    sliding: _Joints  # the same for translations
    in_place: bool
    numbers: Annotated[str, Field(max_length=MAX_STORED_BYTES, repr=False)]

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        frames, joints = self.frame_count, len(self.joint_names)
        return {
            "rest_rotations": (joints, 4),
            "rest_offsets_m": (joints, 3),
            "tip_offsets_m": (joints, 3),
            "first_rotations": (joints, 4),
            "first_translations_m": (joints, 3),
            "rotations": (frames, len(self.turning), 4),
            "translations_m": (frames, len(self.sliding), 3),
            "foot_contacts": (frames, 4),
            "removed_travel_m": (frames if self.in_place else 0, 3),
        }

    @model_validator(mode="after")
    def _is_a_skeleton(self) -> Self:
        joints = len(self.joint_names)
        if len(self.parents) != joints or any(parent >= joint for joint, parent in enumerate(self.parents)):
            raise ValueError("parents must give each joint one that comes before it, or -1")
        if not all(0 <= joint < joints for joint in (*self.turning, *self.sliding)):
            raise ValueError("turning and sliding must list joints of the skeleton")
        if joints * self.frame_count > MAX_JOINT_FRAMES:
            raise ValueError(f"frames times joints is over {MAX_JOINT_FRAMES:,}. Use a shorter part of the clip.")
        return self

    def check_is_soma(self) -> None:
        if (len(self.joint_names), self.fps) != (SOMA_JOINTS, SOMA_FPS):
            raise ValueError(f"soma must have SOMA's {SOMA_JOINTS} joints, at {SOMA_FPS} frames a second")


class StoredCanvas(Strict):
    """A clip of the final length, whose frames from `start` up to `stop` are to be made anew."""

    clip: StoredClip
    start: Annotated[Whole, Field(ge=0)]
    stop: Whole

    @model_validator(mode="after")
    def _has_a_gap(self) -> Self:
        if not self.start < self.stop <= self.clip.frame_count or self.stop - self.start == self.clip.frame_count:
            raise ValueError("start and stop must mark some of the clip's frames, but not all")
        return self


class Edit(Strict):
    kind: Literal["redo", "extend", "bridge", "loop"]
    originals: Annotated[list[_Name], Field(max_length=2)]  # their names
    soma: StoredCanvas
    own: StoredCanvas | None = None  # on the original's skeleton and at its rate, if those are not SOMA's

    @property
    def clips(self) -> list[StoredClip]:
        return [canvas.clip for canvas in (self.soma, self.own) if canvas]

    @model_validator(mode="after")
    def _sides_agree(self) -> Self:
        self.soma.clip.check_is_soma()
        sides = {(each.start > 0, each.stop < each.clip.frame_count) for each in (self.soma, self.own) if each}
        if len(sides) > 1 or len({clip.in_place for clip in self.clips}) > 1:
            raise ValueError("soma and own must be the same edit")
        return self


class StoredPose(Strict):
    original: _Name
    time_s: Annotated[Number, Field(ge=0)]  # in that clip
    soma: StoredClip
    own: StoredClip | None = None

    @property
    def clips(self) -> list[StoredClip]:
        return [clip for clip in (self.soma, self.own) if clip]

    @model_validator(mode="after")
    def _is_one_frame(self) -> Self:
        self.soma.check_is_soma()
        if any(clip.frame_count != 1 or clip.in_place for clip in self.clips):
            raise ValueError("a pose is one frame, with no travel")
        return self
