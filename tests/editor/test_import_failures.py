"""When the editor does something else than it was told, the log says so, and no bad asset passes as good."""

import numpy as np
import pytest

from mocara.motion.clip import Clip
from mocara.motion.formats import write_clip
from mocara.motion.skeleton import Skeleton
from tests.editor.stories import (
    GENERATED,
    MANNY,
    RETARGET,
    import_take,
    packages,
    problems,
    sequences,
    start_import,
    write_settings,
)
from tests.simulated_editor.characters import MANNEQUINS, add_character, stand_in_mannequin


def only_the_soma_clip_is_left(editor):
    """The one error."""
    source = editor.content.find(f"{GENERATED}/AS_Take")
    assert sequences(editor) == [source._package]
    assert editor.content.is_saved(source) and editor.browser_selection == [source]
    (error,) = editor.logged("error")
    assert error.endswith(f"The clip is on the SOMA skeleton, at {source._package}.")
    return error


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("", "no UE5 mannequin. Add the Third Person content pack, or set TargetMesh"),
        ("/Game/Nobody", "no skeletal mesh at /Game/Nobody. Set TargetMesh"),
        ("/Game/Bust_Skeleton", "no skeletal mesh at /Game/Bust_Skeleton"),
        ("/Game/Bust", "Cannot retarget to /Game/Bust. The skeleton is not a humanoid: it has no"),
    ],
)
def test_without_a_usable_target_the_soma_clip_is_still_imported(open_editor, clip_file, target, message):
    editor = open_editor(mannequin=False)
    add_character("/Game/Bust", stand_in_mannequin().first(10))
    write_settings(editor, TargetMesh=target)
    import_take(editor, clip_file)
    assert message in only_the_soma_clip_is_left(editor)


def test_a_result_that_cannot_be_finished_is_not_kept(open_editor, clip_file):
    editor = open_editor()
    editor.broken["set_root_motion_enabled"] = lambda: None
    import_take(editor, clip_file)
    assert "did not set Enable Root Motion" in only_the_soma_clip_is_left(editor)


def test_a_result_that_could_not_be_saved_is_no_success(open_editor, clip_file):
    editor = open_editor()
    editor.content.read_only = ["AS_Take_SKM_Manny"]
    assert import_take(editor, clip_file)
    assert editor.logged() == editor.logged("error")
    assert f"could not save {GENERATED}/AS_Take_SKM_Manny." in editor.logged()[-1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("import_asset_tasks", "imported no skeletal mesh"),
        ("create_asset", f"could not create {GENERATED}/AS_Take"),
        ("set_number_of_frames", "2 keys, not 12"),
        ("set_bone_track_keys", "refused the keys of Hips"),
    ],
)
def test_a_source_clip_that_cannot_be_written_leaves_no_sequence(open_editor, clip_file, call, message):
    editor = open_editor()
    editor.broken[call] = lambda: None
    import_take(editor, clip_file)
    (error,) = problems(editor)
    assert message in error and packages(editor, GENERATED) == []


def test_source_keys_that_were_accepted_but_not_written_are_no_success(open_editor, clip_file):
    editor = open_editor()
    editor.broken["set_bone_track_keys"] = lambda: True
    import_take(editor, clip_file)
    (error,) = editor.logged()
    assert "did not keep the keys of Hips" in error and sequences(editor) == []


@pytest.mark.parametrize("by_engine", [True, False])
def test_target_keys_that_were_accepted_but_not_written_are_no_success(open_editor, clip_file, by_engine):
    editor = open_editor()
    if not by_engine:
        editor.broken["set_retarget_root"] = lambda: False
    start_import(editor, clip_file)
    editor.run_until(lambda: editor.calls["set_bone_track_keys"])
    editor.broken["set_bone_track_keys"] = lambda: True
    editor.run_until_idle()
    assert "did not keep the keys of" in only_the_soma_clip_is_left(editor)


def test_a_mesh_that_the_importer_changed_is_not_used(open_editor, clip_file):
    editor = open_editor()
    editor.broken["get_ref_pose_transform"] = editor.unreal.Transform
    import_take(editor, clip_file)
    (error,) = problems(editor)
    assert "the bone hips was moved or turned" in error and packages(editor) == []


def test_the_mannequins_skeleton_is_never_moved_with_a_mesh_that_was_put_on_it(open_editor, clip_file):
    editor = open_editor()
    editor.broken["add_pipeline"] = lambda: None
    import_take(editor, clip_file)
    (error,) = problems(editor)
    assert f"it was put on {MANNY}_Skeleton" in error
    assert (packages(editor), packages(editor, MANNEQUINS)) == ([], [MANNY, f"{MANNY}_Skeleton"])


def test_a_bad_file_makes_no_assets(open_editor, tmp_path):
    editor = open_editor()
    (tmp_path / "bad.bvh").write_text("HIERARCHY\nROOT Hips\n{\nOFFSET 0 0 0\nCHANNELS 3 Xrotation\n")
    stick = Skeleton.from_offsets(["Base", "Tip"], [-1, 0], np.array([[0.0, 0, 0], [0, 1, 0]]))
    write_clip(Clip.rigid(stick, 30, np.tile(np.eye(3), (3, 2, 1, 1)), np.zeros((3, 3))), tmp_path / "stick.npz")
    for name in ("bad.bvh", "stick.npz"):
        import_take(editor, tmp_path / name)
    bad, other = problems(editor)
    assert "Cannot read" in bad and "stick.npz. The skeleton is not a humanoid" in other and packages(editor) == []


def test_closing_the_editor_halfway_leaves_assets_alone(open_editor, clip_file):
    editor = open_editor()
    start_import(editor, clip_file)
    editor.run_until(lambda: packages(editor, GENERATED))
    calls, tick_callbacks = editor.calls, editor.tick_callbacks
    editor.restart()
    assert (calls["rename_loaded_asset"], tick_callbacks, packages(editor, GENERATED)) == (0, {}, [])
    assert import_take(editor, clip_file) and not editor.content.under(f"{RETARGET}/SOMA_v1_2")
