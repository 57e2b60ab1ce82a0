"""Tracks and sections. Calls take display frames, ends are exclusive, and storage is in ticks."""

from __future__ import annotations

from enum import auto

import numpy as np

from tests.simulated_editor.api.channels import MovieSceneScriptingChannel
from tests.simulated_editor.api.objects import Class, Names, Object, StructBase
from tests.simulated_editor.api.structs import Color, FrameNumber
from tests.simulated_editor.api.values import Array, EnumBase, Name, Text
from tests.simulated_editor.boundary import Property
from tests.simulated_editor.curves import Curve

__all__ = [
    "MovieSceneBlendType",
    "MovieScenePropertyTrack",
    "MovieSceneSection",
    "MovieSceneTrack",
    "OptionalMovieSceneBlendType",
]


class MovieSceneBlendType(EnumBase):
    ABSOLUTE = auto()
    ADDITIVE = auto()


class OptionalMovieSceneBlendType(StructBase):
    blend_type = Property(MovieSceneBlendType, MovieSceneBlendType.ABSOLUTE, read_only=True)
    is_valid = Property(bool, False, read_only=True)


class MovieSceneSection(Object):
    pre_roll_frames = Property(FrameNumber, FrameNumber, editor_only=True)  # in ticks, despite its name
    _channel_kind, _blends = MovieSceneScriptingChannel, False

    def __init__(self):
        super().__init__()
        self._start_ticks = self._end_ticks = None
        self._active, self._locked, self._row, self._tint = True, False, 0, Color()
        self._blend_type = MovieSceneBlendType.ABSOLUTE
        self._curves = {}  # by channel index, for those that have keys

    def _scene(self):
        return self._outer._outer

    def _channel_names(self):
        return []

    def _complaints(self):
        """What the log says when the section plays."""
        return []

    def _is_additive(self):
        return self._blend_type is MovieSceneBlendType.ADDITIVE

    def _covers(self, ticks):
        start = -np.inf if self._start_ticks is None else self._start_ticks
        return (start <= ticks) & (ticks < (np.inf if self._end_ticks is None else self._end_ticks))

    def _channels_at(self, ticks, unkeyed):
        values = np.zeros((len(ticks), len(self._channel_names()))) + unkeyed
        for index, curve in self._curves.items():
            values[:, index] = curve.at(ticks)
        return values

    def _key(self, index, ticks, value, eased):
        curve = self._curves.get(index) or Curve.of()
        self._curves[index] = curve.kept(curve.ticks != ticks).with_key(ticks, value, eased)

    def _try(self, **changes):
        """A locked section, or one in a read-only sequence, stays as it is and says nothing."""
        if not (self._locked or self._scene()._read_only):
            vars(self).update(changes)

    def _bound(self, ticks):
        if ticks is None:
            raise RuntimeError("Section does not have a start or end frame")
        return ticks

    def set_range(self, start_frame: int, end_frame: int):
        if start_frame > end_frame:
            raise RuntimeError("Invalid range specified")
        self._try(_start_ticks=self._scene()._to_ticks(start_frame), _end_ticks=self._scene()._to_ticks(end_frame))

    def set_range_seconds(self, start_time: float, end_time: float):
        rate = self._scene()._tick_rate
        self._try(_start_ticks=round(start_time * rate), _end_ticks=round(end_time * rate))

    def set_start_frame(self, start_frame: int):
        self._try(_start_ticks=self._scene()._to_ticks(start_frame))

    def set_end_frame(self, end_frame: int):
        self._try(_end_ticks=self._scene()._to_ticks(end_frame))

    def set_start_frame_bounded(self, is_bounded: bool):
        self._try(_start_ticks=self._scene()._playback_ticks[0] if is_bounded else None)

    def set_end_frame_bounded(self, is_bounded: bool):
        self._try(_end_ticks=self._scene()._playback_ticks[1] if is_bounded else None)

    def has_start_frame(self) -> bool:
        return self._start_ticks is not None

    def has_end_frame(self) -> bool:
        return self._end_ticks is not None

    def get_start_frame(self) -> int:
        return self._scene()._to_frame(self._bound(self._start_ticks))

    def get_end_frame(self) -> int:
        return self._scene()._to_frame(self._bound(self._end_ticks))

    def get_start_frame_seconds(self) -> float:
        return self._scene()._to_seconds(self._bound(self._start_ticks))

    def get_end_frame_seconds(self) -> float:
        return self._scene()._to_seconds(self._bound(self._end_ticks))

    def set_is_active(self, is_active: bool):
        self._try(_active=is_active)

    def is_active(self) -> bool:
        return self._active

    def set_is_locked(self, is_locked: bool):
        self._locked = is_locked

    def is_locked(self) -> bool:
        return self._locked

    def set_row_index(self, new_row_index: int):
        self._row = new_row_index

    def get_row_index(self) -> int:
        return self._row

    def set_color_tint(self, color_tint: Color):
        self._tint = color_tint

    def get_color_tint(self) -> Color:
        return self._tint

    def set_blend_type(self, blend_type: MovieSceneBlendType):
        if self._blends:
            self._blend_type = blend_type

    def get_blend_type(self) -> OptionalMovieSceneBlendType:
        optional = OptionalMovieSceneBlendType()
        optional._values = {"blend_type": self._blend_type, "is_valid": self._blends}
        return optional

    def get_all_channels(self) -> Array[MovieSceneScriptingChannel]:
        return [self._channel_kind._of(self, index, name) for index, name in enumerate(self._channel_names())]

    def get_channels_by_type(self, channel_type: Class) -> Array[MovieSceneScriptingChannel]:
        return self.get_all_channels() if self._channel_kind is channel_type._type else []

    def get_channel(self, channel_name: Name) -> MovieSceneScriptingChannel:
        names = enumerate(self._channel_names())
        return next((self._channel_kind._of(self, index, name) for index, name in names if channel_name == name), None)


class MovieSceneTrack(Object):
    _job = None  # what evaluation uses it for

    def __init__(self):
        super().__init__()
        self._sections, self._section_to_key, self._names = [], None, Names()
        self._binding, self._label, self._tint = None, type(self).__name__, Color()

    def _add_section(self):
        self._sections.append(section := self._names.adopt(self, self._section_kind()))
        return section

    def set_display_name(self, name: Text):
        self._label = str(name)

    def get_display_name(self) -> Text:
        return self._label

    def set_color_tint(self, color_tint: Color):
        self._tint = color_tint

    def get_color_tint(self) -> Color:
        return self._tint

    def add_section(self) -> MovieSceneSection:
        return self._add_section()

    def get_sections(self) -> Array[MovieSceneSection]:
        return self._sections

    def remove_section(self, section: MovieSceneSection):
        self._sections = [other for other in self._sections if other is not section]

    def set_section_to_key(self, section: MovieSceneSection):
        self._section_to_key = section

    def get_section_to_key(self) -> MovieSceneSection:
        return self._section_to_key if self._section_to_key in self._sections else None


class MovieScenePropertyTrack(MovieSceneTrack):
    def __init__(self):
        super().__init__()
        self._property_name, self._property_path = "None", ""

    def set_property_name_and_path(self, property_name: Name, property_path: str):
        self._property_name, self._property_path = str(property_name), property_path

    def get_property_name(self) -> Name:
        return self._property_name

    def get_property_path(self) -> str:
        return self._property_path
