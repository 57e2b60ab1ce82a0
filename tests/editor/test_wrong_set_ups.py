"""The simulated retargeter does what it is told. Mocara keeps what was tuned, and replaces what is wrong, saying so."""

import numpy as np
import pytest

from mocara.motion.formats import read_clip
from tests.editor.stories import (
    GENERATED,
    MANNY,
    RETARGETER,
    REVERSE,
    direction_errors_deg,
    import_take,
    problems,
    retargeted_by,
    run_retargeter,
    sequences,
)
from tests.simulated_editor.bones import matrices_of, xyzw_of
from tests.simulated_editor.characters import played


@pytest.fixture
def editor(open_editor, clip_file):
    editor = open_editor()
    import_take(editor, clip_file, "AS_Right")
    return editor


@pytest.fixture
def controller(editor):
    return editor.unreal.IKRetargeterController.get_controller(editor.content.find(RETARGETER))


def by_hand(editor):
    return run_retargeter(editor, RETARGETER, editor.content.find(f"{GENERATED}/AS_Right"))


def fallback_warning(editor, clip_file):
    """Having checked that the take is right all the same, and that nothing else is left."""
    editor.log.clear()
    before = sequences(editor)
    result, mesh = import_take(editor, clip_file), editor.content.find(MANNY)
    (warning,) = [
        line for line in problems(editor) if line.startswith("Mocara: Falling back to Mocara's own transfer.")
    ]
    left = [line for line in problems(editor) if "is of no use" in line]
    assert editor.logged("error") == [] and editor.content.is_saved(result)
    assert retargeted_by(editor, result) == "Mocara" and result.get_editor_property("enable_root_motion")
    assert max(direction_errors_deg(read_clip(clip_file), result, mesh).values()) < 3
    made = {package for package in sequences(editor) if not any(package in line for line in left)} - set(before)
    assert made == {f"{GENERATED}/AS_Take", f"{GENERATED}/AS_Take_SKM_Manny"}
    return warning


def test_swapped_chains_swap_the_arms(editor, controller, clip_file):
    assert controller.set_source_chain("LeftArm", "RightArm") and controller.set_source_chain("RightArm", "LeftArm")
    errors = direction_errors_deg(read_clip(clip_file), by_hand(editor), editor.content.find(MANNY))
    assert min(errors["upperarm_l"], errors["upperarm_r"]) > 15 and errors["thigh_l"] < 3
    warning = fallback_warning(editor, clip_file)
    assert "left upper arm" in warning and "thigh" not in warning and RETARGETER in warning
    assert controller.get_source_chain("LeftArm") == "RightArm"


def test_without_alignment_the_arms_hang_too_low(editor, controller, clip_file):
    controller.reset_retarget_pose("Default Pose", [], editor.unreal.RetargetSourceOrTarget.TARGET)
    errors = direction_errors_deg(read_clip(clip_file), by_hand(editor), editor.content.find(MANNY))
    assert errors["upperarm_l"] == pytest.approx(np.degrees(np.arctan2(22, 17)), abs=2)  # the A-pose's own slope
    assert "right forearm" in fallback_warning(editor, clip_file)


def test_root_as_the_pelvis_leaves_the_figure_on_the_floor(editor, controller, clip_file):
    controller.get_op_controller(0).set_source_pelvis_bone("Root")
    assert np.abs(played(by_hand(editor), editor.content.find(MANNY))["pelvis"]).max() < 5
    warning = fallback_warning(editor, clip_file)
    assert "strays" in warning and "off in height" in warning and "hip line" in warning


def test_a_leg_without_a_chain_is_noticed(editor, clip_file):
    del editor.content.find(RETARGETER)._fk_ops()[0]._source_chains[editor.unreal.Name("RightLeg")]
    assert "the right thigh does not move" in fallback_warning(editor, clip_file)


def test_a_result_without_motion_is_replaced(editor, controller, clip_file):
    controller.remove_all_ops()
    assert "is wrong: it does not move." in fallback_warning(editor, clip_file)


def test_a_result_that_is_no_sequence_is_replaced(editor, clip_file):
    editor.broken["get_asset"] = lambda: editor.content.find(MANNY)
    editor.broken["run_batch_retarget"] = lambda: [editor.unreal.AssetData()]
    assert "made no new sequence" in fallback_warning(editor, clip_file)


@pytest.mark.parametrize(
    ("version", "call", "answer", "message", "retargeter_is_kept"),
    [
        ("5.8", "set_retarget_root", False, "as the mesh of an IK Rig", False),
        ("5.8", "add_retarget_chain", None, "refused the chain Spine", False),
        ("5.7", "assign_ik_rig_to_all_ops", None, "did not map 11 chains", False),
        ("5.7", "set_rotation_offset_for_retarget_pose_bone", None, "did not keep the retarget pose", False),
        ("5.6", "set_root_offset_in_retarget_pose", None, "did not keep the retarget pose", False),
        ("5.6", "set_settings", None, "did not keep the scale", False),
        ("5.6", "rename_loaded_asset", False, "could not move the retargeted clip", True),
    ],
)
def test_a_refusal_by_the_editor_is_named(open_editor, clip_file, version, call, answer, message, retargeter_is_kept):
    editor = open_editor(version)
    editor.broken[call] = lambda: answer
    assert message in fallback_warning(editor, clip_file)
    assert bool(editor.content.find(RETARGETER)) == bool(editor.content.find(REVERSE)) == retargeter_is_kept


@pytest.mark.parametrize(("side", "bone"), [("TARGET", "upperarm_l"), ("SOURCE", "LeftArm")])
@pytest.mark.parametrize("wider_deg", [15, 40])
def test_an_arm_that_was_tuned_wider_stays_so(editor, controller, clip_file, side, bone, wider_deg):
    unreal = editor.unreal
    side = unreal.RetargetSourceOrTarget[side]
    pose = editor.content.find(RETARGETER)._posed(side, controller.get_preview_mesh(side))
    aligned = pose.rotations[pose.bones.find(bone)]
    old, wider = controller.get_rotation_offset_for_retarget_pose_bone(bone, side), unreal.Rotator(pitch=wider_deg)
    old, wider = (matrices_of([quat.x, quat.y, quat.z, quat.w]) for quat in (old, wider.quaternion()))
    new = unreal.Quat(*xyzw_of(old @ aligned.T @ wider @ aligned))
    controller.set_rotation_offset_for_retarget_pose_bone(bone, new, side)

    result = import_take(editor, clip_file)
    assert problems(editor) == [] and retargeted_by(editor, result) == "IK Retargeter"
    errors = direction_errors_deg(read_clip(clip_file), result, editor.content.find(MANNY))
    assert errors["upperarm_l"] == pytest.approx(wider_deg, abs=1) and errors["upperarm_r"] < 1


def test_the_root_moves_whatever_the_retargeter_does_with_it(editor, controller, clip_file):
    unreal, mesh = editor.unreal, editor.content.find(MANNY)
    ops = map(controller.get_op_controller, range(controller.get_num_retarget_ops()))
    (op,) = [op for op in ops if isinstance(op, unreal.IKRetargetRootMotionController)]
    settings = op.get_settings()
    settings.root_motion_source = unreal.RootMotionSource.COPY_FROM_SOURCE_ROOT
    op.set_settings(settings)
    right = played(editor.content.find(f"{GENERATED}/AS_Right_SKM_Manny"), mesh)["root"]
    assert np.abs(played(by_hand(editor), mesh)["root"]).max() == 0 and np.ptp(right[:, 1]) > 50
    np.testing.assert_allclose(played(import_take(editor, clip_file), mesh)["root"], right, atol=0.01)
