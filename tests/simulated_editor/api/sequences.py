"""Level sequences and their bindings. Bindings and tracks are the movie scene's state, for undo."""

from __future__ import annotations

import math
import re
import uuid
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from tests.simulated_editor.api.actors import Actor, ActorComponent
from tests.simulated_editor.api.assets import Factory
from tests.simulated_editor.api.objects import Class, Names, Object, StructBase
from tests.simulated_editor.api.structs import FrameRate
from tests.simulated_editor.api.tracks import MovieSceneTrack
from tests.simulated_editor.api.values import Array, Text
from tests.simulated_editor.boundary import Property

__all__ = [
    "Guid",
    "GuidLibrary",
    "LevelSequence",
    "LevelSequenceFactoryNew",
    "MovieScene",
    "MovieSceneBindingProxy",
    "MovieSceneObjectBindingID",
    "MovieSceneSequence",
]

NO_ID = "0" * 32


class Guid(StructBase):
    def __init__(self):
        self._values, self._digits = {}, NO_ID

    @classmethod
    def _of(cls, digits):
        guid = cls()
        guid._digits = digits
        return guid

    def to_string(self) -> str:
        return self._digits


class GuidLibrary(Object):
    @classmethod
    def parse_string_to_guid(cls, guid_string: str):
        valid = bool(re.fullmatch("[0-9A-F]{32}", guid_string.upper()))
        return Guid._of(guid_string.upper() if valid else NO_ID), valid


class Bound(NamedTuple):
    name: str
    actor: str  # its identity
    component: str = None
    parent: str = NO_ID
    template: Actor = None  # a spawnable's
    spawned_ticks: tuple = (-math.inf, math.inf)


def new_id():
    return uuid.uuid4().hex.upper()


class MovieScene(Object):
    _name = "MovieScene_0"

    def __init__(self):
        super().__init__()
        self._tick_rate, self._display_rate = 24000, Fraction(30)
        self._playback_ticks, self._selected_ticks, self._read_only = (0, 5 * self._tick_rate), (0, 0), False
        self._bindings, self._tracks, self._names = {}, [], Names()

    def _to_ticks(self, frame):
        return round(frame * self._tick_rate / self._display_rate)

    def _to_frame(self, ticks):
        """Rounded down, so a frame that falls between ticks can come back as the one before."""
        return math.floor(ticks * self._display_rate / self._tick_rate)

    def _to_seconds(self, ticks):
        return float(np.float32(ticks / self._tick_rate))

    def _bind(self, bound):
        self._bindings[binding_id := new_id()] = bound
        return binding_id

    def _possess(self, possessed):
        """The id of its binding. A component's is a child of its actor's, which is added if need be."""
        is_part = isinstance(possessed, ActorComponent)
        actor, part = (possessed._outer, possessed._name) if is_part else (possessed, None)
        actor._identity = actor._identity or new_id()
        for binding_id, bound in self._bindings.items():
            if (bound.actor, bound.component) == (actor._identity, part):
                return binding_id
        parent = self._possess(actor) if is_part else NO_ID
        return self._bind(Bound(part or actor._label, actor._identity, part, parent))

    def _add_spawnable(self, template, spawned_ticks=(-math.inf, math.inf)):
        template._identity, template._transient = new_id(), True
        return self._bind(Bound(template._label, template._identity, template=template, spawned_ticks=spawned_ticks))

    def _family(self, binding_id):
        return [each for each, bound in self._bindings.items() if binding_id in (each, bound.parent)]

    def _unbind(self, binding_id):
        gone = self._family(binding_id)
        self._bindings = {each: bound for each, bound in self._bindings.items() if each not in gone}
        self._tracks = [track for track in self._tracks if track._binding not in gone]

    def _add_track(self, track, binding_id=None):
        track._binding = binding_id
        self._tracks.append(self._names.adopt(self, track))
        return track

    def _tracks_of(self, binding_id):
        return [track for track in self._tracks if track._binding == binding_id]

    def _tracks_for(self, job, component=None):
        """On an actor's binding, a transform track moves its root and any other plays on its first skeletal mesh."""
        tracks = [track for track in self._tracks if track._job == job]
        if component is None or (actor := component._outer) is None:
            return tracks if component is None else []
        is_default = component is (actor._components[0] if job == "placement" else actor._first_mesh())
        targets = [(actor._identity, component._name)] + [(actor._identity, None)] * is_default
        bindings = [each for each, bound in self._bindings.items() if (bound.actor, bound.component) in targets]
        return [track for track in tracks if track._binding in bindings]


class MovieSceneSequence(Object):
    def __init__(self):
        super().__init__()
        self._scene, self._linked_animations = MovieScene(), []
        self._scene._outer = self

    def _proxy(self, binding_id):
        return MovieSceneBindingProxy(Guid._of(binding_id), self if binding_id in self._scene._bindings else None)

    def get_movie_scene(self) -> MovieScene:
        return self._scene

    def is_read_only(self) -> bool:
        return self._scene._read_only

    def set_read_only(self, read_only: bool):
        self._scene._read_only = read_only

    def get_tick_resolution(self) -> FrameRate:
        return FrameRate(self._scene._tick_rate)

    def get_display_rate(self) -> FrameRate:
        return FrameRate(*self._scene._display_rate.as_integer_ratio())

    def set_display_rate(self, display_rate: FrameRate):
        self._scene._display_rate = Fraction(display_rate.numerator, display_rate.denominator)

    def get_playback_start(self) -> int:
        return self._scene._to_frame(self._scene._playback_ticks[0])

    def get_playback_end(self) -> int:
        return self._scene._to_frame(self._scene._playback_ticks[1])

    def get_playback_start_seconds(self) -> float:
        return self._scene._to_seconds(self._scene._playback_ticks[0])

    def get_playback_end_seconds(self) -> float:
        return self._scene._to_seconds(self._scene._playback_ticks[1])

    def set_playback_start(self, start_frame: int):
        self._scene._playback_ticks = self._scene._to_ticks(start_frame), self._scene._playback_ticks[1]

    def set_playback_end(self, end_frame: int):
        self._scene._playback_ticks = self._scene._playback_ticks[0], self._scene._to_ticks(end_frame)

    def add_possessable(self, object_to_possess: Object) -> MovieSceneBindingProxy:
        return self._proxy(self._scene._possess(object_to_possess))

    def get_bindings(self) -> Array[MovieSceneBindingProxy]:
        return list(map(self._proxy, self._scene._bindings))

    def find_binding_by_id(self, binding_id: Guid) -> MovieSceneBindingProxy:
        """An invalid binding if there is none."""
        return self._proxy(binding_id._digits)

    def get_binding_id(self, binding: MovieSceneBindingProxy) -> MovieSceneObjectBindingID:
        binding_id = MovieSceneObjectBindingID()
        binding_id._values["guid"] = binding.binding_id
        return binding_id

    def add_track(self, track_type: Class) -> MovieSceneTrack:
        return self._scene._add_track(track_type._type())

    def get_tracks(self) -> Array[MovieSceneTrack]:
        return self._scene._tracks_of(None)

    def find_tracks_by_type(self, track_type: Class) -> Array[MovieSceneTrack]:
        return [track for track in self._scene._tracks_of(None) if isinstance(track, track_type._type)]


class LevelSequence(MovieSceneSequence):
    _class_path = "/Script/LevelSequence.LevelSequence"


class LevelSequenceFactoryNew(Factory):
    def _create(self):
        return LevelSequence()


class MovieSceneObjectBindingID(StructBase):
    """It names no sequence: Sequencer looks it up in the one that has the focus."""

    guid = Property(Guid, Guid, editor_only=True)


class MovieSceneBindingProxy(StructBase):
    binding_id, sequence = Property(Guid), Property(MovieSceneSequence)

    def __init__(self, binding_id=None, sequence=None):
        self._fill(binding_id=binding_id or Guid(), sequence=sequence)

    def _id(self):
        return self._values["binding_id"]._digits

    def _scene(self):
        """An empty one if the binding is in no sequence."""
        return self.sequence._scene if self.sequence else MovieScene()

    def _bound(self):
        return self._scene()._bindings.get(self._id())

    def is_valid(self) -> bool:
        return self._bound() is not None

    def get_id(self) -> Guid:
        return self.binding_id

    def get_name(self) -> str:
        return self._bound().name if self._bound() else ""

    def get_display_name(self) -> Text:
        return self._bound().name if self._bound() else ""

    def get_parent(self) -> MovieSceneBindingProxy:
        """An invalid binding if there is none."""
        return self.sequence._proxy(self._bound().parent) if self._bound() else MovieSceneBindingProxy()

    def get_child_possessables(self) -> Array[MovieSceneBindingProxy]:
        return [self.sequence._proxy(each) for each in self._scene()._family(self._id()) if each != self._id()]

    def get_object_template(self) -> Object:
        """A Blueprint's has none of its components."""
        template = self._bound() and self._bound().template
        return Actor() if type(template) is Actor else template

    def remove(self):
        self._scene()._unbind(self._id())

    def add_track(self, track_type: Class) -> MovieSceneTrack:
        return self._scene()._add_track(track_type._type(), self._id()) if self._bound() else None

    def remove_track(self, track_to_remove: MovieSceneTrack):
        scene = self._scene()
        scene._tracks = [track for track in scene._tracks if track is not track_to_remove]

    def get_tracks(self) -> Array[MovieSceneTrack]:
        return self._scene()._tracks_of(self._id())

    def find_tracks_by_type(self, track_type: Class) -> Array[MovieSceneTrack]:
        return [track for track in self._scene()._tracks_of(self._id()) if isinstance(track, track_type._type)]

    def find_tracks_by_exact_type(self, track_type: Class) -> Array[MovieSceneTrack]:
        return [track for track in self._scene()._tracks_of(self._id()) if type(track) is track_type._type]
