"""Having the model fill the gap of a clip, from the frames on each side of it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from mocara.engine.plan import Plan, Segment
from mocara.motion import soma
from mocara.motion.arrays import Floats, Ints
from mocara.motion.clip import Clip
from mocara.motion.frames import moved
from mocara.motion.in_place import travel_m
from mocara.motion.joins.canvas import Canvas
from mocara.motion.pins import HANDS_AND_FEET, moved_pins, pins_within, pose_pin

# Samples a plan, on SOMA77. The two numbers are the shares of the take's work that are done before and after.
Sample = Callable[[Plan, float, float], Clip]


def resized(segments: Sequence[Segment], before: int, after: int) -> list[Segment]:
    """With that many more frames at the start of the first, and at the end of the last."""
    last = len(segments) - 1
    return [
        replace(segment, frame_count=segment.frame_count + before * (index == 0) + after * (index == last))
        for index, segment in enumerate(segments)
    ]


def fill(canvas: Canvas, plan: Plan, sample: Sample, done: float = 0.0, anew: bool = False) -> Clip:
    """The model's raw take of the window of a travelling SOMA77 canvas.

    The plan's segments last as long as the gap, and its pins count over the whole canvas. A gap at the very start
    begins where the clip did; or, `anew`, as any take does.
    """
    near, first = canvas.cropped(), canvas.window.start
    kept, path_m = np.flatnonzero(near.kept), np.zeros((len(near.clip), 3))
    for side in (kept[kept < near.start], kept[kept >= near.stop]):
        if len(side):
            path_m[side] = _path_m(canvas, first + side)
    context = [
        replace(pose_pin(near.clip, kept, parts), root_xz_m=path_m[kept, ::2]) for parts in (None, HANDS_AND_FEET)
    ]
    origin_m, heading_rad = path_m[0], plan.first_heading_rad  # the model expects to start at the origin
    if near.start or not anew:
        heading_rad = float(soma.heading_rad(near.clip)[0])
        origin_m = origin_m if near.start else near.clip.root_positions_m[0] * (1, 0, 1)
    asked = replace(
        plan,
        segments=resized(plan.segments, near.start, len(near.clip) - near.stop),
        pins=moved_pins(
            [*moved_pins(pins_within(plan.pins, canvas.start, canvas.stop), -first), *context], 0, -origin_m
        ),
        first_heading_rad=heading_rad,
    )
    return moved(sample(asked, done, 1.0), origin_m)


def _path_m(canvas: Canvas, frames: Ints) -> Floats:
    """The hips' path without their sway on these kept frames, from the kept frames on their side alone."""
    side = slice(canvas.start) if frames[0] < canvas.start else slice(canvas.stop, None)
    return travel_m(canvas.clip.root_positions_m[side], canvas.clip.fps)[frames - (side.start or 0)]
