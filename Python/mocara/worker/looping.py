"""Making a take that loops.

The model makes more than is asked for, and the part whose ends are most alike is kept. If they are still far apart,
the model makes the end again, pinned to the start. Clean-up then treats the clip as a cycle.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from mocara.authoring.passes import MAX_SEGMENT_FRAMES
from mocara.authoring.records.take_review import with_requested_hands
from mocara.authoring.request import Request
from mocara.engine.plan import Plan, Segment
from mocara.motion import soma
from mocara.motion.arrays import Floats, Ints
from mocara.motion.body import soma_body
from mocara.motion.cleanup.clean import clean
from mocara.motion.clip import Clip
from mocara.motion.frames import cut, in_a_row, moved, sampled
from mocara.motion.joins import cycle_finding, cycles, gait
from mocara.motion.joins.canvas import CONTEXT_FRAMES, Canvas
from mocara.motion.joins.facing import with_chest_facing
from mocara.motion.pins import PathPin, Pin, moved_pins, pose_pin
from mocara.worker.filling import Sample, fill, resized

_BODY = soma_body(soma.SOMA77)
_SPARE_FRAMES = 45  # to choose from; a take often starts from rest
_LEAST_FRAMES = 105
_NEAR_ENOUGH_M = 0.1  # clean-up closes a smaller mismatch unseen
_RETURN_FRAMES = 45
_FIRST_PASS_SHARE = 0.8
_PROMPT_SHARES = 1.0, 0.4, 0.0
_SURE_SPEED_M_S = 3.5
_IDLE_SWAY_M = 0.2
_IDLE_POSE_FRAMES = 40


def loop_take(request: Request, plan: Plan, sample: Sample) -> Callable[[], Clip]:
    """Does the model's part, and returns the rest of the work."""
    if plan.pins or len(plan.segments) > 1:
        timed = _timed_loop(request, plan, sample)
        return lambda: _calmed(_tidied(timed, request, plan.pins), request, plan.pins)
    start = cycle_finding.calmest_frame
    if request.travel is None:
        raw = _free_loop(plan, sample)
    elif request.travel.speed:
        raw = _gait_cycle(np.array(request.travel.velocity_m_s(plan.first_heading_rad)), plan, sample)
        start = cycle_finding.left_stance_frame
    else:
        raw = _idle(plan, sample)

    def finish() -> Clip:
        loop = _tidied(raw, request, [])
        return _calmed(cycle_finding.starting_at(loop, _BODY, start(loop, _BODY), bool(request.travel)), request, [])

    return finish


def _free_loop(plan: Plan, sample: Sample) -> Clip:
    take = sample(replace(plan, segments=resized(plan.segments, 0, _spare_frames(plan))), 0.0, _FIRST_PASS_SHARE)
    lap = _lap(take, plan)
    loop = _closed(lap, cycle_finding.natural_stride_m(lap, _BODY), plan, sample)
    return cycle_finding.facing(loop, _BODY, plan.first_heading_rad)


def _spare_frames(plan: Plan) -> int:
    frame_count = plan.segments[0].frame_count
    longer = max(frame_count + _SPARE_FRAMES, _LEAST_FRAMES)
    return (min(longer, MAX_SEGMENT_FRAMES) if frame_count < MAX_SEGMENT_FRAMES - 15 else longer) - frame_count


def _lap(take: Clip, plan: Plan) -> Clip:
    return cycle_finding.straightened(cycle_finding.best_lap(take, _BODY, plan.segments[0].frame_count))


def _timed_loop(request: Request, plan: Plan, sample: Sample) -> Clip:
    """Pins and beats keep their frames, so nothing is chosen or retimed."""
    take = sample(plan, 0.0, _FIRST_PASS_SHARE)
    if request.cleanup:
        take = clean(take, _BODY, plan.pins)  # the pins decide the stride
    ends_pinned = all(any(frame in pin.frames for pin in plan.pins) for frame in (0, len(take) - 1))
    stride_m = cycles.stride_m(take, _BODY.hips) if ends_pinned else cycle_finding.natural_stride_m(take, _BODY)
    return _closed(cut(take, slice(None)), stride_m, plan, sample)


def _idle(plan: Plan, sample: Sample) -> Clip:
    """A style can set it walking. It is then held to the spot; and if it kneels or jumps there, to a pose."""

    def is_idle(lap: Clip) -> bool:
        return bool(np.ptp(lap.root_positions_m, axis=0).max() < _IDLE_SWAY_M)

    count, done = plan.segments[0].frame_count + _spare_frames(plan), _FIRST_PASS_SHARE
    asked = _along(np.zeros(3), plan, count)
    lap = _lap(sample(replace(asked, pins=[]), 0.0, done), plan)
    if not is_idle(lap):
        lap = _lap(take := sample(asked, done, done), plan)
        if not is_idle(lap):
            pose = pose_pin(cut(take, [0] * count), np.arange(0, count, _IDLE_POSE_FRAMES))
            lap = _lap(sample(replace(asked, pins=[pose]), done, done), plan)
    return cycle_finding.facing(_closed(lap, np.zeros(3), plan, sample), _BODY, plan.first_heading_rad)


def _gait_cycle(velocity_m_s: Floats, plan: Plan, sample: Sample) -> Clip:
    """The figure may glide. It is then asked for a run in place of a sprint, and heeds the prompt less and less."""
    slowing, done = min(_SURE_SPEED_M_S / float(np.linalg.norm(velocity_m_s)), 1.0), 0.0
    for speed_share, prompt_share in dict.fromkeys([(1.0, 1.0), *((slowing, share) for share in _PROMPT_SHARES)]):
        asked = _along(speed_share * velocity_m_s, plan, max(plan.segments[0].frame_count, _LEAST_FRAMES))
        guidance = replace(plan.guidance, text_weight=prompt_share * plan.guidance.text_weight)
        lap = gait.best_cycle(sample(replace(asked, guidance=guidance), done, 1.0), _BODY, speed_share * velocity_m_s)
        # People gain speed about equally by quicker and by longer steps.
        lap = sampled(lap, np.linspace(0, len(lap) - 1, round((len(lap) - 1) * speed_share**0.5) + 1), lap.fps)
        stride_m, done = velocity_m_s * (len(lap) - 1) / lap.fps, 1.0
        loop = cycles.mended(cycles.paced(lap, _BODY.hips, stride_m), _BODY.hips, stride_m)
        if gait.steps_out(loop, _BODY):
            break
    return gait.grounded(with_chest_facing(loop, _BODY, plan.first_heading_rad), _BODY)


def _along(velocity_m_s: Floats, plan: Plan, count: int) -> Plan:
    """That many frames on a straight path, facing as it starts."""
    frames, facing = np.arange(count), (np.cos(plan.first_heading_rad), np.sin(plan.first_heading_rad))
    path = PathPin(frames, frames[:, None] / soma.FPS * velocity_m_s[::2], np.tile(facing, (count, 1)))
    return replace(plan, segments=[Segment(plan.segments[0].text, count)], pins=[path])


def _closed(lap: Clip, stride_m: Floats, plan: Plan, sample: Sample) -> Clip:
    lap = lap if plan.pins else cycles.paced(lap, _BODY.hips, stride_m)
    if cycle_finding.mismatch_m(lap, _BODY) > _NEAR_ENOUGH_M:
        period = len(lap) - 1
        count = min(_RETURN_FRAMES, period // 2)
        ahead = in_a_row(cut(lap, slice(period)), moved(cut(lap, slice(CONTEXT_FRAMES)), stride_m))
        canvas = Canvas(ahead, period - count, period)
        back = replace(plan, segments=[Segment(plan.segments[-1].text, count)])
        returning = canvas.cropped().eased(fill(canvas, back, sample, _FIRST_PASS_SHARE))
        lap = cut(canvas.around(returning), slice(period + 1))
    return cycles.mended(lap, _BODY.hips, stride_m)


def _tidied(loop: Clip, request: Request, pins: Sequence[Pin]) -> Clip:
    loop = cycles.without_kink(cycle_finding.with_whole_stances(loop, _BODY), _BODY.hips)
    return cycles.as_cycle(with_requested_hands(loop, request), _BODY.hips, _tidy(loop, request, pins))


def _calmed(loop: Clip, request: Request, pins: Sequence[Pin]) -> Clip:
    return cycles.calmed(loop, _BODY, _tidy(loop, request, pins))


def _tidy(loop: Clip, request: Request, pins: Sequence[Pin]) -> cycles.Work:
    stride_m = cycles.stride_m(loop, _BODY.hips)
    is_gait = bool(request.travel and request.travel.speed)

    def tidy(laps: Clip, starts: Ints) -> Clip:
        numbered = enumerate(starts.tolist(), -(len(starts) // 2))
        every_lap = [pin for lap, start in numbered for pin in moved_pins(pins, start, lap * stride_m)]
        return clean(laps, _BODY, every_lap, level=is_gait) if request.cleanup else laps

    return tidy
