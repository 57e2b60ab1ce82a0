"""Finding the fingers of a hand."""

import numpy as np

from mocara.motion import rotations
from mocara.motion.arrays import Floats
from mocara.motion.body import Limb
from mocara.motion.rotations import length
from mocara.retarget.figure import Figure, angle_deg
from mocara.retarget.hints import Hints
from mocara.retarget.roles import FINGERS, MAX_PHALANGES

_MIN_THUMB_DEG = 22


def find_fingers(figure: Figure, hints: Hints, arm: Limb) -> tuple[dict[str, tuple[int, ...]], dict[str, int]]:
    """Each finger's joints from the knuckle out, and the metacarpals, by name."""
    runs = _runs(figure, hints, arm)
    named = {name: [run for run in runs if hints[name][run].any()] for name in FINGERS}
    by_name = {name: found[0] for name, found in named.items() if len(found) == 1}
    if len({run[-1] for run in by_name.values()}) < max(len(by_name), min(len(runs), len(FINGERS))):
        by_name = _by_place(figure, arm, runs)

    fingers, metacarpals = {}, {}
    for name, run in by_name.items():
        shared = {joint for other in by_name.values() if other is not run for joint in other}
        own = [joint for joint in run if joint not in shared]
        if name != "Thumb" and len(own) > 1 and _in_palm(figure, arm.end, own):
            metacarpals[name] = own.pop(0)
        fingers[name] = tuple(own[:MAX_PHALANGES])
    return {name: fingers[name] for name in FINGERS if name in fingers}, metacarpals


def _runs(figure: Figure, hints: Hints, arm: Limb) -> list[list[int]]:
    """The runs of bones from the wrist that may be fingers. Two may share a first bone in the palm."""
    wrist, forearm_m = arm.end, figure.span_m(arm.middle, arm.end)
    arm_m = figure.depth_m[wrist] - figure.depth_m[arm.upper]
    extents_m = figure.bone_m + figure.reach_m

    def branches(joint: int, least_m: float) -> list[int]:
        return [child for child in figure.children[joint] if figure.reach_m[child] > 0 and extents_m[child] > least_m]

    runs, children = [], branches(wrist, 0.06 * arm_m)
    most_m = (1.1 if len(children) > 2 else 0.7) * arm_m  # A long bone alone is more likely a sword than a finger.
    for child in children:
        if extents_m[child] < most_m and not hints["Extra"][child]:
            forks = branches(child, 0.45 * extents_m[child])
            runs += [figure.path(wrist, figure.farthest[start]) for start in (forks if len(forks) > 1 else [child])]
    runs = [run for run in runs if angle_deg(_tip_m(figure, run) - figure.positions_m[wrist], forearm_m) < 115]
    if len(runs) > len(FINGERS):  # A prop or a cuff is the one least like the rest.
        sizes = np.log([[len(run), float(length(_tip_m(figure, run) - figure.positions_m[wrist]))] for run in runs])
        oddness = np.abs(sizes - np.median(sizes, axis=0)).sum(axis=1)
        runs = [runs[at] for at in np.argsort(oddness, kind="stable")[: len(FINGERS)]]
    return runs


def _tip_m(figure: Figure, run: list[int]) -> Floats:
    return figure.tips_m[run[-1]]


def _in_palm(figure: Figure, wrist: int, run: list[int]) -> bool:
    return bool(length(figure.span_m(wrist, run[0])) < length(figure.span_m(run[0], run[1])))


def _by_place(figure: Figure, arm: Limb, runs: list[list[int]]) -> dict[str, list[int]]:
    """The thumb stands apart, and its second joint is nearest the wrist. The others follow in order from it."""
    if not runs:
        return {}
    wrist_m = figure.positions_m[arm.end]
    own = [[joint for joint in run if sum(joint in other for other in runs) == 1] for run in runs]
    seconds_m = np.array([figure.positions_m[run[1]] if len(run) > 1 else _tip_m(figure, run) for run in own]) - wrist_m
    directions = rotations.unit(seconds_m)
    others = directions.sum(axis=0) - directions if len(runs) > 2 else figure.span_m(arm.middle, arm.end)
    apart_deg = angle_deg(directions, others)
    thumb = int(np.argmax(apart_deg - 40 * np.log(length(seconds_m) + 1e-12)))
    has_thumb = len(runs) == len(FINGERS) or apart_deg[thumb] > _MIN_THUMB_DEG

    rest = [at for at in range(len(runs)) if at != thumb or not has_thumb]
    if has_thumb:
        rest.sort(key=lambda at: float(angle_deg(directions[at], directions[thumb])))
    else:
        rest.sort(key=lambda at: -directions[at, 2])
    names = ("Middle",) if len(rest) == 1 else FINGERS[1:]
    found = {name: runs[at] for name, at in zip(names, rest, strict=False)}
    return {"Thumb": runs[thumb], **found} if has_thumb else found
