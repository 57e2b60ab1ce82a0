"""Footsteps against contacts found from joint positions alone: `python -m devtools.footstep_report FOLDER... [RIG]`.

Each FOLDER is searched for NPZ takes. The two references share no code or labels with `motion.footsteps`.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from mocara.authoring.character_files import open_character
from mocara.motion import soma
from mocara.motion.arrays import Bools, Floats
from mocara.motion.body import Body, soma_body
from mocara.motion.clip import Clip
from mocara.motion.formats import read_clip
from mocara.motion.gameplay_data import gameplay_data
from mocara.motion.in_place import in_place
from mocara.motion.step_events import FEET
from mocara.retarget.finishing import retarget
from mocara.retarget.source import SOMA, on_soma

_SWING_M_S, _STOPPED_M_S = 0.6, 0.15
_RAISED_M, _LANDED_M = 0.04, 0.01
_SAME_STEP_FRAMES = 6


def stops(foot_m: Floats, fps: float) -> list[int]:
    """Where the ankle or toe `[T, 2, 3]` of a foot that has swung first stands still near the floor."""
    speeds_m_s = np.linalg.norm(np.diff(foot_m, axis=0), axis=-1) * fps
    stopped = ((speeds_m_s < _STOPPED_M_S) & (foot_m[:-1, :, 1] < 0.12)).any(axis=1)
    return _after(speeds_m_s.min(axis=1) > _SWING_M_S, stopped)


def touchdowns(foot_m: Floats, fps: float) -> list[int]:
    """Where a foot that was raised first comes within a centimetre of the height at which it then stands."""
    frames = []
    for stop in stops(foot_m, fps):
        start = max(stop - _SAME_STEP_FRAMES, 0)
        lifts_m = (foot_m[start : stop + 1, :, 1] - foot_m[stop : stop + 4, :, 1].min(axis=0)).min(axis=1)
        if lifts_m.max() > _RAISED_M:
            frames += [start + frame for frame in _after(lifts_m > _RAISED_M, lifts_m < _LANDED_M)[:1]]
    return frames


def _after(armed: Bools, fired: Bools) -> list[int]:
    frames, ready = [], False
    for frame, (arm, fire) in enumerate(zip(armed, fired, strict=True)):
        if ready and fire:
            frames.append(frame)
        ready = bool(arm) or (ready and not fire)
    return frames


def compare(
    seen: Clip, given: Clip, body: Body, reference: Callable[[Floats, float], list[int]]
) -> tuple[list[int | None], int]:
    """For each reference contact in `seen`, how many frames later its footstep in `given` is; and how many are left."""
    steps, feet_m = gameplay_data(given, body).footsteps, seen.positions_of_m(body.contact_joints)
    lags: list[int | None] = []
    for side, foot in enumerate(FEET):
        ours = [step.frame for step in steps if step.side == foot]
        for frame in reference(feet_m[:, 2 * side : 2 * side + 2], seen.fps):
            lag = min((each - frame for each in ours), key=abs, default=None)
            lags.append(lag if lag is not None and abs(lag) <= _SAME_STEP_FRAMES else None)
    return lags, len(steps) - sum(lag is not None for lag in lags)


def main() -> None:
    paths = list(map(Path, sys.argv[1:]))
    rigs, body = [open_character(path) for path in paths if path.is_file()], soma_body(soma.SOMA77)
    print("| Takes | As | Reference | Contacts | Within 1 frame | Within 2 | Missed | Other footsteps |")
    for folder in filter(Path.is_dir, paths):
        clips = [on_soma(read_clip(path)) for path in sorted(folder.rglob("*.npz"))]
        forms = {
            "generated": [(clip, clip, body) for clip in clips],
            "in place": [(clip, in_place(clip), body) for clip in clips],
            "BVH": [(clip, replace(clip, foot_contacts=None), body) for clip in clips],
            "BVH in place": [
                (clip, replace(in_place(clip), foot_contacts=None, removed_travel_m=None), body) for clip in clips
            ],
        }
        for rig in rigs:
            finished = [retarget(clip, SOMA, rig.humanoid).clip for clip in clips]
            forms[f"on {rig.rig.stem}"] = [(clip, clip, rig.humanoid.body) for clip in finished]
        for form, cases in forms.items():
            for reference in (stops, touchdowns):
                results = [compare(*case, reference) for case in cases]
                lags = [lag for each, _ in results for lag in each]
                within = [sum(lag is not None and abs(lag) <= most for lag in lags) for most in (1, 2)]
                others = sum(count for _, count in results) if reference is stops else ""
                cells = folder.name, form, reference.__name__, len(lags), *within, lags.count(None), others
                print("", *cells, "", sep=" | ")


if __name__ == "__main__":
    main()
