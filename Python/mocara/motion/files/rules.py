"""What all motion files share: their limits, their joint names, and knowing SOMA when they hold it."""

from collections.abc import Iterable
from itertools import count

import numpy as np

from mocara.motion.skeleton import Skeleton
from mocara.motion.soma import SOMA30, SOMA77

MAX_FILE_BYTES = 512 * 2**20
MAX_JOINTS = 2_000
MAX_JOINT_FRAMES = 4_000_000
MAX_MAGNITUDE = 1e7
MIN_FPS, MAX_FPS = 1, 2_000
SOMA_TOLERANCE_M = 1e-4


def as_soma(skeleton: Skeleton) -> Skeleton | None:
    """`SOMA77` or `SOMA30` itself, if `skeleton` is a copy of it. Where the hips rest does not matter."""
    for soma in (SOMA77, SOMA30):
        if skeleton is soma or (
            (skeleton.joint_names, skeleton.parents) == (soma.joint_names, soma.parents)
            and np.abs(skeleton.rest_offsets_m - soma.rest_offsets_m)[1:].max() < SOMA_TOLERANCE_M
            and np.abs(skeleton.rest_rotations - soma.rest_rotations).max() < 1e-6
        ):
            return soma
    return None


def unique_names(names: Iterable[str]) -> tuple[str, ...]:
    """The names, with `_2`, `_3`... after repeats. Case is ignored, as it is in Unreal."""
    names = list(names)
    reserved = {name.casefold() for name in names}
    unique: dict[str, str] = {}
    for name in names:
        if name.casefold() in unique:
            name = next(free for number in count(2) if (free := f"{name}_{number}").casefold() not in reserved)
            reserved.add(name.casefold())
        unique[name.casefold()] = name
    return tuple(unique.values())
