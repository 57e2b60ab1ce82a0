"""The Sequencer window: what is open and has the focus, the playhead, the selection, and the actors it spawns."""

from __future__ import annotations

from tests.simulated_editor import process
from tests.simulated_editor.api.channels import FRAMES, MovieSceneTimeUnit, ticks_of, time_of
from tests.simulated_editor.api.menus import open_menu
from tests.simulated_editor.api.meshes import SkeletalMesh
from tests.simulated_editor.api.objects import Object, StructBase
from tests.simulated_editor.api.sequences import (
    LevelSequence,
    MovieSceneBindingProxy,
    MovieSceneObjectBindingID,
    MovieSceneSequence,
)
from tests.simulated_editor.api.shell import log_warning
from tests.simulated_editor.api.structs import FrameTime
from tests.simulated_editor.api.sub_sequences import MovieSceneSubSection
from tests.simulated_editor.api.tracks import MovieSceneSection, MovieSceneTrack
from tests.simulated_editor.api.values import Array, Name
from tests.simulated_editor.boundary import Property
from tests.simulated_editor.content import duplicated
from tests.simulated_editor.evaluation import Moments, playing_scenes, playing_sections

__all__ = [
    "LevelSequenceEditorBlueprintLibrary",
    "LevelSequenceEditorSubsystem",
    "MovieSceneSequencePlaybackParams",
    "SequencerChannelProxy",
]


class MovieSceneSequencePlaybackParams(StructBase):
    frame = Property(FrameTime)

    def __init__(self, frame=None):
        self._fill(frame=frame or FrameTime())


class SequencerChannelProxy(StructBase):
    channel_name, section = Property(Name), Property(MovieSceneSection)

    def __init__(self, channel_name="None", section=None):
        self._fill(channel_name=channel_name, section=section)


class LevelSequenceEditorBlueprintLibrary(Object):
    @classmethod
    def open_level_sequence(cls, level_sequence: LevelSequence) -> bool:
        """In place of any other. Its toolbar is drawn on the next tick."""
        _refuse_closing_in_a_tick()
        show([level_sequence], [], level_sequence._scene._to_frame(level_sequence._scene._playback_ticks[0]))
        process.editor.deferred.append(lambda: open_menu("Sequencer.MainToolBar"))
        return True

    @classmethod
    def close_level_sequence(cls):
        _refuse_closing_in_a_tick()
        show([], [], 0)

    @classmethod
    def get_current_level_sequence(cls) -> LevelSequence:
        return next(iter(process.editor.sequencer.open_sequences), None)

    @classmethod
    def get_focused_level_sequence(cls) -> LevelSequence:
        return focused()

    @classmethod
    def get_sub_sequence_hierarchy(cls) -> Array[MovieSceneSubSection]:
        return process.editor.sequencer.sub_sections

    @classmethod
    def focus_level_sequence(cls, sub_section: MovieSceneSubSection):
        sequencer, inner = process.editor.sequencer, sub_section._sequence
        seconds = sub_section._inner_seconds(sequencer.playhead / focused()._scene._display_rate)
        playhead = round(seconds * inner._scene._display_rate, 6)
        show([*sequencer.open_sequences, inner], [*sequencer.sub_sections, sub_section], playhead)

    @classmethod
    def focus_parent_sequence(cls):
        if (sequencer := process.editor.sequencer).sub_sections:
            *above, section = sequencer.sub_sections
            seconds = section._outer_seconds(sequencer.playhead / focused()._scene._display_rate)
            show(sequencer.open_sequences[:-1], above, round(seconds * section._scene()._display_rate, 6))

    @classmethod
    def is_level_sequence_locked(cls) -> bool:
        """Scripts can still add to a locked sequence, so they have to ask."""
        return process.editor.sequencer.locked or bool(focused() and focused()._scene._read_only)

    @classmethod
    def refresh_current_level_sequence(cls):
        """It only redraws the window."""

    @classmethod
    def force_update(cls):
        move_playhead(process.editor.sequencer.playhead)

    @classmethod
    def get_local_position(cls, time_unit: MovieSceneTimeUnit = FRAMES) -> MovieSceneSequencePlaybackParams:
        if focused() is None:
            return MovieSceneSequencePlaybackParams()
        scene = focused()._scene
        time = time_of(scene, scene._to_ticks(process.editor.sequencer.playhead), time_unit)
        return MovieSceneSequencePlaybackParams(time)

    @classmethod
    def set_local_position(
        cls, playback_params: MovieSceneSequencePlaybackParams, time_unit: MovieSceneTimeUnit = FRAMES
    ):
        if focused() is not None:
            scene, time = focused()._scene, playback_params.frame
            ticks = ticks_of(scene, time.frame_number, time_unit, time.sub_frame)
            move_playhead(ticks * scene._display_rate / scene._tick_rate)

    @classmethod
    def get_selection_range_start(cls) -> int:
        return _selected_frames()[0]

    @classmethod
    def get_selection_range_end(cls) -> int:
        return _selected_frames()[1]

    @classmethod
    def set_selection_range_start(cls, new_frame: int):
        scene = focused()._scene
        scene._selected_ticks = scene._to_ticks(new_frame), scene._selected_ticks[1]

    @classmethod
    def set_selection_range_end(cls, new_frame: int):
        scene = focused()._scene
        scene._selected_ticks = scene._selected_ticks[0], scene._to_ticks(new_frame)

    @classmethod
    def empty_selection(cls):
        process.editor.sequencer.selection = []

    @classmethod
    def select_sections(cls, sections: Array[MovieSceneSection]):
        _add_to_selection(sections)

    @classmethod
    def select_tracks(cls, tracks: Array[MovieSceneTrack]):
        _add_to_selection(tracks)

    @classmethod
    def select_bindings(cls, object_bindings: Array[MovieSceneBindingProxy]):
        _add_to_selection(object_bindings)

    @classmethod
    def get_selected_sections(cls) -> Array[MovieSceneSection]:
        return [section for section in _selected(MovieSceneSection) if _is_there(section)]

    @classmethod
    def get_selected_tracks(cls) -> Array[MovieSceneTrack]:
        return [track for track in _selected(MovieSceneTrack) if track in track._outer._tracks]

    @classmethod
    def get_selected_bindings(cls) -> Array[MovieSceneBindingProxy]:
        return [binding for binding in _selected(MovieSceneBindingProxy) if binding._bound()]

    @classmethod
    def get_channels_with_selected_keys(cls) -> Array[SequencerChannelProxy]:
        return [channel for channel in _selected(SequencerChannelProxy) if _is_there(channel.section)]

    @classmethod
    def get_bound_objects(cls, object_binding: MovieSceneObjectBindingID) -> Array[Object]:
        binding = MovieSceneBindingProxy(object_binding.get_editor_property("guid"), focused())
        return [found] if (found := bound_object(binding)) is not None else []


class LevelSequenceEditorSubsystem(Object):
    def add_spawnable_from_instance(
        self, sequence: MovieSceneSequence, object_to_spawn: Object
    ) -> MovieSceneBindingProxy:
        """From a mesh, and only in the sequence that has the focus."""
        if sequence is not focused() or not isinstance(object_to_spawn, SkeletalMesh):
            return MovieSceneBindingProxy()
        with process.editor.history.step(sequence._scene):
            return sequence._proxy(sequence._scene._add_spawnable(object_to_spawn._new_actor()))


def focused():
    return next(reversed(process.editor.sequencer.open_sequences), None)


def show(open_sequences, sub_sections, playhead):
    sequencer = process.editor.sequencer
    sequencer.open_sequences, sequencer.sub_sections, sequencer.selection = open_sequences, sub_sections, []
    sequencer.playhead = playhead
    _spawn()


def move_playhead(frame):
    """As the user scrubs."""
    process.editor.sequencer.playhead = frame
    _spawn()
    for scene in playing_scenes(Moments.at_playhead()):
        for playing in playing_sections(scene, scene.owner._tracks):
            for complaint in playing.owner._complaints():
                log_warning(complaint)


def bound_object(binding):
    """The actor or component as it is at the playhead, or None."""
    _spawn()
    actor = (bound := binding._bound()) and process.editor.level.find(bound.actor)
    return actor._component(bound.component) if actor and bound.component else actor


def _refuse_closing_in_a_tick():
    if process.editor.ticks_running and focused():
        process.editor.faults.append("Sequencer was closed inside a tick, which has crashed editors")


def _spawn():
    """Each spawn is a new actor."""
    level, spawned = process.editor.level, process.editor.sequencer.spawned
    wanted = {
        bound.actor: bound.template
        for scene, ticks, on, _ in playing_scenes(Moments.at_playhead())
        for bound in scene._bindings.values()
        if bound.template and on[0] and bound.spawned_ticks[0] <= ticks[0] < bound.spawned_ticks[1]
    }
    for identity in spawned.keys() - wanted.keys():
        level.destroy(spawned.pop(identity))
    for identity in wanted.keys() - spawned.keys():
        spawned[identity] = level.add(duplicated(wanted[identity]))
        spawned[identity]._identity = identity


def _selected_frames():
    return [focused()._scene._to_frame(ticks) for ticks in focused()._scene._selected_ticks] if focused() else [0, 0]


def _add_to_selection(items):
    selection = process.editor.sequencer.selection
    selection += [item for item in items if item not in selection]


def _selected(kind):
    return [item for item in process.editor.sequencer.selection if isinstance(item, kind)]


def _is_there(section):
    return section in section._outer._sections and section._outer in section._scene()._tracks
