"""A short exercise that moves each part of a body in turn, by which a mapping can be judged. No model makes it."""

from functools import cache
from itertools import pairwise

import numpy as np

from mocara.motion import rotations
from mocara.motion.clip import Clip
from mocara.motion.soma import FPS, SOMA77
from mocara.retarget.roles import FINGERS, SIDES
from mocara.retarget.source import SOMA

_Turns = dict[str, tuple[float, float, float]]  # rotation vectors in degrees from the T-pose, by SOMA's joint
_MOVE_FRAMES, _STEP_FRAMES = 20, 32


def _on(side: str, **turns: tuple[float, float, float]) -> _Turns:
    """They are given for the left."""
    sign = 1 if side == "Left" else -1
    return {side + joint: (x, sign * y, sign * z) for joint, (x, y, z) in turns.items()}


def _both(**turns: tuple[float, float, float]) -> _Turns:
    return _on("Left", **turns) | _on("Right", **turns)


_STANDING = _both(Arm=(0, 0, -76), ForeArm=(0, -12, 0))
_FISTS = _both(**{f"Hand{finger}{bone}": (0, 0, -75) for finger in FINGERS[1:] for bone in (2, 3, 4)})
_STEPS: list[tuple[str, _Turns]] = [
    ("Stand", {}),
    *((f"Raise the {side.lower()} arm", _on(side, Shoulder=(0, 0, 15), Arm=(0, 0, 55))) for side in SIDES),
    ("Bend the elbows and make fists", _both(ForeArm=(0, -100, 0)) | _FISTS),
    ("Squat", _both(Arm=(0, -75, 0), Leg=(-80, 0, 0), Shin=(105, 0, 0), Foot=(-25, 0, 0)) | {"Spine1": (25, 0, 0)}),
    ("Stand", {}),
    ("Lift the left knee", _on("Left", Leg=(-85, 0, 0), Shin=(95, 0, 0))),
    ("Rise on the toes", _both(Foot=(35, 0, 0), ToeBase=(-35, 0, 0))),
    ("Lift the right knee", _on("Right", Leg=(-85, 0, 0), Shin=(95, 0, 0))),
    ("Twist and look to the left", dict.fromkeys(("Spine1", "Spine2", "Chest", "Neck1", "Head"), (0, 16, 0))),
    ("Spread the arms", _both(Arm=(0, 0, 0), ForeArm=(0, 0, 0))),
]


def caption(frame: int) -> str:
    """What the figure should be doing."""
    return _STEPS[frame // _STEP_FRAMES][0]


@cache
def trial_motion() -> Clip:
    """On SOMA77. It loops, and the lower toe stays on its spot."""
    poses_deg = np.zeros((len(_STEPS), len(SOMA77), 3))
    for pose_deg, (_, turns) in zip(poses_deg, _STEPS, strict=True):
        for joint, turn_deg in (_STANDING | turns).items():
            pose_deg[SOMA77.index(joint)] = turn_deg
    shares = (0.5 - 0.5 * np.cos(np.pi * np.minimum(np.arange(_STEP_FRAMES) / _MOVE_FRAMES, 1)))[:, None, None]
    turns_deg = np.concatenate([start + shares * (end - start) for start, end in pairwise([poses_deg[-1], *poses_deg])])
    local_rotations = rotations.from_rotation_vectors(np.radians(turns_deg))

    toes = list(SOMA.body.toes)
    toes_m = Clip.rigid(SOMA77, FPS, local_rotations, np.zeros((len(turns_deg), 3))).positions_of_m(toes)
    hips_m = SOMA.aligned.positions_m[toes] - toes_m  # where each toe would have the hips be
    return Clip.rigid(SOMA77, FPS, local_rotations, hips_m[np.arange(len(hips_m)), hips_m[..., 1].argmax(axis=1)])
