"""Level sequences and the Sequencer. Calls take display frames, ends are exclusive, and storage is in ticks."""

from __future__ import annotations

import math
from fractions import Fraction

from tests.simulated_editor import process
from tests.simulated_editor.api.assets import Factory
from tests.simulated_editor.api.objects import Class, Object, StructBase
from tests.simulated_editor.api.shell import log_warning
from tests.simulated_editor.api.structs import FrameNumber, FrameRate
from tests.simulated_editor.api.values import Array, Map, Text
from tests.simulated_editor.boundary import Property

__all__ = [
    "LevelSequence",
    "LevelSequenceEditorBlueprintLibrary",
    "LevelSequenceFactoryNew",
    "MovieScene",
    "MovieSceneBindingProxy",
    "MovieSceneCVarOverrides",
    "MovieSceneCVarSection",
    "MovieSceneCVarTrack",
    "MovieSceneObjectBindingID",
    "MovieSceneSection",
    "MovieSceneTrack",
]

TICKS_PER_SECOND = 24000


class MovieScene(Object):
    def __init__(self):
        super().__init__()
        self._display_rate, self._playback_ticks = Fraction(30), (0, 5 * TICKS_PER_SECOND)
        self._bound, self._tracks = [], []  # the index in `_bound` is a binding's id
        self._spawned_frames = {}  # a spawnable's range, by id

    def _to_ticks(self, frame):
        return round(frame * TICKS_PER_SECOND / self._display_rate)

    def _to_frame(self, ticks):
        return math.floor(ticks * self._display_rate / TICKS_PER_SECOND)


class MovieSceneSection(Object):
    pre_roll_frames = Property(FrameNumber, FrameNumber, editor_only=True)  # in ticks, despite its name
    _start_ticks = _end_ticks = None
    _active, _row = True, 0

    def _frame(self, ticks):
        if ticks is None:
            raise RuntimeError("Section does not have a start or end frame")
        return self.get_typed_outer(MovieScene)._to_frame(ticks)

    def set_range(self, start_frame: int, end_frame: int):
        self._start_ticks, self._end_ticks = map(self.get_typed_outer(MovieScene)._to_ticks, (start_frame, end_frame))

    def has_start_frame(self) -> bool:
        return self._start_ticks is not None

    def has_end_frame(self) -> bool:
        return self._end_ticks is not None

    def get_start_frame(self) -> int:
        return self._frame(self._start_ticks)

    def get_end_frame(self) -> int:
        return self._frame(self._end_ticks)

    def set_is_active(self, is_active: bool):
        self._active = is_active

    def is_active(self) -> bool:
        return self._active

    def set_row_index(self, new_row_index: int):
        self._row = new_row_index

    def get_row_index(self) -> int:
        return self._row


class MovieSceneCVarOverrides(StructBase):
    values_by_c_var = Property(Map[str, str], dict, editor_only=True)


class MovieSceneCVarSection(MovieSceneSection):
    console_variables = Property(MovieSceneCVarOverrides, MovieSceneCVarOverrides, editor_only=True)

    def _variables(self):
        return self.get_editor_property("console_variables").get_editor_property("values_by_c_var")

    def get_string(self) -> str:
        return ", ".join(f"{name} {value}" for name, value in self._variables().items())

    def set_from_string(self, string: str):
        pieces = [[word for word in piece.split(" ") if word] for piece in string.split(",")]
        overrides = MovieSceneCVarOverrides()
        overrides.set_editor_property("values_by_c_var", dict(piece for piece in pieces if len(piece) == 2))
        self._values["console_variables"] = overrides


class MovieSceneTrack(Object):
    def __init__(self):
        super().__init__()
        self._sections, self._name = [], type(self).__name__

    def set_display_name(self, name: Text):
        self._name = name

    def get_display_name(self) -> Text:
        return self._name

    def add_section(self) -> MovieSceneSection:
        self._sections.append(section := self._section_kind())
        section._outer = self
        return section

    def get_sections(self) -> Array[MovieSceneSection]:
        return self._sections

    def remove_section(self, section: MovieSceneSection):
        self._sections.remove(section)


class MovieSceneCVarTrack(MovieSceneTrack):
    _section_kind = MovieSceneCVarSection


class MovieSceneObjectBindingID(StructBase):
    pass


class MovieSceneBindingProxy(StructBase):
    def add_track(self, track_type: Class) -> MovieSceneTrack:
        self._scene._tracks.append(track := track_type._type())
        track._outer, track._binding = self._scene, self._id
        return track

    def get_tracks(self) -> Array[MovieSceneTrack]:
        return [track for track in self._scene._tracks if track._binding == self._id]

    def get_object_template(self) -> Object:
        return self._scene._bound[self._id] if self._id in self._scene._spawned_frames else None


def _binding(kind, scene, binding_id):
    binding = kind()
    binding._scene, binding._id = scene, binding_id
    return binding


class LevelSequence(Object):
    _class_path = "/Script/LevelSequence.LevelSequence"

    def __init__(self):
        super().__init__()
        self._scene = MovieScene()
        self._scene._outer = self

    def get_movie_scene(self) -> MovieScene:
        return self._scene

    def get_tick_resolution(self) -> FrameRate:
        return FrameRate(TICKS_PER_SECOND)

    def get_display_rate(self) -> FrameRate:
        return FrameRate(*self._scene._display_rate.as_integer_ratio())

    def set_display_rate(self, display_rate: FrameRate):
        self._scene._display_rate = Fraction(display_rate.numerator, display_rate.denominator)

    def get_playback_start(self) -> int:
        return self._scene._to_frame(self._scene._playback_ticks[0])

    def get_playback_end(self) -> int:
        return self._scene._to_frame(self._scene._playback_ticks[1])

    def set_playback_start(self, start_frame: int):
        self._scene._playback_ticks = self._scene._to_ticks(start_frame), self._scene._playback_ticks[1]

    def add_possessable(self, object_to_possess: Object) -> MovieSceneBindingProxy:
        self._scene._bound.append(object_to_possess)
        return self.get_bindings()[-1]

    def get_bindings(self) -> Array[MovieSceneBindingProxy]:
        return [_binding(MovieSceneBindingProxy, self._scene, index) for index in range(len(self._scene._bound))]

    def get_binding_id(self, binding: MovieSceneBindingProxy) -> MovieSceneObjectBindingID:
        return _binding(MovieSceneObjectBindingID, binding._scene, binding._id)


class LevelSequenceFactoryNew(Factory):
    def _create(self):
        return LevelSequence()


class LevelSequenceEditorBlueprintLibrary(Object):
    @classmethod
    def open_level_sequence(cls, level_sequence: LevelSequence) -> bool:
        process.editor.sequencer.open_sequences = [level_sequence]
        return True

    @classmethod
    def get_current_level_sequence(cls) -> LevelSequence:
        return next(iter(process.editor.sequencer.open_sequences), None)

    @classmethod
    def get_focused_level_sequence(cls) -> LevelSequence:
        return next(reversed(process.editor.sequencer.open_sequences), None)

    @classmethod
    def is_level_sequence_locked(cls) -> bool:
        """Scripts can still edit a locked sequence, so they have to ask."""
        return process.editor.sequencer.locked

    @classmethod
    def select_sections(cls, sections: Array[MovieSceneSection]):
        process.editor.sequencer.selection = list(sections)

    @classmethod
    def get_selected_sections(cls) -> Array[MovieSceneSection]:
        return _selected(MovieSceneSection)

    @classmethod
    def get_selected_tracks(cls) -> Array[MovieSceneTrack]:
        return _selected(MovieSceneTrack)

    @classmethod
    def get_selected_bindings(cls) -> Array[MovieSceneBindingProxy]:
        return _selected(MovieSceneBindingProxy)

    @classmethod
    def get_bound_objects(cls, object_binding: MovieSceneObjectBindingID) -> Array[Object]:
        scene, playhead = object_binding._scene, process.editor.sequencer.playhead
        exists = playhead in scene._spawned_frames.get(object_binding._id, [playhead])
        return [scene._bound[object_binding._id]] * exists


def _selected(kind):
    return [item for item in process.editor.sequencer.selection if isinstance(item, kind)]


def add_spawnable(sequence, actor, spawned_frames):
    binding = sequence.add_possessable(actor)
    sequence._scene._spawned_frames[binding._id] = spawned_frames
    return binding


def move_playhead(frame):
    """As the user scrubs. An active CVar section under the playhead sets its variables, which do not exist."""
    sequencer = process.editor.sequencer
    sequencer.playhead, scene = frame, sequencer.open_sequences[-1]._scene
    for section in (section for track in scene._tracks for section in track._sections if section._active):
        if section._start_ticks is None or section._start_ticks <= scene._to_ticks(frame) < section._end_ticks:
            for name in section._variables():
                log_warning(f"Unable to find console variable '{name}'")
