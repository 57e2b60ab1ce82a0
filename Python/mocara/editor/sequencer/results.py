"""A take in the sequence: placing it, showing it or the poses, and baking it into Control Rig keys."""

from contextlib import suppress
from dataclasses import replace

import unreal

from mocara.authoring.sequencer import layers
from mocara.authoring.sequencer.layers import Kind, Layer
from mocara.authoring.sequencer.settings import TrackSettings
from mocara.editor import assets, log
from mocara.editor.dispatcher import Steps
from mocara.editor.project import Project
from mocara.editor.sequencer.animating import BAKED_RGB, Animating, keys_of, name_of
from mocara.editor.sequencer.body import Body, focused
from mocara.editor.sequencer.track import Track, colour
from mocara.editor.slicing import progress
from mocara.runtime.errors import InputError, MocaraError

_TAKES_NAME = "Mocara Takes"
_BAKE_TOLERANCE = 0.05  # in degrees and centimetres; along an arm that adds up to a few millimetres


def place(track: Track, take: unreal.AnimSequence, start: int, end: int, settings: TrackSettings) -> None:
    """In one undo step, which also stores `settings`. Earlier takes stay, switched off, on the rows above."""
    animating = Animating(track.body, settings)
    earlier = [animating.tracks[layer.name] for layer in animating.layers if layer.kind is Kind.TAKE]
    with track.editing("Generate"):
        if earlier:
            takes = earlier[-1]
        else:
            takes = track.body.binding.add_track(unreal.MovieSceneSkeletalAnimationTrack.static_class())
            takes.set_display_name(unreal.Text(_TAKES_NAME))
        section = _section_on_new_row(takes, start, end)
        assert isinstance(section, unreal.MovieSceneSkeletalAnimationSection)
        params = section.params
        params.animation, params.force_custom_mode = take, True  # or an Animation Blueprint would win
        section.set_editor_property("params", params)
        track.write_sections(track.sections())
        _show(track, animating, settings, Layer(name_of(takes, section), Kind.TAKE, True, start, end))
    if section.params.animation != take:
        raise MocaraError(f"The editor did not put {assets.path_of(take)} in its section. Drag it onto the character.")


def show_result(_: Project, body: Body) -> Steps[None]:
    yield from assets.wait_until_usable()
    track, settings, animating, result = _with_result(body)
    with track.editing("Show Result"):
        _show(track, animating, settings, result)


def show_poses(_: Project, body: Body) -> Steps[None]:
    yield from assets.wait_until_usable()
    track = Track(body)
    animating = Animating(body, settings := track.settings())
    if not layers.can_show_poses(animating.layers, settings):
        raise InputError(f"No poses of {body.label} are hidden.")
    switches, settings = layers.show_poses(animating.layers, settings)
    with track.editing("Show Poses"):
        animating.switch(switches)
        track.write_settings(settings)


def bake(_: Project, body: Body) -> Steps[None]:
    """Into a new section of the animator's own rig. The engine's Bake To Control Rig would replace their keys."""
    yield from assets.wait_until_usable()
    body = focused(body)
    track, settings, animating, take = _with_result(body)
    source = animating.sections[take.name]
    if not isinstance(source, unreal.MovieSceneSkeletalAnimationSection):
        raise InputError(f"{body.label}'s take is baked already. To bake another, make its section active first.")
    first_key = _first_key_ticks(source, body.sequence)
    component, start, end = body.spawned()[0], int(take.start), int(take.end)
    rigs = [animating.tracks[layer.name] for layer in animating.layers if layer.kind in (Kind.RIG, Kind.BAKED)]
    keys_before = _key_count(animating)
    with track.editing("Bake to Control Rig"), progress("Baking to Control Rig", 1) as step:
        step()
        rig = rigs[0] if rigs else _new_fk_rig(body, animating)
        section = _section_on_new_row(rig, start, end)
        section.set_blend_type(unreal.MovieSceneBlendType.ABSOLUTE)  # a second section starts out additive
        section.set_color_tint(colour(BAKED_RGB))
        baked = Layer(name_of(rig, section), Kind.BAKED, True, start, end)
        _show(track, animating, replace(settings, baked_sections=(*settings.baked_sections, baked.name)), baked)
        rig.set_section_to_key(section)
        clip = source.params.animation
        assert isinstance(clip, unreal.AnimSequence)
        library, whole = unreal.ControlRigSequencerLibrary, unreal.FrameNumber()
        section.set_start_frame_bounded(False)  # or the editor may key from the section's start, and move its end
        done = library.load_anim_sequence_into_control_rig_section_with_range(
            section,
            clip,
            component,
            first_key,
            False,
            whole,
            whole,
            time_unit=unreal.MovieSceneTimeUnit.TICK_RESOLUTION,
            key_reduce=True,
            tolerance=_BAKE_TOLERANCE,
        )
        section.set_range(start, end)
    if not done or _key_count(animating) != keys_before:
        fault = "changed your own keys" if done else "could not bake the take, as when a rig has no backward solve"
        raise MocaraError(f"The editor {fault}. Undo once to put the sequence back.")
    log.say(f"Baked {clip.get_name()} into a purple section of {rig.get_display_name()}. Its keys are not pins.")


def _first_key_ticks(
    take: unreal.MovieSceneSkeletalAnimationSection, sequence: unreal.LevelSequence
) -> unreal.FrameNumber:
    """That is before the section's start if the animator has trimmed it."""
    params, ticks, is_plain = take.params, sequence.get_tick_resolution(), False
    with suppress(Exception):  # Unreal's, for a time-warp curve
        is_plain = params.play_rate.to_fixed_play_rate() == 1 and not params.reverse
    if not (is_plain and take.has_start_frame() and take.has_end_frame()):
        raise InputError("The take's section is retimed or endless, so its keys would not match. Put it back first.")
    trimmed = params.start_frame_offset.value + params.first_loop_start_frame_offset.value
    return unreal.FrameNumber(round(take.get_start_frame_seconds() * ticks.numerator / ticks.denominator) - trimmed)


def _with_result(body: Body) -> tuple[Track, TrackSettings, Animating, Layer]:
    track = Track(body)
    animating = Animating(body, settings := track.settings())
    if (result := layers.result_of(animating.layers, settings)) is None:
        raise InputError(f"{body.label} has no take yet. Choose Generate with Kimodo.")
    return track, settings, animating, result


def _show(track: Track, animating: Animating, settings: TrackSettings, result: Layer) -> None:
    switches, settings = layers.show_result(animating.layers, settings, result)
    animating.switch(switches)
    track.write_settings(settings)


def _section_on_new_row(track: unreal.MovieSceneTrack, start: int, end: int) -> unreal.MovieSceneSection:
    """On one row, overlapping sections would be given a cross-fade."""
    row = max((section.get_row_index() for section in track.get_sections()), default=-1) + 1
    track.modify()
    section = track.add_section()
    section.set_row_index(row)
    section.set_range(start, end)
    return section


def _new_fk_rig(body: Body, animating: Animating) -> unreal.MovieSceneTrack:
    editor = unreal.get_editor_subsystem(unreal.UnrealEditorSubsystem)
    assert editor
    rig = unreal.ControlRigSequencerLibrary.find_or_create_control_rig_track(
        editor.get_editor_world(), body.sequence, unreal.FKControlRig.static_class(), body.binding
    )
    if rig is None:
        raise MocaraError("The editor made no FK Control Rig. Enable the Control Rig plugin.")
    if rig in animating.tracks.values():
        raise InputError(f"{body.label} has only a layered FK rig, which cannot hold a take. Add a Control Rig to it.")
    rig.modify()
    for empty in rig.get_sections():  # it would hold the reference pose over the baked keys
        rig.remove_section(empty)
    return rig


def _key_count(animating: Animating) -> int:
    return sum(len(keys_of(channel)) for _, channel in animating.rig_channels(animating.layers))
