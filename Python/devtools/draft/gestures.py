"""Common gestures that the corpus lacks, keyed by formula on top of a captured stance or walk.

Directions are the left arm's, on the chest's axes: left, up, forward.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from mocara.motion import rotations
from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip
from mocara.motion.soma import FPS, SOMA30

Vector = tuple[float, float, float]
_STILL = (0.0, 0.0, 0.0)
_MIRROR = np.diag([-1.0, 1.0, 1.0])

# Upper arm, forearm and palm; then how far the first two swing, and how many times a second.
_ARM_POSES: dict[str, tuple[Vector, Vector, Vector, Vector, Vector, float]] = {
    "wave": ((0.85, 0.0, 0.42), (0.12, 1, 0.2), (0, 0, 1), (0.0, -0.07, -0.04), (0.42, 0, 0), 1.9),
    "raise": ((0.35, 0.9, 0.25), (0.02, 1, 0.02), (-0.3, 0, 1), _STILL, _STILL, 1.0),
    "cheer": ((0.65, 0.6, 0.3), (0.1, 1, 0.1), (-0.6, 0, 0.8), (-0.1, 0.3, 0), (0.1, 0, 0), 1.6),
    "clap": ((0.15, -0.82, 0.55), (-0.27, 0.45, 0.78), (-1, 0, 0), (0.05, 0, 0), (0.2, 0, 0), 2.6),
    "point": ((0.15, -0.03, 1), (-0.02, 0.15, 1), (-0.7, -0.7, 0), _STILL, _STILL, 1.0),
    "salute": ((0.85, 0.1, 0.5), (-0.82, 0.56, 0.02), (-0.3, -0.8, 0.3), _STILL, _STILL, 1.0),
}


def gesture(name: str, base: Clip, rng: np.random.Generator) -> Clip:
    """`base` making the gesture from soon after its start, again and again with pauses. See `GESTURES`."""
    time_s = np.arange(len(base)) / FPS
    strength, start_s = np.zeros(len(base)), rng.uniform(0.6, 1.2)
    while start_s < time_s[-1] - 2:
        end_s = start_s + rng.uniform(2.0, 4.5)
        strength += expit((time_s - start_s) * rng.uniform(7, 10)) * expit((end_s - time_s) * rng.uniform(5.5, 8))
        start_s = end_s + rng.uniform(1.6, 2.6)
    beats_rad = 2 * np.pi * rng.uniform(0.85, 1.15) * (time_s + 0.04 * np.sin(time_s * rng.uniform(1.5, 3)))
    local_rotations = base.local_rotations.copy()
    for joint, target in GESTURES[name](base, beats_rad, rng).items():
        rest = local_rotations[:, SOMA30.index(joint)]
        turn_rad = rotations.to_rotation_vectors(rotations.inverse(rest) @ target)
        rest[:] = rest @ rotations.from_rotation_vectors(strength[:, None] * turn_rad)
    return Clip.rigid(SOMA30, FPS, local_rotations, base.root_positions_m)


Keys = Callable[[Clip, Floats, np.random.Generator], dict[str, Floats]]  # local rotations by joint


def _arms(pose: str, *, both: bool = False) -> Keys:
    def keys(base: Clip, beats_rad: Floats, rng: np.random.Generator) -> dict[str, Floats]:
        upper, fore, palm, upper_swing, fore_swing, rate_hz = (np.array(part) for part in _ARM_POSES[pose])
        upper = upper + (0, rng.uniform(-0.3, 0.55) if pose == "wave" else rng.uniform(-0.05, 0.05), 0)  # noqa: RUF005
        swing, lagging = (np.sin(rate_hz * beats_rad - lag_rad)[:, None] for lag_rad in (0, 0.7))
        arm = _frame(upper + swing * upper_swing, np.cross(fore + swing * fore_swing, upper + swing * upper_swing))
        hand = _frame(fore + swing * fore_swing + 0.5 * lagging * fore_swing * (pose == "wave"), -palm)
        # The forearm takes half of the twist that turns the palm.
        forearm = _frame(fore + swing * fore_swing, arm[..., 1] + hand[..., 1])
        collar = rotations.from_rotation_vectors(np.array([0, 0, 0.25 * max(upper[1] + 0.3, 0)]))
        left = {
            "Shoulder": collar,
            "Arm": collar.T @ arm,
            "ForeArm": rotations.inverse(arm) @ forearm,
            "Hand": rotations.inverse(forearm) @ hand,
        }
        right = {f"Right{joint}": _MIRROR @ turn @ _MIRROR for joint, turn in left.items() if both}
        return {f"Left{joint}": turn for joint, turn in left.items()} | right

    return keys


def _head(centre_rad: Vector, swing_rad: Vector) -> Keys:
    def keys(base: Clip, beats_rad: Floats, rng: np.random.Generator) -> dict[str, Floats]:
        turn = rotations.from_rotation_vectors(np.add(centre_rad, np.sin(1.5 * beats_rad)[:, None] * swing_rad) / 2)
        return {joint: base.local_rotations[:, SOMA30.index(joint)] @ turn for joint in ("Neck2", "Head")}

    return keys


def _frame(along: Floats, up: Floats) -> Floats:
    """A left arm bone's rotation: its X runs `along`, and its Y is as near `up` as it can be."""
    return rotations.from_6d(np.concatenate(np.broadcast_arrays(along, up), axis=-1))


GESTURES: dict[str, Keys] = {
    **{name: _arms(name) for name in ("wave", "raise", "point", "salute")},
    **{name: _arms(name, both=True) for name in ("cheer", "clap")},
    "wave both": _arms("wave", both=True),
    "nod": _head((0.12, 0, 0), (0.25, 0, 0)),
    "shake": _head(_STILL, (0, 0.45, 0)),
}
