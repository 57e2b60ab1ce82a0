"""Making a retargeted clip game-ready on its own character, whether Unreal or `transfer` retargeted it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mocara.motion.arrays import Ints
from mocara.motion.clip import Clip
from mocara.motion.contacts import contacts_of
from mocara.motion.frames import cut, moved, sampled
from mocara.motion.in_place import in_place, with_travel
from mocara.motion.quality.figures import Metrics
from mocara.motion.quality.metrics import measure
from mocara.retarget.character import Humanoid
from mocara.retarget.character_pins import CharacterPin, pin_errors
from mocara.retarget.cycle_finishing import finish_cycle
from mocara.retarget.grip import grips_on_keys
from mocara.retarget.joins import Cycle, Joins, Kept
from mocara.retarget.planting import Planting
from mocara.retarget.root_motion import ik_bones, with_ik_bones, with_root_motion
from mocara.retarget.splice_finishing import finish_splice
from mocara.retarget.transfer import size_ratio, transfer


@dataclass(frozen=True, eq=False)
class Finishing:
    pins: Sequence[CharacterPin] = ()
    foot_planting: float = 1.0  # 0 copies the source's legs, and 1 keeps planted feet still and on the floor
    in_place: bool = False
    joins: Joins | None = None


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
    joins, others, shown = finishing.joins, result, slice(None)
    if isinstance(joins, Kept):
        others, shown = joins.canvas.clip, joins.shown
        source_clip = replace(source_clip, foot_contacts=contacts_of(source_clip, source.body))
        result, source_clip = (sampled(each, joins.source_frames, others.fps) for each in (result, source_clip))
        result = moved(result, (0, target.floor_m, 0))
    # Most of a MetaHuman's bones are correctives, which need neither time nor memory here.
    moving, parents = target.moving_joints, np.array(target.skeleton.parents)
    outermost = [joint for joint in moving if target.skeleton.lineage[moving, joint].sum() == 1]
    part, kept = result.of_joints([*moving, *np.flatnonzero(np.isin(parents, outermost)), *ik_bones(target.body)])
    if isinstance(joins, Kept):
        canvas = replace(joins.canvas, clip=_on_part(others, part, kept))
        finishing = replace(finishing, joins=replace(joins, canvas=canvas))
    finished = _finish(part, target.of_joints(part.skeleton, kept), source_clip, source, finishing)
    local_rotations, translations_m = others.local_rotations[shown].copy(), others.local_translations_m[shown].copy()
    local_rotations[:, kept], translations_m[:, kept] = (
        finished.clip.local_rotations,
        finished.clip.local_translations_m,
    )
    whole = replace(
        finished.clip, skeleton=result.skeleton, local_rotations=local_rotations, local_translations_m=translations_m
    )
    return Finished(whole, finished.metrics)


def _on_part(clip: Clip, part: Clip, joints: Ints) -> Clip:
    tracks = clip.local_rotations[:, joints], clip.local_translations_m[:, joints]
    return Clip(part.skeleton, clip.fps, *tracks, clip.foot_contacts, removed_travel_m=clip.removed_travel_m)


def _finish(result: Clip, target: Humanoid, source_clip: Clip, source: Humanoid, finishing: Finishing) -> Finished:
    body, joins, pins = target.body, finishing.joins, grips_on_keys(finishing.pins, result.fps)
    contacts = contacts_of(source_clip, source.body)
    if body.toes[0] == body.legs[0].end:  # an ankle with no toe must be free to rise while the toe would be planted
        contacts = contacts[:, [0, 0, 2, 2]]
    clip = replace(with_root_motion(result, target, travelling=False), foot_contacts=contacts)
    lifts_m = source_clip.positions_of_m(source.body.contact_joints)[..., 1] - source.body.standing_heights_m
    planting = Planting(target, finishing.foot_planting, pins, size_ratio(source, target) * lifts_m)
    if isinstance(joins, Cycle):
        clip, played = finish_cycle(clip, joins, planting, finishing.in_place)
    elif isinstance(joins, Kept):
        early_s = (joins.shown.start or 0) / clip.fps
        planting = replace(planting, pins=[replace(pin, times_s=pin.times_s + early_s) for pin in pins])
        clip, played = (cut(each, joins.shown) for each in finish_splice(clip, joins, planting))
        if finishing.in_place and played.removed_travel_m is None:
            played = _as_played(clip, target, on_the_spot=True)
    else:
        clip = planting.planted(clip)
        played = _as_played(clip, target, finishing.in_place)
    return Finished(played, replace(measure(clip, body), pins=pin_errors(pins, clip, body)))


def _as_played(clip: Clip, target: Humanoid, on_the_spot: bool) -> Clip:
    if on_the_spot:
        clip = in_place(clip, target.body.hips)
    return with_ik_bones(with_root_motion(clip, target, travelling=not on_the_spot), target.body)
