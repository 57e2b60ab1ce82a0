"""The Retarget Wizard, through its real window in the simulated editor."""

import json
import sys
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from mocara.motion.formats import read_clip
from mocara.retarget.mapping import REQUIRED_ROLES
from tests.editor import user
from tests.editor.stories import (
    MANNY,
    RETARGET,
    SOURCE_MESH,
    answer,
    direction_errors_deg,
    import_take,
    packages,
    problems,
    retargeted_by,
    write_settings,
)
from tests.editor.test_mappings import correct, mapping_file
from tests.editor.user import press, settle, windows
from tests.editor.wizard_user import click_role, correct_role, open_wizard, run_wizard
from tests.lab.viewport.looking import click, px_of
from tests.simulated_editor.animator import new_shot
from tests.simulated_editor.characters import add_character, read_rig, stand_in_mannequin
from tests.simulated_editor.process import VERSIONS

HERO = "/Game/Hero/SK_Hero"
FOLDER = f"{RETARGET}/SKM_Manny"
FORWARD, REVERSE = f"{FOLDER}/RTG_SomaTo_SKM_Manny", f"{FOLDER}/RTG_SKM_Manny_ToSoma"


@pytest.fixture
def editor(set_up_machine, open_editor):
    return open_editor()


def stored(editor, mesh=MANNY):
    return json.loads(mapping_file(editor, mesh).read_bytes())


def shown(window, role):
    return window.roles.items[role].text(1)


@pytest.mark.parametrize("version", VERSIONS)
def test_a_mixamo_character_is_set_up_and_then_takes_use_its_pair(
    set_up_machine, open_editor, shared_data, example_file, version
):
    editor = open_editor(version)
    mesh = add_character(HERO, read_rig(shared_data / "rigs" / "mixamo_xbot.json"))
    window = open_wizard(editor, HERO)
    assert (shown(window, "LeftThigh"), shown(window, "Spine")) == ("LeftUpLeg", "Spine, Spine1, Spine2")
    press(window.play_button)
    editor.run_until(lambda: window.preview.scene.frame > 2)
    assert window.preview.scene.takes[0].clip.skeleton.joint_names == tuple(mesh._bones.names)
    correct_role(window, "LeftPinky", ["LeftHandPinky2", "LeftHandPinky1"])
    press(window.save_button)
    settle(editor)
    assert problems(editor) == [] and stored(editor, HERO)["LeftPinky"] == ["LeftHandPinky1", "LeftHandPinky2"]
    assert "no root motion" in editor.logged()[-2] and editor.logged()[-1].endswith(f'mesh="{HERO}")')

    editor.restart()
    names = ("IK_SK_Hero", "IK_SOMA", "RTG_SK_Hero_ToSoma", "RTG_SomaTo_SK_Hero")
    assert packages(editor, f"{RETARGET}/SK_Hero") == [f"{RETARGET}/SK_Hero/{name}" for name in names]
    write_settings(editor, TargetMesh=HERO)
    before, sequence = packages(editor, RETARGET), import_take(editor, example_file, target="SK_Hero")
    assert problems(editor) == [] and packages(editor, RETARGET) == before
    assert retargeted_by(editor, sequence) == "IK Retargeter"
    arms = [((f"{side}Arm", f"{side}ForeArm"),) * 2 for side in ("Left", "Right")]
    assert max(direction_errors_deg(read_clip(example_file), sequence, editor.content.find(HERO), arms).values()) < 3


def test_a_bone_is_picked_on_the_figure_and_a_mistake_is_explained_and_undone(editor):
    window = open_wizard(editor, MANNY)
    skeleton = window.draft.skeleton
    click_role(window, "LeftHand")
    click(window.preview, px_of(window.preview, skeleton.rest_pose[1][skeleton.index("hand_r")]))
    assert window.bones.rows.currentItem().text() == "hand_r" and shown(window, "LeftHand") == "hand_l"
    press(window.assign_button)
    assert window.status.text() == "'hand_r' is given for both LeftHand and RightHand. Use it once."
    assert not window.save_button.isEnabled() and not window.play_button.isEnabled()
    press(window.undo_button)
    assert shown(window, "LeftHand") == "hand_l" and window.save_button.isEnabled()
    correct_role(window, "LeftToe", "neck_0x")  # which no bone is called
    assert shown(window, "LeftToe") == "none"
    press(window.swap_button)
    assert (shown(window, "LeftToe"), shown(window, "RightHand")) == ("ball_r", "hand_l")
    press(window.detect_button)
    assert (shown(window, "LeftToe"), shown(window, "RightHand")) == ("ball_l", "hand_r")


def test_a_mesh_that_is_not_recognised_starts_empty_and_is_filled_in(editor, clip_file):
    bones = stand_in_mannequin()
    turns = bones.rotations.copy()
    turns[bones.find("spine_01")] = turns[bones.find("spine_01")] @ np.diag([1, -1, -1])  # folded double
    add_character(HERO, replace(bones, rotations=turns, names=[f"b{number:02}" for number in range(len(bones.names))]))
    window = open_wizard(editor, HERO)
    assert not window.draft.joints and shown(window, "Hips") == "needed" and not window.save_button.isEnabled()
    press(window.detect_button)
    assert "No humanoid was detected" in window.status.text()
    limbs = [f"{bone}_{side}" for side in "lr" for bone in ("upperarm", "lowerarm", "hand", "thigh", "calf", "foot")]
    for role, bone in zip(REQUIRED_ROLES, ["pelvis", *limbs], strict=True):
        assert window.roles.role == role  # it goes on to the next by itself
        QTest.keyClicks(window.bones.search, f"b{bones.find(bone):02}")
        QTest.keyClick(window.bones.search, Qt.Key.Key_Return)
    press(window.save_button)
    settle(editor)
    write_settings(editor, TargetMesh=HERO)
    assert stored(editor, HERO)["Hips"] == "b01" and import_take(editor, clip_file, target="SK_Hero")


def test_a_tuned_retargeter_is_never_overwritten(editor):
    run_wizard(editor, MANNY)
    unreal, tuned, before = editor.unreal, editor.content.find(FORWARD), packages(editor, RETARGET)
    controller, side = unreal.IKRetargeterController.get_controller(tuned), unreal.RetargetSourceOrTarget.TARGET
    controller.set_root_offset_in_retarget_pose(unreal.Vector(0, 0, 3), side)
    offset = controller.get_root_offset_in_retarget_pose(side).z
    mapping_file(editor).write_text(by_hand := json.dumps(stored(editor)))
    run_wizard(editor, MANNY)
    assert packages(editor, RETARGET) == before and mapping_file(editor).read_text() == by_hand
    run_wizard(editor, MANNY, Neck=["neck_02"])
    assert set(packages(editor, RETARGET)) == {*before, f"{FORWARD}_2", f"{REVERSE}_2", f"{FOLDER}/IK_SKM_Manny_2"}
    assert editor.content.find(FORWARD) is tuned and controller.get_root_offset_in_retarget_pose(side).z == offset
    assert problems(editor) == [] and f"{FORWARD}_2 and {REVERSE}_2" in editor.logged()[-1]


def test_closing_saves_nothing_and_warns_of_corrections(editor):
    window = open_wizard(editor, MANNY)
    correct_role(window, "Head", None)
    QTest.keyClick(window, Qt.Key.Key_Escape)
    assert window.isVisible() and "not saved" in window.status.text()
    editor.console(f'py Mocara.RetargetWizard("{MANNY}")')
    editor.run_until(lambda: len(sys.modules["mocara.editor.dispatcher"]._dispatcher._tasks) == 1)
    assert windows("WizardWindow") == [window]
    QTest.keyClick(window, Qt.Key.Key_Escape)
    settle(editor)
    assert not windows("WizardWindow") and packages(editor) == [] and not mapping_file(editor).exists()


def test_a_mapping_that_cannot_be_written_keeps_the_window_open(editor):
    window = open_wizard(editor, MANNY)
    mapping_file(editor).mkdir(parents=True)
    press(window.save_button)
    assert window.isVisible() and str(mapping_file(editor)) in window.status.text()
    mapping_file(editor).rmdir()
    press(window.save_button)
    settle(editor)
    assert editor.content.find(FORWARD) and editor.content.find(REVERSE)


def test_a_file_with_mistakes_opens_with_what_is_right_in_it_but_a_newer_one_is_refused(editor):
    answer(editor, "py Mocara.SaveMapping")
    correct(mapping_file(editor), Neck=["neck_02"], LeftHand="hnad_l")
    window = open_wizard(editor, MANNY)
    assert (shown(window, "Neck"), shown(window, "LeftHand"), window.roles.role) == ("neck_02", "needed", "LeftHand")
    press(window.cancel_button)
    settle(editor)
    correct(mapping_file(editor), mocara_mapping_version=2)
    assert "Update Mocara" in answer(editor, f'py Mocara.RetargetWizard("{MANNY}")')[-1]


def test_it_opens_for_what_is_selected(editor):
    def title(menu):
        user.click(editor, "Retarget Wizard…", menu)
        text = (window := open_wizard(editor)).windowTitle()
        press(window.cancel_button)
        settle(editor)
        return text

    assert "Select a character" in answer(editor, "py Mocara.RetargetWizard")[-1]
    editor.log.clear()
    shot = new_shot("/Game/Shot")
    shot.select(shot.add_character(add_character(HERO, stand_in_mannequin())))
    editor.browser_selection = [editor.content.find(MANNY)]
    assert title(user.TOOLBAR) == "Retarget Wizard: SK_Hero"
    assert title(f"{user.ASSET}SkeletalMesh") == "Retarget Wizard: SKM_Manny"


def test_what_it_cannot_do_is_said_in_a_line(editor, clip_file, monkeypatch):
    import_take(editor, clip_file)
    assert "Usage" in answer(editor, "py Mocara.RetargetWizard(3)")[-1]
    assert "no skeletal mesh at /Game/None" in answer(editor, 'py Mocara.RetargetWizard("/Game/None")')[-1]
    assert "needs no retargeter" in answer(editor, f'py Mocara.RetargetWizard("{SOURCE_MESH}")')[-1]
    monkeypatch.setitem(sys.modules, "PySide6.QtCore", None)
    assert f'py Mocara.SaveMapping("{MANNY}")' in answer(editor, f'py Mocara.RetargetWizard("{MANNY}")')[-1]
