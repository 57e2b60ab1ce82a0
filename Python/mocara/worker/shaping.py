"""From a plan to one take of the kind that was asked for: plain, a loop, between poses, or an edit of a clip."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mocara.authoring.game.clip_packing import unpack_soma
from mocara.authoring.records.take_review import with_requested_hands
from mocara.authoring.request import Request
from mocara.engine.plan import Plan
from mocara.motion import rotations, soma
from mocara.motion.arrays import Floats, Ints
from mocara.motion.body import soma_body
from mocara.motion.cleanup.clean import clean
from mocara.motion.clip import Clip
from mocara.motion.frames import cut, placed_pose
from mocara.motion.hands import FINGER_JOINTS
from mocara.motion.in_place import in_place, travel_m, with_travel, without_travel
from mocara.motion.joins import cycles, seams
from mocara.motion.joins.canvas import Canvas, with_joints_of
from mocara.motion.joins.splicing import splice
from mocara.motion.pins import moved_pins, pins_within, pose_pin
from mocara.worker.filling import Sample, fill, resized
from mocara.worker.looping import loop_take

_BODY = soma_body(soma.SOMA77)
_FINGERS = [*FINGER_JOINTS["Left"], *FINGER_JOINTS["Right"]]
# A take that ends this near to where and how it began is meant to end just there.
_SAME_PLACE_M, _SAME_WAY_RAD = 0.35, np.radians(45)
_SCOUTING_STEPS = 10


@dataclass(frozen=True, eq=False)
class Take:
    travelling: Clip
    as_played: Clip


def sampled_take(request: Request, plan: Plan, sample: Sample) -> Callable[[], Take]:
    """Does the model's part, and returns the rest of the work, which can go on while the model makes the next."""
    if request.edit:
        stored = request.edit.soma
        filled = _filled(Canvas(unpack_soma(stored.clip), stored.start, stored.stop), request, plan, sample)
        return lambda: _take(filled())
    if request.start_pose or request.end_pose:
        return _between_poses(request, plan, sample)
    if request.loop:
        loop = loop_take(request, plan, sample)
        return lambda: _looped(loop(), request)
    return partial(_plain, sample(plan, 0.0, 1.0), request, plan)


def _plain(raw: Clip, request: Request, plan: Plan) -> Take:
    clip = with_requested_hands(raw, request)
    if request.cleanup:
        clip = clean(clip, _BODY, plan.pins)
    return Take(clip, in_place(clip) if request.in_place else clip)


def _looped(loop: Clip, request: Request) -> Take:
    path_m = cycles.path_m(loop, _BODY.hips, steady=bool(request.travel))
    return _take(without_travel(loop, path_m) if request.in_place else loop, path_m)


def _take(as_played: Clip, path_m: Floats | None = None) -> Take:
    """With the smooth root that Kimodo's files have."""
    travelling = with_travel(as_played)
    if as_played.removed_travel_m is not None:
        path_m = np.zeros((len(as_played), 3))
    elif path_m is None:
        path_m = travel_m(travelling.root_positions_m, travelling.fps)
    return Take(travelling, as_played.with_tracks(smooth_root_m=path_m + as_played.root_positions_m * (0, 1, 0)))


def _filled(canvas: Canvas, request: Request, plan: Plan, sample: Sample, done: float = 0.0) -> Callable[[], Clip]:
    """What remains to be done for the whole clip, as it plays."""
    travelling = replace(canvas, clip=with_travel(canvas.clip))
    near, new = travelling.cropped(), fill(travelling, plan, sample, done, anew=not request.edit)
    if request.names_hands:
        frames = np.clip(np.arange(len(new)) - near.start, 0, near.stop - near.start - 1)
        fingers = cut(with_requested_hands(cut(new, slice(near.start, near.stop)), request), frames)
    else:
        fingers = near.clip

    def tidy(clip: Clip, frames: slice, held: Ints) -> Clip:
        pins = moved_pins(pins_within(plan.pins, frames.start, frames.stop), -frames.start)
        return clean(clip, _BODY, [*pins, pose_pin(clip, held)])

    aim = seams.AIM / 2 if request.loop else seams.AIM  # a loop's seam adds up both
    return partial(
        splice, canvas, with_joints_of(new, fingers, _FINGERS), _BODY, tidy if request.cleanup else None, aim
    )


def _between_poses(request: Request, plan: Plan, sample: Sample) -> Callable[[], Take]:
    count, last = request.frame_count, request.start_pose if request.loop else request.end_pose
    start = unpack_soma(request.start_pose.soma) if request.start_pose else None
    end = unpack_soma(last.soma) if last else None

    def laid_out(end: Clip | None) -> tuple[Canvas, Plan]:
        first = None if start is None else placed_pose(start, np.zeros(3), 0.0, request.in_place)
        segments = resized(plan.segments, -(start is not None), -(end is not None))
        pins = moved_pins(plan.pins, int(start is not None))
        return Canvas.from_pose_to_pose(first, count, end), replace(plan, segments=segments, pins=pins)

    done = 0.0
    if end is not None:
        steps = min(_SCOUTING_STEPS, plan.steps)
        done = steps / (steps + plan.steps * len(plan.passes()))

        def scout(asked: Plan, *_: float) -> Clip:
            return _scouted(asked, steps, sample, done)

        if start is None:
            rough = scout(plan)
        else:
            canvas, open_ended = laid_out(None)
            rough = fill(replace(canvas, clip=with_travel(canvas.clip)), open_ended, scout)
        end = _where_it_ends(end, rough, request)
    canvas, closed = laid_out(end)
    filled = _filled(canvas, request, closed, sample, done)
    return lambda: _take(cut(filled(), canvas.inside_the_poses))


def _scouted(plan: Plan, steps: int, sample: Sample, share: float) -> Clip:
    """Where a take ends is the model's choice, which few steps are enough to learn. They are that share of the work.

    An end pose changes only the last pass. The others are made as they will be, and the model remembers them.
    """
    *earlier, last = replace(plan, segments=resized(plan.segments, 0, 1)).passes()  # the end pose is held a frame more
    if not earlier:
        return sample(plan.previewed(steps), 0.0, share)
    count = sum(segment.frame_count for segment in earlier)
    done = (1 - share) * count / (count + last.frame_count)
    before = sample(replace(plan, segments=earlier, pins=pins_within(plan.pins, 0, count)), 0.0, done)
    ending = replace(plan, segments=resized([last], 0, -1)).previewed(steps)
    canvas = Canvas.between(before, last.frame_count - 1, None)
    return fill(canvas, ending, lambda asked, *_: sample(asked, done, done + share))


def _where_it_ends(pose: Clip, rough: Clip, request: Request) -> Clip:
    """The pose where the rough take ends. In a loop or in place it is not turned, or it could not blend."""
    turn_rad = float(rotations.wrap_rad(soma.heading_rad(rough)[-1] - soma.heading_rad(pose)[0]))
    if request.loop or request.in_place or abs(turn_rad) < _SAME_WAY_RAD:
        turn_rad = 0.0
    shift_m = (rough.root_positions_m[-1] - rotations.about_up(np.array(turn_rad)) @ pose.root_positions_m[0]) * (
        1,
        0,
        1,
    )
    return placed_pose(pose, shift_m * (np.linalg.norm(shift_m) > _SAME_PLACE_M), turn_rad, request.in_place)
