"""Which pinned frames the model is shown. It does best with few, and clean-up meets the rest."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from mocara.motion.arrays import Ints
from mocara.motion.pins import Pin, PosePin

MAX_SHOWN_FRAMES = 19  # of each type, in one pass of the model


def thinned(pins: Sequence[Pin], pass_frame_counts: Sequence[int]) -> list[Pin]:
    """Paths stay whole."""
    edges, poses = np.cumsum([0, *pass_frame_counts]), [pin for pin in pins if isinstance(pin, PosePin)]
    shown = {}
    for parts in {pin.parts for pin in poses}:
        frames = np.unique(np.concatenate([pin.frames for pin in poses if pin.parts == parts]))
        shown[parts] = np.concatenate([_spread(frames[a:b]) for a, b in pairwise(np.searchsorted(frames, edges))])
    kept = [_only(pin, shown[pin.parts]) if isinstance(pin, PosePin) else pin for pin in pins]
    return [pin for pin in kept if pin]


def _spread(frames: Ints) -> Ints:
    """Each next frame is the farthest from those chosen, so lone poses and the ends of holds come first."""
    if len(frames) <= MAX_SHOWN_FRAMES:
        return frames
    chosen, gaps = [frames[0]], frames - frames[0]
    while len(chosen) < MAX_SHOWN_FRAMES:
        chosen.append(frames[gaps.argmax()])
        gaps = np.minimum(gaps, np.abs(frames - chosen[-1]))
    return np.array(chosen)


def _only(pin: PosePin, frames: Ints) -> PosePin | None:
    if not len(rows := np.flatnonzero(np.isin(pin.frames, frames))):
        return None
    return replace(pin, frames=pin.frames[rows], root_xz_m=pin.root_xz_m[rows], poses=pin.poses.poses_at(rows))
