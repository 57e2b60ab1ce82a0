"""Kinematic checks of whether a five-second SOMA30 clip shows an action.

They judge the decoded skeleton and share no code with the rules that label training crops.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.ndimage import binary_opening

from mocara.motion import rotations, soma
from mocara.motion.arrays import Bools, Floats
from mocara.motion.clip import Clip


class Facts:
    """Metres, seconds and degrees. Tracks by side are `[T, 2]`, left first; turning left is positive."""

    def __init__(self, clip: Clip) -> None:
        def joint(name: str) -> Floats:
            return clip.positions_m[:, clip.skeleton.index(name)]

        def pair(name: str) -> Floats:
            return np.stack([joint(f"Left{name}"), joint(f"Right{name}")], axis=1)

        def speed(track: Floats) -> Floats:
            return np.linalg.norm(soma.velocities_m_s(track, clip.fps), axis=-1)

        hips, heading_rad = joint("Hips"), np.unwrap(soma.heading_rad(clip))
        to_body = rotations.from_rotation_vectors(-heading_rad[:, None] * (0, 1, 0))
        self.leftward, _, self.ahead = rotations.rotate(to_body, soma.velocities_m_s(hips, clip.fps)).mean(axis=0)
        self.travel = np.linalg.norm((hips[-1] - hips[0])[::2])
        self.turn = np.degrees(heading_rad[-10:].mean() - heading_rad[0])
        self.hips, self.head = hips[:, 1], joint("Head")[:, 1]
        self.lean = np.degrees(np.arccos(rotations.unit(joint("Neck1") - hips)[:, 1]))
        self.hands, self.ankles = pair("Hand")[..., 1], pair("Foot")[..., 1]
        self.clearance = pair("ToeBase")[..., 1].min(axis=1)
        self.arms = rotations.rotate(to_body[:, None], pair("Hand") - pair("Arm"))
        self.fingers = rotations.rotate(to_body[:, None], pair("HandMiddleEnd") - pair("ForeArm"))
        self.hand_speeds, self.foot_speeds = speed(pair("Hand") - hips[:, None]), speed(pair("Foot"))
        self.feet_ahead = rotations.rotate(to_body, pair("Foot").mean(axis=1) - hips)[:, 2]
        self.strides = _reversals(rotations.rotate(to_body, joint("LeftFoot") - joint("RightFoot"))[:, 2], 0.25)
        self.upright = self.hips.min() > 0.8 and self.lean.max() < 35


def _reversals(track: Floats, least: float) -> int:
    """How often the track turns back by at least `least`."""
    count, direction, extreme = -1, 0.0, track[0]
    for value in track:
        if (value - extreme) * direction > 0:
            extreme = value
        elif abs(value - extreme) > least:
            count, direction, extreme = count + 1, np.sign(value - extreme), value
    return max(count, 0)


def _waving(f: Facts) -> list[bool]:
    """By side: standing, the hand is held above the shoulder for two thirds of a second, going to and fro."""
    raised = binary_opening(f.arms[..., 1] > 0.03, np.ones((20, 1)))
    standing = f.upright and f.travel < 0.5 and f.foot_speeds.mean() < 0.15
    return [
        bool(standing and up.any() and _reversals(f.fingers[up, side, 0], 0.06) >= 3)
        for side, up in enumerate(raised.T)
    ]


def _kicking(f: Facts) -> Bools:
    """By side: the foot is thrown above the knee while the other one stands."""
    thrown = (f.ankles > 0.55) & (f.ankles[:, ::-1] < 0.2) & (f.hips[:, None] > 0.7)
    return thrown.any(axis=0) & (f.foot_speeds.max(axis=0) > 3) & (f.travel < 3)


def _punches(f: Facts) -> bool:
    """A bent arm straightens fast, to end out in front at shoulder height, with the feet down."""
    reach, after = np.linalg.norm(f.arms, axis=-1), f.arms[8:]
    out = (reach[8:] > 0.47) & (reach[8:] - reach[:-8] > 0.14) & (np.abs(after[..., 1]) < 0.22) & (after[..., 2] > 0.25)
    return bool((out.any(axis=0) & (f.hand_speeds.max(axis=0) > 2)).any() and f.ankles.max() < 0.4 and f.travel < 2.5)


def _dances(f: Facts) -> bool:
    """Hands and feet keep moving without going anywhere much. Any lively footwork passes."""
    busy = (f.hand_speeds.max(axis=1) > 0.5).mean() > 0.6 and (f.foot_speeds.max(axis=1) > 0.3).mean() > 0.3
    return bool(busy and f.travel < 2.5 and abs(f.ahead) < 0.45 and f.hips.mean() > 0.8 and f.ankles.max() < 0.9)


def _sideways(f: Facts, sign: int = 0) -> bool:
    pace = sign * f.leftward if sign else abs(f.leftward)
    return bool(pace > max(0.2, 2 * abs(f.ahead)) and abs(f.turn) < 60 and f.upright)


def _turns(f: Facts, sign: int) -> bool:
    return bool(50 < sign * f.turn < 150 and f.upright)


def _seated(f: Facts) -> Bools:
    """Low, with the feet out in front, where no one could stay without a seat."""
    return (f.hips > 0.3) & (f.hips < 0.75) & (f.feet_ahead > 0.25) & (f.lean < 45)


CHECKS: dict[str, Callable[[Facts], object]] = {
    "walk": lambda f: 0.5 < f.ahead < 2 and abs(f.turn) < 45 and f.strides >= 4 and f.upright and f.head.mean() > 1.48
    and f.clearance.max() < 0.08,
    "run": lambda f: f.ahead > 2 and abs(f.turn) < 60 and f.strides >= 8 and f.clearance.max() > 0.05,
    "backward": lambda f: -f.ahead > max(0.25, 2 * abs(f.leftward)) and abs(f.turn) < 60 and f.upright,
    "sideways": _sideways,
    "turn_left": partial(_turns, sign=1),
    "turn_right": partial(_turns, sign=-1),
    "jump": lambda f: ((f.clearance > 0.12) & (f.hips > 1.08)).sum() >= 3 and f.clearance.min() < 0.05 and f.travel < 4,
    "sit": lambda f: _seated(f)[-15:].all(),
    "wave": lambda f: any(_waving(f)),
    "punch": _punches,
    "kick": lambda f: _kicking(f).any(),
    "dance": _dances,
    "idle": lambda f: f.travel < 0.15 and f.hand_speeds.mean() < 0.15 and f.ankles.max() < 0.15 and f.upright
    and f.arms[..., 1].max() < -0.2,
    "squat": lambda f: ((f.hips < 0.65) & (f.feet_ahead < 0.3) & (f.lean < 60)).sum() >= 5 and f.travel < 0.8
    and f.ankles.max() < 0.3,
    "pick_up": lambda f: f.hands.min() < 0.45 and f.head[f.hands.min(axis=1).argmin() :].max() > 1.35
    and f.lean.max() > 40 and f.clearance.max() < 0.1,
    "sneak": lambda f: 0.15 < f.ahead < 1.3 and f.strides >= 2 and 0.9 < f.head.mean() < 1.48 and f.travel > 0.75,
    "wave_left": lambda f: _waving(f) == [True, False],
    "wave_right": lambda f: _waving(f) == [False, True],
    "kick_left": lambda f: list(_kicking(f)) == [True, False],
    "kick_right": lambda f: list(_kicking(f)) == [False, True],
    "sideways_left": partial(_sideways, sign=1),
    "sideways_right": partial(_sideways, sign=-1),
}  # fmt: skip


def passed(clip: Clip) -> set[str]:
    """The names of all checks that the clip passes."""
    facts = Facts(clip)
    return {name for name, check in CHECKS.items() if check(facts)}
