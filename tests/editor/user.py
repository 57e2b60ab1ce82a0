"""The animator's hands: menus, and answers to dialogs, in Qt or in the editor's own."""

import sys
from dataclasses import fields

from tests.simulated_editor import process
from tests.simulated_editor.api import ui
from tests.simulated_editor.api.menus import open_menu

TOOLBAR, RULER, KEY = "Sequencer.MainToolBar", "Sequencer.TimelineMenu", "Sequencer.KeyContextMenu"
ACTOR, WINDOW = "LevelEditor.ActorContextMenu", "LevelEditor.MainMenu.Window"
ASSET = "ContentBrowser.AssetContextMenu."  # and the class's name


def menu(editor, name=TOOLBAR):
    """The labels that are shown now, below any Mocara entry, as in "Pin/Left Hand". None if there is no such menu."""
    entries = _entries(name)
    return entries if entries is None else list(entries)


def click(editor, label, menu=TOOLBAR):
    entries = _entries(menu)
    assert label in entries, f"{label} is not among {list(entries)}"
    entries[label]._ask("execute")


def answering(editor, *answers):
    """Runs the editor until no task is left, and gives the titles of the dialogs that opened.

    A text is typed and submitted, None is Cancel, a bool is Yes or No, and a dict sets fields of `TrackSettings`.
    """
    left, titles = list(answers), []

    def next_answer(title):
        titles.append(title)
        assert left, f"nobody expected the dialog '{title}'"
        return left.pop(0)

    def is_done():
        for dialog in windows("Dialog"):
            _answer_in_qt(dialog, next_answer(dialog.windowTitle()))
        return not sys.modules["mocara.editor.dispatcher"]._dispatcher._tasks

    ui.state().user = lambda title, shown: _answer_natively(editor, shown, next_answer(title))
    try:
        editor.run_until(is_done)
    finally:
        ui.state().user = None
    editor.tick()
    assert not left, f"no dialog took {left}: {editor.log}"
    return titles


def settle(editor):
    """Like `run_until_idle`, but windows such as the Monitor may stay open."""
    answering(editor)


def windows(class_name):
    """Mocara's open Qt windows of a class, or of one derived from it."""
    host = sys.modules.get("mocara.editor.qt_host")
    shown = [window for window in host._windows if host.is_open(window)] if host else []
    return [window for window in shown if any(kind.__name__ == class_name for kind in type(window).__mro__)]


def press(button):
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest

    assert button.isEnabled() and button.isVisible(), button.text()
    QTest.mouseClick(button, Qt.MouseButton.LeftButton)


def _entries(name):
    process.editor.frame_count += 1  # a menu is drawn on a frame of its own

    def flat(shown, prefix):
        for label, entry in shown.items():
            if isinstance(entry, dict):
                yield from flat(entry, prefix if label == "Mocara" else f"{prefix}{label}/")
            else:
                yield prefix + label, entry

    shown = open_menu(name)
    return shown if shown is None else dict(flat(shown, ""))


def _answer_in_qt(dialog, answer):
    if isinstance(answer, str):
        dialog.editor.selectAll()
        dialog.editor.insertPlainText(answer)
    elif isinstance(answer, dict):
        assert answer.keys() <= {field.name for field in fields(dialog.settings)}
        for name, value in answer.items():
            control = getattr(dialog, name)
            if name == "use_control_rig":
                control.setChecked(value)
            elif type(value) is int:
                control.setValue(value)
            else:
                index = int(value) if name == "random_seed" else control.findData(value)
                assert index >= 0, f"{name} does not offer {value}"
                control.setCurrentIndex(index)
    press(dialog.reject_button if answer is None or answer is False else dialog.accept_button)


def _answer_natively(editor, shown, answer):
    """A root path is given by its actor's label here."""
    if isinstance(answer, str):
        shown.set_editor_property("prompt", answer)
    elif isinstance(answer, dict):
        for name, value in answer.items():
            shown.set_editor_property(name, editor.content.find(value) if name.endswith("retargeter") else value)
    return answer is not None and answer is not False
