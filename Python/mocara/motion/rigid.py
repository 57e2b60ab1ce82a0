"""Moving a whole clip as one rigid body."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from mocara.motion import rotations
from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip


def transformed(clip: Clip, turns: Floats, shifts_m: ArrayLike) -> Clip:
    """Turned about the origin and then shifted: by `[3, 3]` and `[3]`, or frame by frame."""
    roots, turns = np.array(clip.skeleton.parents) < 0, turns[..., None, :, :]
    local_rotations, translations_m = clip.local_rotations.copy(), clip.local_translations_m.copy()
    local_rotations[:, roots] = turns @ local_rotations[:, roots]
    translations_m[:, roots] = rotations.rotate(turns, translations_m[:, roots]) + np.asarray(shifts_m)[..., None, :]
    return replace(clip, local_rotations=local_rotations, local_translations_m=translations_m)


def twist_rad(turns: Floats) -> Floats:
    """`[...]`: the part of each rotation that is about the vertical."""
    return np.arctan2(turns[..., 0, 2] - turns[..., 2, 0], turns[..., 0, 0] + turns[..., 2, 2])
