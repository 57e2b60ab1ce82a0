"""What an animator does in Sequencer, and what they then see. Frames are the shot's own display frames.

Each edit is one undo step. Shots and performers look their objects up afresh, so they outlive an undo or a restart.
"""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from tests.simulated_editor import process
from tests.simulated_editor.api import sequencer
from tests.simulated_editor.api.actors import Actor
from tests.simulated_editor.api.control_rig import ControlRig, FKControlRig, add_rig_track, control_values
from tests.simulated_editor.api.motion_tracks import (
    MovieScene3DTransformTrack,
    MovieSceneSkeletalAnimationParams,
    MovieSceneSkeletalAnimationTrack,
    MovieSceneTimeWarpVariant,
)
from tests.simulated_editor.api.sequences import NO_ID, LevelSequence, new_id
from tests.simulated_editor.api.splines import SplineComponent
from tests.simulated_editor.api.structs import FrameNumber
from tests.simulated_editor.api.sub_sequences import MovieSceneSectionParameters, MovieSceneSubTrack
from tests.simulated_editor.bones import matrices_of, xyzw_of
from tests.simulated_editor.characters import ACTOR_KINDS
from tests.simulated_editor.content import duplicated
from tests.simulated_editor.evaluation import Moments, component_pose, world_pose
from tests.simulated_editor.placements import Placement, conjugate, product, rotated, xyzw_of_rotator
from tests.simulated_editor.snapshot import snapshot


def new_shot(package="/Game/Shot", rate=30, start=0, end=None, ticks_per_second=24000):
    """Saved and opened. It lasts ten seconds unless `end` is given."""
    _add_sequence(package, rate, start, end, ticks_per_second)
    return Shot(package).open()


def add_spline(points_cm, label="Path", location=(0, 0, 0), yaw=0, scale=1, closed=False):
    """The points are relative to the actor."""
    actor = Actor()
    actor._label = label
    actor._attach(SplineComponent(), "Spline", Placement.of(location, (0, 0, yaw), scale))._shape(points_cm, closed)
    return process.editor.level.add(actor)


def select_actors(*actors):
    process.editor.level.selection = list(actors)


def drag(section, frames):
    """Its keys move with it."""
    ticks = section._scene()._to_ticks(frames)
    with _step(section):
        if section._start_ticks is not None:
            section._start_ticks, section._end_ticks = section._start_ticks + ticks, section._end_ticks + ticks
        section._curves = {index: curve._replace(ticks=curve.ticks + ticks) for index, curve in section._curves.items()}


@dataclass(frozen=True)
class Shot:
    package: str
    parent: Shot | None = None

    @property
    def sequence(self):
        return process.editor.content.find(self.package)

    @property
    def _scene(self):
        return self.sequence._scene

    def _way_down(self):
        """The sequences from the outermost to this one, and the sections between them."""
        if self.parent is None:
            return [self.sequence], []
        sequences, sections = self.parent._way_down()
        inside = (section for track in self.parent._scene._tracks_for("sequences") for section in track._sections)
        return [*sequences, self.sequence], [*sections, next(s for s in inside if s._sequence is self.sequence)]

    def _moments(self, frames):
        sequences, sections = self._way_down()
        return Moments.of(sequences[0], sections, np.array(frames) / float(self._scene._display_rate))

    def open(self):
        """A sub-sequence is opened inside its parent, with the focus."""
        scene = self._scene
        sequencer.show(*self._way_down(), round(scene._playback_ticks[0] * scene._display_rate / scene._tick_rate))
        return self

    def close(self):
        sequencer.show([], [], 0)

    def save(self):
        assert process.editor.content.save(self.sequence)

    def lock(self, locked=True):
        with _step(self._scene):
            self._scene._read_only = locked

    def scrub(self, frame):
        assert sequencer.focused() is self.sequence
        sequencer.move_playhead(frame)

    def set_selection_range(self, start, end):
        self._scene._selected_ticks = self._scene._to_ticks(start), self._scene._to_ticks(end)

    def select(self, *items):
        """Bindings, tracks, sections or performers, in place of what was selected."""
        process.editor.sequencer.selection = [item.binding if isinstance(item, Performer) else item for item in items]

    def snapshot(self):
        return snapshot(self.sequence)

    def add_sub_sequence(self, package, at, rate=None, start=0, offset=0, time_scale=1.0):
        """Over the frames `at` of this shot. At the first of them, the inner one is at its `start + offset`."""
        scene = self._scene
        rate = Fraction(rate or scene._display_rate)
        end = start + offset + round((at[1] - at[0]) * time_scale * rate / scene._display_rate)
        inner, parameters = _add_sequence(package, rate, start, end, scene._tick_rate), MovieSceneSectionParameters()
        parameters.start_frame_offset = FrameNumber(inner._scene._to_ticks(offset))
        parameters.time_scale = MovieSceneTimeWarpVariant(time_scale)
        with _step(scene):
            section = scene._add_track(MovieSceneSubTrack())._add_section()
            section._sequence, section.parameters = inner, parameters
            section._start_ticks, section._end_ticks = map(scene._to_ticks, at)
        return Shot(package, self)

    def add_character(self, mesh, label="Hero", kind="actor", location=(0, 0, 0), yaw=0, scale=1, spawned=None):
        """`kind` is one of ACTOR_KINDS. With a range of frames as `spawned`, it is a spawnable."""
        actor, scene = ACTOR_KINDS[kind](mesh), self._scene
        actor._label, actor._components[0]._relative = label, Placement.of(location, (0, 0, yaw), scale)
        with _step(scene):
            if spawned is None:
                process.editor.level.add(actor)
            else:
                scene._add_spawnable(actor, (scene._to_ticks(spawned.start), scene._to_ticks(spawned.stop)))
            return self._possess(actor)

    def possess(self, performer):
        """The same actor in this shot too."""
        with _step(self._scene):
            return self._possess(performer._stand_in())

    def _possess(self, actor):
        performer = Performer(self, self._scene._possess(actor), actor._identity)
        if (body := actor._component("Body")) is not None:
            self._scene._possess(body)
        return performer


@dataclass(frozen=True)
class Performer:
    shot: Shot
    binding_id: str
    identity: str

    @property
    def binding(self):
        return self.shot.sequence._proxy(self.binding_id)

    @property
    def mesh_binding(self):
        """Where the animator's rig and clips go."""
        scene = self.shot._scene
        bodies = (each for each in scene._family(self.binding_id) if scene._bindings[each].component == "Body")
        return self.shot.sequence._proxy(next(bodies, self.binding_id))

    @property
    def actor(self):
        """None while a spawnable is not spawned."""
        return sequencer.bound_object(self.binding) or process.editor.level.find(self.identity)

    @property
    def component(self):
        return self.actor and _body(self.actor)

    def _stand_in(self):
        return (self.binding._bound() and self.binding._bound().template) or process.editor.level.find(self.identity)

    def tracks(self, kind=None):
        """Of the actor's binding and its children."""
        family = self.shot._scene._family(self.binding_id)
        return [track for track in self.shot._scene._tracks if track._binding in family and kind in (None, type(track))]

    def delete(self):
        with _step(self.shot._scene):
            self.shot._scene._unbind(self.binding_id)

    def duplicate(self, label):
        """Another actor with copies of the bindings and tracks. Tracks get new names, and sections keep theirs."""
        scene, actor = self.shot._scene, duplicated(self._stand_in())
        actor._label, actor._identity = label, new_id()
        if not (is_spawnable := self.binding._bound().template is not None):
            process.editor.level.add(actor)
        with _step(scene):
            copies = {NO_ID: NO_ID}
            for binding_id in scene._family(self.binding_id):
                bound = scene._bindings[binding_id]._replace(actor=actor._identity)
                if binding_id == self.binding_id:
                    bound = bound._replace(name=label, template=actor if is_spawnable else None)
                copies[binding_id] = scene._bind(bound._replace(parent=copies[bound.parent]))
                for track in scene._tracks_of(binding_id):
                    scene._add_track(duplicated(track, shared=[scene]), copies[binding_id])
        return Performer(self.shot, copies[self.binding_id], actor._identity)

    def add_rig(self, fk=True, layered=False):
        with _step(self.shot._scene):
            mesh = _body(self._stand_in())._mesh
            return add_rig_track(self.mesh_binding, mesh, FKControlRig if fk else ControlRig, layered)

    def key_pose(self, frame, turns=None, moves=None, like=None, only_named=False):
        """Keys the reference pose, or a key of an animation (`like`), with some bones turned and moved from there.

        `turns` (roll, pitch and yaw) and `moves` (cm) are by bone and on the component's axes. Children follow.
        """
        turns, moves, bones = turns or {}, moves or {}, _body(self._stand_in())._mesh._bones
        values = control_values(bones, *_posed(bones, turns, moves, like))[0]
        keyed = map(bones.find, {*turns, *moves}) if only_named else range(len(bones.names))
        with _step():
            track = next((track for track in self.tracks() if track._job == "rig"), None) or self.add_rig()
            process.editor.history.record(section := track.get_section_to_key() or track._sections[0])
            for channel in (9 * bone + part for bone in keyed for part in range(9)):
                section._key(channel, self.shot._scene._to_ticks(frame), values[channel], eased=True)

    def key_transform(self, frame, location=None, yaw=None, scale=None, eased=False):
        """What is not given is keyed as the actor was placed."""
        values = self._stand_in()._components[0]._relative.channels()
        for channels, value in ((slice(0, 3), location), (5, yaw), (slice(6, 9), scale)):
            values[channels] = values[channels] if value is None else value
        with _step(self.shot._scene):
            track = self._track(MovieScene3DTransformTrack, self.binding)
            process.editor.history.record(section := next(iter(track._sections), None) or track._add_section())
            for channel, value in enumerate(values):
                section._key(channel, self.shot._scene._to_ticks(frame), value, eased)

    def add_clip(self, animation, start, end):
        params = MovieSceneSkeletalAnimationParams()
        params.animation, params.force_custom_mode = animation, True
        with _step(self.shot._scene):
            section = self._track(MovieSceneSkeletalAnimationTrack, self.mesh_binding)._add_section()
            section._start_ticks, section._end_ticks = map(self.shot._scene._to_ticks, (start, end))
            section.params = params
        return section

    def _track(self, kind, binding):
        scene = self.shot._scene
        found = next((track for track in scene._tracks_of(binding._id()) if type(track) is kind), None)
        process.editor.history.record(track := found or scene._add_track(kind(), binding._id()))
        return track

    def world_cm(self, frames):
        """Where the viewport shows each bone, by name: `[3]` for one frame, `[T, 3]` for several."""
        return self._by_bone(world_pose, 0, frames)

    def world_rotations(self, frames):
        return self._by_bone(world_pose, 1, frames)

    def component_cm(self, frames):
        return self._by_bone(component_pose, 0, frames)

    def _by_bone(self, pose_of, part, frames):
        body = _body(self._stand_in())
        values = pose_of(body, self.shot._moments(frames))[part]
        rows = slice(None) if np.ndim(frames) else 0
        return {name: values[rows, bone] for bone, name in enumerate(body._mesh._bones.names)}


def _step(*changed):
    return process.editor.history.step(*changed)


def _body(actor):
    return actor._component("Body") or actor._first_mesh()


def _add_sequence(package, rate, start, end, ticks_per_second):
    sequence = process.editor.content.add(package, LevelSequence())
    scene = sequence._scene
    scene._display_rate, scene._tick_rate = Fraction(rate), ticks_per_second
    scene._playback_ticks = scene._to_ticks(start), scene._to_ticks(start + round(10 * rate) if end is None else end)
    process.editor.content.save(sequence)
    return sequence


def _posed(bones, turns, moves, like):
    """Parent-relative translations `[1, B, 3]` and quaternions `[1, B, 4]`."""
    translations, xyzw = bones.translations.astype(float), bones.xyzw.copy()
    if like is not None:
        (translations,), (xyzw,) = like[0]._local_keys(bones, slice(like[1], like[1] + 1))
    in_component = xyzw_of(bones.to_component(translations, matrices_of(xyzw))[1])
    for name in {*turns, *moves}:
        bone = bones.find(name)
        to_parent = product(xyzw[bone], conjugate(in_component[bone]))
        translations[bone] += rotated(to_parent, np.array(moves.get(name, (0, 0, 0)), dtype=float))
        xyzw[bone] = product(to_parent, product(xyzw_of_rotator(turns.get(name, (0, 0, 0))), in_component[bone]))
    return translations[None], xyzw[None]
