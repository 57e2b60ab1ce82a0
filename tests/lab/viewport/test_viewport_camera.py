"""Moving the view, with Unreal's mouse conventions and the toolbar."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QKeyEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolButton

from tests.lab.viewport.looking import ALT, HAND, JOINTS, LEFT, MIDDLE, PLAIN, RIGHT, drag, heard, px_of, seen


def press(button):
    QTest.mouseClick(button, LEFT)


def wheel(viewport, notches):
    at, turn = QPointF(400, 300), QPoint(0, 120 * notches)
    event = QWheelEvent(at, at, QPoint(), turn, Qt.MouseButton.NoButton, PLAIN, Qt.ScrollPhase.NoScrollPhase, False)
    QApplication.sendEvent(viewport, event)


def test_alt_and_the_left_button_orbit_even_over_a_bone(viewport, take):
    before, picks = viewport.scene.lens().camera, heard(viewport.bone_picked)
    start_px = px_of(viewport, take.hips_m[0])
    drag(viewport, start_px, start_px + 100 + 30j, modifier=ALT)
    after = viewport.scene.lens().camera
    assert np.allclose(after.target_m, before.target_m) and after.distance_m == before.distance_m and picks == []
    assert (after.eye_m - before.eye_m) @ before.axes[0] < -1  # the near side follows the cursor, so the eye goes left
    assert after.eye_m[1] > before.eye_m[1]


def test_the_middle_button_slides_the_picture_with_the_cursor(viewport):
    target_m = viewport.scene.lens().camera.target_m
    before_px = px_of(viewport, target_m)
    drag(viewport, 100 + 100j, 140 + 90j, 180 + 130j, button=MIDDLE)
    assert px_of(viewport, target_m) - before_px == pytest.approx(80 + 30j)


def test_the_right_button_looks_around_from_one_place_and_with_alt_moves_in(viewport):
    before = viewport.scene.lens().camera
    drag(viewport, 100 + 100j, 200 + 100j, button=RIGHT)
    after = viewport.scene.lens().camera
    assert np.allclose(after.eye_m, before.eye_m) and after.axes[2] @ before.axes[0] > 0.1
    drag(viewport, 100 + 100j, 200 + 100j, button=RIGHT, modifier=ALT)
    assert viewport.scene.camera.distance_m < 0.7 * before.distance_m


def test_the_wheel_zooms_and_the_view_survives_its_limits(viewport):
    distance_m = viewport.scene.camera.distance_m
    wheel(viewport, 2)
    assert viewport.scene.camera.distance_m < 0.8 * distance_m
    viewport.select_bone(HAND)
    viewport.set_show_bones(True)
    for notches in (200, -400):  # inside the figure, and far from it
        wheel(viewport, notches)
        for by_px in (3000j, 40 - 3000j):  # above it, and under the floor
            drag(viewport, 5 + 300j, 5 + 300j + by_px, modifier=ALT)
            assert seen(viewport).std() > 0
    press(viewport.toolbar.reset_view)
    assert viewport.scene.camera.distance_m == distance_m


@pytest.mark.parametrize("view, expected", [("front", (0, 0, 1)), ("side", (-1, 0, 0)), ("top", (0, 1, 0))])
def test_views_are_of_the_character_wherever_it_faces(viewport, take, view, expected):
    viewport.set_frame(39)
    press(viewport.toolbar.views[view])
    assert -viewport.scene.camera.axes[2] @ take.clip.global_rotations[39, 0] @ expected > 0.99


def test_follow_keeps_the_figure_in_the_middle_and_stops_without_a_jump(viewport, take):
    viewport.set_frame(39)
    followed_px = px_of(viewport, take.hips_m[39])
    assert abs(followed_px.real - 400) < 10
    press(viewport.toolbar.follow)
    assert px_of(viewport, take.hips_m[39]) == pytest.approx(followed_px)
    viewport.set_frame(0)
    assert abs(px_of(viewport, take.hips_m[0]).real - 400) > 100
    press(viewport.toolbar.follow)
    assert abs(px_of(viewport, take.hips_m[0]).real - 400) < 10


@pytest.mark.parametrize("follows", [True, False])
def test_frame_bone_centres_the_bone_and_f_brings_back_the_whole_figure(viewport, take, follows):
    viewport.set_follow(follows)
    viewport.set_frame(30)
    assert not viewport.toolbar.frame_bone.isEnabled()
    viewport.select_bone(HAND)
    press(viewport.toolbar.frame_bone)
    joints_m, rect = take.clip.positions_m[30], viewport.scene.rect

    def all_show():
        return all(rect.contains(int(at.real), int(at.imag)) for at in viewport.scene.lens().project(joints_m)[0])

    assert px_of(viewport, joints_m[HAND]) == pytest.approx(viewport.scene.lens().centre_px) and not all_show()
    QTest.keyClick(viewport, Qt.Key.Key_F)
    assert all_show()
    assert abs(px_of(viewport, joints_m[JOINTS["Head"]]) - px_of(viewport, joints_m[JOINTS["LeftFoot"]])) > 250


def test_keys_that_are_not_the_viewports_go_to_its_parent(viewport):
    for key, modifier in ((Qt.Key.Key_Space, PLAIN), (Qt.Key.Key_Escape, PLAIN), (Qt.Key.Key_F, ALT)):
        viewport.keyPressEvent(event := QKeyEvent(QKeyEvent.Type.KeyPress, key, modifier))
        assert not event.isAccepted()


@pytest.mark.parametrize("width", [320, 790])
def test_every_button_can_be_reached_at_any_width(viewport, width):
    viewport.set_waypoints([])
    viewport.resize(width, 400)
    boxes = [button.geometry() for button in viewport.findChildren(QToolButton)]
    assert all(viewport.toolbar.rect().contains(box) for box in boxes) and viewport.toolbar.width() == width
    assert sum(one.intersects(other) for one in boxes for other in boxes) == len(boxes)
    assert viewport.scene.rect.top() == viewport.toolbar.height()
