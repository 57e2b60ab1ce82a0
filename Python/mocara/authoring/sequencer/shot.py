"""What a track asks for, before any pose is sampled. Frames are display frames."""

import math
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate

from mocara.authoring.passes import pass_lengths
from mocara.authoring.request import FRAMES_PER_SECOND, SEED_COUNT, parse_request
from mocara.authoring.sequencer.marks import POSE_ONLY, Marks, ShotPin, shot_pins
from mocara.authoring.sequencer.sections import Section, to_segments
from mocara.authoring.sequencer.settings import TrackSettings
from mocara.runtime.client import Json
from mocara.runtime.errors import InputError


@dataclass(frozen=True, eq=False)
class Shot:
    first: int
    last: int  # the last section's exclusive end, where a pose is still met
    end: int  # of the take: a frame later if `last` is pinned, so that its pose is seen
    rate: Fraction
    request: Json  # without its pins
    frame_count: int  # the model's
    pins: list[ShotPin]
    follows_blocking: bool  # if not, only the text and the sections' ranges count
    is_keyed: bool  # its Control Rig has keys
    notes: list[str]

    @property
    def frames(self) -> range:
        return range(self.first, self.last + 1)

    def rows(self, pin: ShotPin) -> range:
        """Its frames, counted from the first."""
        return range(pin.first - self.first, pin.last - self.first + 1)

    @property
    def pinned_rows(self) -> list[int]:
        return sorted({row for pin in self.pins for row in self.rows(pin)})

    @cached_property
    def placed_rows(self) -> list[int]:
        """Those on which a pin says where the character is."""
        return sorted({row for pin in self.pins if pin.part != POSE_ONLY for row in self.rows(pin)})

    @property
    def join_rows(self) -> list[int]:
        """The first that falls in each of the model's passes but the first. A long section has several."""
        request = parse_request(self.request)
        lengths = (n for beat in request.beats for n in pass_lengths(beat.frame_count, request.transition_frames))
        *ends, _ = accumulate(lengths)
        return [math.ceil((end - Fraction(1, 2)) * self.rate / FRAMES_PER_SECOND) for end in ends]

    def within(self, evaluated: range | None) -> range:
        """The frames to sample, where the editor evaluates only some. A pin may be on their very end."""
        if evaluated is None:
            return self.frames
        shown = range(max(self.first, evaluated.start), min(self.last + 1, evaluated.stop))
        beyond = [f"the {pin}" for pin in self.pins if pin.first < shown.start or pin.last > shown.stop]
        if beyond or len(shown) < 2:
            raise InputError(
                f"The parent plays only frames {evaluated.start}\N{EN DASH}{evaluated.stop} of this sub-sequence, so "
                f"{[*beyond, 'the character'][0]} cannot be read. Lengthen its section, or open it by itself."
            )
        return shown


def plan_shot(
    sections: Sequence[Section], marks: Marks, key_frames: Iterable[int], settings: TrackSettings, rate: Fraction
) -> Shot:
    if not (sections and all(section.prompt.strip() for section in sections)):
        raise InputError("A section or its prompt was taken away before Mocara had read it. Generate again.")
    first, last, keys = sections[0].start, sections[-1].end, sorted(key_frames)
    pins, notes = shot_pins(marks, keys, first, last) if settings.use_control_rig else ([], [])
    if not settings.use_control_rig and (marks or settings.root_path):
        notes.append("Use Control Rig Constraints is off, so this track's pins and root path are not used.")
    end = last + any(pin.last == last for pin in pins)
    segments, joined = to_segments([*sections[:-1], sections[-1]._replace(end=end)], rate, [pin.first for pin in pins])
    seed = secrets.randbelow(SEED_COUNT) if settings.random_seed else settings.fixed_seed
    request = {"segments": segments, "transition_frames": settings.transition_frames, "seed": seed}
    frame_count = parse_request(request).frame_count
    return Shot(
        first, last, end, rate, request, frame_count, pins, settings.use_control_rig, bool(keys), joined + notes
    )
