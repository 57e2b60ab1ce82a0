"""A clip at another frame rate."""

from dataclasses import replace

import numpy as np

from mocara.motion.clip import Clip
from mocara.motion.frames import sampled, track_at


def resample(clip: Clip, fps: float) -> Clip:
    """Each pose keeps its time. The length is rounded to whole frames, and a frame past the end holds the last pose."""
    last = len(clip) - 1
    if fps == clip.fps or not last:
        return replace(clip, fps=fps)
    frames = np.arange(max(round(last * fps / clip.fps), 1) + 1) * clip.fps / fps
    return replace(
        sampled(clip, frames, fps),
        smooth_root_m=track_at(clip.smooth_root_m, frames),
        heading_cos_sin=track_at(clip.heading_cos_sin, frames),
    )
