"""The words on the Constraints track's keys, and the pins that they and the Control Rig's keys make.

A key says `LeftHand RightFoot`. A hold is two keys, `Hold:LeftHand` and `Release:LeftHand`, so either end drags.
"""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from mocara.runtime.errors import InputError

FULL_BODY, POSE_ONLY, ROOT = "FullBody", "PoseOnly", "Root"
LABELS = {
    FULL_BODY: "Full Body",
    POSE_ONLY: "Pose Only",
    "LeftHand": "Left Hand",
    "RightHand": "Right Hand",
    "LeftFoot": "Left Foot",
    "RightFoot": "Right Foot",
    ROOT: "Root",
}
HOLD, RELEASE = "Hold:", "Release:"
_WORDS = {(verb + part).lower(): (verb, part) for verb in ("", HOLD, RELEASE) for part in LABELS}

Marks = Mapping[int, str]  # by display frame


class ShotPin(NamedTuple):
    part: str  # a key of LABELS
    first: int
    last: int  # inclusive

    @property
    def frames(self) -> range:
        return range(self.first, self.last + 1)

    def __str__(self) -> str:
        if self.first == self.last:
            return f"{LABELS[self.part]} pin at frame {self.first}"
        return f"{LABELS[self.part]} hold over frames {self.first}\N{EN DASH}{self.last}"


def with_pin(marks: Marks, pin: ShotPin) -> dict[int, str]:
    """A hold takes in any hold of its part that it touches, and a whole pose is either placed or not."""
    pins = read_marks(marks, open_until=None)[0]
    touched = [old for old in pins if old.part == pin.part and old.first <= pin.last and pin.first <= old.last]
    rival = {FULL_BODY: POSE_ONLY, POSE_ONLY: FULL_BODY}.get(pin.part)
    touched += [old for old in pins if old.part == rival and old.first == pin.first]
    same = [pin, *(old for old in touched if old.part == pin.part)]
    joined = ShotPin(pin.part, min(each.first for each in same), max(each.last for each in same))
    return _changed(marks, touched, [joined])


def without_pins(marks: Marks, frame: int) -> dict[int, str]:
    """Without the pins at the frame, and the holds over it."""
    left = _changed(marks, [pin for pin in read_marks(marks, open_until=None)[0] if frame in pin.frames], [])
    return {at: text for at, text in left.items() if at != frame}


def read_marks(marks: Marks, open_until: int | None) -> tuple[list[ShotPin], list[str]]:
    """Also a sentence for each half of a hold that is alone. A hold with no release lasts to `open_until`, if given."""
    pins, notes, held_from = [], [], dict[str, int]()
    for frame, text in sorted(marks.items()):
        for verb, part in sorted(_words(frame, text), reverse=True):  # a release comes before a new hold
            if verb == HOLD:
                if part in held_from:
                    pins.append(ShotPin(part, held_from[part], frame - 1))
                held_from[part] = frame
            elif verb == RELEASE and part not in held_from:
                notes.append(f"{verb}{part} at frame {frame} has no {HOLD}{part} before it, so it does nothing.")
            else:
                pins.append(ShotPin(part, held_from.pop(part) if verb else frame, frame))
    if open_until is not None:
        for part, frame in held_from.items():
            notes.append(f"{HOLD}{part} at frame {frame} has no {RELEASE}{part} after it, so it lasts to the end.")
            pins.append(ShotPin(part, frame, max(open_until, frame)))
    return pins, notes


def shot_pins(marks: Marks, key_frames: Iterable[int], first: int, last: int) -> tuple[list[ShotPin], list[str]]:
    """All that is pinned from `first` to `last`, whole poses first, and a sentence for whatever is left out."""
    marked, notes = read_marks(marks, last)
    named = {pin.first for pin in marked}
    pins = [*(ShotPin(FULL_BODY, frame, frame) for frame in sorted(set(key_frames) - named)), *marked]
    if outside := [pin for pin in pins if pin.last < first or pin.first > last]:
        notes.append(_left_out(outside, "outside the sections"))
    pins = [ShotPin(part, max(a, first), min(b, last)) for part, a, b in pins if a <= last and b >= first]
    frozen = [pin for pin in pins if pin.part in (FULL_BODY, POSE_ONLY) and pin.last > pin.first]
    covered = [pin for pin in pins if any(hold.first < pin.first == pin.last <= hold.last for hold in frozen)]
    if covered:
        notes.append(_left_out(covered, "inside a hold of the whole body"))
    kept = dict.fromkeys(pin for pin in pins if pin not in covered)
    return sorted(kept, key=lambda pin: (pin.part not in (FULL_BODY, POSE_ONLY), pin.first)), notes


def _left_out(pins: list[ShotPin], why: str) -> str:
    more = f" and {len(pins) - 3} more" if len(pins) > 3 else ""
    return f"Not used, being {why}: {', '.join(map(str, pins[:3]))}{more}."


def _words(frame: int, text: str) -> list[tuple[str, str]]:
    joined = re.sub(r"(?i)\b(left|right|full|pose)[ _-]+|(?<=:) +", lambda found: found[1] or "", text)
    words = re.findall(r"[^\s,;]+", joined)
    if unknown := [word for word in words if word.lower() not in _WORDS]:
        raise InputError(
            f"The Constraints key at frame {frame} says {unknown[0]!r}. Delete it, or use {', '.join(LABELS)}."
        )
    return list(dict.fromkeys(_WORDS[word.lower()] for word in words))


def _changed(marks: Marks, removed: list[ShotPin], added: list[ShotPin]) -> dict[int, str]:
    """Keys that neither touches keep their text as it was typed."""

    def keys(pins: list[ShotPin]) -> list[tuple[int, tuple[str, str]]]:
        points = [(pin.first, ("", pin.part)) for pin in pins if pin.first == pin.last]
        ends = [((pin.first, HOLD), (pin.last, RELEASE), pin.part) for pin in pins if pin.first != pin.last]
        return points + [(frame, (verb, part)) for *both, part in ends for frame, verb in both]

    gone, new, changed = keys(removed), keys(added), dict(marks)
    for frame in {frame for frame, _ in gone + new}:
        words = [word for word in _words(frame, marks.get(frame, "")) if (frame, word) not in gone]
        words += [word for at, word in new if at == frame]
        changed[frame] = " ".join(dict.fromkeys(map("".join, words)))
    return {frame: text for frame, text in changed.items() if text}
