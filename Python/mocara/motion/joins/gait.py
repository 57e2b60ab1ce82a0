"""One gait cycle of a SOMA take, in which each foot stands once on the floor.

At a sprint or in an odd style the model may call no foot planted, or hover. So steps are also read from the legs.
"""

from dataclasses import replace

import numpy as np
import scipy

from mocara.motion.arrays import Bools, Floats
from mocara.motion.body import Body
from mocara.motion.clip import Clip
from mocara.motion.contacts import contacts_of
from mocara.motion.frames import cut, with_hips_shifted
from mocara.motion.joins import cycles
from mocara.motion.joins.cycle_finding import mismatches_m, spans, standing

_GAIT_S = 0.4, 2.4
# In metres of mismatch between the ends, for each step of a foot more or fewer than one.
_ODD_STROKE_COST_M, _ODD_STANCE_COST_M = 0.3, 0.1
_STROKE_SHARE = 0.25  # of the body's speed: a foot that falls behind this fast is pushing
_STANCE_LEGS, _STANCE_FRAMES, _STANCE_SHARE = 0.5, 3, 0.55  # how far a stance goes; its least, and its most of a lap
_LIFT_LEGS = 0.1  # counts against a stance as much as moving with the body does
_MOST_HOVER_LEGS, _MOST_GLIDE_SHARE = 0.1, 0.6
_LONGEST_STRIDE_LEGS = 6.0  # a sprinter's


def best_cycle(take: Clip, body: Body, velocity_m_s: Floats) -> Clip:
    """One step of each foot, at its own pace."""
    starts, ends = spans(len(take), *(min(round(seconds * take.fps), len(take) - 1) for seconds in _GAIT_S))

    def odd_steps(down: Bools) -> Floats:
        landings = np.concatenate([np.zeros((1, 2)), np.cumsum(down[1:] & ~down[:-1], axis=0)])
        on_the_seam = down[starts] & ~down[ends - 1]
        return np.abs(landings[ends - 1] - landings[starts] + on_the_seam - 1).sum(axis=1)

    costs_m = _ODD_STROKE_COST_M * odd_steps(_pushing(_paces(take, body, velocity_m_s)))
    costs_m += _ODD_STANCE_COST_M * odd_steps(standing(take, body))
    best = (mismatches_m(take, body, starts, ends) + costs_m).argmin()
    return cut(take, slice(starts[best], ends[best] + 1))


def steps_out(loop: Clip, body: Body) -> bool:
    """Whether each foot comes near enough to standing on the floor for `grounded` to put it there, and in time."""
    paces, lifts_m = _paces(loop, body, _velocity_m_s(loop, body)), _lifts_m(loop, body).min(axis=2)[:-1]
    near = (paces < _MOST_GLIDE_SHARE) & (lifts_m < _MOST_HOVER_LEGS * body.leg_length_m)
    stride_legs = np.linalg.norm(cycles.stride_m(loop, body.hips)) / body.leg_length_m
    return bool((near.sum(axis=0) >= _STANCE_FRAMES - 1).all() and stride_legs < _LONGEST_STRIDE_LEGS)


def grounded(loop: Clip, body: Body) -> Clip:
    """A foot that hardly stands is planted where it is slowest and lowest, and every stance is on the floor."""
    period, velocity_m_s = len(loop) - 1, _velocity_m_s(loop, body)
    lifts_m, contacts = _lifts_m(loop, body)[:-1], contacts_of(loop, body)[:-1].reshape(period, 2, 2).copy()
    frames = _STANCE_LEGS * body.leg_length_m * loop.fps / float(np.linalg.norm(velocity_m_s))
    count = max(round(min(frames, _STANCE_SHARE * period)), _STANCE_FRAMES)
    costs = _paces(loop, body, velocity_m_s) + lifts_m.min(axis=2) / (_LIFT_LEGS * body.leg_length_m)
    for side in np.flatnonzero(contacts.any(axis=2).sum(axis=0) < max(count / 2, _STANCE_FRAMES)):
        middle = scipy.ndimage.uniform_filter1d(costs[:, side], count, mode="wrap").argmin()
        stance = (middle - count // 2 + np.arange(count)) % period
        contacts[:, side] = False
        contacts[stance, side, lifts_m[stance, side].argmin(axis=1)] = True
    hover_m = max(float(np.where(contacts, lifts_m, np.inf).min(axis=(0, 2)).max()), 0)
    loop = replace(loop, foot_contacts=contacts.reshape(period, 4)[np.arange(period + 1) % period])
    return with_hips_shifted(loop, body.hips, (0, -hover_m, 0))  # clean-up bends the leg that goes under the floor


def _velocity_m_s(loop: Clip, body: Body) -> Floats:
    return cycles.stride_m(loop, body.hips) * loop.fps / (len(loop) - 1)


def _lifts_m(clip: Clip, body: Body) -> Floats:
    """`[T, 2, 2]`: each foot's ankle and toe, above their standing heights."""
    return (clip.positions_of_m(body.contact_joints)[..., 1] - body.standing_heights_m).reshape(-1, 2, 2)


def _paces(clip: Clip, body: Body, velocity_m_s: Floats) -> Floats:
    """`[T - 1, 2]`: how fast each foot goes the body's way, as a share of the body's speed."""
    steps_m = np.diff(clip.positions_of_m(body.contact_joints), axis=0).reshape(-1, 2, 2, 3)
    return (steps_m @ velocity_m_s).min(axis=2) * clip.fps / (velocity_m_s @ velocity_m_s)


def _pushing(paces: Floats) -> Bools:
    """From when a foot clearly falls behind the body until it clearly gains on it."""
    clear = np.abs(paces - 1) > _STROKE_SHARE
    latest = np.maximum.accumulate(np.where(clear, np.arange(len(paces))[:, None], clear.argmax(axis=0)))
    return np.take_along_axis(paces, latest, axis=0) < 1
