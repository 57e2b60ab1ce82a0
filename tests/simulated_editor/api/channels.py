"""Channels and keys as scripts see them. They are views: the keys themselves are the section's state."""

from __future__ import annotations

from enum import auto

from tests.simulated_editor.api.objects import Object
from tests.simulated_editor.api.structs import FrameNumber, FrameTime
from tests.simulated_editor.api.values import Array, EnumBase, Name
from tests.simulated_editor.boundary import Property
from tests.simulated_editor.curves import Curve

__all__ = [
    "MovieSceneKeyInterpolation",
    "MovieSceneScriptingChannel",
    "MovieSceneScriptingDoubleChannel",
    "MovieSceneScriptingDoubleKey",
    "MovieSceneScriptingFloatChannel",
    "MovieSceneScriptingFloatKey",
    "MovieSceneScriptingKey",
    "MovieSceneScriptingStringChannel",
    "MovieSceneScriptingStringKey",
    "MovieSceneTimeUnit",
]


class MovieSceneTimeUnit(EnumBase):
    DISPLAY_RATE = auto()
    TICK_RESOLUTION = auto()


class MovieSceneKeyInterpolation(EnumBase):
    AUTO = auto()
    LINEAR = auto()
    SMART_AUTO = auto()


FRAMES = MovieSceneTimeUnit.DISPLAY_RATE


def ticks_of(scene, time, time_unit, sub_frame=0.0):
    return scene._to_ticks(time.value + sub_frame) if time_unit is FRAMES else time.value


def time_of(scene, ticks, time_unit):
    return FrameTime._of(ticks * scene._display_rate / scene._tick_rate if time_unit is FRAMES else ticks)


class MovieSceneScriptingKey(Object):
    def _read(self):
        curve = self._channel._curve()
        if not (key := curve.kept(curve.handles == self._handle)).ticks.size:
            raise RuntimeError("Invalid key handle")
        return int(key.ticks[0]), key.values[0], key.eased[0]

    def _time(self, time_unit):
        return time_of(self._channel._section._scene(), self._read()[0], time_unit)

    def _change(self, *, ticks=None, value=None):
        old_ticks, old_value, eased = self._read()
        key = old_ticks if ticks is None else ticks, old_value if value is None else value
        self._channel._remove(self)
        self._channel._store(self._channel._curve().with_key(*key, eased, self._handle))


class MovieSceneScriptingStringKey(MovieSceneScriptingKey):
    def get_time(self, time_unit: MovieSceneTimeUnit = FRAMES) -> FrameTime:
        return self._time(time_unit)

    def set_time(self, new_frame_number: FrameNumber, sub_frame: float = 0.0, time_unit: MovieSceneTimeUnit = FRAMES):
        self._change(ticks=ticks_of(self._channel._section._scene(), new_frame_number, time_unit, sub_frame))

    def get_value(self) -> str:
        return self._read()[1]

    def set_value(self, new_value: str):
        self._change(value=new_value)


class MovieSceneScriptingFloatKey(MovieSceneScriptingKey):
    def get_time(self, time_unit: MovieSceneTimeUnit = FRAMES) -> FrameTime:
        return self._time(time_unit)

    def get_value(self) -> float:
        return self._read()[1]


class MovieSceneScriptingDoubleKey(MovieSceneScriptingKey):
    def get_time(self, time_unit: MovieSceneTimeUnit = FRAMES) -> FrameTime:
        return self._time(time_unit)

    def get_value(self) -> float:
        return self._read()[1]


class MovieSceneScriptingChannel(Object):
    channel_name = Property(Name, read_only=True)
    _no_keys = Curve.of()

    @classmethod
    def _of(cls, section, index, name):
        channel = cls()
        channel._section, channel._index, channel._values["channel_name"] = section, index, name
        return channel

    def _curve(self):
        return self._section._curves.get(self._index, self._no_keys)

    def _store(self, curve):
        self._section._curves[self._index] = curve
        if not curve.ticks.size:
            del self._section._curves[self._index]

    def _key(self, handle):
        key = self._key_kind()
        key._channel, key._handle = self, handle
        return key

    def _keys(self):
        return list(map(self._key, self._curve().handles))

    def _remove(self, key):
        self._store(self._curve().kept(self._curve().handles != key._handle))

    def _add_number(self, time, value, sub_frame, time_unit, interpolation):
        ticks = ticks_of(self._section._scene(), time, time_unit, sub_frame)
        self._section._key(self._index, ticks, value, interpolation is not MovieSceneKeyInterpolation.LINEAR)
        return self._key(self._curve().handles.max())


class MovieSceneScriptingStringChannel(MovieSceneScriptingChannel):
    _key_kind, _no_keys = MovieSceneScriptingStringKey, Curve.of(dtype=object)

    def add_key(
        self, time: FrameNumber, new_value: str, sub_frame: float = 0.0, time_unit: MovieSceneTimeUnit = FRAMES
    ) -> MovieSceneScriptingStringKey:
        """Beside any key that is already there."""
        self._store(self._curve().with_key(ticks_of(self._section._scene(), time, time_unit, sub_frame), new_value))
        return self._key(self._curve().handles.max())

    def get_keys(self) -> Array[MovieSceneScriptingKey]:
        return self._keys()

    def remove_key(self, key: MovieSceneScriptingKey):
        self._remove(key)


class MovieSceneScriptingFloatChannel(MovieSceneScriptingChannel):
    _key_kind = MovieSceneScriptingFloatKey

    def add_key(
        self,
        time: FrameNumber,
        new_value: float,
        sub_frame: float = 0.0,
        time_unit: MovieSceneTimeUnit = FRAMES,
        interpolation: MovieSceneKeyInterpolation = MovieSceneKeyInterpolation.AUTO,
    ) -> MovieSceneScriptingFloatKey:
        return self._add_number(time, new_value, sub_frame, time_unit, interpolation)

    def get_keys(self) -> Array[MovieSceneScriptingKey]:
        return self._keys()

    def get_num_keys(self) -> int:
        return len(self._curve().ticks)

    def remove_key(self, key: MovieSceneScriptingKey):
        self._remove(key)


class MovieSceneScriptingDoubleChannel(MovieSceneScriptingChannel):
    _key_kind = MovieSceneScriptingDoubleKey

    def add_key(
        self,
        time: FrameNumber,
        new_value: float,
        sub_frame: float = 0.0,
        time_unit: MovieSceneTimeUnit = FRAMES,
        interpolation: MovieSceneKeyInterpolation = MovieSceneKeyInterpolation.AUTO,
    ) -> MovieSceneScriptingDoubleKey:
        return self._add_number(time, new_value, sub_frame, time_unit, interpolation)

    def get_keys(self) -> Array[MovieSceneScriptingKey]:
        return self._keys()

    def get_num_keys(self) -> int:
        return len(self._curve().ticks)

    def remove_key(self, key: MovieSceneScriptingKey):
        self._remove(key)
