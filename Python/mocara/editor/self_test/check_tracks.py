"""The stock tracks that carry prompts, settings and pins, and what Sequencer says is selected."""

from fractions import Fraction

import unreal

from mocara.authoring.sequencer.sections import Section
from mocara.authoring.sequencer.settings import TrackSettings
from mocara.editor import assets
from mocara.editor.dispatcher import Steps
from mocara.editor.self_test.bench import Bench
from mocara.editor.self_test.between_ticks import between_ticks, console_command
from mocara.editor.self_test.claims import Claims, SkippedError, comes_true, expect, expect_same
from mocara.editor.self_test.editor_log import Stretch
from mocara.editor.self_test.scene import FIRST, LAST, RATE, Scene, new_scene
from mocara.editor.sequencer import carriers, selection
from mocara.editor.sequencer.animating import name_of
from mocara.editor.sequencer.body import Sequencer, body_of
from mocara.runtime.errors import InputError, MocaraError

CLAIMS = Claims[Bench]()

_SECTIONS = [Section(FIRST, 123, 'Walk, then say "hi";\n  舞 \U0001f44b 100%'), Section(123, LAST + 1, "Stop")]
_MARKS = {FIRST + 1: "LeftHand RightFoot", FIRST + 3: "Root", LAST: "FullBody"}
_NTSC = Fraction(30000, 1001)


@CLAIMS.that("A spawnable's binding leads to its mesh, and takes a Console Variable track and a String track.")
def carriers_are_added(bench: Bench) -> Steps[str]:
    scene = yield from new_scene(bench)
    expect_same((scene.body.mesh, scene.body.is_spawned), (scene.figure.mesh, True))
    return expect_same((scene.body.has_track, scene.body.has_pin_track), (True, True))


@CLAIMS.that("Sections keep their frames and any prompt.")
def prompts(bench: Bench) -> Steps[str]:
    return expect_same((yield from _filled(bench)).track.sections(), _SECTIONS)


@CLAIMS.that("A track keeps its settings.")
def settings(bench: Bench) -> Steps[str]:
    track = (yield from new_scene(bench)).track
    track.write_settings(wanted := TrackSettings("/Game/A", "/Game/B", 9, True, 7, False, "/Game/M.M:Level.Path, 1"))
    return expect_same(track.settings(strict=True), wanted)


@CLAIMS.that("Pins keep their frames and words, and can be changed and removed.")
def pins(bench: Bench) -> Steps[str]:
    track = (yield from _filled(bench)).track
    expect_same(track.pin_marks(), _MARKS)
    track.write_pin_marks(fewer := {FIRST + 1: "LeftHand"}, "Self-Test")
    return expect_same(track.pin_marks(), fewer)


@CLAIMS.that("At 29.97 fps, where frames fall between ticks, sections, pins and the playhead keep their frames.")
def ntsc_frames(bench: Bench) -> Steps[str]:
    scene = yield from _filled(bench, _NTSC)
    yield from scene.scrub(123)
    found = [each[:2] for each in scene.track.sections()], sorted(scene.track.pin_marks()), selection.playhead()
    return expect_same(found, ([each[:2] for each in _SECTIONS], sorted(_MARKS), 123))


@CLAIMS.that("Committing a section's text as its Properties box does leaves the prompt whole.")
def properties_box(bench: Bench) -> Steps[str]:
    scene = yield from _filled(bench)
    for section in _prompt_track(scene).get_sections():
        assert isinstance(section, unreal.MovieSceneCVarSection)
        section.set_from_string(section.get_string())
    return expect_same(scene.track.sections(), _SECTIONS)


@CLAIMS.that("Mocara's inactive sections put no warnings in the log as the playhead passes.")
def quiet(bench: Bench) -> Steps[str]:
    scene, stretch = (yield from _filled(bench)), Stretch("Scrubbing")
    for frame in (FIRST, FIRST + 1, LAST):
        yield from scene.scrub(frame)
    words = "console variable", "prompt:", "mocaraversion", carriers.PIN_PROPERTY.lower()
    ours = [line for line in (yield from stretch.troubles()) if any(word in line.lower() for word in words)]
    return expect(not ours, " ".join(ours) or "There were none.")


@CLAIMS.that("A copy of the sequence has the same words, and the same names for its tracks and sections.")
def copying(bench: Bench) -> Steps[str]:
    def stored(sequence: unreal.LevelSequence) -> dict[str, dict[str, str]]:
        tracks = filter(None, map(carriers.prompt_track, sequence.get_bindings()))
        return {name_of(track, each): carriers.read_words(each) for track in tracks for each in track.get_sections()}

    original = (yield from _filled(bench)).sequence
    copy = unreal.EditorAssetLibrary.duplicate_loaded_asset(original, f"{assets.path_of(original)}_Copy")
    if not isinstance(copy, unreal.LevelSequence):
        raise MocaraError("The editor made no copy.")
    expect_same(stored(copy), stored(original))
    return expect(len(stored(copy)) == len(_SECTIONS) + 1, f"Its sections are {', '.join(stored(copy))}.")


@CLAIMS.that("A selected section leads to its character, and the playhead and selection range are display frames.")
def selecting(bench: Bench) -> Steps[str]:
    scene = yield from _filled(bench)
    yield from scene.scrub(FIRST + 5)
    Sequencer.set_selection_range_end(LAST)
    Sequencer.set_selection_range_start(FIRST)
    scene.track.select(_SECTIONS[1])
    yield from comes_true(lambda: scene.track.selected_section())
    body = selection.current()
    expect(body and body.binding == scene.binding, "The selection does not lead to the figure.")
    found = scene.track.selected_section(), selection.playhead(), selection.selection_range()
    return expect_same(found, (_SECTIONS[1], FIRST + 5, (FIRST, LAST)))


@CLAIMS.that("One undo takes back all of an edit: sections, pins and a placed take.")
def undo(bench: Bench) -> Steps[str]:
    scene, take = (yield from _filled(bench)), (yield from bench.take())

    def state() -> object:
        return scene.track.sections(), scene.track.pin_marks(), len(scene.binding.get_tracks())

    def edit_and_undo() -> str:
        # If the edit made no undo step, this one is undone in its place, and not one of the user's.
        with unreal.ScopedEditorTransaction("Mocara: Self-Test"):
            recorded = take.sequence.modify()
            take.sequence.set_editor_property("enable_root_motion", False)
        if not recorded:
            raise SkippedError("The editor recorded no undo step for a scratch asset, so an undo might take yours.")
        before = state()
        with scene.track.editing("Self-Test"):
            scene.track.write_sections([Section(FIRST + 2, LAST, "Jump")])
            scene.track.write_pin_marks({}, "Self-Test")
            scene.place(take)
        expect(state() != before, "The edit changed nothing.")
        console_command("TRANSACTION UNDO")
        expect_same(state(), before)
        return "All three were taken back."

    return (yield from between_ticks(edit_and_undo))


@CLAIMS.that("A locked sequence says that it is.")
def locking(bench: Bench) -> Steps[str]:
    scene = yield from new_scene(bench)
    track = scene.track
    scene.sequence.set_read_only(True)
    try:
        track.check_editable()
    except InputError as refusal:
        return str(refusal)
    raise MocaraError("It could still be edited.")


@CLAIMS.that("Binding a mesh component makes one child of its actor's binding, which leads to the same character.")
def child_binding(bench: Bench) -> Steps[str]:
    scene = yield from new_scene(bench)
    component = scene.body.spawned()[0]
    child, again = scene.sequence.add_possessable(component), scene.sequence.add_possessable(component)
    expect(child == again and child.get_parent() == scene.binding, "It is not the one child of the actor's binding.")
    Sequencer.refresh_current_level_sequence()
    yield from scene.scrub(FIRST)
    body = body_of(scene.sequence, child)
    expect(body and body.is_spawned and body.binding == scene.binding, "It does not lead to the actor's Mocara track.")
    return f"The child is {child.get_name()}."


@CLAIMS.that("A deleted binding is known to be gone.")
def deleting(bench: Bench) -> Steps[str]:
    scene = yield from new_scene(bench)
    yield from between_ticks(scene.binding.remove)
    return expect(not scene.binding.is_valid(), f"It counts as valid: {scene.binding.is_valid()}.")


def _filled(bench: Bench, rate: Fraction = RATE) -> Steps[Scene]:
    scene = yield from new_scene(bench, rate)
    scene.track.write_sections(_SECTIONS)
    scene.track.write_pin_marks(_MARKS, "Self-Test")
    return scene


def _prompt_track(scene: Scene) -> unreal.MovieSceneTrack:
    track = carriers.prompt_track(scene.binding)
    assert track
    return track
