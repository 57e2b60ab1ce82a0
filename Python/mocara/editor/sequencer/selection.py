"""Which character the animator means. Menus ask this on every frame, with only the standard library loaded."""

from collections.abc import Iterable
from functools import lru_cache

import unreal

from mocara.editor import dispatcher
from mocara.editor.dispatcher import Steps, is_playing
from mocara.editor.sequencer import carriers
from mocara.editor.sequencer.body import Binding, Body, Sequencer, body_component, body_of, bound_object
from mocara.runtime.errors import InputError


def current() -> Body | None:
    found = _selected_bodies()
    return found[0] if len(found) == 1 else None


def on_this_frame() -> Body | None:
    """`current`, for predicates."""
    return _once(unreal.SystemLibrary.get_frame_count())


def required() -> Body:
    if Sequencer.get_focused_level_sequence() is None:
        raise InputError("No level sequence is open. Open one in Sequencer, and select a character in it.")
    found = _selected_bodies()
    if len(found) > 1:
        raise InputError(f"{len(found)} characters are selected. Select one at a time.")
    if not found:
        raise InputError("Select a character's body in Sequencer, or its actor if that is in the sequence.")
    return found[0]


def selected_mesh() -> unreal.SkeletalMesh | None:
    """The selected character's, whether or not it is in a sequence."""
    if (body := current()) and body.mesh:
        return body.mesh
    components = filter(None, map(body_component, selected_actors()))
    return next((component.get_skeletal_mesh_asset() for component in components), None)


def selected_actors() -> list[unreal.Actor]:
    actors = unreal.get_editor_subsystem(unreal.EditorActorSubsystem)
    return list(actors.get_selected_level_actors()) if actors and not is_playing() else []  # it would log an error


def selected_spline_actor() -> unreal.Actor | None:
    return next(filter(spline_of, selected_actors()), None)


def spline_of(actor: unreal.Actor) -> unreal.SplineComponent | None:
    spline = actor.get_component_by_class(unreal.SplineComponent.static_class())
    return spline if isinstance(spline, unreal.SplineComponent) else None


def selection_range() -> tuple[int, int] | None:
    start, end = Sequencer.get_selection_range_start(), Sequencer.get_selection_range_end()
    return (start, end) if end > start else None


def playhead() -> int:
    return carriers.nearest_frame(Sequencer.get_local_position().frame)


@lru_cache(1)
def _once(_frame: int) -> Body | None:
    def let_go() -> Steps[None]:
        _once.cache_clear()  # or its sequence could not be deleted
        yield from ()

    if body := current():
        dispatcher.start(let_go())
    return body


def _selected_bodies() -> list[Body]:
    """With no character selected, the sequence's only one with a Mocara track is meant."""
    if (sequence := Sequencer.get_focused_level_sequence()) is None:
        return []
    chosen = [*Sequencer.get_selected_bindings(), *_bindings_of_selected_tracks(sequence)]
    if not chosen and (actors := selected_actors()):
        chosen = [binding for binding in sequence.get_bindings() if bound_object(sequence, binding) in actors]
    if bodies := _bodies(sequence, chosen):
        return bodies
    tracked = list(filter(carriers.prompt_track, sequence.get_bindings()))
    return _bodies(sequence, tracked) if len(tracked) == 1 else []


def _bodies(sequence: unreal.LevelSequence, bindings: Iterable[Binding]) -> list[Body]:
    found = filter(None, (body_of(sequence, binding) for binding in bindings))
    return list({body.binding.get_id().to_string(): body for body in found}.values())


def _bindings_of_selected_tracks(sequence: unreal.LevelSequence) -> list[Binding]:
    """Selecting a key, a section or a track does not select what it is on."""
    sections = [*Sequencer.get_selected_sections()]
    sections += [channel.section for channel in Sequencer.get_channels_with_selected_keys()]
    tracks = {*Sequencer.get_selected_tracks(), *(each.get_typed_outer(unreal.MovieSceneTrack) for each in sections)}
    return [each for each in sequence.get_bindings() if not tracks.isdisjoint(each.get_tracks())] if tracks else []
