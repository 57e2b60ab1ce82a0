from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from devtools.benchmark_posing import gizmo_handle
from mocara.authoring.posing import refining
from mocara.authoring.posing.keys import PoseKey
from mocara.authoring.posing.waypoints import Waypoint
from mocara.lab.undo import UndoStack
from mocara.motion import soma
from tests.lab.posing_bench import CTRL, LEFT, NONE, RIGHT, Bench, drag
from tests.posed_takes import made_by, made_up_take, rig

Key = Qt.Key
HAND = soma.SOMA77.index("LeftHand")


@pytest.fixture
def bench(qtbot, tmp_path):
    return Bench(qtbot, made_up_take(tmp_path))


def frames(bench):
    return [key.frame for key in bench.keys]


def shown_m(bench, joint):
    return bench.viewport.scene.posed().positions_m[joint].copy()


def test_the_hips_are_selected_at_first_and_only_they_hands_and_feet_can_be_moved(bench):
    panel = bench.panel
    assert (len(panel.bones.buttons), panel.bones.buttons["Hips"].isChecked()) == (24, True)
    assert (panel.moves[0].isEnabled(), panel.two_bone_ik.isEnabled()) == (True, False)

    bench.click("Left Hand")
    assert (panel.moves[0].isEnabled(), panel.two_bone_ik.isChecked()) == (True, True)
    assert (bench.viewport.selected_bone, panel.bones.buttons["Hips"].isChecked()) == (HAND, False)

    bench.click("Left Upper Arm")
    assert (panel.moves[0].isEnabled(), panel.angles[0].isEnabled()) == (False, True)
    assert "LeftArm" in panel.bones.buttons["Left Upper Arm"].toolTip()


def test_a_bone_that_the_character_lacks_has_its_button_greyed_out(qtbot, tmp_path, shared_data):
    bench = Bench(qtbot, made_up_take(tmp_path, rig(shared_data, "mixamo_xbot")))

    assert [label for label, button in bench.panel.bones.buttons.items() if not button.isEnabled()] == [
        "Jaw",
        "Upper Neck",
    ]


def test_a_typed_move_makes_a_key_and_shows_at_once_in_unreals_axes(bench):
    bench.click("Left Hand")
    bench.scrub(20)
    before_m = shown_m(bench, HAND)
    assert bench.panel.summary.text() == "Frame 20 · Left Hand · 0 keys\nNo key here"

    bench.type_in(bench.panel.moves[2], "-12,5")

    assert bench.keys == (PoseKey("LeftHand", 20, move_m=(0, -0.125, 0)),)
    assert shown_m(bench, HAND) - before_m == pytest.approx([0, -0.125, 0])
    assert bench.panel.summary.text() == "Frame 20 · Left Hand · 1 key\nEase In 8, Hold 1, Ease Out 8"
    bench.scrub(24)
    assert bench.panel.moves[2].value() == pytest.approx(-6.25, abs=0.06)


def test_a_hand_that_cannot_reach_says_by_how_much(bench):
    bench.click("Left Hand")

    bench.type_in(bench.panel.moves[2], "500")

    assert bench.keys[0].move_m == (0, 5, 0)
    assert "Out of reach by 4" in bench.panel.summary.text()


def test_typed_angles_stay_as_typed_and_switching_space_changes_no_key(bench):
    bench.click("Chest")
    for number, text in zip(bench.panel.angles, ("120", "15", "-30"), strict=True):
        bench.type_in(number, text)
    keys = bench.keys
    assert [number.value() for number in bench.panel.angles] == [120, 15, -30]

    bench.click(bench.panel.local)

    assert [number.value() for number in bench.panel.angles] != [120, 15, -30]
    assert (bench.keys, bench.viewport.scene.is_local, bench.panel.world.isChecked()) == (keys, True, False)


def test_lengths_and_two_bone_ik_are_set_in_the_panel(bench):
    bench.key_pose("Left Foot", 10)

    for number, text in zip(bench.panel.lengths.values(), ("0", "12", "300"), strict=True):
        bench.type_in(number, text)
    QTest.mouseClick(bench.panel.two_bone_ik, LEFT, NONE, QPoint(8, 11))

    assert bench.keys == (PoseKey("LeftFoot", 10, ease_in=0, hold=12, ease_out=300, two_bone_ik=False),)
    bench.undo.undo()
    assert bench.keys == (PoseKey("LeftFoot", 10, ease_in=0, hold=12, ease_out=300),)


@pytest.mark.parametrize("mode", ["rotate", "move_ik"])
def test_a_gizmo_drag_shows_as_it_goes_and_is_one_step(bench, mode):
    bench.click("Hips")
    bench.click(getattr(bench.panel, mode))
    start, before_m = gizmo_handle(bench.viewport), shown_m(bench, HAND)

    drag(bench.viewport, start, start + QPoint(10, 10), start + QPoint(30, 25), release=False)
    assert np.linalg.norm(shown_m(bench, HAND) - before_m) > 0.01
    assert (bench.undo.undo_label, bench.edit_count) == (None, [])
    QTest.mouseRelease(bench.viewport, LEFT, NONE, start + QPoint(30, 25))

    assert (frames(bench), bench.edit_count) == ([0], [1])
    bench.undo.undo()
    assert (bench.keys, bench.undo.undo_label) == ((), None)
    assert shown_m(bench, HAND) == pytest.approx(before_m)


def test_a_gizmo_drag_that_is_cancelled_or_goes_nowhere_leaves_no_key(bench):
    start = gizmo_handle(bench.viewport)

    drag(bench.viewport, start)
    drag(bench.viewport, start, start + QPoint(30, 25), release=False)
    QTest.keyClick(bench.viewport, Key.Key_Escape)
    QTest.mouseRelease(bench.viewport, LEFT, NONE, start)

    assert (bench.keys, bench.undo.undo_label, bench.viewport.scene.pose) == ((), None, None)


def test_clicking_a_key_selects_it_and_its_bone_and_clicking_elsewhere_scrubs(bench):
    bench.key_pose("Left Hand", 20)
    bench.key_pose("Head", 45)

    drag(bench.timeline.viewport(), bench.at(24, "Left Hand"))
    assert (bench.posing.selected_key, bench.viewport.selected_bone) == (bench.keys[0], HAND)
    assert bench.viewport.scene.frame == 20

    drag(bench.timeline.viewport(), bench.at(40, "Left Hand"), bench.at(90, "Left Hand"))
    assert (bench.posing.frame, bench.posing.selected_key, frames(bench)) == (59, None, [20, 45])


def test_a_dragged_key_passes_over_others_replaces_the_one_it_is_dropped_on_and_stays_in_the_clip(bench):
    for frame in (10, 30, 50):
        bench.key_pose("Hips", frame)
    lanes = bench.timeline.viewport()

    drag(lanes, *(bench.at(frame, "Full-Body") for frame in (10, 30, 40)))
    assert (frames(bench), bench.posing.frame) == ([30, 40, 50], 40)
    drag(lanes, *(bench.at(frame, "Full-Body") for frame in (40, 50)))
    assert frames(bench) == [30, 50]
    drag(lanes, *(bench.at(frame, "Full-Body") for frame in (50, 64)))
    assert frames(bench) == [30, 59]

    for _ in range(3):
        bench.undo.undo()
    assert (frames(bench), bench.posing.selected_key.frame) == ([10, 30, 50], 50)


def test_a_key_drag_that_comes_back_or_is_cancelled_adds_no_step(bench):
    bench.key_pose("Hips", 10)

    drag(bench.timeline.viewport(), *(bench.at(frame, "Full-Body") for frame in (10, 30, 10)))
    drag(bench.timeline.viewport(), bench.at(10, "Full-Body"), bench.at(30, "Full-Body"), release=False)
    bench.press(Key.Key_Delete)
    bench.press(Key.Key_Escape)
    QTest.mouseRelease(bench.timeline.viewport(), LEFT, NONE, bench.at(30, "Full-Body"))

    assert (frames(bench), bench.undo.undo_label, bench.edit_count) == ([10], "Key pose", [1])


@pytest.mark.parametrize("eases", [8, 0])
def test_each_of_a_keys_three_regions_has_a_handle(bench, eases):
    bench.posing.change_keys("Key", (key := PoseKey("Hips", 25, ease_in=eases, ease_out=eases),), key)

    for region, by in (("hold", 4), ("ease_out", 6), ("ease_in", -5)):
        layout = bench.timeline.shown()
        handle = layout.key_handles(bench.keys[0], layout.lane_of("Hips"))[region].toPoint()
        drag(bench.timeline.viewport(), handle, handle + bench.at(by) - bench.at(0))

    assert bench.keys == (PoseKey("Hips", 25, ease_in=eases + 5, hold=5, ease_out=eases + 6),)


def test_keys_are_nudged_duplicated_copied_pasted_and_deleted_from_the_keyboard(bench):
    bench.key_pose("Left Hand", 10)
    bench.type_in(bench.panel.lengths["hold"], "4")
    bench.click("Left Hand")

    for key in (Key.Key_Right, Key.Key_Right, Key.Key_Left):
        bench.press(key)
    assert frames(bench) == [11]
    bench.press(Key.Key_D, CTRL)
    assert (frames(bench), bench.posing.frame) == ([11, 12], 12)
    bench.press(Key.Key_C, CTRL)
    bench.click("Head")
    bench.scrub(40)
    bench.press(Key.Key_V, CTRL)
    assert bench.posing.selected_key == PoseKey("LeftHand", 40, hold=4)

    bench.viewport.setFocus()
    for key in (Key.Key_Delete, Key.Key_Comma, Key.Key_Backspace):
        bench.press(key)
    assert frames(bench) == [11]


def test_the_buttons_say_why_they_do_nothing(bench):
    panel = bench.panel
    for button in (panel.copy, panel.paste, panel.delete_key, panel.duplicate):
        bench.click(button)
    bench.key_pose("Hips", 59)
    bench.click(panel.duplicate)

    assert [message.split(" key")[0] for message in bench.messages] == [
        "Select a",
        "Copy a",
        "Select a",
        "Select a",
        "A",
    ]
    assert "last frame" in bench.messages[-1]
    assert frames(bench) == [59]


def test_editing_text_or_a_number_never_deletes_or_nudges_a_key(bench):
    bench.key_pose("Hips", 10)

    for box in (bench.text_box, bench.panel.angles[0]):
        box.setFocus()
        for key in (Key.Key_Left, Key.Key_Delete, Key.Key_Backspace, Key.Key_Comma):
            bench.press(key)

    assert frames(bench) == [10]


def test_a_right_click_on_a_key_offers_its_commands(bench):
    bench.key_pose("Hips", 10)
    bench.scrub(40)

    QTest.mouseClick(bench.timeline.viewport(), RIGHT, NONE, bench.at(10, "Full-Body"))
    menu = bench.posing.commands.menu
    delete = next(action for action in menu.actions() if action.text() == "Delete key")
    QTest.mouseClick(menu, LEFT, NONE, menu.actionGeometry(delete).center())

    assert bench.keys == ()


def test_waypoints_are_placed_on_the_floor_retimed_on_their_lane_and_undone(bench):
    bench.scrub(30)
    bench.viewport.toolbar.path.click()
    QTest.mouseClick(bench.viewport, LEFT, NONE, QPoint(120, bench.viewport.height() - 40))
    [placed] = bench.posing.edits.waypoints
    assert placed.frame == 30

    drag(bench.timeline.viewport(), bench.at(30, "Root Path"), bench.at(42, "Root Path"))
    assert bench.posing.edits.waypoints == (Waypoint(42, placed.xz_m),)
    QTest.mouseClick(bench.timeline.viewport(), RIGHT, NONE, bench.at(42, "Root Path"))
    assert len(bench.viewport.scene.waypoints_xz_m) == 0

    bench.undo.undo()
    bench.undo.undo()
    assert bench.posing.edits.waypoints == (placed,)
    assert bench.viewport.scene.waypoints_xz_m.tolist() == [list(placed.xz_m)]


def test_each_refining_button_needs_what_it_works_on(bench):
    def enabled():
        return [button.isEnabled() for button in (bench.panel.autopose, bench.panel.regenerate, bench.panel.grip)]

    assert enabled() == [False, False, True]
    bench.key_pose("Hips", 10)
    assert enabled() == [True, True, True]
    bench.posing.set_busy(True)
    assert enabled() == [False, False, False]
    bench.posing.set_busy(False)
    bench.load(replace(bench.posing.take, record=None))
    bench.key_pose("Hips", 10)
    assert enabled() == [True, False, False]


def test_keys_are_on_disk_after_each_edit_so_a_new_window_has_them(bench, qtbot, tmp_path):
    bench.key_pose("Left Hand", 10)
    bench.key_pose("Head", 20)
    bench.undo.undo()

    assert Bench(qtbot, made_up_take(tmp_path)).keys == (PoseKey("LeftHand", 10),)


def test_keys_that_cannot_be_saved_stay_on_screen_with_a_message(qtbot, tmp_path):
    (tmp_path / "file").touch()
    bench = Bench(qtbot, made_up_take(tmp_path / "file"))

    bench.key_pose("Hips", 10)

    assert frames(bench) == [10]
    assert bench.messages[-1].startswith("The keys are not saved. Cannot write")


def test_after_a_regeneration_the_keys_stay_do_not_count_twice_and_can_still_be_undone(bench):
    take = bench.posing.take
    bench.type_in(bench.panel.moves[2], "10")
    bench.type_in(bench.panel.moves[0], "20")
    asked = refining.regeneration(take, bench.posing.edits, 60)

    bench.load(made_by(take, asked, job=2), asked)

    assert [number.value() for number in bench.panel.moves] == [20, 0, 10]
    assert (bench.viewport.scene.pose, bench.posing.has_unapplied_keys) == (None, False)
    bench.undo.undo()
    assert shown_m(bench, 0) - take.clip.positions_m[0, 0] == pytest.approx([-0.2, 0, 0])


def test_undo_brings_back_keys_that_generate_cleared_but_never_puts_them_on_a_loaded_take(bench, tmp_path):
    take, prompts = bench.posing.take, []
    bench.undo.push("Edit prompt", "walk", "run", prompts.append)
    bench.key_pose("Hips", 10)
    fresh = refining.fresh(bench.posing.edits, take.humanoid, 60)

    bench.load(made_by(take, fresh, job=2), fresh)
    assert bench.keys == ()
    bench.undo.undo()
    assert frames(bench) == [10]

    bench.load(made_up_take(tmp_path, job=3))
    bench.undo.undo()
    assert (bench.keys, prompts, bench.undo.undo_label) == ((), ["walk"], None)


def test_changes_in_a_row_merge_and_a_new_change_ends_redo():
    stack, applied = UndoStack(), []
    for before, after, merge in ((0, 1, "seed"), (1, 2, "seed"), (2, 2, None), (2, 3, None)):
        stack.push(f"to {after}", before, after, applied.append, merge)

    for step in (stack.undo, stack.undo, stack.undo, stack.redo):
        step()
    assert (applied, stack.redo_label) == ([2, 0, 2], "to 3")
    stack.push("to 5", 2, 5, applied.append, "seed")
    stack.push("back", 5, 2, applied.append, "seed")
    assert (stack.undo_label, stack.redo_label) == ("to 2", None)
