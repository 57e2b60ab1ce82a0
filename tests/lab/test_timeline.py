import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolTip

from mocara.authoring.posing.bones import posable_bones
from mocara.authoring.posing.keys import PoseKey
from mocara.authoring.sequencer.sections import Section
from mocara.lab import theme
from mocara.lab.timeline.widget import Timeline
from mocara.retarget.source import SOMA
from tests.lab.posing_bench import CTRL, LEFT, NONE, RIGHT, drag

SIGNALS = "scrubbed beat_resized beat_moved section_changed block_activated block_menu_requested"


@pytest.fixture
def timeline(qtbot):
    qtbot.addWidget(made := Timeline())
    made.heard = []
    for name in SIGNALS.split():
        getattr(made, name).connect(lambda *values, name=name: made.heard.append((name, *values)))
    made.resize(1200, 200)
    made.show()
    made.set_beats([("walk", 30), ("", 30), ("<b>wave</b>", 60)])
    return made


def on_block(timeline, frame):
    layout = timeline.shown()
    return QPoint(round(layout.x_px(layout.content.block_s(frame))), 36)


def drag_block(timeline, *frames, release=True):
    drag(timeline.viewport(), *(on_block(timeline, frame) for frame in frames), release=release)


def turn_wheel(timeline, at, notches, modifier):
    where, turned = QPointF(at), QPoint(0, 120 * notches)
    event = QWheelEvent(
        where, where, QPoint(), turned, Qt.MouseButton.NoButton, modifier, Qt.ScrollPhase.NoScrollPhase, False
    )
    QApplication.sendEvent(timeline.viewport(), event)


def test_lanes_are_in_order_with_other_keyed_bones_by_alphabet(timeline):
    timeline.set_take(posable_bones(SOMA), 120, 30)
    timeline.set_edits(tuple(PoseKey(bone, 5) for bone in ("RightArm", "Hips", "LeftFoot", "Head", "Chest")), (), None)

    assert [lane.label for lane in timeline.content.lanes] == [
        *("Root Path", "Full-Body", "Chest", "Head", "Right Upper Arm"),
        *("Left Hand", "Right Hand", "Left Foot", "Right Foot"),
    ]


def test_a_hold_is_drawn_solid_its_eases_dim_and_its_frame_as_a_line(timeline):
    timeline.set_take(posable_bones(SOMA), 120, 30)
    timeline.set_edits((PoseKey("LeftHand", 41, hold=6),), (), None)

    layout, picture = timeline.shown(), timeline.viewport().grab().toImage()

    y_px = layout.lane_top_px(layout.lane_of("LeftHand")) + 12
    none, ease, line, hold = (picture.pixelColor(round(layout.frame_px(frame)), y_px) for frame in (25, 38, 41, 44))
    assert (line, hold) == (QColor(theme.TEXT_BRIGHT), QColor(theme.LEFT))
    assert none.blue() < ease.blue() < hold.blue()


def test_a_beat_is_resized_by_its_end_once_on_release(timeline):
    drag_block(timeline, 30, 35, 42)
    drag_block(timeline, 120, 0)

    assert timeline.heard == [("beat_resized", 0, 42), ("beat_resized", 2, 6)]


def test_a_beat_is_dragged_past_others_and_a_short_or_cancelled_drag_changes_nothing(timeline):
    drag_block(timeline, 15, 20)
    drag_block(timeline, 15, 90, release=False)
    assert [block.prompt for block in timeline.shown().content.blocks] == ["", "<b>wave</b>", "walk"]
    QTest.keyClick(timeline, Qt.Key.Key_Escape)
    QTest.mouseRelease(timeline.viewport(), LEFT, NONE, on_block(timeline, 90))
    drag_block(timeline, 15, 40)
    drag_block(timeline, 90, 10)

    assert timeline.heard == [("beat_moved", 0, 1), ("beat_moved", 2, 0)]


def test_a_click_on_a_beat_scrubs_a_double_click_edits_and_a_right_click_asks_for_the_menu(timeline):
    drag_block(timeline, 45)
    assert (timeline.heard, timeline.content.selected_block) == ([("scrubbed", 45)], 1)

    QTest.mouseDClick(timeline.viewport(), LEFT, NONE, on_block(timeline, 90))
    for point in (on_block(timeline, 10), QPoint(400, 10)):
        QTest.mouseClick(timeline.viewport(), RIGHT, NONE, point)

    assert [each[:2] for each in timeline.heard if each[0] != "scrubbed"] == [
        ("block_activated", 2),
        ("block_menu_requested", 0),
        ("block_menu_requested", -1),
    ]


def test_sections_count_in_display_frames_and_stop_at_their_neighbours(timeline):
    timeline.set_sections([Section(100, 148, "walk"), Section(160, 200, "")], 24, 80, 240)
    timeline.set_take(posable_bones(SOMA), 125, 30)

    drag_block(timeline, 148, 190)
    drag_block(timeline, 100, 90)
    drag_block(timeline, 180, 120)
    drag_block(timeline, 180, 195)
    drag_block(timeline, 154)

    assert timeline.heard == [
        ("section_changed", 0, 100, 160),
        ("section_changed", 0, 90, 148),
        ("section_changed", 1, 148, 188),
        ("section_changed", 1, 175, 215),
        ("scrubbed", pytest.approx(67.5, abs=0.5)),  # the take starts with the first section, at 30 frames a second
    ]


def test_sections_that_are_read_again_unchanged_do_not_end_a_drag(timeline):
    sections = [Section(0, 48, "walk")], 24, 0, 96
    timeline.set_sections(*sections)

    drag_block(timeline, 48, 60, release=False)
    timeline.set_sections(*sections)
    QTest.mouseRelease(timeline.viewport(), LEFT, NONE, on_block(timeline, 60))

    assert timeline.heard == [("section_changed", 0, 0, 60)]


def test_a_long_clip_zooms_about_the_cursor_follows_the_playhead_and_fits_again(timeline):
    timeline.set_beats([("walk", 9000)])
    cursor, fitted = on_block(timeline, 6000), timeline.shown()

    turn_wheel(timeline, cursor, 20, CTRL)
    zoomed = timeline.shown()
    assert zoomed.px_per_s == pytest.approx(fitted.px_per_s * 1.25**20, rel=0.02)
    assert zoomed.time_s(cursor.x()) == pytest.approx(fitted.time_s(cursor.x()), abs=0.01)

    turn_wheel(timeline, cursor, -1, Qt.KeyboardModifier.ShiftModifier)
    assert timeline.shown().zero_px == zoomed.zero_px - 120
    timeline.set_frame(8999)
    assert 112 < timeline.shown().frame_px(8999) < timeline.viewport().width()
    QTest.keyClick(timeline, Qt.Key.Key_Home)
    assert timeline.shown().frame_px(0) == fitted.frame_px(0)


def test_a_prompt_is_plain_text_in_its_tooltip(timeline):
    at = on_block(timeline, 90)

    QApplication.sendEvent(timeline.viewport(), QHelpEvent(QHelpEvent.Type.ToolTip, at, timeline.mapToGlobal(at)))

    assert "&lt;b&gt;wave&lt;/b&gt;" in QToolTip.text()
    QToolTip.hideText()
