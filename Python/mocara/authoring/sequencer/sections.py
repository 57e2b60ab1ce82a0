"""Prompt sections in display frames, and the model's segments that they become. Ends are exclusive."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from mocara.authoring.request import FRAMES_PER_SECOND, MAX_PROMPT_CHARACTERS, MAX_SECONDS, MAX_SEGMENTS
from mocara.authoring.sequencer.stored_text import from_word, to_word
from mocara.motion.hand_poses import HAND_POSES
from mocara.runtime.errors import InputError

NEW_SECTION_S = 2
_PROMPT_KEY, _HAND_KEYS = "Prompt:", ("LeftHand:", "RightHand:")
_LEAST_FRAMES = 6  # the model's shortest segment
_ARRIVAL_FRAMES = 6  # too few for a segment to reach a pin from wherever the one before has ended
# An asset that is shorter than its section would loop. These cover the section's end at any asset's frame rate.
_SPARE_FRAMES = 2


class Section(NamedTuple):
    start: int
    end: int
    prompt: str = ""
    left_hand: str = ""  # a hand pose; empty is the default
    right_hand: str = ""

    @property
    def frames(self) -> str:
        return f"frames {self.start}\N{EN DASH}{self.end}"

    def with_prompt(self, prompt: str) -> "Section":
        if len(prompt) > MAX_PROMPT_CHARACTERS:
            raise InputError(f"The prompt has {len(prompt)} characters, and the limit is {MAX_PROMPT_CHARACTERS}.")
        return self._replace(prompt=prompt)


def section_words(section: Section) -> dict[str, str]:
    """A section's bar shows these in order."""
    hands = {key: pose for key, pose in zip(_HAND_KEYS, (section.left_hand, section.right_hand), strict=True) if pose}
    return {_PROMPT_KEY: to_word(section.prompt), **hands}


def section_of(words: Mapping[str, str], frames: range) -> Section:
    """Whatever was typed into the section's properties under another key joins the prompt, so it is not lost."""
    hands = {key: pose for key in _HAND_KEYS if (pose := words.get(key, "").lower()) in HAND_POSES}
    others = [f"{key} {from_word(word)}" for key, word in words.items() if key != _PROMPT_KEY and key not in hands]
    prompt = " ".join(filter(None, [from_word(words.get(_PROMPT_KEY, "")), *others]))
    return Section(frames.start, frames.stop, prompt, *(hands.get(key, "") for key in _HAND_KEYS))


def side_by_side(ranges: Sequence[tuple[int | None, int | None]], playback_start: int, rate: Fraction) -> list[range]:
    """Ranges as users leave them, in the same order, now bounded and not overlapping. None is ever lost.

    Of two that overlap, the earlier is trimmed. One that would vanish, or has no start, goes to the next free frames.
    """
    usual = round(NEW_SECTION_S * rate)
    wanted = [
        (start if start is not None else None if end is None else min(playback_start, end - 1), end)
        for start, end in ranges
    ]
    order = sorted((start, end or 0, index) for index, (start, end) in enumerate(wanted) if start is not None)
    placed: dict[int, range] = {}
    for place, (start, _, index) in enumerate(order):
        end = wanted[index][1]
        following = next((later for later, _, _ in order[place + 1 :] if later > start), math.inf)
        free_from = max(start, next(reversed(placed.values())).stop) if placed else start
        stop = int(min(start + usual if end is None else end, following))
        if stop > free_from:
            placed[index] = range(free_from, stop)
    for index, (given, _) in enumerate(wanted):
        if index not in placed:
            taken = [Section(each.start, each.stop) for each in placed.values()]
            new = new_section(taken, playback_start if given is None else given, rate)
            placed[index] = range(new.start, new.end)
    return [placed[index] for index in range(len(ranges))]


def new_section(sections: Iterable[Section], playhead: int, rate: Fraction) -> Section:
    """At the playhead, or after the sections that cover it, and no further than the next one."""
    start, length = playhead, max(round(NEW_SECTION_S * rate), 1)
    for section in sorted(sections):
        if section.start > start:
            return Section(start, min(start + length, section.start))
        start = max(start, section.end)
    return Section(start, start + length)


def between_keys(key_frames: Iterable[int], playback: range) -> list[Section]:
    inside = {frame for frame in key_frames if frame in playback}
    return [Section(start, end) for start, end in pairwise(sorted({playback.start, *inside, playback.stop}))]


def under(sections: Iterable[Section], frame: int) -> Section | None:
    return next((section for section in sections if section.start <= frame < section.end), None)


def most_alike(sections: Iterable[Section], old: Section) -> Section | None:
    """What `old` has become, if it was dragged, trimmed or given another hand pose."""
    same_text = [section for section in sections if section.prompt == old.prompt]
    near = [section for section in same_text if section.start < old.end and old.start < section.end]
    if old.prompt and [section.end - section.start for section in same_text] == [old.end - old.start]:
        return same_text[0]
    return min(near, key=lambda section: abs(section.start - old.start) + abs(section.end - old.end), default=None)


@dataclass
class _Span:
    """In the model's frames. A gap has no section."""

    start: int
    end: int
    section: Section | None

    @property
    def lack(self) -> int:
        return max(_LEAST_FRAMES - (self.end - self.start), 0)


def to_segments(
    sections: Sequence[Section], rate: Fraction, pinned_frames: Iterable[int] = ()
) -> tuple[list[dict[str, object]], list[str]]:
    """A request's segments for sorted sections, gaps included, and a sentence for each section that was too short."""
    first, last = sections[0].start, sections[-1].end
    total = max(math.ceil((last - first) * FRAMES_PER_SECOND / rate) + _SPARE_FRAMES, _LEAST_FRAMES)
    if total > MAX_SECONDS * FRAMES_PER_SECOND:
        seconds = float((last - first) / rate)
        raise InputError(f"The sections span {seconds:.1f} s, and a take must be under {MAX_SECONDS} s. Shorten them.")

    def model_frame(frame: int) -> int:
        return math.floor((frame - first) * FRAMES_PER_SECOND / rate + Fraction(1, 2))

    spans = [_Span(model_frame(section.start), model_frame(section.end), section) for section in sections]
    spans[-1].end = total
    for span, following in pairwise(spans):  # a short section first takes what it lacks from the gaps beside it
        span.end = min(span.end + span.lack, following.start)
        following.start = max(following.start - following.lack, span.end)
    gaps = [_Span(span.end, following.start, None) for span, following in pairwise(spans)]
    kept: list[_Span] = []
    notes = []
    for span in [each for pair in zip(spans, [*gaps, None], strict=True) for each in pair if each]:
        if kept and (span.lack or kept[-1].lack):
            short, neighbour = (span, kept[-1]) if span.lack else (kept[-1], span)
            kept[-1] = _Span(kept[-1].start, span.end, neighbour.section or short.section)
            if short.section and neighbour.section:
                notes.append(
                    f"The section at {short.section.frames} is under 0.2 s, too short for the model, so it is joined "
                    f"to the one at {neighbour.section.frames} and follows that prompt."
                )
        else:
            kept.append(span)
    if len(kept) > MAX_SEGMENTS:
        raise InputError(f"There are {len(kept)} sections and gaps, and a take can have {MAX_SEGMENTS}. Join some.")
    ends = ends_on_pins([span.end for span in kept], sorted(map(model_frame, pinned_frames)))
    for (span, following), end in zip(pairwise(kept), ends, strict=False):
        span.end = following.start = end
    return list(map(_segment, kept)), notes


def ends_on_pins(ends: Sequence[int], pinned: Sequence[int]) -> list[int]:
    """A segment sees only its own pins. So one on or just after a join goes to the earlier, which must arrive at it."""
    moved = []
    for end, next_end in pairwise(ends):
        latest = min(end + _ARRIVAL_FRAMES, next_end - _LEAST_FRAMES)
        moved.append(next((frame + 1 for frame in pinned if end <= frame < latest), end))
    return [*moved, ends[-1]]


def _segment(span: _Span) -> dict[str, object]:
    section = span.section or Section(0, 0)
    hands = {"left_hand": section.left_hand, "right_hand": section.right_hand}
    chosen = {hand: pose for hand, pose in hands.items() if pose}
    return {"prompt": section.prompt, "duration": (span.end - span.start) / FRAMES_PER_SECOND, **chosen}
