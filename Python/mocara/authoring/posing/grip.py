"""Two hands that hold one thing: the right hand leads, and the left keeps its place and angle in the right's axes."""

from dataclasses import dataclass

import numpy as np

from mocara.motion import rotations
from mocara.motion.arrays import Floats
from mocara.motion.body import Body
from mocara.motion.clip import Clip
from mocara.motion.two_bone import reach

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
