"""A take as the engine is asked for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from mocara.authoring.passes import MAX_SEGMENT_FRAMES, pass_lengths
from mocara.authoring.pins.pinning import first_heading_rad, to_pin
from mocara.authoring.prompts import clean_prompt
from mocara.authoring.request import MAX_TRANSITION_FRAMES, ArithmeticName, Request, full_steps
from mocara.engine.guidance import Guidance
from mocara.motion.arrays import Floats
from mocara.motion.pins import Pin

MAX_PASS_FRAMES = MAX_SEGMENT_FRAMES + MAX_TRANSITION_FRAMES
_DRAFT_JOINING_FACTORS = 1.5, 0.5  # on the weights of text and of pins


@dataclass(frozen=True, eq=False)
class Segment:
    text: Floats  # [text_width]; zeros for no text
    frame_count: int


@dataclass(frozen=True, eq=False)
class Plan:
    """All that decides a take, but for the model and the seed."""

    segments: Sequence[Segment]
    pins: Sequence[Pin] = ()
    guidance: Guidance = field(default_factory=Guidance)
    steps: int = 100
    first_heading_rad: float = 0.0
    transition_frames: int = 5
    preview_of: int = 0  # the steps of a full take, if these few are to end near it
    arithmetic: ArithmeticName = "float32"

    def previewed(self, steps: int) -> Self:
        return replace(self, steps=steps, preview_of=self.preview_of or self.steps)

    def passes(self) -> list[Segment]:
        """The segments as they are sampled: one that is too long becomes even parts that fit with their lead-in."""
        return [
            Segment(each.text, count)
            for each in self.segments
            for count in pass_lengths(each.frame_count, self.transition_frames)
        ]


def plan_of(request: Request, embeddings: Floats, draft: bool = False) -> Plan:
    """`embeddings` has a row for each beat. An empty prompt means no text, whatever its row holds."""
    pins = [to_pin(constraint) for constraint in request.constraints]
    return Plan(
        segments=[
            Segment(row if clean_prompt(beat.prompt) else np.zeros_like(row), beat.frame_count)
            for beat, row in zip(request.beats, embeddings, strict=True)
        ],
        pins=pins,
        guidance=_guidance(request, draft),
        steps=request.steps(draft),
        preview_of=full_steps(draft) if request.quality == "preview" else 0,
        first_heading_rad=first_heading_rad(pins) if request.first_heading is None else request.first_heading,
        transition_frames=request.transition_frames,
    )


def _guidance(request: Request, draft: bool) -> Guidance:
    """Shown frames that it must join, the draft model tends to carry on as they do and to pass over the prompt."""
    joins = request.edit or request.start_pose or request.end_pose
    text, pins = _DRAFT_JOINING_FACTORS if draft and joins and request.guidance == "separated" else (1, 1)
    return Guidance(request.guidance, text * request.text_guidance, pins * request.constraint_guidance)
