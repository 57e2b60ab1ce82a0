"""The stock tracks that carry Mocara's data, so that a sequence opens without Mocara. Only `track` writes to them.

Prompts and settings are sections of a Console Variable track, and pins are the keys of a String track. All those
sections are inactive, so none of them ever evaluates.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

import unreal

from mocara.authoring.sequencer.settings import VERSION_KEY, TrackSettings, from_words
from mocara.runtime.errors import InputError

PIN_PROPERTY = "MocaraConstraints"
ANIMATING_TRACKS = unreal.MovieSceneSkeletalAnimationTrack, unreal.MovieSceneControlRigParameterTrack


def prompt_track(binding: unreal.MovieSceneBindingProxy) -> unreal.MovieSceneTrack | None:
    """Sequencer itself adds this kind only at the top level, so one on a binding is ours, whatever its name."""
    return next((track for track in binding.get_tracks() if isinstance(track, unreal.MovieSceneCVarTrack)), None)


def pin_track(binding: unreal.MovieSceneBindingProxy) -> unreal.MovieSceneTrack | None:
    strings = (track for track in binding.get_tracks() if isinstance(track, unreal.MovieSceneStringTrack))
    return next((track for track in strings if track.get_property_path() == PIN_PROPERTY), None)


def has_either(binding: unreal.MovieSceneBindingProxy) -> bool:
    return bool(prompt_track(binding) or pin_track(binding))


def is_animated(binding: unreal.MovieSceneBindingProxy) -> bool:
    return any(isinstance(track, ANIMATING_TRACKS) for track in binding.get_tracks())


def split_words(track: unreal.MovieSceneTrack) -> tuple[dict[unreal.MovieSceneSection, dict[str, str]], ...]:
    """Those of the prompt sections, and of the settings' section and any copies of it."""
    words = {section: read_words(section) for section in track.get_sections()}
    return tuple({key: each for key, each in words.items() if (VERSION_KEY in each) == it} for it in (False, True))


def read_settings(track: unreal.MovieSceneTrack, *, strict: bool = False) -> TrackSettings:
    """A value that was mistyped is an error if `strict`, and else has its default."""
    settings, faults = from_words(next(iter(split_words(track)[1].values()), {}))
    if strict and faults:
        raise InputError(faults[0])
    return settings


def read_words(section: unreal.MovieSceneSection) -> dict[str, str]:
    overrides: Any = section.get_editor_property("console_variables")
    return dict(overrides.get_editor_property("values_by_c_var"))


def write_words(section: unreal.MovieSceneSection, words: Mapping[str, str]) -> None:
    """Never `set_from_string`, which drops whatever is not exactly two words."""
    overrides = unreal.MovieSceneCVarOverrides()
    overrides.set_editor_property("values_by_c_var", dict(words))
    section.set_editor_property("console_variables", overrides)


def pin_keys(
    track: unreal.MovieSceneTrack,
) -> list[tuple[unreal.MovieSceneScriptingStringChannel, unreal.MovieSceneScriptingStringKey]]:
    channels = [channel for section in track.get_sections() for channel in section.get_all_channels()]
    return [
        (channel, key)
        for channel in channels
        if isinstance(channel, unreal.MovieSceneScriptingStringChannel)
        for key in channel.get_keys()
        if isinstance(key, unreal.MovieSceneScriptingStringKey)
    ]


def nearest_frame(time: unreal.FrameTime) -> int:
    return time.frame_number.value + (time.sub_frame >= 0.5)


def display_rate(sequence: unreal.LevelSequence) -> Fraction:
    rate = sequence.get_display_rate()
    return Fraction(rate.numerator, rate.denominator)


def bounds(section: unreal.MovieSceneSection, rate: Fraction) -> tuple[int | None, int | None]:
    """By way of seconds, since the editor rounds frames down, and at 29.97 few fall exactly on a tick."""
    return (
        round(section.get_start_frame_seconds() * rate) if section.has_start_frame() else None,
        round(section.get_end_frame_seconds() * rate) if section.has_end_frame() else None,
    )


def playback(sequence: unreal.LevelSequence) -> tuple[int, int]:
    rate = display_rate(sequence)
    return round(sequence.get_playback_start_seconds() * rate), round(sequence.get_playback_end_seconds() * rate)


@contextmanager
def unlocked(section: unreal.MovieSceneSection) -> Iterator[None]:
    """A locked section ignores changes without a word."""
    was_locked = section.is_locked()
    section.set_is_locked(False)
    try:
        yield
    finally:
        section.set_is_locked(was_locked)
