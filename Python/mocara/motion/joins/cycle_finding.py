"""Choosing the part of a SOMA take that comes nearest to being a loop, and laying it out as one."""

from dataclasses import replace
from typing import Literal

import numpy as np
import scipy

from mocara.motion import rotations, soma
from mocara.motion.arrays import Bools, Floats, Ints
from mocara.motion.body import Body
from mocara.motion.clip import Clip
from mocara.motion.contacts import contacts_of, runs
from mocara.motion.frames import moved, sampled
from mocara.motion.joins import cycles

MOST_RETIMING = 4 / 3  # faster or slower
_AHEAD_S = 0.1  # speeds count as how far they take a joint in this time
# What other faults cost, in metres of mismatch between the ends.
_RETIMING_COST_M = 0.2  # for a factor of e
_TURN_COST_M = 0.05  # for a radian
_IDLING_COST_M = 0.2  # for leaving out all the movement
_SHORTEST_SWING_FRAMES = 5
_ON_THE_SPOT_M, _DRIFT_M_S = 0.2, 0.1
_STRAIGHT_RAD = np.radians(25)  # travel this near to forward, back or sideways is meant to be that
_LATE_START_COST = 0.15  # of the bar, for starting half a lap away


def mismatch_m(clip: Clip, body: Body) -> float:
    """How far the last frame is from repeating the first."""
    states_m = _states_m(clip, body, np.zeros(len(clip)))
    return float(_distances_m(states_m, np.array([0]), np.array([len(clip) - 1]))[0])


def best_lap(take: Clip, body: Body, frame_count: int) -> Clip:
    """A part whose ends are alike and which holds the take's action, retimed to that many frames."""
    period = frame_count - 1
    shortest = max(int(np.ceil(period / MOST_RETIMING)), period - (len(take) - frame_count))
    starts, ends = spans(len(take), shortest, int(period * MOST_RETIMING))
    speeds = np.linalg.norm(np.diff(take.positions_of_m(body.main_joints), axis=0), axis=-1).mean(axis=1)
    covered = np.concatenate([[0], np.cumsum(speeds)])
    movement = (covered[ends] - covered[starts]) / np.maximum(ends - starts, period)
    costs_m = mismatches_m(take, body, starts, ends) + _RETIMING_COST_M * np.abs(np.log((ends - starts) / period))
    best = (costs_m + _IDLING_COST_M * (1 - movement / max(movement.max(), 1e-9))).argmin()
    return sampled(take, np.linspace(starts[best], ends[best], frame_count), take.fps)


def standing(clip: Clip, body: Body) -> Bools:
    """`[T, 2]`, left and right: from contacts alone, as the feet of a raw take still slide and hover."""
    return _unbroken(_down(contacts_of(clip, body)), "nearest")


def straightened(clip: Clip) -> Clip:
    """With its path unbent, so that it ends facing as it starts."""
    headings_rad = soma.heading_rad(clip)
    turns_rad = np.linspace(0, rotations.wrap_rad(headings_rad[0] - headings_rad[-1]), len(clip))
    turned = moved(clip, turns_rad=turns_rad)
    steps_m = rotations.rotate(rotations.about_up(turns_rad[1:]), np.diff(clip.root_positions_m, axis=0))
    path_m = np.cumsum([clip.root_positions_m[0], *steps_m], axis=0)
    return moved(turned, path_m - turned.root_positions_m)


def natural_stride_m(clip: Clip, body: Body) -> Floats:
    """None if the clip only drifts, or never lifts a foot: a loop on the spot must not creep away."""
    stride_m = cycles.stride_m(clip, body.hips)
    drift_m = max(_ON_THE_SPOT_M, _DRIFT_M_S * len(clip) / clip.fps)
    rooted = standing(clip, body).all(axis=0).any()
    return np.zeros(3) if rooted or np.linalg.norm(stride_m) < drift_m else stride_m


def facing(loop: Clip, body: Body, heading_rad: float) -> Clip:
    """Turned to face that way on average, and then to travel straight if it nearly does."""
    mean_rad = np.angle(np.exp(1j * soma.heading_rad(loop)).mean())
    x_m, _, z_m = cycles.stride_m(loop, body.hips)
    off_rad = rotations.wrap_rad(4 * (np.arctan2(x_m, z_m) - mean_rad)) / 4
    if np.hypot(x_m, z_m) > _ON_THE_SPOT_M / 2 and abs(off_rad) < _STRAIGHT_RAD:
        mean_rad += off_rad
    return moved(loop, turns_rad=heading_rad - mean_rad)


def calmest_frame(loop: Clip, body: Body) -> int:
    """Where a seam would show least, with a foot down if there is one, and near the start if that is as good."""
    period = len(loop) - 1
    away = 1 - np.abs(2 * np.arange(period) / period - 1)
    in_the_air = ~standing(loop, body)[:-1].any(axis=1)
    roughness = scipy.ndimage.maximum_filter1d(cycles.against_bar(loop, body), 3, mode="wrap")
    return int((roughness + _LATE_START_COST * away + in_the_air).argmin())


def left_stance_frame(loop: Clip, body: Body) -> int:
    """The middle of the left foot's longest stance; or, if it has none, where that foot is slowest."""
    period = len(loop) - 1
    twice = cycles.lapped(loop, body.hips, np.arange(2 * period + 1))
    stances = [run for run in runs(standing(twice, body)[:, 0]) if run.stop - run.start < period]
    if not stances:
        ankle_m = loop.positions_of_m([body.legs[0].end])[:, 0]
        return int(np.linalg.norm(np.diff(ankle_m, axis=0), axis=-1).argmin())
    longest = max(stances, key=lambda run: run.stop - run.start)
    return int((longest.start + longest.stop - 1) // 2 % period)


def starting_at(loop: Clip, body: Body, frame: int, steady: bool) -> Clip:
    """The same cycle from that frame on, with its travel starting at the origin."""
    rolled = cycles.lapped(loop, body.hips, frame + np.arange(len(loop)))
    return moved(rolled, -cycles.path_m(rolled, body.hips, steady)[0])


def with_whole_stances(loop: Clip, body: Body) -> Clip:
    """A foot stays planted as it rolls from heel to toe; but in a lap that travels, not for the whole lap."""
    contacts = contacts_of(loop, body)[:-1].copy()
    down = _down(contacts)
    whole = _unbroken(down, "wrap")
    contacts[:, 1::2] |= whole & ~down
    if np.linalg.norm(cycles.stride_m(loop, body.hips)) > 1e-6:
        steps_m = np.linalg.norm(np.diff(loop.positions_of_m(body.contact_joints[::2]), axis=0), axis=-1)
        for side in np.flatnonzero(whole.all(axis=0)):
            contacts[steps_m[:, side] >= np.median(steps_m[:, side]), 2 * side : 2 * side + 2] = False
    return replace(loop, foot_contacts=np.concatenate([contacts, contacts[:1]]))


def _down(contacts: Bools) -> Bools:
    return contacts[:, ::2] | contacts[:, 1::2]


def _unbroken(down: Bools, mode: Literal["nearest", "wrap"]) -> Bools:
    return scipy.ndimage.grey_closing(down, (_SHORTEST_SWING_FRAMES, 1), mode=mode)


def spans(frame_count: int, shortest: int, longest: int) -> tuple[Ints, Ints]:
    """The first and last frame of every part whose period is within these."""
    starts, periods = np.meshgrid(np.arange(frame_count - shortest), np.arange(shortest, min(longest, frame_count) + 1))
    inside = starts + periods < frame_count
    return starts[inside], (starts + periods)[inside]


def mismatches_m(take: Clip, body: Body, starts: Ints, ends: Ints) -> Floats:
    """How far each of these parts is from ending as it starts."""
    headings_rad = soma.heading_rad(take)
    turns_rad = np.abs(rotations.wrap_rad(headings_rad[ends] - headings_rad[starts]))
    return _distances_m(_states_m(take, body, headings_rad), starts, ends) + _TURN_COST_M * turns_rad


def _states_m(clip: Clip, body: Body, headings_rad: Floats) -> Floats:
    """`[T, N, 6]`: the main joints' places and speeds, seen from the floor under the hips at these headings."""
    joints_m = clip.positions_of_m(body.main_joints)
    back = rotations.about_up(-headings_rad)[:, None]
    parts_m = joints_m - clip.root_positions_m[:, None] * (1, 0, 1), np.gradient(joints_m, axis=0) * clip.fps * _AHEAD_S
    return np.concatenate([rotations.rotate(back, part_m) for part_m in parts_m], axis=-1)


def _distances_m(states_m: Floats, starts: Ints, ends: Ints) -> Floats:
    return np.sqrt(((states_m[ends] - states_m[starts]) ** 2).sum(axis=-1).mean(axis=-1))
