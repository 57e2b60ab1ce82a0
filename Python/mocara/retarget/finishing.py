"""Making a retargeted clip game-ready on its own character, whether Unreal or `transfer` retargeted it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mocara.motion.arrays import Bools, Floats
from mocara.motion.cleanup.floors import floors_m
from mocara.motion.cleanup.goals import Goals, JointGoal
from mocara.motion.cleanup.planting import foot_steps_m, stances
from mocara.motion.cleanup.solver import solve
from mocara.motion.clip import Clip
from mocara.motion.contacts import contacts_of
from mocara.motion.figures import Metrics
from mocara.motion.in_place import in_place, with_travel
from mocara.motion.metrics import measure
from mocara.retarget.character import Humanoid
from mocara.retarget.character_pins import CharacterPin, joint_goals, pin_errors
from mocara.retarget.root_motion import ik_bones, with_ik_bones, with_root_motion
from mocara.retarget.transfer import size_ratio, transfer

_ON_THE_FLOOR_LEGS = 0.03  # a stance that comes this near the floor is on it; a higher one is on a stair


@dataclass(frozen=True, eq=False)
class Finishing:
    pins: Sequence[CharacterPin] = ()
    foot_planting: float = 1.0  # 0 copies the source's legs, and 1 keeps planted feet still and on the floor
    in_place: bool = False


@dataclass(frozen=True, eq=False)
class Finished:
    clip: Clip
    metrics: Metrics


def retarget(clip: Clip, source: Humanoid, target: Humanoid, finishing: Finishing | None = None) -> Finished:
    """Mocara's own transfer, finished. A clip that plays in place still does."""
    finishing = finishing or Finishing()
    if clip.removed_travel_m is not None:
        clip, finishing = with_travel(clip), replace(finishing, in_place=True)
    return finish(transfer(clip, source, target), target, clip, source, finishing)


def finish(result: Clip, target: Humanoid, source_clip: Clip, source: Humanoid, finishing: Finishing) -> Finished:
    """`result` is `source_clip` on the target, frame for frame. Both must travel, for planted feet to stand still."""
    # Most of a MetaHuman's bones are correctives, which need neither time nor memory here.
    moving, parents = target.moving_joints, np.array(target.skeleton.parents)
    outermost = [joint for joint in moving if target.skeleton.lineage[moving, joint].sum() == 1]
    part, kept = result.of_joints([*moving, *np.flatnonzero(np.isin(parents, outermost)), *ik_bones(target.body)])
    finished = _finish(part, target.of_joints(part.skeleton, kept), source_clip, source, finishing)
    local_rotations, translations_m = result.local_rotations.copy(), result.local_translations_m.copy()
    local_rotations[:, kept], translations_m[:, kept] = (
        finished.clip.local_rotations,
        finished.clip.local_translations_m,
    )
    whole = replace(
        finished.clip, skeleton=result.skeleton, local_rotations=local_rotations, local_translations_m=translations_m
    )
    return Finished(whole, finished.metrics)


def _finish(result: Clip, target: Humanoid, source_clip: Clip, source: Humanoid, finishing: Finishing) -> Finished:
    body, strength = target.body, finishing.foot_planting
    contacts = contacts_of(source_clip, source.body)
    if body.toes[0] == body.legs[0].end:  # an ankle with no toe must be free to rise while the toe would be planted
        contacts = contacts[:, [0, 0, 2, 2]]
    clip = replace(with_root_motion(result, target, travelling=False), foot_contacts=contacts)
    joints = joint_goals(finishing.pins, clip, body)
    if strength or joints:
        heights_m = clip.positions_m[..., 1]
        lowest_m = floors_m(clip, body, contacts, joints)
        lowest_m -= (1 - strength) * (lowest_m - heights_m).max(axis=0, initial=0)
        feet_m = heights_m[:, body.contact_joints]
        planted_m = _planted_heights_m(source_clip, source, target, contacts, joints)
        wished_m = feet_m + strength * (planted_m - feet_m)
        goals = Goals(foot_steps_m(clip, body, contacts, strength), lowest_m, wished_m, joints)
        clip = solve(clip, body, goals)
    metrics = replace(measure(clip, body), pins=pin_errors(finishing.pins, clip, body))
    if finishing.in_place:
        clip = in_place(clip, body.hips)
    return Finished(with_ik_bones(with_root_motion(clip, target, travelling=not finishing.in_place), body), metrics)


def _planted_heights_m(
    source_clip: Clip, source: Humanoid, target: Humanoid, contacts: Bools, pins: Sequence[JointGoal]
) -> Floats:
    """`Goals.foot_heights_m`: planted joints are as far above the character's soles as above the source's."""
    lifts_m = source_clip.positions_of_m(source.body.contact_joints)[..., 1] - source.body.standing_heights_m
    lifts_m = np.where(contacts, size_ratio(source, target) * lifts_m, np.nan)
    if target.body.toes[0] == target.body.legs[0].end:
        lifts_m[:, 1::2] = np.nan
    for side, frames in stances(contacts):
        stance = lifts_m[frames, 2 * side : 2 * side + 2]
        pinned = [goal.frames for goal in pins if goal.joint == target.body.legs[side].end]
        if any(((frames.start - 1 < at) & (at < frames.stop + 1)).any() for at in pinned):
            stance[:] = np.nan  # the pin says how high
        elif (lowest_m := np.nanmin(stance)) < _ON_THE_FLOOR_LEGS * target.leg_length_m:
            stance -= lowest_m
    return target.body.standing_heights_m + lifts_m
