"""What is in the project stays as it is. Rigs are reused if they are whole, and otherwise built beside."""

import pytest

from mocara.motion.formats import read_clip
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
    packages,
    problems,
    retargeted_by,
    write_settings,
)
from tests.simulated_editor.characters import add_character, stand_in_mannequin


def test_a_tuned_retargeter_is_used_as_it_is_after_a_restart(open_editor, clip_file):
    editor = open_editor()
    import_take(editor, clip_file)
    unreal, retargeter = editor.unreal, editor.content.find(RETARGETER)
    controller, target = unreal.IKRetargeterController.get_controller(retargeter), unreal.RetargetSourceOrTarget.TARGET
    controller.reset_retarget_pose("Default Pose", ["calf_l", "thigh_l"], target)
    unreal.EditorAssetLibrary.save_loaded_asset(retargeter)
    before = packages(editor, RETARGET)

    editor.restart()
    editor.registry_ticks_left = 200
    result = import_take(editor, clip_file, "AS_Next")
    assert (packages(editor, RETARGET), engine_dialogs(editor), problems(editor)) == (before, ["Retargeting"], [])
    errors = direction_errors_deg(read_clip(clip_file), result, editor.content.find(MANNY))
    assert errors["thigh_l"] > 3 > errors["thigh_r"]


@pytest.mark.parametrize("version", ["5.6", "5.8"])
def test_no_asset_is_overwritten(open_editor, clip_file, version):
    editor = open_editor(version)
    taken = [f"{GENERATED}/AS_Take", f"{GENERATED}/as_take_2_skm_manny", "/Game/AS_Take_2_SKM_Manny_2"]
    taken += [f"{RETARGET}/IK_SOMA", f"{RETARGET}/IK_SKM_Manny", RETARGETER, SOURCE_MESH]
    theirs = [add_character(package, stand_in_mannequin()) for package in taken]
    for name in ("AS_Take", "AS_Next"):
        import_take(editor, clip_file, name)
    assert problems(editor) == []
    assert [editor.content.find(package) for package in taken] == theirs
    assert f"Mocara: Saved {GENERATED}/AS_Take_2_SKM_Manny_3" in editor.logged()
    assert editor.content.find(f"{RETARGETER}_2") and not editor.content.find(f"{RETARGETER}_3")
    assert editor.dialogs.count("Importing") == 1


def test_meshes_of_the_same_name_do_not_share_rigs(open_editor, clip_file):
    editor = open_editor()
    import_take(editor, clip_file)
    other = add_character("/Game/Giant/SKM_Manny", stand_in_mannequin(size=2))
    write_settings(editor, TargetMesh="/Game/Giant/SKM_Manny")
    assert import_take(editor, clip_file, "AS_Next").get_skeleton() is other.skeleton
    assert editor.content.find(f"{RETARGET}/IK_SKM_Manny_2")._mesh is other
    assert editor.content.find(f"{RETARGETER}_2") and not editor.content.find(f"{RETARGET}/IK_SOMA_2")
    assert other in editor.content.find(f"{REVERSE}_2")._meshes.values()


def test_a_half_built_retargeter_that_could_not_be_set_aside_is_not_reused(open_editor, clip_file):
    editor = open_editor()
    editor.broken = {"set_rotation_offset_for_retarget_pose_bone": lambda: 1 / 0, "rename_loaded_asset": lambda: False}
    assert retargeted_by(editor, import_take(editor, clip_file)) == "Mocara"
    assert f"{RETARGETER} is of no use" in problems(editor)[0] and "ZeroDivisionError" in problems(editor)[1]
    editor.content.save(editor.content.find(RETARGETER))  # Save All

    editor.broken = {}
    editor.restart()
    assert import_take(editor, clip_file, "AS_Next") and editor.content.find(f"{RETARGETER}_2")
    assert problems(editor) == []


@pytest.mark.parametrize("lost", ["IK_SKM_Manny", "SKM_SOMA_Skeleton"])
def test_a_failed_save_is_reported_and_what_it_lost_is_built_again(open_editor, clip_file, lost):
    editor = open_editor()
    editor.content.read_only = [lost]
    assert import_take(editor, clip_file)
    (error,) = problems(editor)
    assert "could not save" in error and lost in error
    assert not any("Saved" in line for line in editor.logged())

    editor.content.read_only = []
    editor.restart()
    assert import_take(editor, clip_file, "AS_Next")
    assert problems(editor) == []
