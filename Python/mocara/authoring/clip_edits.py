"""Requests that redo part of a clip, extend or loop it, bridge two, or meet a pose; and the clips that they make.

`fields` are those of any request, such as `prompt`, `seed` and `candidate_count`.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from mocara.authoring.game.clip_packing import pack, pack_canvas
from mocara.authoring.game.joining import is_same_rig
from mocara.authoring.game.originals import Original as Original
from mocara.authoring.game.originals import open_original as open_original
from mocara.authoring.game.stored_clips import StoredPose
from mocara.authoring.records.source_motion import read_source_motion
from mocara.authoring.request import FRAMES_PER_SECOND, MAX_SECONDS, MIN_SECONDS, Request, parse_request
from mocara.motion import rotations, soma
from mocara.motion.clip import Clip
from mocara.motion.contacts import contacts_of
from mocara.motion.frames import cut, hips_m, moved, sampled
from mocara.motion.in_place import with_travel, without_travel
from mocara.motion.joins import cycles
from mocara.motion.joins.canvas import Canvas
from mocara.motion.quality.metrics import measure
from mocara.motion.resample import resample
from mocara.retarget.character import Humanoid
from mocara.retarget.clip_recognition import recognise_clip
from mocara.retarget.finishing import Finished, retarget
from mocara.retarget.root_motion import root_track, root_track_of, with_root_motion
from mocara.retarget.source import SOMA
from mocara.runtime.errors import InputError

_OVER_THE_ROOT_LEGS = 0.5
_NAME_CHARACTERS = 255
_LEAD_S = 0.3  # of a loop's start is shown, so that the new motion arrives at its speed as well as its pose


def redo(original: Original, start_s: float, end_s: float, **fields: Any) -> Request:
    """The frames from one time to the other are made anew, and all others stay as they are."""
    _check_length(original.seconds)
    half_frame_s = 0.5 / original.clip.fps
    if not 0 <= start_s < end_s <= original.seconds + half_frame_s:
        raise InputError(
            f"The range {start_s:g} to {end_s:g} s is not within the clip. "
            f"Give a start and a later end, from 0 to {original.seconds:.3f} s."
        )

    def canvas(clip: Clip, _: Humanoid) -> Canvas:
        start = math.ceil(start_s * clip.fps - 0.01)
        stop = min(math.floor(end_s * clip.fps + 0.01) + 1, len(clip))
        return Canvas(clip, start, max(stop, start + 1) if end_s < original.seconds - half_frame_s else len(clip))

    if end_s - start_s < MIN_SECONDS - 1e-6:
        raise InputError(f"The range lasts {end_s - start_s:.3g} s. Redo at least {MIN_SECONDS} s.")
    if 0 < start_s < MIN_SECONDS and original.without_rest_frame() is not original:
        raise InputError(f"The clip jumps out of a T-pose as it starts. Redo from 0, or from {MIN_SECONDS} s on.")
    if not canvas(original.clip, original.humanoid).kept.any():
        raise InputError("The range is the whole clip, so nothing would be kept. Shorten it, or generate a new clip.")
    return _request("redo", [original], canvas, fields)


def extend(original: Original, seconds: float, **fields: Any) -> Request:
    """The clip goes on for that much longer."""
    _check_new_seconds(seconds)
    _check_length(original.seconds + seconds)
    return _request("extend", [original], lambda clip, _: Canvas.between(clip, _count(seconds, clip), None), fields)


def bridge(first: Original, second: Original, seconds: float, **fields: Any) -> Request:
    """One clip, new motion for that long, and then the other, which is moved along the floor to where that leads.

    If the second is on another skeleton or at another rate, it is first brought to those of the first.
    """
    _check_new_seconds(seconds)
    _check_length(first.seconds + seconds + second.seconds)
    second = _like(second.without_rest_frame(), first)
    in_place = first.own.removed_travel_m is not None or second.own.removed_travel_m is not None

    def canvas(before: Clip, humanoid: Humanoid) -> Canvas:
        after = second.own if before is first.own else second.on_soma
        after = resample(after, before.fps) if not math.isclose(after.fps, before.fps, rel_tol=1e-4) else after
        count = _count(seconds, before)
        if in_place:
            before, after = (_playing_in_place(clip, humanoid) for clip in (before, after))
        return Canvas.between(before, count, _following(before, (count + 1) / before.fps, after, humanoid))

    return _request("bridge", [first, second], canvas, fields)


def close_loop(original: Original, seconds: float, **fields: Any) -> Request:
    """The clip, and then new motion for that long, back into its start. It ends facing as it starts."""
    _check_new_seconds(seconds)
    _check_length(original.seconds + seconds + _LEAD_S)
    if len((original := original.without_rest_frame()).clip) < 2:
        raise InputError("That is one pose, and no motion. Generate a loop that starts on it.")
    stride_m = cycles.stride_m(with_travel(original.own), original.humanoid.roles.hips)
    travels = np.linalg.norm(stride_m) > _OVER_THE_ROOT_LEGS * original.humanoid.leg_length_m

    def canvas(clip: Clip, humanoid: Humanoid) -> Canvas:
        count, start = _count(seconds, clip), cut(clip, slice(max(_count(_LEAD_S, clip), 2)))
        if travels:
            start = _following(clip, (count + 1) / clip.fps, start, humanoid, looping=True)
        return Canvas.between(clip, count, start)

    return _request("loop", [original], canvas, fields)


def pose_of(original: Original, time_s: float = 0.0) -> StoredPose:
    """A value for `start_pose` or `end_pose`: the pose at that time, as it stands on its root."""
    if not 0 <= time_s <= original.seconds + 0.5 / original.clip.fps:
        raise InputError(f"There is no pose at {time_s:g} s. Give a time from 0 to {original.seconds:.3f} s.")
    humanoid, clip = original.humanoid, original.clip
    pose = replace(sampled(clip, np.array([time_s * clip.fps]), soma.FPS), foot_contacts=None, removed_travel_m=None)
    (root_m,), (heading_rad,) = root_track_of(pose, humanoid)
    if np.abs([*root_m[::2], heading_rad]).max() > 1e-6:
        pose = moved(moved(pose, -root_m * (1, 0, 1)), turns_rad=-heading_rad)
    under_hips_m = hips_m(pose, humanoid.roles.hips)[0] * (1, 0, 1)
    if np.linalg.norm(under_hips_m) > _OVER_THE_ROOT_LEGS * humanoid.leg_length_m:
        pose = with_root_motion(moved(pose, -under_hips_m), humanoid, travelling=False)
    held = Original(replace(pose, foot_contacts=contacts_of(pose, humanoid.body)), humanoid)
    own = None if held.is_on_soma else pack(held.own)
    return StoredPose(original=original.name[:_NAME_CHARACTERS], time_s=time_s, soma=pack(held.on_soma), own=own)


def final_clip(
    take_file: Path, character: Humanoid | None = None, fps: float | None = None, foot_planting: float = 1.0
) -> Finished:
    """A take's `.npz` on the character. Without one, an edit is on its original's skeleton, and any other on SOMA."""
    motion = read_source_motion(take_file)
    if motion.joins and (edit := motion.joins.request.edit) and edit.own and (own := motion.joins.own_canvas):
        character = character or recognise_clip(cut(own.clip, np.flatnonzero(own.kept)))
        if is_same_rig(own.clip.skeleton, character.skeleton):
            fps = fps or own.clip.fps
    if character is None and fps in (None, motion.clip.fps):
        finished = Finished(motion.clip, measure(motion.clip, SOMA.body, motion.pins.on_soma))
    else:
        motion = motion.at_rate(fps) if fps else motion
        finished = motion.on(character or SOMA, foot_planting)
    return motion.one_lap(finished)


def _request(
    kind: Literal["redo", "extend", "bridge", "loop"],
    originals: list[Original],
    canvas_of: Callable[[Clip, Humanoid], Canvas],
    fields: dict[str, Any],
) -> Request:
    first = originals[0]
    on_soma = canvas_of(first.on_soma, SOMA).at_rate(soma.FPS)
    edit = {
        "kind": kind,
        "originals": [original.name[:_NAME_CHARACTERS] for original in originals],
        "soma": pack_canvas(on_soma),
        "own": None if first.is_on_soma else pack_canvas(canvas_of(first.own, first.humanoid)),
    }
    if (count := on_soma.stop - on_soma.start) < MIN_SECONDS * FRAMES_PER_SECOND:
        raise InputError(f"That leaves only {count} new frames. Make the new part a little longer.")
    beat = {} if fields.get("segments") else {"prompt": "", "duration": count / FRAMES_PER_SECOND}
    return parse_request(beat | {"in_place": on_soma.clip.removed_travel_m is not None} | fields | {"edit": edit})


def _count(seconds: float, clip: Clip) -> int:
    return max(math.floor(seconds * clip.fps + 0.5), 1)


def _check_new_seconds(seconds: float) -> None:
    if not MIN_SECONDS <= seconds <= MAX_SECONDS:
        raise InputError(f"The new part cannot last {seconds:g} s. Give from {MIN_SECONDS} to {MAX_SECONDS} s.")


def _check_length(seconds: float) -> None:
    if seconds > MAX_SECONDS:
        raise InputError(f"The whole clip would last {seconds:.1f} s, over {MAX_SECONDS} s. Use a shorter part of it.")


def _like(original: Original, other: Original) -> Original:
    """On the other's skeleton."""
    if is_same_rig(original.clip.skeleton, other.clip.skeleton):
        return original
    clip = retarget(original.own, original.humanoid, other.humanoid).clip
    return Original(moved(clip, (0, other.humanoid.floor_m, 0)), other.humanoid, original.name)


def _playing_in_place(clip: Clip, humanoid: Humanoid) -> Clip:
    """Beside a clip that plays in place, one that stays on the spot, such as an idle, does so too."""
    if clip.removed_travel_m is not None:
        return clip
    spread_m = np.linalg.norm(np.ptp(hips_m(clip, humanoid.roles.hips)[:, ::2], axis=0))
    if spread_m > 2 * _OVER_THE_ROOT_LEGS * humanoid.leg_length_m:
        raise InputError("One clip plays in place and the other travels. Bridge two of the same kind.")
    return without_travel(clip, np.zeros((len(clip), 3)))


def _following(before: Clip, gap_s: float, after: Clip, humanoid: Humanoid, looping: bool = False) -> Clip:
    """The second clip where the first leads: facing its way, and as far on as the mean of their speeds goes."""
    (before_m, before_rad), (after_m, after_rad) = (root_track(with_travel(each), humanoid) for each in (before, after))
    turn_rad = 0.0 if looping or before.removed_travel_m is not None else float(before_rad[-1] - after_rad[0])
    after_m = rotations.rotate(rotations.about_up(np.array(turn_rad)), after_m)
    velocity_m_s = (soma.velocities_m_s(before_m, before.fps)[-1] + soma.velocities_m_s(after_m, after.fps)[0]) / 2
    shift_m = before_m[-1] + gap_s * velocity_m_s - after_m[0]
    if looping:  # it goes on the way that it went, so that a straight walk does not drift sideways with each lap
        way = rotations.unit((before_m[-1] - before_m[0]) * (1, 0, 1))
        shift_m = way * (shift_m @ way)
    if after.removed_travel_m is not None:
        return replace(after, removed_travel_m=after.removed_travel_m + shift_m)
    followed = moved(after, shift_m, turn_rad)
    carried = any(_hips_carry_travel(clip, humanoid) for clip in (before, after))
    return with_root_motion(followed, humanoid, travelling=False) if carried else followed


def _hips_carry_travel(clip: Clip, humanoid: Humanoid) -> bool:
    """Whether its root rests at the origin while the body is somewhere else."""
    away_m = np.linalg.norm(hips_m(clip, humanoid.roles.hips)[:, ::2], axis=-1).max()
    return not root_track_of(clip, humanoid)[0].any() and away_m > _OVER_THE_ROOT_LEGS * humanoid.leg_length_m
