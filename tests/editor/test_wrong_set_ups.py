"""The simulated retargeter does what it is told, so a wrong set-up gives wrong motion, and Mocara's check notices."""

import numpy as np
import pytest

from mocara.motion.formats import read_clip
from tests.editor.stories import MANNY, RETARGET, RETARGETER, direction_errors_deg, import_take, problems
from tests.simulated_editor.characters import played


@pytest.fixture
def editor(open_editor, clip_file):
    editor = open_editor()
    import_take(editor, clip_file, "AS_Right")
    return editor


@pytest.fixture
def controller(editor):
    return editor.unreal.IKRetargeterController.get_controller(editor.content.find(RETARGETER))


def retarget_again(editor, clip_file):
    """Each limb's error, where each bone went, and Mocara's warning."""
    editor.log.clear()
    result, mesh = import_take(editor, clip_file), editor.content.find(MANNY)
    (warning,) = editor.logged()
    assert problems(editor) == [warning] and "does not move like its source" in warning and RETARGETER in warning
    return direction_errors_deg(read_clip(clip_file), result, mesh), played(result, mesh), warning


def test_swapped_chains_swap_the_arms(editor, controller, clip_file):
    assert controller.set_source_chain("LeftArm", "RightArm") and controller.set_source_chain("RightArm", "LeftArm")
    errors, _, warning = retarget_again(editor, clip_file)
    assert min(errors["upperarm_l"], errors["upperarm_r"]) > 15 and errors["thigh_l"] < 3
    assert "left upper arm" in warning and "thigh" not in warning


def test_without_alignment_the_arms_hang_too_low(editor, controller, clip_file):
    controller.reset_retarget_pose("Default Pose", [], editor.unreal.RetargetSourceOrTarget.TARGET)
    errors, _, warning = retarget_again(editor, clip_file)
    assert errors["upperarm_l"] == pytest.approx(np.degrees(np.arctan2(22, 17)), abs=2)  # the A-pose's own slope
    assert "right forearm" in warning


def test_root_as_the_pelvis_leaves_the_figure_on_the_floor(editor, clip_file):
    editor.unreal.IKRigController.get_controller(editor.content.find(f"{RETARGET}/IK_SOMA")).set_retarget_root("Root")
    _, positions, warning = retarget_again(editor, clip_file)
    assert np.abs(positions["pelvis"]).max() < 0.01
    assert "strays" in warning and "off in height" in warning and "hip line" in warning


def test_root_motion_copied_from_somas_root_stays_still(editor, controller, clip_file):
    unreal = editor.unreal
    ops = map(controller.get_op_controller, range(controller.get_num_retarget_ops()))
    (op,) = [op for op in ops if isinstance(op, unreal.IKRetargetRootMotionController)]
    settings = op.get_settings()
    settings.root_motion_source = unreal.RootMotionSource.COPY_FROM_SOURCE_ROOT
    op.set_settings(settings)
    positions = played(import_take(editor, clip_file), editor.content.find(MANNY))
    assert np.abs(positions["root"]).max() == 0 and np.ptp(positions["pelvis"][:, 1]) > 50
