"""A step for a foot that has to be in two places and is never lifted between them."""

from dataclasses import replace

import numpy as np

from mocara.motion.body import Body
from mocara.motion.cleanup.floors import floors_m
from mocara.motion.cleanup.goals import Goals
from mocara.motion.cleanup.planting import foot_steps_m
from mocara.motion.cleanup.solver import solve
from mocara.motion.clip import Clip
from mocara.motion.frames import ease

_UNSEEN_LEGS_S = 0.01  # a slower creep is not worth a step
_STEP_S = 0.45
_LIFT_LEGS, _LIFT_PER_LENGTH = (0.015, 0.07), 0.35


def with_missing_steps(clip: Clip, body: Body, first: int, last: int) -> Clip:
    """Between two frames that must not change, where a foot would otherwise slide all the way. One steps at a time."""
    if clip.foot_contacts is None or first < 0 or last >= len(clip):
        return clip
    contacts, feet_m = clip.foot_contacts.copy(), clip.positions_of_m(body.contact_joints)
    ways_m = (feet_m[last] - feet_m[first]).reshape(2, 2, 3)
    lengths_m = np.linalg.norm(ways_m[..., ::2], axis=-1).min(axis=1)  # a foot may pivot on its ankle or toe
    rooted = contacts[first:last].reshape(-1, 2, 2).any(axis=2).all(axis=0)
    sides = np.flatnonzero(rooted & (lengths_m > _UNSEEN_LEGS_S * body.leg_length_m * (last - first) / clip.fps))
    if not len(sides) or (count := min(round(_STEP_S * clip.fps), (last - first - 2) // len(sides))) < 3:
        return clip
    steps_m, shares = foot_steps_m(clip, body, contacts), np.linspace(0, 1, count + 1)
    for order, side in enumerate(sides[np.argsort(-lengths_m[sides])]):
        start, foot = (first + last - count * len(sides)) // 2 + order * count, slice(2 * side, 2 * side + 2)
        lift_m = np.clip(_LIFT_PER_LENGTH * lengths_m[side], *body.leg_length_m * np.array(_LIFT_LEGS))
        arc_m = ease(shares)[:, None, None] * ways_m[side]
        arc_m[..., 1] += lift_m * np.sin(np.pi * shares[:, None]) ** 2
        steps_m[first:last, foot] *= 0
        steps_m[start : start + count, foot], contacts[start : start + count, foot] = np.diff(arc_m, axis=0), False
    held = np.flatnonzero((np.arange(len(clip)) <= first) | (np.arange(len(clip)) >= last))
    lowest_m = floors_m(clip, body, contacts, (), held)
    goals = Goals(steps_m, lowest_m, held_frames=dict.fromkeys(body.main_joints, held))
    return replace(solve(clip, body, goals), foot_contacts=contacts)
