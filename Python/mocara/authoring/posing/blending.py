"""How much each key counts on a frame, and the offset that a bone's keys make together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mocara.authoring.posing.keys import Keys, PoseKey
from mocara.motion import rotations
from mocara.motion.arrays import Floats, Ints
from mocara.motion.frames import ease


@dataclass(frozen=True, eq=False)
class Offsets:
    """For B bones on T frames."""

    bones: list[str]
    turns: Floats  # [B, T, 3, 3], in each bone's own axes
    moves_m: Floats  # [B, T, 3], in the world
    bent_moves_m: Floats  # [B, T, 3]: the part of `moves_m` that is made by two-bone IK


def influence(keys: Sequence[PoseKey], frames: Floats | Ints) -> Floats:
    """`[K, T]`, from 0 to 1."""
    first, ease_in, hold, ease_out = np.array([(k.frame, k.ease_in, k.hold, k.ease_out) for k in keys]).T[..., None]
    away = np.maximum(
        (first - frames) / np.maximum(ease_in, 1), (frames - (first + hold - 1)) / np.maximum(ease_out, 1)
    )
    return ease(1 - away)


def blend(keys: Keys, frames: Floats | Ints, met: Keys = ()) -> Offsets:
    """The offsets of the bones that have a key near these frames, less what the clip has already `met`."""
    first, last = float(frames.min()), float(frames.max())
    near = [key for key in keys if first - key.hold - key.ease_out < key.frame < last + key.ease_in + 1]
    bones = sorted({key.bone for key in near})
    if not near:
        return Offsets([], np.zeros((0, len(frames), 3, 3)), *np.zeros((2, 0, len(frames), 3)))
    near = unmet(near, met)
    owners, all_weights = np.array([bones.index(key.bone) for key in near]), influence(near, frames)
    all_xyzw = np.array([key.turn_xyzw for key in near])
    all_moves_m = np.array([(*key.move_m, *(key.move_m if key.two_bone_ik else (0, 0, 0))) for key in near])
    mean_xyzw, strengths = np.empty((len(bones), len(frames), 4)), np.empty((len(bones), len(frames), 1))
    moves_m = np.empty((len(bones), len(frames), 6))
    for row in range(len(bones)):
        own = owners == row
        weights, xyzw = all_weights[own].T, all_xyzw[own]  # [T, K], [K, 4]
        strongest = weights.shape[1] - 1 - weights[:, ::-1].argmax(axis=1)  # of equals, the later
        full = weights.max(axis=1, keepdims=True) == 1
        weights = np.where(full, np.arange(len(xyzw)) == strongest[:, None], weights)
        totals = weights.sum(axis=1, keepdims=True)
        shorter_way = np.where(xyzw[strongest] @ xyzw.T < 0, -1, 1)
        mean_xyzw[row] = np.where(totals > 0, (weights * shorter_way) @ xyzw, (0, 0, 0, 1))
        strengths[row], moves_m[row] = np.minimum(totals, 1), weights @ all_moves_m[own] / np.maximum(totals, 1)
    turns_rad = rotations.to_rotation_vectors(rotations.from_xyzw(mean_xyzw)) * strengths
    return Offsets(bones, rotations.from_rotation_vectors(turns_rad), moves_m[..., :3], moves_m[..., 3:])


def unmet(keys: Sequence[PoseKey], met: Keys) -> list[PoseKey]:
    """Each key, less the offset that the `met` keys have on its frame.

    A regenerated clip has taken the poses of its keys, and they would count twice if they were added to it again.
    """
    bones = {key.bone for key in keys}
    if not (met := tuple(key for key in met if key.bone in bones)):
        return list(keys)
    frames, columns = np.unique([key.frame for key in keys], return_inverse=True)
    done = blend(met, frames)
    if not (changed := [index for index, key in enumerate(keys) if key.bone in done.bones]):
        return list(keys)
    cells = [done.bones.index(keys[index].bone) for index in changed], columns[changed]
    turns = rotations.from_xyzw(np.array([keys[index].turn_xyzw for index in changed]))
    xyzw = rotations.to_xyzw(rotations.inverse(done.turns[cells]) @ turns).tolist()
    moves_m = (np.array([keys[index].move_m for index in changed]) - done.moves_m[cells]).tolist()
    left = list(keys)
    for index, turn_xyzw, move_m in zip(changed, xyzw, moves_m, strict=True):
        left[index] = replace(keys[index], turn_xyzw=tuple(turn_xyzw), move_m=tuple(move_m))
    return left
