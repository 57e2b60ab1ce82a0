"""The work that is timed, as requests."""

from typing import Any

Json = dict[str, Any]

_POSE = [[0.0, 0.0, 0.0]] * 30
_PINS = [
    {"type": "root2d", "frame_indices": [40, 80], "smooth_root_2d": [[0.0, 0.1], [0.1, 0.2]]},
    {"type": "fullbody", "frame_indices": [149], "local_joints_rot": [_POSE], "root_positions": [[0.1, 1.01, 0.3]]},
]
PROMPT = "A person walks forward."
HEADLINE = "5 s"
SEQUENCE = "60 s of 12 prompts"


def _beats(*seconds: float) -> list[Json]:
    return [{"prompt": f"{PROMPT} Beat {beat}.", "duration": each} for beat, each in enumerate(seconds)]


CASES: dict[str, Json] = {
    HEADLINE: {"segments": _beats(5)},
    "2 s": {"segments": _beats(2)},
    "10 s": {"segments": _beats(10)},
    "5 s with pins": {"segments": _beats(5), "constraints": _PINS},
    "5 s, 4 candidates": {"segments": _beats(5), "candidate_count": 4},
    SEQUENCE: {"segments": _beats(*[5] * 12)},
}
