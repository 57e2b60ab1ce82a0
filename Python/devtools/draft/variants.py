"""More motion from each capture. Most captures are far shorter than a request, and fast ones are scarce."""

import re
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import uniform_filter1d
from scipy.spatial.distance import cdist
from scipy.special import expit

from devtools.draft.corpus import Capture, to_soma30
from devtools.draft.feet import level_feet, plant_feet
from devtools.draft.gestures import GESTURES, gesture
from mocara.motion import rotations, soma
from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip
from mocara.motion.soma import FPS, SOMA30

_LONG_FRAMES = 340
_GAITS = re.compile(r"walk|march|limp|sneak|creep|crawl|stride")
_NOT_GAITS = re.compile(r"jump|stair|step|pick up|duck under|terrain|vignette|sit|attack|over|degree|stop")
_REPEATED = re.compile(r"^wav|^(jump|high jump|kick|punching|punch/strike|hop on left foot|dance|dance, twist)$|jacks")
_SETTLES = re.compile(r"\bsit|^lay|squat|bending knees")
_KICKS = re.compile(r"^kick|front kick|geri")
_SCARCE = re.compile(
    r"^wav|^kick|^punch|^bow$|^shrug|^sit |sit$|^lay|^fall|^throw|^turn|^cartwheel|^crawl|jacks|^standing|twist$"
)


class Variant(NamedTuple):
    text: str
    clip: Clip
    acted: slice  # the frames that are not a rest added before or after


def variants(capture: Capture) -> Iterator[Variant]:
    """The capture itself first. All have their feet planted."""
    rng = np.random.default_rng(zlib.crc32(capture.name.encode()))
    text, clip = capture.text, level_feet(to_soma30(capture))
    planted = plant_feet(clip)
    if capture.held_out:
        yield Variant(text, planted, slice(0, len(clip)))
        return
    yield _with_rests(text, planted, rng)
    lively = capture.category in ("fight", "sport", "dance") and len(clip) < 600
    speeds = (0.88, 1.15) if _SCARCE.search(text) else (1.2,) if lively else ()
    for speed in (0.8, 0.92, 1.08, 1.2) if _KICKS.search(text) else speeds:
        yield _with_rests(text, retimed(planted, speed), rng)
    loops = [plant_feet(loop) for loop in _loops(capture, clip, rng)]
    yield from (Variant(text, loop, slice(0, len(loop))) for loop in loops)
    if _SETTLES.search(text):
        yield from (_with_rests(text, descent, rng) for descent in _descents(planted))
    if text == "standing":
        for name in [*GESTURES, "wave"] * 6:
            times = rng.uniform(0, len(clip) - _LONG_FRAMES) + np.arange(_LONG_FRAMES)
            yield Variant(f"keyed {name}", gesture(name, _at(planted, times), rng), slice(0, _LONG_FRAMES))
    if text == "normal walk" and loops:
        yield Variant("keyed wave walking", gesture("wave", loops[0], rng), slice(0, _LONG_FRAMES))


def retimed(clip: Clip, speed: float) -> Clip:
    return clip if speed == 1 else _at(clip, np.arange(0, len(clip) - 1, speed))


def steered(clip: Clip, yaw_rad: Floats) -> Clip:
    """The clip with each frame, and the step that follows it, turned to the left by `yaw_rad` `[T]`."""
    turns = rotations.from_rotation_vectors(yaw_rad[:, None] * (0, 1, 0))
    steps_m = rotations.rotate(turns[:-1], np.diff(clip.root_positions_m, axis=0))
    local_rotations = clip.local_rotations.copy()
    local_rotations[:, 0] = turns @ local_rotations[:, 0]
    return Clip.rigid(SOMA30, FPS, local_rotations, np.cumsum([clip.root_positions_m[0], *steps_m], axis=0))


def looped(clip: Clip, first: int, last: int, frame_count: int, *, travels: bool) -> Clip:
    """Frames `first` to `last` over and over, in a straight line. The seam's mismatch is spread over the cycle."""
    share = np.linspace(0, 1, last - first + 1)
    cycle = Clip.rigid(SOMA30, FPS, clip.local_rotations[first : last + 1], clip.root_positions_m[first : last + 1])
    heading_rad = np.unwrap(soma.heading_rad(cycle))
    cycle = steered(cycle, (heading_rad[0] - heading_rad[-1]) * share)
    columns, hips_m = rotations.to_6d(cycle.local_rotations), cycle.root_positions_m
    columns = columns - share[:, None, None] * (columns[-1] - columns[0])
    stride_m = (hips_m[-1] - hips_m[0]) * (travels, 0, travels)
    hips_m = hips_m - share[:, None] * (hips_m[-1] - hips_m[0] - stride_m)
    laps, frames = np.divmod(np.arange(frame_count), last - first)
    return Clip.rigid(SOMA30, FPS, rotations.from_6d(columns)[frames], hips_m[frames] + laps[:, None] * stride_m)


def _loops(capture: Capture, clip: Clip, rng: np.random.Generator) -> Iterator[Clip]:
    text = capture.text
    runs = (capture.category == "run" and not re.search("duck|over|side|cross|wide", text)) or "running" in text
    if runs or (_GAITS.search(text) and not _NOT_GAITS.search(text)):
        cycle = _best_cycle(clip, *((16, 32) if runs else (24, 70)), travels=True)
        if cycle is None:
            return
        straight = looped(clip, *cycle, int(1.25 * _LONG_FRAMES), travels=True)
        time_s = np.arange(_LONG_FRAMES) / FPS
        steerings = [
            np.radians(rng.uniform(70, 100)) * expit((time_s - rng.uniform(2.5, 4)) * rng.uniform(2.5, 4)),
            np.radians(rng.uniform(25, 65)) * time_s,
            np.radians(rng.uniform(25, 60)) * np.sin(time_s * rng.uniform(0.7, 1.4)),
        ]
        yield _at(straight, np.arange(_LONG_FRAMES, dtype=float))
        if runs:
            yield _at(straight, np.arange(_LONG_FRAMES) * rng.uniform(1.08, 1.2))
        for index in rng.permutation(3)[: 2 if runs else int(rng.random() < 0.45)]:
            yield steered(_at(straight, np.arange(_LONG_FRAMES) * rng.uniform(0.94, 1.12)), steerings[index])
    elif _REPEATED.search(text) and (
        cycle := _best_cycle(clip, 14 if text.startswith("wav") else 36, 110, travels=False)
    ):
        for speed in (0.9, 1.0, 1.12) if _SCARCE.search(text) else (1.0,):
            yield retimed(looped(clip, *cycle, int(speed * _LONG_FRAMES), travels=False), speed)


def _best_cycle(clip: Clip, shortest: int, longest: int, *, travels: bool) -> tuple[int, int] | None:
    """Two frames that look and move alike, with lively motion and little turning between them."""
    heading_rad = np.unwrap(soma.heading_rad(clip))
    to_body = rotations.from_rotation_vectors(-heading_rad[:, None] * (0, 1, 0))
    body_m = rotations.rotate(to_body[:, None], clip.positions_m - clip.root_positions_m[:, None] * (1, 0, 1))
    velocities = rotations.rotate(to_body[:, None], soma.velocities_m_s(clip.positions_m, FPS))
    looks = np.concatenate([body_m, 0.1 * velocities], axis=1).reshape(len(clip), -1)
    mismatch_m = cdist(looks, looks) / np.sqrt(len(SOMA30))
    spans = np.arange(len(clip)) - np.arange(len(clip))[:, None]
    if travels:
        progress_m = cdist(clip.root_positions_m[:, ::2], clip.root_positions_m[:, ::2])
    else:
        effort_m = np.cumsum(_speeds_m_s(clip)) / FPS
        progress_m = effort_m - effort_m[:, None]
    allowed = (spans >= shortest) & (spans <= longest) & (np.abs(heading_rad - heading_rad[:, None]) < 0.35)
    pace = np.where(allowed, progress_m / np.maximum(spans, 1), 0)
    mismatch_m[~allowed | (pace < 0.7 * pace.max())] = np.inf
    first, last = np.unravel_index(mismatch_m.argmin(), mismatch_m.shape)
    return (int(first), int(last)) if mismatch_m[first, last] < (0.09 if travels else 0.12) else None


def _descents(clip: Clip) -> Iterator[Clip]:
    """Each way down from standing, cut off where the body comes to rest, so that it can stay there."""
    heights_m = clip.root_positions_m[:, 1]
    settled = (heights_m < 0.7) & (uniform_filter1d(_speeds_m_s(clip), 5) < 0.2)
    for dip in np.flatnonzero((heights_m[:-1] >= 0.8) & (heights_m[1:] < 0.8)).tolist():
        if len(rests := np.flatnonzero(settled[dip : dip + 80])):
            yield _at(clip, np.arange(max(dip - 60, 0), min(dip + int(rests[0]) + 3, len(clip)), dtype=float))


def _speeds_m_s(clip: Clip) -> Floats:
    return np.linalg.norm(soma.velocities_m_s(clip.positions_m, FPS), axis=-1).mean(axis=1)


def _with_rests(text: str, clip: Clip, rng: np.random.Generator) -> Variant:
    """A short clip lingers where it starts or ends at rest, rocking slowly over its outermost frames."""
    count = len(clip)
    speeds_m_s = _speeds_m_s(clip)
    before = 30 if count < _LONG_FRAMES and speeds_m_s[:5].mean() < 0.2 else 0
    after = _LONG_FRAMES - count if count < _LONG_FRAMES and speeds_m_s[-5:].mean() < 0.25 else 0
    if not before + after:
        return Variant(text, clip, slice(0, count))
    rocking = 1.5 * (1 - np.cos(np.arange(1, _LONG_FRAMES) * rng.uniform(0.05, 0.09)))
    # The last frames slow to a halt, so that the rest does not begin with a jolt.
    halt = count - 4 + 3 * np.sin(np.linspace(0, np.pi / 2, 6)) if after else np.arange(count - 4.0, count)
    times = np.concatenate([rocking[:before][::-1], np.arange(count - 4.0), halt, count - 1 - rocking[:after]])
    return Variant(text, _at(clip, times), slice(before, before + count))


def _at(clip: Clip, times: Floats) -> Clip:
    """The clip at fractional frames."""
    frames = np.arange(len(clip))
    columns = CubicSpline(frames, rotations.to_6d(clip.local_rotations))(times)
    return Clip.rigid(SOMA30, FPS, rotations.from_6d(columns), CubicSpline(frames, clip.root_positions_m)(times))
