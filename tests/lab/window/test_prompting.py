import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QAbstractButton, QAbstractSpinBox, QComboBox, QLineEdit, QTabBar

from mocara.authoring.forms.brief import Brief, BriefBeat
from tests.lab.window.animator import LEFT, RIGHT


@pytest.fixture
def lab(open_lab, no_worker):
    return open_lab(no_worker)


def beats(lab):
    shown = [(editor.prompt.toPlainText(), editor.seconds.value()) for editor in lab.prompt.beats]
    assert shown == [(beat.prompt, beat.seconds) for beat in lab.window.briefing.brief.beats]
    assert [(block.prompt, (block.end - block.start) / 30) for block in lab.timeline.content.blocks] == shown
    return shown


def test_it_starts_with_a_walk_and_the_usual_controls(lab):
    assert beats(lab) == [("A person walks forward", 3)]
    panel = lab.prompt
    numbers = (panel.seed, panel.variations, panel.text_guidance, panel.constraint_guidance, panel.transition)
    assert [(each.minimum(), each.value(), each.maximum()) for each in numbers] == [
        (0, 1337, 2**31 - 1),
        (1, 3, 16),
        (0, 2, 10),
        (0, 2, 10),
        (0, 5, 60),
    ]
    assert (panel.seed_is_fixed.isChecked(), panel.in_place.isChecked()) == (True, False)
    lab.click(panel.seed_is_fixed)
    assert not panel.seed.isEnabled()
    assert lab.window.briefing.brief.body()["seed"] is None


def test_it_fits_a_small_screen_and_every_control_explains_itself(lab):
    least = lab.window.minimumSizeHint()
    assert least.width() <= 1366 and least.height() <= 690
    for panel in (lab.prompt, lab.takes, lab.history, lab.window.menus.transport, lab.window.banner):
        for kind in (QAbstractButton, QAbstractSpinBox, QComboBox):
            for control in panel.findChildren(kind):
                is_part = isinstance(control.parent(), QLineEdit | QTabBar) or control.objectName().startswith("qt_")
                assert control.toolTip() or is_part or control.property("role") == "header", control


def test_beats_are_added_typed_and_removed_and_each_step_is_undone(lab):
    lab.click(lab.prompt.beat_list.add_segment)
    lab.qtbot.keyClicks(lab.window.focusWidget(), "A person sits down")
    lab.type(lab.prompt.beats[1].seconds, "1,5")
    lab.click(lab.prompt.beats[0].remove)
    states = [
        [("A person sits down", 1.5)],
        [("A person walks forward", 3), ("A person sits down", 1.5)],
        [("A person walks forward", 3), ("A person sits down", 2)],
        [("A person walks forward", 3), ("", 2)],
        [("A person walks forward", 3)],
    ]
    lab.prompt.beats[0].prompt.setFocus()
    for state in states:
        assert beats(lab) == state
        lab.press("Ctrl+Z")
    lab.prompt.seed.setFocus()
    for state in reversed(states):
        assert beats(lab) == state
        lab.press("Ctrl+Y")
    assert not lab.prompt.beats[0].remove.isVisible()


def test_controls_are_undone_too(lab):
    lab.click(lab.prompt.guidance.header)
    lab.type(lab.prompt.text_guidance, 3.5)
    lab.click(lab.prompt.in_place)
    lab.click(lab.prompt.new_seed)
    assert lab.window.menus.undo.text() == "Undo Seed"
    for _ in range(3):
        lab.press("Ctrl+Z")
    assert lab.window.briefing.brief == Brief()
    assert (lab.prompt.text_guidance.value(), lab.prompt.in_place.isChecked(), lab.prompt.seed.value()) == (
        2,
        False,
        1337,
    )


def test_beats_are_resized_moved_and_edited_on_the_timeline(lab):
    lab.click(lab.prompt.beat_list.add_segment)
    middle_px = lab.block(0).center().y()
    lab.drag_on_timeline(QPoint(lab.block(0).right() - 1, middle_px), QPoint(lab.block(0).center().x(), middle_px))
    assert beats(lab) == [("A person walks forward", 1.5), ("", 2)]

    lab.qtbot.mouseDClick(lab.timeline.viewport(), LEFT, pos=lab.block(1).center())
    dialog = lab.dialog("Mocara Prompt")
    lab.type(dialog.editor, "<b>bows</b> 深く", then=None)
    lab.answer(dialog, "Submit")
    lab.drag_on_timeline(lab.block(1).center(), lab.block(0).topLeft() + QPoint(2, 6))
    assert beats(lab) == [("<b>bows</b> 深く", 2), ("A person walks forward", 1.5)]

    lab.qtbot.mouseClick(lab.timeline.viewport(), RIGHT, pos=lab.block(1).center())
    lab.pick("Remove Beat")
    assert beats(lab) == [("<b>bows</b> 深く", 2)]


def test_beats_stay_within_the_limit(lab):
    lab.click(lab.prompt.beat_list.add_segment)
    lab.type(lab.prompt.beats[0].seconds, 300)
    assert beats(lab) == [("A person walks forward", 298), ("", 2)]
    lab.click(lab.prompt.beat_list.add_segment)
    assert len(beats(lab)) == 2 and "300 s" in lab.status


@pytest.mark.parametrize(
    ("prompt", "said"), [(" ", "Describe the motion"), ("é" * 1003, "Remove 3")], ids=["blank", "long"]
)
def test_a_prompt_that_cannot_be_sent_is_explained_and_kept(lab, prompt, said):
    lab.type(lab.prompt.beats[0].prompt, prompt, then="Return")
    lab.settle()
    assert said in lab.status
    assert beats(lab) == [(prompt, 3)] and lab.prompt.generate.isEnabled()


def test_without_a_worker_the_wait_ends_with_the_reason(lab):
    lab.until(lambda: lab.window.badge.worker.toolTip())
    assert (lab.window.badge.worker.text(), lab.window.badge.model.text()) == ("Worker offline", "Draft model")
    lab.click(lab.prompt.generate)
    assert "starts by itself" in lab.status
    lab.settle()
    assert "bAutoStartSidecar is off" in lab.status and lab.prompt.generate.isEnabled()


def test_many_beats_get_their_editors_a_few_at_a_time_and_can_be_edited_meanwhile(lab):
    many = Brief(tuple(BriefBeat(f"Step {number}", 1) for number in range(12)))
    lab.window.briefing.restore("Load Saved", many)
    assert 1 < len(lab.prompt.beats) < 12
    lab.prompt.beat_list.add_segment.click()
    lab.until(lambda: len(lab.prompt.beats) == 13)
    assert beats(lab)[-2:] == [("Step 11", 1), ("", 2)] and lab.prompt.beats[-1].prompt.hasFocus()
