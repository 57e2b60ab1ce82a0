"""Finishing new motion into a character's own frames, which stay as they are on every bone."""

from dataclasses import replace

import numpy as np

from mocara.motion import rotations
from mocara.motion.arrays import Floats, Ints
from mocara.motion.clip import Clip
from mocara.motion.frames import cut, hips_m
from mocara.motion.in_place import with_travel
from mocara.motion.joins.canvas import Canvas, with_joints_of
from mocara.motion.joins.splicing import splice
from mocara.retarget.character import Humanoid
from mocara.retarget.joins import Kept
from mocara.retarget.planting import Planting
from mocara.retarget.root_motion import (
    ancestors,
    ik_bones,
    root_track,
    root_track_of,
    with_ancestors,
    with_ik_bones,
    with_root,
)

_NEAR_THE_ROOT_LEGS = 0.5  # hips that stay this near a root at rest do not travel
_FOLLOWS_LEGS = 0.06  # an IK bone this near its hand or foot follows it
_STILL = 1e-4  # metres or radians


def finish_splice(clip: Clip, kept: Kept, planting: Planting) -> tuple[Clip, Clip]:
    """`clip` has the canvas's frames. Gives the whole clip travelling on its hips alone, and as it plays."""
    target, canvas = planting.target, kept.canvas
    window, on_hips = canvas.window, replace(canvas, clip=_on_hips(canvas.clip, target))
    near = on_hips.cropped()
    new = _driven(_on_hips(cut(clip, window), target), near.clip, target, kept.new_fingers)

    def tidy(part: Clip, frames: slice, held: Ints) -> Clip:
        return planting.within(frames, clip.fps).planted(part, held)

    joined = splice(on_hips, new, target.body, tidy, kept.aim)
    return with_travel(joined), canvas.around(_as_played(cut(joined, window), canvas, target))


def _on_hips(clip: Clip, target: Humanoid) -> Clip:
    return with_ancestors(clip, target, ancestors(None, target))


def _driven(new: Clip, old: Clip, target: Humanoid, new_fingers: bool) -> Clip:
    """The body's turns and the hips' place are new. Bone lengths, the face, props and the like are the old clip's."""
    lineage, hips = target.skeleton.lineage, target.roles.hips
    driven = lineage[target.moving_joints].any(axis=0)
    wrists = [arm.end for arm in target.body.arms]
    if not new_fingers:
        driven &= ~lineage[:, wrists].any(axis=1) | np.isin(np.arange(len(lineage)), wrists)
    translations_m = old.local_translations_m.copy()
    translations_m[:, hips] = new.local_translations_m[:, hips]
    return replace(with_joints_of(new, old, np.flatnonzero(~driven).tolist()), local_translations_m=translations_m)


def _as_played(joined: Clip, canvas: Canvas, target: Humanoid) -> Clip:
    """The window, with its root and IK bones as the kept frames have theirs."""
    near, hips = canvas.cropped(), target.roles.hips
    played = with_ancestors(joined, target, ancestors(near.clip, target))
    if near.clip.removed_travel_m is None and _root_travels(canvas, hips_m(joined, hips), target):
        (path_m, headings_rad), (old_m, old_rad) = root_track(joined, target), root_track_of(near.clip, target)
        old_rad = headings_rad + _the_short_way(old_rad - headings_rad, near)
        played = with_root(played, target, near.eased_track(path_m, old_m), near.eased_track(headings_rad, old_rad))
    if following := _following_bones(near, target):
        played = with_joints_of(played, near.eased(with_ik_bones(near.restored(played), target.body)), following)
    return near.restored(played)


def _root_travels(canvas: Canvas, new_hips_m: Floats, target: Humanoid) -> bool:
    """A root that was at rest stays so, unless the hips were over it and now leave it."""
    root_m, headings_rad = root_track_of(canvas.clip, target)
    if max(np.ptp(root_m, axis=0).max(), np.ptp(headings_rad)) > _STILL:
        return True

    def wander(places_m: Floats) -> bool:
        away_m = np.linalg.norm((places_m - root_m[0])[:, ::2], axis=-1).max()
        return bool(away_m > _NEAR_THE_ROOT_LEGS * target.leg_length_m)

    return wander(new_hips_m) and not wander(hips_m(canvas.clip, target.roles.hips)[canvas.kept])


def _the_short_way(misses_rad: Floats, near: Canvas) -> Floats:
    """Each side's misses within half a turn, with no jump inside a side."""
    sides = np.split(rotations.wrap_rad(misses_rad), [near.start, near.stop])
    return np.concatenate([np.unwrap(side) for side in sides])


def _following_bones(near: Canvas, target: Humanoid) -> list[int]:
    kept_m = cut(near.clip, np.flatnonzero(near.kept)).positions_m
    return [
        bone
        for bone, followed in ik_bones(target.body).items()
        if np.linalg.norm(kept_m[:, bone] - kept_m[:, followed], axis=-1).max() < _FOLLOWS_LEGS * target.leg_length_m
    ]
