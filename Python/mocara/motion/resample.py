"""A clip at another frame rate."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip


def resample(clip: Clip, fps: float) -> Clip:
    """Each pose keeps its time. The length is rounded to whole frames, and a frame past the end holds the last pose."""
    last = len(clip) - 1
    if fps == clip.fps or not last:
        return replace(clip, fps=fps)
    count = max(round(last * fps / clip.fps), 1) + 1
    places = np.minimum(np.arange(count) * clip.fps / fps, last)  # in the old frames
    before = np.minimum(places.astype(int), last - 1)

    def blended(track: Floats) -> Floats:
        shares = (places - before).reshape(-1, *[1] * (track.ndim - 1))
        return track[before] + shares * (track[before + 1] - track[before])

    # Joint by joint: SciPy holds the GIL, and one long call would stall the editor from a background thread.
    local_rotations = np.tile(clip.local_rotations[0], (count, 1, 1, 1))
    for joint in np.flatnonzero((clip.local_rotations != clip.local_rotations[0]).any(axis=(0, 2, 3))):
        keys = Rotation.from_matrix(np.array(clip.local_rotations[:, joint], dtype=float))
        local_rotations[:, joint] = Slerp(np.arange(last + 1), keys)(places).as_matrix()
    return Clip(
        clip.skeleton,
        fps,
        local_rotations,
        blended(clip.local_translations_m),
        None if clip.foot_contacts is None else clip.foot_contacts[np.rint(places).astype(int)],
        None if clip.smooth_root_m is None else blended(clip.smooth_root_m),
        None if clip.heading_cos_sin is None else blended(clip.heading_cos_sin),
        None if clip.removed_travel_m is None else blended(clip.removed_travel_m),
    )
