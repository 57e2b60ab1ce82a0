"""Picking bones, dragging gizmos and placing waypoints."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from mocara.motion import rotations
from tests.lab.viewport.looking import (
    HAND,
    JOINTS,
    LEFT,
    RIGHT,
    click,
    colour_at,
    drag,
    heard,
    middle_m,
    point,
    px_of,
)

# Unreal's names for our axes, written out so that a mistake in the viewport's table cannot hide itself.
AXES = {"X": np.array([1.0, 0, 0]), "Y": np.array([0, 0, 1.0]), "Z": np.array([0, 1.0, 0])}


def gizmo_of(viewport, mode, local=False):
    viewport.select_bone(HAND)
    viewport.set_gizmo(mode, local)
    return viewport.scene.gizmo(viewport.scene.posed(), viewport.scene.lens())


@pytest.mark.parametrize("bone, end", [("LeftForearm", "LeftHand"), ("RightThigh", "RightShin"), ("Head", "Head")])
def test_a_click_on_the_figure_picks_the_bone_that_lit_up_under_the_cursor(viewport, take, bone, end):
    picks, on_bone_m = heard(viewport.bone_picked), middle_m(take.clip, 0, bone, end)
    plain = colour_at(viewport, on_bone_m)
    QTest.mouseMove(viewport, point(px_of(viewport, on_bone_m)))
    assert viewport.scene.hover.bone == JOINTS[bone] and colour_at(viewport, on_bone_m)[2] < plain[2] - 20
    click(viewport, px_of(viewport, on_bone_m))
    assert picks == [JOINTS[bone]] == [viewport.selected_bone]


def test_the_nearer_of_two_limbs_is_picked_and_the_floor_picks_nothing(viewport, take):
    picks, thigh_px = heard(viewport.bone_picked), []
    viewport.set_gizmo(None)
    viewport.set_view("side")
    for by_px in (0, 449):  # from its right, then half a turn on
        viewport.scene.camera = viewport.scene.camera.orbited(by_px)
        thigh_px.append(px_of(viewport, middle_m(take.clip, 0, "RightThigh", "RightShin")))
        click(viewport, thigh_px[-1])
    click(viewport, 30 + 400j)
    assert picks == [JOINTS["RightThigh"], JOINTS["LeftThigh"]]


def test_a_finger_picks_its_hand_and_a_hidden_bone_is_picked_by_its_dot(viewport, take):
    skeleton, picks = take.clip.skeleton, heard(viewport.bone_picked)
    jaw, finger = skeleton.indices(["Jaw", "LeftHandMiddle3"])
    viewport.set_gizmo(None)
    viewport.set_bones({HAND: "Left Hand", jaw: "Jaw"})
    QTest.mouseClick(viewport.toolbar.bones, LEFT)
    assert viewport.toolbar.bones.text() == "Hide Bones"
    for joint in (finger, jaw, JOINTS["LeftFoot"]):
        click(viewport, px_of(viewport, take.clip.positions_m[0, joint]))
    assert picks == [HAND, jaw]


@pytest.mark.parametrize("local", [False, True])
@pytest.mark.parametrize("name", AXES)
def test_an_arrow_moves_along_its_axis_as_far_as_the_cursor_went(viewport, take, name, local):
    gizmo = gizmo_of(viewport, "move", local)
    began, moved, ended = map(heard, (viewport.drag_began, viewport.drag_moved, viewport.drag_ended))
    axis = take.clip.global_rotations[0, HAND] @ AXES[name] if local else AXES[name]
    held_m = take.clip.positions_m[0, HAND] + gizmo.size_m * axis
    drag(viewport, *(px_of(viewport, held_m + far_m * axis) for far_m in (0, 0.1, -0.3)))
    assert began == [HAND] and len(moved) == 2 and ended[0].is_move and ended[0].joint == HAND
    assert np.allclose(ended[0].translation_m, -0.3 * axis, atol=0.015) and np.allclose(ended[0].rotation, np.eye(3))
    assert np.allclose(np.cross(ended[0].translation_m, axis), 0)


def test_the_centre_keeps_the_bone_under_the_cursor_and_a_plane_keeps_its_height(viewport):
    gizmo, ended = gizmo_of(viewport, "move"), heard(viewport.drag_ended)
    drag(viewport, gizmo.centre_px, gizmo.centre_px + 70 - 40j)
    assert px_of(viewport, gizmo.centre_m + ended[0].translation_m) == pytest.approx(gizmo.centre_px + 70 - 40j)
    viewport.set_view("top")
    gizmo = gizmo_of(viewport, "move")
    held_m = gizmo.centre_m + 0.45 * gizmo.size_m * (AXES["X"] + AXES["Y"])
    drag(viewport, px_of(viewport, held_m), px_of(viewport, held_m + np.array([0.2, 0, -0.1])))
    assert np.allclose(ended[1].translation_m, (0.2, 0, -0.1), atol=0.005)


@pytest.mark.parametrize("local", [False, True])
@pytest.mark.parametrize("name", AXES)
def test_a_ring_turns_about_its_axis_so_that_the_held_point_follows_the_cursor(viewport, take, name, local):
    frame = take.clip.global_rotations[0, HAND] if local else np.eye(3)
    axis, towards = frame @ AXES[name], frame @ np.ones(3) / np.sqrt(3)  # from where all three rings are open
    viewport.select_bone(HAND)
    viewport.frame_bone()
    camera = viewport.scene.camera
    by_rad = complex(camera.yaw_rad - np.arctan2(towards[0], towards[2]), np.arcsin(towards[1]) - camera.pitch_rad)
    viewport.scene.camera = camera.orbited(by_rad / 0.007)
    gizmo, ended = gizmo_of(viewport, "rotate", local), heard(viewport.drag_ended)
    spoke_m = gizmo.size_m * rotations.unit(towards - (towards @ axis) * axis)
    turns = rotations.from_rotation_vectors(np.outer(np.radians([0, 60, 140, 220]), axis))
    drag(viewport, *(px_of(viewport, gizmo.centre_m + turn @ spoke_m) for turn in turns), release=False)
    assert float(viewport.scene.grip.amount.removeprefix(name).strip(" °")) == pytest.approx(220, abs=2)
    QTest.mouseRelease(viewport, LEFT)
    assert np.degrees(rotations.angle_rad(ended[0].rotation, turns[-1])) < 2
    assert not ended[0].is_move and not ended[0].translation_m.any()


def test_a_ring_that_is_seen_edge_on_rolls_with_the_cursor(viewport):
    viewport.set_view("front")
    gizmo, ended = gizmo_of(viewport, "rotate"), heard(viewport.drag_ended)
    near_m = gizmo.size_m * rotations.unit(gizmo.towards * (1, 0, 1))
    start_px = px_of(viewport, gizmo.centre_m + near_m)
    drag(viewport, start_px, start_px + 30)
    assert np.allclose(ended[0].rotation @ AXES["Z"], AXES["Z"])
    assert (px_of(viewport, gizmo.centre_m + ended[0].rotation @ near_m) - start_px).real == pytest.approx(30, abs=4)


def test_showing_the_moved_pose_does_not_feed_back_into_the_drag(viewport, take):
    gizmo, moved = gizmo_of(viewport, "move"), heard(viewport.drag_moved)
    turns, moves_m = take.clip.local_rotations[0], take.clip.local_translations_m[0]
    viewport.drag_moved.connect(lambda drag: viewport.set_frame(0, (turns, moves_m + drag.translation_m)))
    drag(viewport, *(gizmo.centre_px + by_px for by_px in (0, 20, 50, 20)))
    assert np.allclose(moved[0].translation_m, moved[2].translation_m) and moved[0].translation_m.any()


@pytest.mark.parametrize("how", ["escape", "right button"])
def test_a_drag_can_be_cancelled(viewport, how):
    gizmo = gizmo_of(viewport, "move")
    moved, ended, cancelled = map(heard, (viewport.drag_moved, viewport.drag_ended, viewport.drag_cancelled))
    drag(viewport, gizmo.centre_px, gizmo.centre_px + 40, release=False)
    QTest.keyClick(viewport, Qt.Key.Key_Escape) if how == "escape" else click(viewport, 300 + 300j, RIGHT)
    QTest.mouseMove(viewport, point(gizmo.centre_px + 80))
    QTest.mouseRelease(viewport, LEFT)
    assert (len(moved), ended, len(cancelled)) == (1, [], 1)


def test_only_movable_bones_get_arrows_and_the_keys_and_buttons_switch_the_gizmo(viewport):
    changes, scene = heard(viewport.gizmo_changed), viewport.scene
    viewport.select_bone(JOINTS["Head"])
    QTest.keyClick(viewport, Qt.Key.Key_W)
    assert scene.gizmo(scene.posed(), scene.lens()) is None and viewport.toolbar.move_ik.isChecked()
    QTest.mouseClick(viewport.toolbar.space, LEFT)
    QTest.keyClick(viewport, Qt.Key.Key_E)
    assert scene.gizmo(scene.posed(), scene.lens()) and viewport.toolbar.space.text() == "Local"
    viewport.set_gizmo("move")
    assert changes == [("move", False), ("move", True), ("rotate", True)]


def test_waypoints_are_placed_dragged_and_removed_on_the_floor(viewport):
    changes = heard(viewport.waypoints_changed)
    first, second, moved = (px_of(viewport, (x, 0, z)) for x, z in ((0.4, 0.5), (-1, -0.5), (1.2, 0.6)))
    assert not viewport.toolbar.path.isVisible()
    viewport.set_waypoints([])
    click(viewport, first)
    assert changes == []
    QTest.mouseClick(viewport.toolbar.path, LEFT)
    for at_px in (first, second, 20 + 45j, first):  # the last two are the sky, and a waypoint that is there
        click(viewport, at_px)
    drag(viewport, first, first + 20, moved)
    click(viewport, second, RIGHT)
    expected = [[(0.4, 0.5)], [(0.4, 0.5), (-1, -0.5)], [(1.2, 0.6), (-1, -0.5)], [(1.2, 0.6)]]
    assert all(np.allclose(got, wanted, atol=0.02) for got, wanted in zip(changes, expected, strict=True))

    drag(viewport, moved, first, release=False)
    QTest.keyClick(viewport, Qt.Key.Key_Escape)
    QTest.mouseRelease(viewport, LEFT)
    assert len(changes) == 4 and np.array_equal(viewport.scene.waypoints_xz_m, changes[-1])
