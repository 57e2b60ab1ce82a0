"""A take becomes assets: what is made, and that it moves as it should."""

import sys
from fractions import Fraction

import numpy as np
import pytest

from mocara.motion.formats import read_clip, write_clip
from tests.editor.stories import (
    GENERATED,
    MANNY,
    RETARGET,
    RETARGETER,
    REVERSE,
    SOURCE_MESH,
    direction_errors_deg,
    engine_dialogs,
    import_take,
    in_unreal_cm,
    packages,
    problems,
    retargeted_by,
    start_import,
    write_settings,
)
from tests.moving_figure import moving_figure
from tests.simulated_editor.characters import MANNEQUINS, add_character, played, stand_in_mannequin
from tests.simulated_editor.process import VERSIONS


@pytest.mark.parametrize("version", VERSIONS)
def test_a_take_is_saved_on_soma_and_on_the_mannequin(open_editor, clip_file, version):
    editor = open_editor(version)
    result = import_take(editor, clip_file)
    assert problems(editor) == []
    assert editor.logged()[-1] == f"Mocara: Saved {GENERATED}/AS_Take_SKM_Manny"
    assert editor.browser_selection == [result]

    editor.restart()
    find, clip = editor.content.find, read_clip(clip_file)
    assert set(packages(editor, "/Game")) - set(packages(editor, MANNEQUINS)) == {
        *(f"{GENERATED}/AS_Take", f"{GENERATED}/AS_Take_SKM_Manny"),
        *(f"{RETARGET}/IK_SOMA", f"{RETARGET}/IK_SKM_Manny", RETARGETER, REVERSE),
        *(SOURCE_MESH, f"{SOURCE_MESH}_Skeleton"),
    }
    source = played(find(f"{GENERATED}/AS_Take"), find(SOURCE_MESH))
    for joint in clip.skeleton.joint_names:
        np.testing.assert_allclose(source[joint], in_unreal_cm(clip, joint), atol=0.01)
    result = find(f"{GENERATED}/AS_Take_SKM_Manny")
    assert max(direction_errors_deg(clip, result, find(MANNY)).values()) < 3
    assert editor.unreal.EditorAssetLibrary.get_metadata_tag(result, "Mocara.Seed") == "7"

    assert retargeted_by(editor, result) == "IK Retargeter"
    assert result.get_editor_property("enable_root_motion") and result.get_retarget_source_asset() is find(MANNY)

    target = played(result, find(MANNY))
    np.testing.assert_allclose(target["pelvis"], 0.95 * in_unreal_cm(clip, "Hips"), atol=5)
    np.testing.assert_allclose(target["root"], target["pelvis"] * (1, 1, 0), atol=0.5)


@pytest.mark.parametrize("rate", [Fraction(24), Fraction(30000, 1001), Fraction(60)])
def test_the_clip_keeps_its_timing_at_the_projects_frame_rate(open_editor, tmp_path, rate):
    write_clip(moving_figure(16), tmp_path / "take.bvh")
    editor = open_editor(default_frame_rate=rate)
    result = import_take(editor, tmp_path / "take.bvh")
    assert problems(editor) == []
    assert result.get_play_length() == pytest.approx(0.5, abs=0.001)
    hand = played(editor.content.find(f"{GENERATED}/AS_Take"), editor.content.find(SOURCE_MESH))["LeftHand"]
    np.testing.assert_allclose(hand, in_unreal_cm(moving_figure(len(hand), float(rate)), "LeftHand"), atol=0.3)


def test_two_takes_at_once_share_one_mesh_and_one_retargeter(open_editor, clip_file):
    editor = open_editor()
    start_import(editor, clip_file, "AS_Other")
    assert import_take(editor, clip_file) and editor.content.find(f"{GENERATED}/AS_Other_SKM_Manny")
    assert engine_dialogs(editor) == ["Importing", "Retargeting", "Retargeting"]
    assert (len(packages(editor, RETARGET)), problems(editor)) == (6, [])


def test_keys_are_made_over_many_ticks_and_handed_over_at_once(open_editor, clip_file, monkeypatch):
    editor = open_editor()
    start_import(editor, clip_file)
    animation, ticks = sys.modules["mocara.editor.animation"], set()
    make_keys = animation._keys
    monkeypatch.setattr(sys.modules["mocara.editor.slicing"], "_SLICE_S", 0)
    monkeypatch.setattr(animation, "_keys", lambda *args: ticks.add(len(editor.tick_seconds)) or make_keys(*args))
    editor.run_until_idle()
    assert list(editor.compressions.values()) == [2, 2], "once for its bones, and once for its curves"
    assert len(ticks) == editor.calls["set_bone_track_keys"] > 40


def test_a_long_clips_keys_are_handed_over_in_a_few_batches_and_come_out_the_same(open_editor, clip_file, monkeypatch):
    editor = open_editor()
    whole = import_take(editor, clip_file, "AS_Whole")
    monkeypatch.setattr(sys.modules["mocara.editor.animation"], "_BATCH_KEYS", 1)
    batched = import_take(editor, clip_file)
    assert 2 < editor.compressions[batched] <= 9 and problems(editor) == []
    np.testing.assert_equal(batched._tracks, whole._tracks)


def test_the_folders_and_the_target_follow_the_settings(open_editor, clip_file):
    editor = open_editor()
    add_character("/Game/Hero/SK_Hero", stand_in_mannequin(size=0.5))
    reference = "/Script/Engine.SkeletalMesh'/Game/Hero/SK_Hero.SK_Hero'"
    write_settings(editor, TargetMesh=reference, GeneratedPath="/Game/Takes", RetargetPath="/Game/Rigs/")
    import_take(editor, clip_file)
    assert (problems(editor), packages(editor)) == ([], [])
    assert packages(editor, "/Game/Takes") == ["/Game/Takes/AS_Take", "/Game/Takes/AS_Take_SK_Hero"]
    assert {"/Game/Rigs/IK_SK_Hero", "/Game/Rigs/RTG_SomaTo_SK_Hero"} < set(packages(editor, "/Game/Rigs"))


def test_the_projects_manny_is_preferred_to_quinn_and_to_a_plugins(open_editor, clip_file):
    editor = open_editor(mannequin=False)
    for package in ("/Examples/SKM_Manny", "/Game/A/SKM_Quinn", "/Game/B/SKM_Manny_Simple", "/Game/A/SKM_Manny_Old"):
        add_character(package, stand_in_mannequin())
    assert import_take(editor, clip_file, target="SKM_Manny_Simple")


def test_nothing_is_saved_when_auto_save_is_off(open_editor, clip_file):
    editor = open_editor()
    write_settings(editor, bAutoSaveGenerated=False)
    assert import_take(editor, clip_file)
    assert "not saved, because bAutoSaveGenerated is off" in editor.logged()[-1]
    editor.restart()
    assert packages(editor) == []
