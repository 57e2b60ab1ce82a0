"""Making a loop of any clip: a bridge from its end into its own start, which is then cut off again."""

from typing import Any

from mocara.authoring.clip_edits import bridge
from mocara.authoring.originals import Original
from mocara.authoring.request import Request
from mocara.motion.clip import Clip
from mocara.motion.frames import cut

_LEAD_S = 0.3  # of the start is shown, so that the new motion arrives at its speed as well as its pose


def close_loop(original: Original, seconds: float, **fields: Any) -> Request:
    start = Original(cut(original.own, slice(_lead_frames(original))), original.humanoid, original.name)
    return bridge(original, start, seconds, **fields)


def one_lap(bridged: Clip, original: Original) -> Clip:
    """From `close_loop`'s take, finished on the original's character. Its last frame repeats its first."""
    return cut(bridged, slice(len(bridged) - _lead_frames(original) + 1))


def _lead_frames(original: Original) -> int:
    return min(max(round(_LEAD_S * original.clip.fps), 2), len(original.clip))
