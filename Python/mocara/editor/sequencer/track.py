"""The one interface to what Mocara stores on a binding. Each read looks afresh, since the user may have undone."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction

import unreal

from mocara.authoring.sequencer.marks import Marks
from mocara.authoring.sequencer.sections import Section, section_of, section_words, side_by_side
from mocara.authoring.sequencer.settings import TrackSettings, to_words
from mocara.editor.sequencer import carriers
from mocara.editor.sequencer.body import Binding, Body, Sequencer
from mocara.runtime.errors import InputError, MocaraError

_NAME, _PIN_NAME = "Mocara", "Kimodo Constraints"
_WARNING = re.compile(r" \(no [\w ]+ Retargeter\)$")
_TINT_RGB, _WARNING_RGB = (62, 168, 128), (232, 150, 30)
_PROMPT_ROW, _SETTINGS_ROW = 0, 1


class GoneError(InputError):
    """The binding or its track was deleted."""


class Track:
    def __init__(self, body: Body) -> None:
        self.body, self._label = body, body.label  # which a deleted binding no longer has

    @property
    def rate(self) -> Fraction:
        return carriers.display_rate(self.body.sequence)

    @property
    def playback(self) -> tuple[int, int]:
        return carriers.playback(self.body.sequence)

    def settings(self, *, strict: bool = False) -> TrackSettings:
        return carriers.read_settings(self._prompt_track(), strict=strict)

    def sections(self) -> list[Section]:
        """In order, and side by side however the user left them."""
        return sorted(self._sections().values())

    def selected_section(self) -> Section | None:
        ours = self._sections()
        return next((ours[section] for section in Sequencer.get_selected_sections() if section in ours), None)

    def pin_marks(self) -> dict[int, str]:
        marks: dict[int, str] = {}
        for _, key in carriers.pin_keys(track) if (track := carriers.pin_track(self._binding())) else ():
            frame = carriers.nearest_frame(key.get_time())
            marks[frame] = f"{marks.get(frame, '')} {key.get_value()}".strip()
        return marks

    def check_editable(self) -> None:
        """Scripts can change a locked sequence, so they have to ask."""
        self._binding()
        sequence = self.body.sequence
        focused = Sequencer.get_focused_level_sequence() == sequence
        if sequence.is_read_only() or (focused and Sequencer.is_level_sequence_locked()):
            raise InputError(f"{sequence.get_name()} is locked. Unlock it with the padlock in Sequencer's toolbar.")

    @contextmanager
    def editing(self, title: str) -> Iterator[None]:
        """One undo step, which may hold others. An error takes nothing back, so check everything first."""
        self.check_editable()
        with unreal.ScopedEditorTransaction(f"Mocara: {title}"):
            self.body.sequence.modify()
            self.body.sequence.get_movie_scene().modify()
            yield
        Sequencer.refresh_current_level_sequence()

    def add_missing(self, settings: TrackSettings) -> None:
        """A track that is there is left exactly as it is."""
        with self.editing("Add Track"):
            binding = self._binding()
            if carriers.prompt_track(binding) is None:
                binding.add_track(unreal.MovieSceneCVarTrack.static_class()).set_display_name(unreal.Text(_NAME))
                self.write_settings(settings)
            if carriers.pin_track(binding) is None:
                track = binding.add_track(unreal.MovieSceneStringTrack.static_class())
                assert isinstance(track, unreal.MovieSceneStringTrack)
                track.set_property_name_and_path(unreal.Name(carriers.PIN_PROPERTY), carriers.PIN_PROPERTY)
                track.set_display_name(unreal.Text(_PIN_NAME))
                track.set_color_tint(colour(_TINT_RGB))
                _unbounded_section(track)

    def write_settings(self, settings: TrackSettings) -> None:
        self.settings()  # refuses a later Mocara's
        found = list(carriers.split_words(track := self._prompt_track())[1])
        with self.editing("Track Settings"):
            track.modify()
            section = found[0] if found else _unbounded_section(track)
            for copy in found[1:]:
                track.remove_section(copy)
            _write(section, to_words(settings), _SETTINGS_ROW)
            name, empty = _WARNING.sub("", str(track.get_display_name())), settings.empty_slots
            track.set_display_name(unreal.Text(f"{name} (no {' or '.join(empty)} Retargeter)" if empty else name))
            track.set_color_tint(colour(_WARNING_RGB if empty else _TINT_RGB))

    def write_sections(self, sections: Sequence[Section], title: str = "Edit Sections") -> None:
        """Those that are unchanged keep their objects, and so stay selected. What users left untidy is put right."""
        self.settings()
        track, old = self._prompt_track(), self._sections()
        holders = {section: holder for holder, section in old.items() if section in sections}
        spare = sorted((holder for holder in old if holder not in holders.values()), key=old.__getitem__)
        with self.editing(title):
            track.modify()
            for section in sorted(sections):
                holder = holders.get(section) or (spare.pop(0) if spare else track.add_section())
                _write(holder, section_words(section), _PROMPT_ROW)
                if carriers.bounds(holder, self.rate) != section[:2]:
                    with carriers.unlocked(holder):
                        holder.set_range(section.start, section.end)
            for holder in spare:
                track.remove_section(holder)

    def select(self, section: Section) -> None:
        holders = [holder for holder, each in self._sections().items() if each == section]
        Sequencer.empty_selection()
        Sequencer.select_sections(unreal.Array.cast(unreal.MovieSceneSection, holders))

    def write_pin_marks(self, marks: Marks, title: str) -> None:
        if (track := carriers.pin_track(self._binding())) is None:
            raise InputError(f"{self._label} has no {_PIN_NAME} track. Choose Add Mocara Track to put it back.")
        old = self.pin_marks()
        with self.editing(title):
            track.modify()
            sections = list(track.get_sections()) or [_unbounded_section(track)]
            for section in sections:
                section.modify()
            for channel, key in carriers.pin_keys(track):
                if marks.get(frame := carriers.nearest_frame(key.get_time())) != old[frame]:
                    channel.remove_key(key)
            first = sections[0].get_all_channels()[0]
            assert isinstance(first, unreal.MovieSceneScriptingStringChannel)
            for frame, text in marks.items():
                if text != old.get(frame):
                    first.add_key(unreal.FrameNumber(frame), text)
        if self.pin_marks() != marks:
            raise MocaraError("The editor did not keep the pin. Undo, and please report this with Mocara.SelfTest.")

    def _binding(self) -> Binding:
        with suppress(TypeError):  # the sequence was deleted, and Python's reference emptied
            if unreal.SystemLibrary.is_valid(self.body.sequence) and self.body.binding.is_valid():
                return self.body.binding
        raise GoneError(f"{self._label} is no longer in the sequence.")

    def _prompt_track(self) -> unreal.MovieSceneTrack:
        if (track := carriers.prompt_track(self._binding())) is None:
            raise GoneError(f"{self._label} has no Mocara track. Choose Add Mocara Track.")
        return track

    def _sections(self) -> dict[unreal.MovieSceneSection, Section]:
        words, rate = carriers.split_words(self._prompt_track())[0], self.rate
        ranges = side_by_side([carriers.bounds(section, rate) for section in words], self.playback[0], rate)
        return {holder: section_of(words[holder], frames) for holder, frames in zip(words, ranges, strict=True)}


def colour(rgb: tuple[int, int, int]) -> unreal.Color:
    return unreal.Color(r=rgb[0], g=rgb[1], b=rgb[2], a=255)


def _unbounded_section(track: unreal.MovieSceneTrack) -> unreal.MovieSceneSection:
    section = track.add_section()
    section.set_start_frame_bounded(False)
    section.set_end_frame_bounded(False)
    section.set_is_active(False)
    return section


def _write(section: unreal.MovieSceneSection, words: dict[str, str], row: int) -> None:
    section.modify()
    section.set_is_active(False)  # an active one would warn of unknown variables during playback
    section.set_row_index(row)
    carriers.write_words(section, words)
    if carriers.read_words(section) != words:
        raise MocaraError(
            "The editor did not keep a section's text. Undo, and please report this with Mocara.SelfTest."
        )
