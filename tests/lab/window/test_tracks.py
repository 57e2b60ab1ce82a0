from dataclasses import replace
from fractions import Fraction

import pytest
from PySide6.QtCore import QPoint

from mocara.authoring.sequencer.sections import Section
from mocara.lab.host import Track
from tests.lab.window.animator import LEFT, RIGHT

WALK, WAVE = Section(100, 112, "A person walks", right_hand="fist"), Section(124, 136, "A person waves")


@pytest.fixture
def lab(open_lab, editor):
    editor.track = Track("key", "Shot_010: <Hero>", (WALK, WAVE), Fraction(24), (100, 148))
    lab = open_lab(editor)
    lab.menu("Sequencer", "Show Selected Track")
    lab.until(lambda: lab.timeline.content.blocks == (WALK, WAVE))
    return lab


def test_sections_are_dragged_edited_and_undone_in_the_sequence(lab, editor):
    assert lab.prompt.track_name.text() == "Sequencer track: Shot_010: <Hero>"
    start = lab.block(0).center()
    lab.drag_on_timeline(start, start + QPoint(lab.block(0).width() // 2, 0))
    moved = WALK._replace(start=106, end=118)
    lab.until(lambda: lab.timeline.content.blocks == editor.track.sections == (moved, WAVE))

    lab.qtbot.mouseDClick(lab.timeline.viewport(), LEFT, pos=lab.block(1).center())
    dialog = lab.dialog("Mocara Prompt")
    lab.type(dialog.editor, "A person bows", then=None)
    lab.answer(dialog, "Submit")
    lab.until(lambda: lab.window.menus.undo.text() == "Undo Edit Prompt")
    assert editor.track.sections == (moved, WAVE._replace(prompt="A person bows"))

    lab.timeline.setFocus()
    lab.press("Ctrl+Z")
    lab.press("Ctrl+Z")
    lab.until(lambda: editor.track.sections == (WALK, WAVE))

    lab.qtbot.mouseClick(lab.timeline.viewport(), RIGHT, pos=lab.block(1).center())
    lab.pick("Generate with Kimodo")
    assert editor.ran == ["GenerateTrack"]


def test_an_edit_made_in_sequencer_shows_and_is_never_overwritten(lab, editor):
    lab.qtbot.mouseClick(lab.timeline.viewport(), RIGHT, pos=lab.block(0).center())
    lab.pick("Remove This Section")
    lab.until(lambda: lab.timeline.content.blocks == (WAVE,))
    theirs = (WAVE._replace(prompt="A person points"),)
    editor.track = replace(editor.track, sections=theirs)
    lab.timeline.setFocus()
    lab.press("Ctrl+Z")
    lab.until(lambda: "changed in Sequencer" in lab.status and lab.timeline.content.blocks == theirs)
    assert editor.track.sections == theirs

    editor.track = None
    lab.until(lambda: "no longer" in lab.status)
    assert [block.prompt for block in lab.timeline.content.blocks] == ["A person walks forward"]
    lab.press("Ctrl+T")
    lab.until(lambda: "select a character" in lab.status)


def test_generate_tries_the_tracks_sections_with_their_gap(lab):
    lab.type(lab.prompt.variations, 1)
    lab.generate()
    assert lab.request.candidate_count == 1
    assert [(beat.prompt, beat.frame_count, beat.right_hand) for beat in lab.request.beats[:2]] == [
        ("A person walks", 15, "fist"),
        ("", 15, None),
    ]
