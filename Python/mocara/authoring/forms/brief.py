"""What the Lab's prompt panel holds. Unlike a request, it may be unfinished."""

import math
from dataclasses import dataclass, replace
from typing import Any

from mocara.authoring.game.stored_clips import Edit, StoredPose
from mocara.authoring.request import (
    FRAMES_PER_SECOND,
    MAX_PROMPT_CHARACTERS,
    MAX_SECONDS,
    MAX_SEGMENTS,
    MIN_SECONDS,
    Request,
    Travel,
)
from mocara.motion.hand_poses import HandPose
from mocara.runtime.errors import InputError

_NEW_BEAT_SECONDS = 2.0
_AS_IN_A_REQUEST = (
    *("candidate_count", "text_guidance", "constraint_guidance", "transition_frames", "in_place", "loop"),
    *("start_pose", "end_pose", "travel", "edit"),
)


@dataclass(frozen=True)
class BriefBeat:
    prompt: str = ""
    seconds: float = _NEW_BEAT_SECONDS
    left_hand: HandPose = "relaxed"
    right_hand: HandPose = "relaxed"

    @property
    def frame_count(self) -> int:
        return math.floor(self.seconds * FRAMES_PER_SECOND + 0.5)


@dataclass(frozen=True)
class Brief:
    beats: tuple[BriefBeat, ...] = (BriefBeat("A person walks forward", 3.0),)
    seed_is_fixed: bool = True
    seed: int = 1337
    candidate_count: int = 3
    text_guidance: float = 2.0
    constraint_guidance: float = 2.0
    transition_frames: int = 5
    in_place: bool = False
    loop: bool = False
    start_pose: StoredPose | None = None
    end_pose: StoredPose | None = None
    travel: Travel | None = None
    edit: Edit | None = None  # the beats then fill its gap, which fixes their lengths

    @classmethod
    def of(cls, request: Request) -> "Brief":
        beats = tuple(
            BriefBeat(
                beat.prompt, beat.duration, beat.left_hand or request.left_hand, beat.right_hand or request.right_hand
            )
            for beat in request.beats
        )
        return cls(beats, True, request.seed or 0, **{name: getattr(request, name) for name in _AS_IN_A_REQUEST})

    @property
    def seconds(self) -> float:
        return math.fsum(beat.seconds for beat in self.beats)

    @property
    def kept_frames(self) -> tuple[int, int]:
        """Of an edited clip, before and after the beats."""
        if self.edit is None:
            return 0, 0
        gap = self.edit.soma
        return gap.start, 1 if self.edit.kind == "loop" else gap.clip.frame_count - gap.stop  # a loop shows one lap

    @property
    def conditions(self) -> dict[str, str]:
        """A sentence for each field that has no control of its own, by that field."""
        said = {}
        for field, verb, pose in (("start_pose", "Starts", self.start_pose), ("end_pose", "Ends", self.end_pose)):
            if pose:
                said[field] = f"{verb} on {pose.original}, at {pose.time_s:.2f} s"
        if self.travel:
            pace = f"One gait cycle at {self.travel.speed:.2f} m/s and {self.travel.direction:g}°"
            said["travel"] = pace if self.travel.speed else "An idle, on the spot"
        if edit := self.edit:
            redone = f"Redoes frames {edit.soma.start} to {edit.soma.stop - 1} of"
            verb = {"redo": redone, "extend": "Extends", "bridge": "Bridges", "loop": "Loops"}[edit.kind]
            said["edit"] = f"{verb} {' and '.join(edit.originals)}"
        return said

    def editing(self, request: Request) -> "Brief":
        """With the same controls, for a request that redoes, extends or bridges a clip."""
        apart = replace(self, loop=False, start_pose=None, end_pose=None, travel=None)
        return replace(apart, beats=Brief.of(request).beats, edit=request.edit, in_place=request.in_place)

    def with_beat(self, index: int, **changes: Any) -> "Brief":
        """A duration is held to what the other beats leave of the limit."""
        if "seconds" in changes:
            self._require_free_lengths()
        beat = replace(self.beats[index], **changes)
        room_s = MAX_SECONDS - (self.seconds - self.beats[index].seconds)
        beat = replace(beat, seconds=max(min(beat.seconds, round(room_s, 9)), MIN_SECONDS))
        return replace(self, beats=(*self.beats[:index], beat, *self.beats[index + 1 :]))

    def with_new_beat(self, index: int) -> "Brief":
        self._require_free_lengths()
        room_s = round(MAX_SECONDS - self.seconds, 9)
        if len(self.beats) >= MAX_SEGMENTS or room_s < MIN_SECONDS:
            raise InputError(f"A take has up to {MAX_SEGMENTS} beats and {MAX_SECONDS} s. Remove or shorten a beat.")
        beat = BriefBeat(seconds=min(_NEW_BEAT_SECONDS, room_s))
        return replace(self, beats=(*self.beats[:index], beat, *self.beats[index:]))

    def without_beat(self, index: int) -> "Brief":
        self._require_free_lengths()
        if len(self.beats) == 1:
            raise InputError("A take needs one beat. Type over this one.")
        return replace(self, beats=self.beats[:index] + self.beats[index + 1 :])

    def with_beat_moved(self, index: int, new_index: int) -> "Brief":
        beats = list(self.beats)
        beats.insert(new_index, beats.pop(index))
        return replace(self, beats=tuple(beats))

    def body(self) -> dict[str, Any]:
        """The fields of a request."""
        for number, beat in enumerate(self.beats, 1):
            if (excess := len(beat.prompt) - MAX_PROMPT_CHARACTERS) > 0:
                raise InputError(f"Beat {number} is over {MAX_PROMPT_CHARACTERS} characters. Remove {excess}.")
        segments = [
            {"prompt": beat.prompt, "duration": beat.seconds}
            | {hand: pose for hand in ("left_hand", "right_hand") if (pose := getattr(beat, hand)) != "relaxed"}
            for beat in self.beats
        ]
        controls = {name: getattr(self, name) for name in _AS_IN_A_REQUEST}
        return {"segments": segments, "seed": self.seed if self.seed_is_fixed else None, **controls}

    def _require_free_lengths(self) -> None:
        if self.edit:
            raise InputError("The beats fill a gap in a clip, which fixes their length. Use the Clip menu for another.")
