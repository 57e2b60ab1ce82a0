"""Holding a character's planted feet and meeting its pins, which is the heart of finishing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mocara.motion.arrays import Bools, Floats, Ints
from mocara.motion.cleanup.floors import floors_m
from mocara.motion.cleanup.goals import Goals, JointGoal
from mocara.motion.cleanup.planting import foot_steps_m, stances
from mocara.motion.cleanup.solver import solve
from mocara.motion.clip import Clip
from mocara.retarget.character import Humanoid
from mocara.retarget.character_pins import CharacterPin, joint_goals
from mocara.retarget.pinned_bones import with_pinned_bones

_ON_THE_FLOOR_LEGS = 0.03  # a stance that comes this near the floor is on it; a higher one is on a stair


@dataclass(frozen=True, eq=False)
class Planting:
    target: Humanoid
    strength: float
    pins: Sequence[CharacterPin]
    lifts_m: Floats  # [T, 4]: how far the source's contact joints are above their standing heights, at this size

    def within(self, frames: slice, fps: float) -> "Planting":
        """For these frames alone, which count from 0."""
        pins = []
        for pin in self.pins:
            at = np.clip(pin.times_s * fps, 0, len(self.lifts_m) - 1)
            if (rows := (frames.start - 1 < at) & (at < frames.stop)).any():
                pins.append(replace(pin.at_rows(rows), times_s=pin.times_s[rows] - frames.start / fps))
        return replace(self, pins=pins, lifts_m=self.lifts_m[frames])

    def planted(self, clip: Clip, held_frames: Ints | None = None) -> Clip:
        """The clip travels, and has its contacts."""
        body, strength, contacts = self.target.body, self.strength, clip.foot_contacts
        assert contacts is not None
        clip = with_pinned_bones(clip, self.pins, held_frames)
        joints = joint_goals(self.pins, clip, body)
        if not strength and not joints:
            return clip
        heights_m = clip.positions_m[..., 1]
        lowest_m = floors_m(clip, body, contacts, joints, held_frames)
        lowest_m -= (1 - strength) * (lowest_m - heights_m).max(axis=0, initial=0)
        feet_m = heights_m[:, body.contact_joints]
        wished_m = feet_m + strength * (self._heights_m(contacts, joints) - feet_m)
        held = {} if held_frames is None else dict.fromkeys(body.main_joints, held_frames)
        steps_m = foot_steps_m(clip, body, contacts, strength)
        return solve(clip, body, Goals(steps_m, lowest_m, wished_m, joints, held_frames=held))

    def _heights_m(self, contacts: Bools, pins: Sequence[JointGoal]) -> Floats:
        """`Goals.foot_heights_m`: planted joints are as far above the character's soles as above the source's."""
        body, lifts_m = self.target.body, np.where(contacts, self.lifts_m, np.nan)
        if body.toes[0] == body.legs[0].end:
            lifts_m[:, 1::2] = np.nan
        for side, frames in stances(contacts):
            stance = lifts_m[frames, 2 * side : 2 * side + 2]
            pinned = [goal.frames for goal in pins if goal.joint == body.legs[side].end]
            if any(((frames.start - 1 < at) & (at < frames.stop + 1)).any() for at in pinned):
                stance[:] = np.nan  # the pin says how high
            elif (lowest_m := np.nanmin(stance)) < _ON_THE_FLOOR_LEGS * self.target.leg_length_m:
                stance -= lowest_m
        return body.standing_heights_m + lifts_m
