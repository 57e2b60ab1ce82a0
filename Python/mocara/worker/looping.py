"""Making a take that loops.

The model makes more than is asked for, and the part whose ends are most alike is kept. If they are still far apart,
the model makes the end again, pinned to the start. Clean-up then treats the clip as a cycle.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mocara.authoring.request import Request
from mocara.authoring.take_review import with_requested_hands
from mocara.engine.plan import MAX_SEGMENT_FRAMES, Plan, Segment
from mocara.motion import cycle_finding, cycles, soma
from mocara.motion.arrays import Floats, Ints
from mocara.motion.body import soma_body
from mocara.motion.canvas import CONTEXT_FRAMES, Canvas
from mocara.motion.cleanup.clean import clean
from mocara.motion.clip import Clip
from mocara.motion.facing import with_chest_facing
from mocara.motion.frames import cut, in_a_row, moved
from mocara.motion.pins import PathPin, Pin, moved_pins
from mocara.worker.filling import Sample, fill, resized

_BODY = soma_body(soma.SOMA77)
_SPARE_FRAMES = 45  # to choose from; a take often starts from rest
_LEAST_FRAMES = 105
_NEAR_ENOUGH_M = 0.1  # clean-up closes a smaller mismatch unseen
_RETURN_FRAMES = 45
_FIRST_PASS_SHARE = 0.8


def loop_take(request: Request, plan: Plan, sample: Sample) -> Clip:
    if plan.pins or len(plan.segments) > 1:
        return _timed_loop(request, plan, sample)
    if request.travel:
        loop = _gait_cycle(np.array(request.travel.velocity_m_s(plan.first_heading_rad)), plan, sample)
    else:
        loop = _free_loop(plan, sample)
    loop = _tidied(loop, request, [])
    start = cycle_finding.left_stance_frame if request.travel else cycle_finding.calmest_frame
    return _calmed(cycle_finding.starting_at(loop, _BODY, start(loop, _BODY), bool(request.travel)), request, [])


def _free_loop(plan: Plan, sample: Sample) -> Clip:
    frame_count = plan.segments[0].frame_count
    longer = max(frame_count + _SPARE_FRAMES, _LEAST_FRAMES)
    spare = (min(longer, MAX_SEGMENT_FRAMES) if frame_count < MAX_SEGMENT_FRAMES - 15 else longer) - frame_count
    take = sample(replace(plan, segments=resized(plan.segments, 0, spare)), 0.0, _FIRST_PASS_SHARE)
    lap = cycle_finding.straightened(cycle_finding.best_lap(take, _BODY, frame_count))
    loop = _closed(lap, cycle_finding.natural_stride_m(lap, _BODY), plan, sample)
    return cycle_finding.facing(loop, _BODY, plan.first_heading_rad)


def _timed_loop(request: Request, plan: Plan, sample: Sample) -> Clip:
    """Pins and beats keep their frames, so nothing is chosen or retimed."""
    take = sample(plan, 0.0, _FIRST_PASS_SHARE)
    if request.cleanup:
        take = clean(take, _BODY, plan.pins)  # the pins decide the stride
    ends_pinned = all(any(frame in pin.frames for pin in plan.pins) for frame in (0, len(take) - 1))
    stride_m = cycles.stride_m(take, _BODY.hips) if ends_pinned else cycle_finding.natural_stride_m(take, _BODY)
    loop = _closed(cut(take, slice(None)), stride_m, plan, sample)
    return _calmed(_tidied(loop, request, plan.pins), request, plan.pins)


def _gait_cycle(velocity_m_s: Floats, plan: Plan, sample: Sample) -> Clip:
    count = max(plan.segments[0].frame_count, _LEAST_FRAMES)
    frames, facing = np.arange(count), (np.cos(plan.first_heading_rad), np.sin(plan.first_heading_rad))
    path = PathPin(frames, frames[:, None] / soma.FPS * velocity_m_s[::2], np.tile(facing, (count, 1)))
    take = sample(replace(plan, segments=[Segment(plan.segments[0].text, count)], pins=[path]), 0.0, 1.0)
    lap = cycle_finding.best_gait_cycle(take, _BODY)
    stride_m = velocity_m_s * (len(lap) - 1) / lap.fps
    loop = cycles.mended(cycles.paced(lap, _BODY.hips, stride_m), _BODY.hips, stride_m)
    return with_chest_facing(loop, _BODY, plan.first_heading_rad)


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

    def tidy(laps: Clip, starts: Ints) -> Clip:
        numbered = enumerate(starts.tolist(), -(len(starts) // 2))
        every_lap = [pin for lap, start in numbered for pin in moved_pins(pins, start, lap * stride_m)]
        return clean(laps, _BODY, every_lap) if request.cleanup else laps

    return tidy
