"""A track's options, and the words that a sequence stores them in. Standard library only, for the menus."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from mocara.authoring.sequencer.stored_text import from_word, to_word
from mocara.runtime.versions import refuse_newer

TRACK_VERSION = 1  # of all that Mocara stores on a binding: prompts, pins and these settings
VERSION_KEY = "MocaraVersion"
MAX_TRANSITION_FRAMES, MAX_SEED = 60, 2**31 - 1

_FIELD_OF = {
    "ForwardRetargeter": "forward_retargeter",
    "ReverseRetargeter": "reverse_retargeter",
    "NumTransitionFrames": "transition_frames",
    "SeedMode": "random_seed",
    "FixedSeed": "fixed_seed",
    "UseControlRigConstraints": "use_control_rig",
    "RootPath": "root_path",
    "Poses": "pose_sections",
    "Result": "result_section",
    "Baked": "baked_sections",
}
_GREATEST = {"NumTransitionFrames": MAX_TRANSITION_FRAMES, "FixedSeed": MAX_SEED}
_SWITCHES = {"SeedMode": ("Fixed", "Random"), "UseControlRigConstraints": ("False", "True")}


@dataclass(frozen=True)
class TrackSettings:
    forward_retargeter: str = ""  # a package path; SOMA to the character
    reverse_retargeter: str = ""
    transition_frames: int = 5
    random_seed: bool = False
    fixed_seed: int = 24
    use_control_rig: bool = True
    root_path: str = ""  # a spline actor's path name
    # Not options, but which of the binding's sections play which part. They undo with the sequence.
    pose_sections: tuple[str, ...] = ()  # the animator's, which were switched off to show the result
    result_section: str = ""
    baked_sections: tuple[str, ...] = ()  # their keys are never pins

    @property
    def empty_slots(self) -> list[str]:
        slots = {"Forward": self.forward_retargeter, "Reverse": self.reverse_retargeter}
        return [name for name, path in slots.items() if not path]

    def with_edits(self, shown: "TrackSettings", edited: "TrackSettings") -> "TrackSettings":
        """Only what was changed in a dialog, since a take or a menu may have changed the rest while it was open."""
        return replace(self, **{name: value for name, value in vars(edited).items() if value != getattr(shown, name)})


def to_words(settings: TrackSettings) -> dict[str, str]:
    words = {VERSION_KEY: str(TRACK_VERSION)}
    for key, name in _FIELD_OF.items():
        value = getattr(settings, name)
        text = _SWITCHES[key][value] if key in _SWITCHES else "|".join(value) if type(value) is tuple else str(value)
        words[key] = to_word(text)
    return words


def from_words(words: Mapping[str, str]) -> tuple[TrackSettings, list[str]]:
    """Also a sentence for each value that was mistyped in the section's properties, and so has its default."""
    by_case = {key.lower(): from_word(word).strip() for key, word in words.items()}
    version = by_case.get(VERSION_KEY.lower(), "")
    refuse_newer("This track", int(version[:9]) if version.isdecimal() else None, TRACK_VERSION)
    values, faults = {}, []
    for key, name in _FIELD_OF.items():
        if key.lower() in by_case:
            try:
                values[name] = _value(key, by_case[key.lower()], getattr(TrackSettings, name))
            except ValueError as error:
                faults.append(f"{key} is {by_case[key.lower()]!r}, and must be {error}. Correct it in Track Settings.")
    return TrackSettings(**values), faults


def _value(key: str, text: str, default: object) -> Any:
    if key in _SWITCHES:
        if (word := text.capitalize()) not in _SWITCHES[key]:
            raise ValueError(" or ".join(_SWITCHES[key]))
        return word == _SWITCHES[key][True]
    if key in _GREATEST:
        if not re.fullmatch("[0-9]{1,10}", text) or int(text) > _GREATEST[key]:
            raise ValueError(f"a whole number from 0 to {_GREATEST[key]}")
        return int(text)
    return tuple(filter(None, text.split("|"))) if type(default) is tuple else text
