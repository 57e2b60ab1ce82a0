"""What a user asks the worker for, with its bounds and defaults."""

import math
import secrets
from typing import Annotated, Literal, Self

from pydantic import Field, TypeAdapter, model_validator

from mocara.authoring.game.stored_clips import MAX_STORED_BYTES, Edit, StoredPose
from mocara.authoring.pins.constraints import MAX_CONSTRAINT_BYTES, Constraints, ExactPins, frame_past_the_end
from mocara.authoring.prompts import clean_prompt
from mocara.authoring.validation import Number, Strict, Whole, validate
from mocara.motion.hand_poses import HandPose

FRAMES_PER_SECOND = 30
DEFAULT_SECONDS = 3.0
MAX_SECONDS = 300
MAX_SEGMENTS = 64
MAX_CANDIDATES = 16
MAX_TRANSITION_FRAMES = 60
MAX_EMBEDDING_WIDTH = 4096
MAX_EMBED_PROMPTS = 1024
MAX_PROMPT_CHARACTERS = 1000
MIN_SECONDS = 0.2
MIN_LOOP_SECONDS = 0.5
MIN_SPEED_M_S, MAX_SPEED_M_S = 0.25, 10  # any slower, and the model shuffles
_KIMODO_STEPS, _PREVIEW_STEPS = 100, 10
DRAFT_STEPS = 60  # it often runs on a CPU, and measures as well as with 100
SEED_COUNT = 2**31
MAX_REQUEST_BYTES = MAX_CONSTRAINT_BYTES + 8 * 2**20  # room for prompts and embeddings

ArithmeticName = Literal["float32", "bfloat16-split", "float16-mixed", "float16", "float16-overlapped"]
Prompt = Annotated[str, Field(max_length=MAX_PROMPT_CHARACTERS)]
Seconds = Annotated[Number, Field(ge=MIN_SECONDS, le=MAX_SECONDS)]
Weight = Annotated[Number, Field(ge=0, le=10)]
Embedding = Annotated[
    list[Annotated[float, Field(strict=True, ge=-1e6, le=1e6)]], Field(max_length=MAX_EMBEDDING_WIDTH, fail_fast=True)
]
_CONSTRAINTS = TypeAdapter(Constraints)


class Beat(Strict):
    """A timed prompt. An empty one is a gap, which the model fills without text."""

    prompt: Prompt
    duration: Seconds
    left_hand: HandPose | None = None  # None is the request's
    right_hand: HandPose | None = None

    @property
    def frame_count(self) -> int:
        return math.floor(self.duration * FRAMES_PER_SECOND + 0.5)


class Travel(Strict):
    """The pace of a loop that is one gait cycle. Without speed it is an idle, of the length asked for."""

    speed: Annotated[Number, Field(ge=0, le=MAX_SPEED_M_S)]  # in metres a second, on SOMA
    direction: Annotated[Number, Field(ge=-180, le=180)] = 0.0  # in degrees from where it faces; 90 is to its right

    def velocity_m_s(self, heading_rad: float) -> tuple[float, float, float]:
        angle_rad = heading_rad - math.radians(self.direction)
        return self.speed * math.sin(angle_rad), 0.0, self.speed * math.cos(angle_rad)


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
    left_hand: HandPose = "relaxed"
    right_hand: HandPose = "relaxed"
    loop: bool = False
    travel: Travel | None = None
    start_pose: StoredPose | None = None
    end_pose: StoredPose | None = None
    edit: Edit | None = None  # the take is then the whole clip, and the beats fill its gap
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
        return self.edit.soma.clip.frame_count if self.edit else sum(beat.frame_count for beat in self.beats)

    @property
    def first_new_frame(self) -> int:
        """Where the beats start."""
        return self.edit.soma.start if self.edit else 0

    @property
    def new_frames(self) -> range:
        """Those that can be pinned. The others are kept from a clip or a pose."""
        ends_on_a_pose = bool(self.end_pose or (self.loop and self.start_pose))
        stop = self.edit.soma.stop if self.edit else self.frame_count - ends_on_a_pose
        return range(self.first_new_frame + bool(self.start_pose), stop)

    @property
    def names_hands(self) -> bool:
        """Whether it asks for fingers of its own, in place of those of a pose or of the edited clip."""
        hands = ((beat.left_hand or self.left_hand, beat.right_hand or self.right_hand) for beat in self.beats)
        return any(pair != ("relaxed", "relaxed") for pair in hands)

    def steps(self, draft: bool) -> int:
        return self.diffusion_steps or (_PREVIEW_STEPS if self.quality == "preview" else full_steps(draft))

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
        led = self.constraints or self.edit or self.start_pose or self.end_pose
        if not led and not any(clean_prompt(beat.prompt) for beat in self.beats):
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
        carried = [clip for each in (self.edit, self.start_pose, self.end_pose) if each for clip in each.clips]
        if carried and size + sum(len(clip.numbers) for clip in carried) > MAX_STORED_BYTES:
            raise ValueError(
                f"{'edit' if self.edit else 'constraints'}: the clips and pins are over {MAX_STORED_BYTES >> 20} MiB "
                "together. Use a shorter part of the clip, or pin fewer frames."
            )
        if problem := self._loop_problem() or self._edit_problem() or self._pin_on_a_kept_frame():
            raise ValueError(problem)
        return self

    def _loop_problem(self) -> str | None:
        if self.travel and (not self.loop or self.constraints or self.start_pose or len(self.beats) > 1):
            return "travel: it needs loop and one prompt, and cannot go with constraints or a start pose"
        if self.travel and 0 < self.travel.speed < MIN_SPEED_M_S:
            return f"travel.speed: it must be 0, or at least {MIN_SPEED_M_S} m/s"
        if self.loop and self.end_pose:
            return "end_pose: a loop ends on its first pose, so give only a start pose"
        if self.loop and self.frame_count < MIN_LOOP_SECONDS * FRAMES_PER_SECOND:
            return f"duration: a loop lasts at least {MIN_LOOP_SECONDS} s"
        return None

    def _edit_problem(self) -> str | None:
        if not self.edit:
            return None
        canvas = self.edit.soma
        if self.loop or self.start_pose or self.end_pose:
            return "edit: it cannot go with loop, start_pose or end_pose. To reach a pose, bridge to its clip."
        if (frames := sum(beat.frame_count for beat in self.beats)) != canvas.stop - canvas.start:
            return f"duration: the prompts last {frames} frames, and the edit has room for {canvas.stop - canvas.start}"
        if self.frame_count > MAX_SECONDS * FRAMES_PER_SECOND + 1:
            return f"edit: the whole clip would last over {MAX_SECONDS} s. Use a shorter part of it."
        if self.in_place != canvas.clip.in_place:
            return "in_place: an edit plays in place only if the edited clip does"
        return None

    def _pin_on_a_kept_frame(self) -> str | None:
        first, last = self.new_frames.start, self.new_frames.stop - 1
        for index, constraint in enumerate(self.constraints):
            if outside := [frame for frame in constraint.frame_indices if not first <= frame <= last]:
                return (
                    f"constraints[{index}].frame_indices: frame {outside[0]} is kept as it is, so it cannot be pinned. "
                    f"The new frames are {first} to {last}."
                )
        return None


class EmbedRequest(Strict):
    prompts: Annotated[
        list[Annotated[str, Field(max_length=10_000)]], Field(min_length=1, max_length=MAX_EMBED_PROMPTS)
    ]
    model: Annotated[str, Field(min_length=1, max_length=128)] | None = None  # whose encoder
    cache_only: bool = False  # answers without the rows: later generations find them in the cache


def parse_request(body: object) -> Request:
    return validate(TypeAdapter(Request), body)


def parse_embed_request(prompts: list[str]) -> EmbedRequest:
    return validate(TypeAdapter(EmbedRequest), {"prompts": prompts})


def full_steps(draft: bool) -> int:
    return DRAFT_STEPS if draft else _KIMODO_STEPS


def candidate_seed(seed: int, index: int) -> int:
    """The seed that repeats candidate `index`, counted from 0, alone."""
    return (seed + index) % SEED_COUNT
