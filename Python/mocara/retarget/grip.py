"""Two hands that hold one thing: the right hand leads, and the left keeps its place and angle in the right's axes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from mocara.motion import rotations
from mocara.motion.arrays import Floats
from mocara.motion.body import Body
from mocara.motion.clip import Clip
from mocara.motion.two_bone import reach
from mocara.retarget.character_pins import CharacterPin

MIN_SPACING_M = 0.01
_EASY_REACH = 0.98  # of an arm's length; an elbow snaps on the last of it
_REACH_STEPS = 20
_WHIP_M_S = 12


@dataclass(frozen=True, eq=False)
class Grip:
    """Where the wrists go, in the world. Left, then right."""

    positions_m: Floats  # [2, T, 3]
    rotations: Floats  # [2, T, 3, 3]

    def held(self, clip: Clip, body: Body) -> Clip:
        for arm, positions_m, turns in zip(body.arms, self.positions_m, self.rotations, strict=True):
            clip = reach(clip, body, arm, positions_m, turns)
        return clip

    def whipped_frame(self, fps: float) -> int | None:
        """Where the hands circle each other faster than arms can, as when a wrist flicks on a wide grip."""
        speeds_m_s = fps * np.linalg.norm(np.diff(self.positions_m[0] - self.positions_m[1], axis=0), axis=-1)
        return int(speeds_m_s.argmax()) + 1 if speeds_m_s.max(initial=0) > _WHIP_M_S else None


def grip_of(clip: Clip, body: Body) -> Grip:
    """The grip that the clip has on its first frame, about the moving midpoint between its hands."""
    arms, kept = clip.of_joints(arm.end for arm in body.arms)
    joints = np.searchsorted(kept, body.arms)
    arms_m = arms.positions_m[:, joints].swapaxes(0, 1)  # [2, T, shoulder to wrist, 3]
    wrists_m, (left, right) = arms_m[:, :, 2], arms.global_rotations[:, joints[:, 2]].swapaxes(0, 1)
    first_m = wrists_m[0, 0] - wrists_m[1, 0]
    if np.linalg.norm(first_m) < MIN_SPACING_M:
        first_m = MIN_SPACING_M * rotations.unit(arms_m[0, 0, 0] - arms_m[1, 0, 0])
    turns = right @ right[0].T
    halves_m = np.array([0.5, -0.5])[:, None, None] * (turns @ first_m)
    return Grip(_within_reach(wrists_m.mean(axis=0) + halves_m, arms_m), np.stack([turns @ left[0], right]))


def grips_on_keys(pins: Sequence[CharacterPin], fps: float) -> list[CharacterPin]:
    """With each grip pinned on the keys of a clip at this rate. Hands that are met only between keys drift on them."""
    on_keys = list(pins)
    for place, (left, right) in enumerate(pairwise(pins)):
        if left.grip:
            on_keys[place : place + 2] = [
                _giving_way(pin, pins[place + 2 :], fps) for pin in _on_keys(left, right, fps)
            ]
    return [pin for pin in on_keys if len(pin.times_s)]


def _giving_way(pin: CharacterPin, later: Sequence[CharacterPin], fps: float) -> CharacterPin:
    """Without the keys on each side of a later pin on the same hand."""
    taken = np.round([time_s * fps for each in later if each.part == pin.part for time_s in each.times_s], 4)
    free = ~np.isin(np.rint(pin.times_s * fps), [np.floor(taken), np.ceil(taken)])
    return pin.at_rows(free)


def _on_keys(left: CharacterPin, right: CharacterPin, fps: float) -> list[CharacterPin]:
    frames = left.times_s * fps
    keys = np.arange(round(frames[0]), round(frames[-1]) + 1)
    rows = np.asarray(np.interp(keys, frames, np.arange(len(frames))))
    before, after, shares = np.floor(rows).astype(int), np.ceil(rows).astype(int), rows % 1
    turns = rotations.slerp(right.rotations[before], right.rotations[after], shares)
    turned = turns @ rotations.inverse(right.rotations[before])
    middles_m, halves_m = (left.positions_m + right.positions_m) / 2, (left.positions_m - right.positions_m) / 2
    middles_m = middles_m[before] + shares[:, None] * (middles_m[after] - middles_m[before])
    sides_m = rotations.rotate(turned, halves_m[before])
    return [
        replace(left, times_s=keys / fps, positions_m=middles_m + sides_m, rotations=turned @ left.rotations[before]),
        replace(right, times_s=keys / fps, positions_m=middles_m - sides_m, rotations=turns),
    ]


def _within_reach(wrists_m: Floats, arms_m: Floats) -> Floats:
    """Both wrists move together, and only where an arm would be too short."""
    shoulders_m = arms_m[:, :, 0]
    lengths_m = np.linalg.norm(np.diff(arms_m, axis=2), axis=-1).sum(axis=-1)
    limits_m = np.maximum(_EASY_REACH * lengths_m, np.linalg.norm(arms_m[:, :, 2] - shoulders_m, axis=-1))
    for _ in range(_REACH_STEPS):
        away_m = wrists_m - shoulders_m
        excess_m = np.maximum(np.linalg.norm(away_m, axis=-1) - limits_m, 0)
        wrists_m = wrists_m - (rotations.unit(away_m) * excess_m[..., None]).mean(axis=0)
    return wrists_m
