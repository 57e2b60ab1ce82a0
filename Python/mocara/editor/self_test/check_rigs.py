"""Control Rig: reading the animator's keys, hiding them for a take, and baking a take beside them."""

import numpy as np
import unreal

from mocara.authoring.sequencer.settings import TrackSettings
from mocara.editor.dispatcher import Steps
from mocara.editor.self_test.bench import Bench
from mocara.editor.self_test.between_ticks import between_ticks
from mocara.editor.self_test.claims import Claims, expect, expect_same
from mocara.editor.self_test.scene import FIRST, LAST, TOLERANCE_CM, Scene, expect_near, key_channel, new_scene, take_cm
from mocara.editor.sequencer import editing, results
from mocara.editor.sequencer.animating import Animating, keys_of
from mocara.editor.sequencer.body import Sequencer
from mocara.runtime.errors import MocaraError

CLAIMS = Claims[Bench]()

_KEYED, _MOVE_CM = FIRST + 12, 30


@CLAIMS.that("A Control Rig's keys are found on their display frames.")
def key_frames(bench: Bench) -> Steps[str]:
    scene = yield from new_scene(bench)
    yield from _key_rig(scene)
    return expect_same((yield from editing.key_frames(scene.track)), [FIRST, _KEYED])


@CLAIMS.that("Switching a rig's section off shows the take, and switching it on shows the poses, even if it is locked.")
def switching(bench: Bench) -> Steps[str]:
    scene, take = (yield from new_scene(bench)), (yield from bench.take())
    (yield from _key_rig(scene)).set_is_locked(True)
    posed_cm = yield from scene.shown_cm(FIRST, _KEYED)
    moved_cm = np.linalg.norm(posed_cm[1, 0] - posed_cm[0, 0])
    expect(abs(moved_cm - _MOVE_CM) < TOLERANCE_CM, f"The rig moved the pelvis {moved_cm:.1f} cm, not {_MOVE_CM}.")
    scene.place(take)
    result_cm = yield from scene.shown_cm(_KEYED)
    yield from results.show_poses(bench.project, scene.body)
    found_cm = np.concatenate([result_cm, (yield from scene.shown_cm(_KEYED))])
    return expect_near(found_cm, np.concatenate([take_cm(take, [_KEYED - FIRST]), posed_cm[1:]]))


@CLAIMS.that("Poses that a take hides are sampled by switching them on for a moment, and the take then shows again.")
def hidden_poses(bench: Bench) -> Steps[str]:
    scene, take = (yield from new_scene(bench)), (yield from bench.take())
    yield from _key_rig(scene)
    posed_cm = yield from scene.shown_cm(FIRST, _KEYED)
    scene.place(take)
    yield from scene.scrub(FIRST + 1)
    found_cm = np.concatenate(
        [(yield from scene.sampled_cm(FIRST, _KEYED, LAST))[:2], (yield from scene.shown_cm(_KEYED))]
    )
    return expect_near(found_cm, np.concatenate([posed_cm, take_cm(take, [_KEYED - FIRST])]))


@CLAIMS.that("A layered rig says that it is, and adds to the take below it.")
def layered(bench: Bench) -> Steps[str]:
    scene, take = (yield from new_scene(bench)), (yield from bench.take())
    scene.place(take)
    yield from _key_rig(scene, layered=True)
    kinds = [layer.kind.name for layer in Animating(scene.body, scene.track.settings()).layers]
    expect("LAYERED_RIG" in kinds, f"The sections are taken for {kinds}.")
    shown_cm = yield from scene.shown_cm(_KEYED)
    moved_cm = np.linalg.norm(shown_cm[0, 0] - take_cm(take, [_KEYED - FIRST])[0, 0])
    return expect(abs(moved_cm - _MOVE_CM) < TOLERANCE_CM, f"It moved the pelvis {moved_cm:.1f} cm from the take's.")


@CLAIMS.that("A take bakes into a second section of the animator's rig, plays the same, and leaves their keys alone.")
def baking_beside_keys(bench: Bench) -> Steps[str]:
    scene = yield from new_scene(bench)
    section = yield from _key_rig(scene)
    before = _keys(section)
    seen = yield from _bake(bench, scene)
    expect(_keys(section) == before, "The first section's keys changed.")
    tinted = [layer.kind.name for layer in Animating(scene.body, TrackSettings()).layers]
    expect(tinted.count("BAKED") == 1, f"By their tints, the sections are taken for {tinted}.")
    expect_same((yield from editing.key_frames(scene.track)), [FIRST, _KEYED])
    return seen


@CLAIMS.that("A take bakes into a new FK Control Rig with reduced keys, and plays the same.")
def baking_to_new_rig(bench: Bench) -> Steps[str]:
    scene = yield from new_scene(bench)
    seen = yield from _bake(bench, scene)
    rigs = scene.binding.find_tracks_by_exact_type(unreal.MovieSceneControlRigParameterTrack.static_class())
    counts = [len(keys_of(each)) for rig in rigs for part in rig.get_sections() for each in part.get_all_channels()]
    keyed = [count for count in counts if count]
    return expect(keyed and np.mean(keyed) < max(keyed), f"{seen} {len(keyed)} channels have {sum(keyed)} keys.")


def _bake(bench: Bench, scene: Scene) -> Steps[str]:
    scene.place(take := (yield from bench.take()))
    yield from results.bake(bench.project, scene.body)
    return expect_near((yield from scene.shown_cm(FIRST, FIRST + 7, LAST - 1)), take_cm(take, [0, 7, LAST - 1 - FIRST]))


def _key_rig(scene: Scene, *, layered: bool = False) -> Steps[unreal.MovieSceneSection]:
    """As an animator would: an FK rig whose pelvis moves."""

    def add_rig() -> unreal.MovieSceneTrack | None:
        editor = unreal.get_editor_subsystem(unreal.UnrealEditorSubsystem)
        assert editor
        return unreal.ControlRigSequencerLibrary.find_or_create_control_rig_track(
            editor.get_editor_world(), scene.sequence, unreal.FKControlRig.static_class(), scene.body.binding, layered
        )

    if not ((rig := (yield from between_ticks(add_rig))) and rig.get_sections()):
        raise MocaraError("The editor made no FK Control Rig track with a section.")
    key_channel(section := rig.get_sections()[0], {FIRST: 0, _KEYED: _MOVE_CM}, "pelvis", "location.x")
    Sequencer.refresh_current_level_sequence()
    yield from scene.scrub(FIRST)
    return section


def _keys(section: unreal.MovieSceneSection) -> list[list[tuple[int, object]]]:
    return [
        [(key.get_time().frame_number.value, key.get_value()) for key in keys_of(each)]
        for each in section.get_all_channels()
    ]
