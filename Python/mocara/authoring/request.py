"""What a user asks the worker for, with its bounds and defaults."""

import math
import secrets
from typing import Annotated, Literal, Self

from pydantic import Field, TypeAdapter, model_validator

from mocara.authoring.constraints import MAX_CONSTRAINT_BYTES, Constraints, ExactPins, frame_past_the_end
from mocara.authoring.prompts import clean_prompt
from mocara.authoring.validation import Number, Strict, Whole, validate

FRAMES_PER_SECOND = 30
DEFAULT_SECONDS = 3.0
MAX_SECONDS = 300
MAX_SEGMENTS = 64
MAX_CANDIDATES = 16
MAX_TRANSITION_FRAMES = 60
MAX_EMBEDDING_WIDTH = 4096
MAX_EMBED_PROMPTS = 1024
_KIMODO_STEPS, _PREVIEW_STEPS = 100, 10
DRAFT_STEPS = 60  # it often runs on a CPU, and measures as well as with 100
SEED_COUNT = 2**31
MAX_REQUEST_BYTES = MAX_CONSTRAINT_BYTES + 8 * 2**20  # room for prompts and embeddings

ArithmeticName = Literal["float32", "bfloat16-split", "float16-mixed", "float16"]
Prompt = Annotated[str, Field(max_length=1000)]
Seconds = Annotated[Number, Field(ge=0.2, le=MAX_SECONDS)]
Weight = Annotated[Number, Field(ge=0, le=10)]
Embedding = Annotated[
    list[Annotated[float, Field(strict=True, ge=-1e6, le=1e6)]], Field(max_length=MAX_EMBEDDING_WIDTH, fail_fast=True)
]
_CONSTRAINTS = TypeAdapter(Constraints)


class Beat(Strict):
    """A timed prompt. An empty one is a gap, which the model fills without text."""

    prompt: Prompt
    duration: Seconds

    @property
    def frame_count(self) -> int:
        return math.floor(self.duration * FRAMES_PER_SECOND + 0.5)


class Request(Strict):
    prompt: Prompt | None = None
    duration: Seconds | None = None
    segments: Annotated[list[Beat], Field(min_length=1, max_length=MAX_SEGMENTS)] | None = None
    transition_frames: Annotated[Whole, Field(ge=0, le=MAX_TRANSITION_FRAMES)] = 5
    seed: Annotated[Whole, Field(ge=0, lt=SEED_COUNT)] | None = None
    candidate_count: Annotated[Whole, Field(ge=1, le=MAX_CANDIDATES)] = 1
    diffusion_steps: Annotated[Whole, Field(ge=2, le=500)] | None = None
    quality: Literal["full", "preview"] = "full"
    guidance: Literal["separated", "regular", "none"] = "separated"
    text_guidance: Weight = 2.0
    constraint_guidance: Weight = 2.0
    first_heading: Annotated[Number, Field(ge=-100, le=100)] | None = None
    cleanup: bool = True
    constraints: Constraints = Field(default_factory=list)
    thin_pins: bool = False  # the model is shown few of the pinned frames, and clean-up still meets them all
    character_pins: ExactPins | None = None  # only recorded; finishing on that character meets them
    constraint_preset: Literal["two-handed-grip"] | None = None
    in_place: bool = False
    bvh_standard_tpose: bool = True
    model: Annotated[str, Field(min_length=1, max_length=128)] | None = None
    embeddings: Annotated[list[Embedding], Field(max_length=MAX_SEGMENTS)] | None = None
    arithmetic: ArithmeticName | None = None  # None is the fastest that has passed `mocara verify`
    preview: Literal["gif", "png"] | None = None
    keep: bool = True  # if not, the take goes to the scratch folder and is in no history

    @property
    def beats(self) -> list[Beat]:
        return self.segments or [Beat(prompt=self.prompt or "", duration=self.duration or DEFAULT_SECONDS)]

    @property
    def frame_count(self) -> int:
        return sum(beat.frame_count for beat in self.beats)

    def steps(self, draft: bool) -> int:
        full = DRAFT_STEPS if draft else _KIMODO_STEPS
        return self.diffusion_steps or (_PREVIEW_STEPS if self.quality == "preview" else full)

    def seeded(self) -> Self:
        return self if self.seed is not None else self.model_copy(update={"seed": secrets.randbelow(SEED_COUNT)})

    @model_validator(mode="after")
    def _fields_agree(self) -> Self:
        if self.segments is None and self.prompt is None:
            raise ValueError("prompt: describe the motion, or give segments")
        if self.segments is not None and (self.prompt is not None or self.duration is not None):
            raise ValueError("segments: they take the place of prompt and duration, so leave those out")
        if (seconds := math.fsum(beat.duration for beat in self.beats)) > MAX_SECONDS + 1e-6:
            raise ValueError(f"segments: they last {seconds:g} s in all, and the limit is {MAX_SECONDS} s")
        if not self.constraints and not any(clean_prompt(beat.prompt) for beat in self.beats):
            raise ValueError("prompt: it may be empty only if there are constraints, so describe the motion")
        if self.embeddings is not None and len(self.embeddings) != len(self.beats):
            raise ValueError(f"embeddings: {len(self.embeddings)} rows were given for {len(self.beats)} segments")
        if problem := frame_past_the_end(self.constraints, self.frame_count):
            raise ValueError(problem)
        if (size := len(_CONSTRAINTS.dump_json(self.constraints, exclude_none=True))) > MAX_CONSTRAINT_BYTES:
            raise ValueError(
                f"constraints: they are {size / 2**20:.1f} MiB as JSON without spaces, and the limit is "
                f"{MAX_CONSTRAINT_BYTES >> 20} MiB. Pin fewer frames, or round the numbers."
            )
        return self


class EmbedRequest(Strict):
    prompts: Annotated[
        list[Annotated[str, Field(max_length=10_000)]], Field(min_length=1, max_length=MAX_EMBED_PROMPTS)
    ]


def parse_request(body: object) -> Request:
    return validate(TypeAdapter(Request), body)


def parse_embed_request(prompts: list[str]) -> EmbedRequest:
    return validate(TypeAdapter(EmbedRequest), {"prompts": prompts})


def candidate_seed(seed: int, index: int) -> int:
    """The seed that repeats candidate `index`, counted from 0, alone."""
    return (seed + index) % SEED_COUNT
