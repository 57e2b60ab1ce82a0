"""Hand poses on SOMA77, and their blending over time. The models move no fingers."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mocara.motion import rotations
from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip
from mocara.motion.frames import ease
from mocara.motion.hand_poses import HandPose
from mocara.motion.soma import SOMA77, relaxed_rotations

BLEND_S = 0.3
FINGER_JOINTS = {
    side: np.flatnonzero(SOMA77.lineage[:, SOMA77.index(f"{side}Hand")])[1:].tolist() for side in ("Left", "Right")
}


class HandSpan(NamedTuple):
    frames: int
    left: HandPose
    right: HandPose


class _Shape(NamedTuple):
    """A left hand in the T-pose: the fingers run along +X, the palm faces -Y and the thumb is towards +Z."""

    thumb: tuple[tuple[float, float, float], ...]  # where its three bones point
    # From the index out, in degrees: the spread towards the thumb, then the bend in the palm and at each joint.
    fingers: tuple[tuple[float, float, float, float, float], ...]


_CLOSED = (-1, 1, 84, 102, 58), (-3, 4, 84, 100, 58), (-8, 8, 82, 96, 58)
_THUMB_ACROSS = (0.70, -0.62, 0.35), (0.72, -0.52, -0.45), (0.22, -0.16, -0.96)
_SHAPES: dict[HandPose, _Shape] = {
    "fist": _Shape(_THUMB_ACROSS, ((0, 0, 84, 102, 55), *_CLOSED)),
    "point": _Shape(((0.66, -0.68, 0.25), (0.62, -0.50, -0.60), (0.25, -0.18, -0.95)), ((0, 0, 6, 3, 2), *_CLOSED)),
    "open": _Shape(
        ((0.68, -0.22, 0.70), (0.70, -0.05, 0.71), (0.62, 0.02, 0.78)),
        ((10, 0, 0, 3, 0), (0, 0, 0, 3, 0), (-9, 0, 0, 3, 0), (-20, 0, 0, 3, 0)),
    ),
    "grip": _Shape(  # around a handle of about 3.5 cm
        ((0.48, -0.80, 0.36), (0.62, -0.76, -0.18), (0.80, -0.22, -0.56)),
        ((2, 0, 42, 62, 38), (0, 1, 48, 66, 42), (-2, 3, 50, 62, 40), (-6, 6, 46, 52, 38)),
    ),
}
_MIRROR = np.diag([-1.0, 1.0, 1.0])


@cache
def hand_rotations(side: str, pose: HandPose) -> Floats:
    """`[24, 3, 3]`: the local rotations of `FINGER_JOINTS[side]`."""
    if pose == "relaxed":
        return relaxed_rotations()[FINGER_JOINTS[side]]
    if side == "Right":
        return _MIRROR @ hand_rotations("Left", pose) @ _MIRROR
    shape, turns = _SHAPES[pose], np.tile(np.eye(3), (len(SOMA77), 1, 1))
    carried = np.eye(3)
    for joint, direction in enumerate(shape.thumb, SOMA77.index("LeftHandThumb1")):
        turns[joint] = rotations.swing(SOMA77.rest_offsets_m[joint + 1], carried.T @ direction)
        carried = carried @ turns[joint]
    for finger, (spread_deg, *bends_deg) in zip(("Index", "Middle", "Ring", "Pinky"), shape.fingers, strict=True):
        palm = SOMA77.index(f"LeftHand{finger}1")
        turns[palm : palm + 4] = rotations.from_rotation_vectors(np.radians(bends_deg)[:, None] * (0, 0, -1))
        turns[palm + 1] = rotations.about_up(np.radians(-spread_deg)) @ turns[palm + 1]
    return turns[FINGER_JOINTS[side]]


def with_hands(clip: Clip, spans: Sequence[HandSpan], loop: bool = False) -> Clip:
    """A SOMA77 clip whose fingers hold each span's pose, and ease to the next around the frame where it starts.

    The spans are stretched to the clip's length. A loop eases back to its first pose by its last frame.
    """
    edges = np.cumsum([0, *(span.frames for span in spans)], dtype=float)
    edges *= len(clip) / edges[-1]
    local_rotations = clip.local_rotations.copy()
    for side, poses in ("Left", [span.left for span in spans]), ("Right", [span.right for span in spans]):
        track = np.tile(hand_rotations(side, poses[0]), (len(clip), 1, 1, 1))
        for (old, new), (start, end) in zip(
            pairwise([*poses, poses[0] if loop else poses[-1]]), _blends(edges, clip.fps), strict=True
        ):
            if new != old:
                ends = hand_rotations(side, old), hand_rotations(side, new)
                frames = np.arange(int(np.ceil(start)), int(np.ceil(end)))
                shares = ((frames - start) / (end - start))[:, None]
                track[frames] = rotations.slerp(*ends, ease(shares))
                track[int(np.ceil(end)) :] = ends[1]
        local_rotations[:, FINGER_JOINTS[side]] = track
    return replace(clip, local_rotations=local_rotations)


def _blends(edges: Floats, fps: float) -> list[tuple[float, float]]:
    """The frames between which each span gives way to the next. None passes a span's middle, so every pose is met."""
    reaches = np.minimum(np.maximum(np.diff(edges) - 1, 0) / 2, BLEND_S * fps / 2)
    inner = [(edge - 0.5 - before, edge - 0.5 + after) for edge, before, after in zip(
        edges[1:-1], reaches[:-1], reaches[1:], strict=True
    )]  # fmt: skip
    last = round(edges[-1]) - 1
    return [*inner, (max(last - BLEND_S * fps, (edges[-2] + last) / 2), last)]
