"""The small windows, by key and mouse."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QInputMethodEvent, QTextDocument
from PySide6.QtWidgets import QApplication, QLabel

from mocara.authoring.forms.game_forms import GENERATE
from mocara.authoring.forms.job_row import JobRow
from mocara.authoring.sequencer.settings import TrackSettings
from mocara.lab.dialogs.frame import ConfirmDialog
from mocara.lab.dialogs.game_form import GameForm
from mocara.lab.dialogs.monitor import Monitor
from mocara.lab.dialogs.popup import popup_menu
from mocara.lab.dialogs.prompt import PromptDialog
from mocara.lab.dialogs.track_settings import TrackSettingsDialog
from mocara.lab.host import MenuEntry

LEFT, CTRL = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier
MARKUP = '<b>Bob</b> & <img src="x">'


@pytest.fixture
def shown(qtbot):
    def show(window):
        qtbot.addWidget(window)
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        return window

    return show


def as_read(tip):
    document = QTextDocument()
    document.setHtml(tip)
    return document.toPlainText()


def test_a_prompt_takes_lines_and_any_script_and_ctrl_enter_submits(qtbot, shown):
    dialog = shown(PromptDialog(text="Waves"))
    assert dialog.windowTitle() == "Mocara Prompt" and dialog.focusWidget() is dialog.editor
    assert "Describe the motion you want Kimodo to generate." in [each.text() for each in dialog.findChildren(QLabel)]
    qtbot.keyClicks(dialog.editor, ', "slowly"')
    qtbot.keyClick(dialog.editor, Qt.Key.Key_Return)
    composed = QInputMethodEvent()
    composed.setCommitString("踊る 🕺")
    QApplication.sendEvent(dialog.editor, composed)
    assert dialog.isVisible() and dialog.count.text().startswith("20 of 1000")
    with qtbot.waitSignal(dialog.accepted):
        qtbot.keyClick(dialog.editor, Qt.Key.Key_Enter, CTRL)
    assert dialog.text == 'Waves, "slowly"\n踊る 🕺'


def test_a_prompt_that_is_left_alone_comes_back_exactly(shown):
    assert shown(PromptDialog(text="a\u00a0b\r\nc\u2028d")).text == "a\u00a0b\r\nc\u2028d"


def test_a_prompt_over_the_limit_is_kept_but_cannot_be_submitted(qtbot, shown):
    dialog = shown(PromptDialog(text="🕺" * 1000))
    assert dialog.accept_button.isEnabled()
    qtbot.keyClicks(dialog.editor, "ab")
    qtbot.keyClick(dialog.editor, Qt.Key.Key_Return, CTRL)
    assert dialog.isVisible() and len(dialog.text) == 1002 and "Remove 2" in dialog.count.text()
    with qtbot.waitSignal(dialog.rejected):
        qtbot.keyClick(dialog.editor, Qt.Key.Key_Escape)


def test_enter_answers_a_question_with_no(qtbot, shown):
    dialog = shown(ConfirmDialog("Mocara", MARKUP))
    assert dialog.question.textFormat() == Qt.TextFormat.PlainText
    with qtbot.waitSignal(dialog.rejected):
        qtbot.keyClick(dialog.focusWidget(), Qt.Key.Key_Return)


def test_track_settings_are_edited_and_random_mode_greys_the_fixed_seed_out(qtbot, shown):
    given = TrackSettings(result_section="kept")
    dialog = shown(TrackSettingsDialog("Settings", given, ["/Game/A", "/Game/B"], {"Map.Spline_1": "Path"}))
    assert dialog.settings == given and "flatten" in dialog.transition_frames.toolTip()
    for control, presses in ((dialog.forward_retargeter, 1), (dialog.reverse_retargeter, 2), (dialog.root_path, 1)):
        for _ in range(presses):
            qtbot.keyClick(control, Qt.Key.Key_Down)
    for control, typed in ((dialog.transition_frames, "607"), (dialog.fixed_seed, "2147483647")):
        control.selectAll()
        qtbot.keyClicks(control, typed)
    qtbot.keyClick(dialog.use_control_rig, Qt.Key.Key_Space)
    qtbot.keyClick(dialog.random_seed, Qt.Key.Key_Down)
    assert not dialog.fixed_seed.isEnabled()
    with qtbot.waitSignal(dialog.accepted):
        qtbot.mouseClick(dialog.accept_button, LEFT)
    assert dialog.settings == TrackSettings(
        "/Game/A", "/Game/B", 60, True, 2**31 - 1, False, "Map.Spline_1", result_section="kept"
    )


def test_a_slot_whose_asset_has_gone_is_shown_as_missing_and_not_changed(shown):
    given = TrackSettings("/Game/Gone", random_seed=True, root_path="Map.Gone")
    dialog = shown(TrackSettingsDialog("Settings", given, [], {}))
    assert dialog.settings == given and dialog.forward_retargeter.currentText() == "Missing: /Game/Gone"
    assert not dialog.fixed_seed.isEnabled()


def cells(monitor, row):
    return [monitor.model.index(row, column).data() for column in range(monitor.model.columnCount())]


def test_the_monitor_follows_a_job_from_waiting_to_its_pin_errors(qtbot, shown, tmp_path):
    jobs, opened, seeds = [], [], []
    monitor = shown(Monitor(jobs, opened.append))
    buttons = monitor.cancel_button, monitor.seed_button, monitor.lab_button
    assert "No generations" in monitor.details.toPlainText() and not any(each.isEnabled() for each in buttons)
    jobs.append(job := JobRow(MARKUP, f"waves\n{MARKUP}", use_seed=lambda: seeds.append(job.seed)))
    job.stage, job.progress, job.seed = "Sampling", 0.4, 77
    qtbot.waitUntil(lambda: monitor.selected is job)
    assert cells(monitor, 0)[:4] == [MARKUP, f"waves {MARKUP}", "Sampling  40%", "77"]
    tip = as_read(monitor.model.index(0, 0).data(Qt.ItemDataRole.ToolTipRole))
    assert tip.startswith("Seed 77. Enter it as the Fixed Seed") and MARKUP in tip
    assert [each.isEnabled() for each in buttons] == [True, True, False]

    job.status, job.can_cancel, job.ended_s, job.record = "done", False, job.started_s + 2.5, tmp_path
    job.model, job.draft, job.worst_pin_cm, job.missed_pins = "draft", True, 3.21, ["The left hand is 3.2 cm off."]
    qtbot.waitUntil(lambda: cells(monitor, 0)[2:] == ["Done", "77", "2.5 s", "draft", "1 missed, within 3.2 cm"])
    assert all(words in monitor.details.toPlainText() for words in ("left hand", "only a draft"))
    for button in buttons:
        qtbot.mouseClick(button, LEFT)
    assert (job.cancelled.is_set(), seeds, opened) == (False, [77], [job])


def test_cancel_stops_the_clicked_job_and_the_selection_survives_a_refresh(qtbot, shown):
    jobs = [JobRow(name, "walks") for name in "ABC"]
    monitor = shown(Monitor(jobs, print))
    assert [cells(monitor, row)[0] for row in range(3)] == ["C", "B", "A"]
    middle = monitor.table.visualRect(monitor.model.index(1, 1)).center()
    qtbot.mouseClick(monitor.table.viewport(), LEFT, pos=middle)
    first = jobs.pop(0)
    monitor.refresh()
    qtbot.mouseClick(monitor.cancel_button, LEFT)
    assert [job.cancelled.is_set() for job in (first, *jobs)] == [False, True, False]
    assert [cells(monitor, row)[2] for row in range(monitor.model.rowCount())] == ["Waiting", "Cancelling"]


def test_the_popup_groups_and_folds_its_entries_and_reports_the_chosen_one(qtbot):
    entries = [
        MenuEntry("Add", "Cut & Add", group="Prompts"),
        *(MenuEntry(side, side, group="Pins", submenu="Pin") for side in ("Left", "Right")),
    ]
    chosen = []
    qtbot.addWidget(menu := popup_menu(entries, chosen.append))
    assert [item.text() for item in menu.actions()] == ["Cut && Add", "", "Pin"]
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_Right, Qt.Key.Key_Down, Qt.Key.Key_Return):
        qtbot.keyClick(QApplication.activePopupWidget(), key)
    assert chosen == [entries[2]] and not menu.isVisible()


def test_a_forms_seed_stays_random_until_one_is_typed(qtbot):
    qtbot.addWidget(form := GameForm(GENERATE, GENERATE.defaults))
    form.show()
    seed = form.controls["seed"]
    assert form.values["seed"] is None
    for typed, wanted, shown in ("0", 0, "0"), ("42", 42, "42"), ("-1", None, "Random"):
        seed.selectAll()
        qtbot.keyClicks(seed, typed)
        assert (form.values["seed"], form.values["seed"], seed.text()) == (wanted, wanted, shown)
