"""The bones of a pinned pose, which SOMA's fewer joints and hinged elbows cannot all carry through the model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mocara.motion import rotations
from mocara.motion.arrays import Floats, Ints
from mocara.motion.clip import Clip
from mocara.motion.smoothing import spread
from mocara.retarget.character_pins import CharacterPin, bone_joints, pinned_frames

_FADE_S = (0.1, 0.1)


def with_pinned_bones(clip: Clip, pins: Sequence[CharacterPin], held_frames: Ints | None = None) -> Clip:
    """The change fades around the pinned frames, and leaves the held ones. Of two pins at one time, the later wins."""
    wanted: dict[int, dict[float, Floats]] = {}
    for pin in pins:
        for joint, turns in bone_joints(pin, clip).items():
            wanted.setdefault(joint, {}).update(zip(pinned_frames(pin, clip).tolist(), turns, strict=True))
    if not wanted:
        return clip
    local_rotations, keys = clip.local_rotations.copy(), np.arange(len(clip))
    held = np.isin(keys, () if held_frames is None else held_frames)
    for joint, by_frame in wanted.items():
        frames, own = np.array(sorted(by_frame)), local_rotations[:, joint]
        before, after = np.floor(frames).astype(int), np.ceil(frames).astype(int)
        played = rotations.slerp(own[before], own[after], frames - before)
        misses_rad = rotations.to_rotation_vectors(rotations.inverse(played) @ np.array([by_frame[f] for f in frames]))
        changes_rad = np.stack([np.interp(keys, frames, axis) for axis in misses_rad.T], axis=-1) * ~held[:, None]
        changes_rad = spread(changes_rad, held | np.isin(keys, [before, after]), clip.fps, _FADE_S)
        local_rotations[:, joint] = own @ rotations.from_rotation_vectors(changes_rad)
    return replace(clip, local_rotations=local_rotations)
