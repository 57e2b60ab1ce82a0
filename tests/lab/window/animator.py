"""Working in the Lab as a person does: with the mouse and the keyboard."""

from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QLineEdit, QMenu, QMessageBox, QPushButton

from mocara.lab.file_host import FileHost
from mocara.lab.host import MenuEntry
from mocara.runtime.host import Host

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
_PATIENCE_MS = 60_000


class Animator:
    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window
        self.prompt, self.takes, self.history = window.prompt_panel, window.takes_panel, window.history_panel
        self.pose, self.timeline = window.posing.panel, window.posing.timeline
        self.lines = []
        window.context.said.connect(lambda line, _: self.lines.append(line))

    @property
    def status(self):
        return self.window.status.text()

    @property
    def take(self):
        return self.window.takes.chosen

    @property
    def request(self):
        return self.take.ref.record.request

    def until(self, condition):
        def check():
            assert condition(), self.lines[-3:]

        self.qtbot.waitUntil(check, timeout=_PATIENCE_MS)

    def settle(self):
        self.until(lambda: self.window.jobs.current is None and self.window.is_settled)

    def click(self, widget):
        assert widget.isVisible() and widget.isEnabled()
        self.qtbot.mouseClick(widget, LEFT, pos=QPoint(8, widget.height() // 2))

    def press(self, keys):
        self.come_back()
        combination = QKeySequence(keys)[0]
        self.qtbot.keyClick(
            self.window.focusWidget() or self.window, combination.key(), combination.keyboardModifiers()
        )

    def type(self, field, text, then="Tab"):
        self.come_back()
        field.setFocus()
        field.selectAll()
        if str(text).isascii() and not isinstance(text, Path):
            self.qtbot.keyClick(field, Qt.Key.Key_Delete)
            self.qtbot.keyClicks(field, str(text))
        else:
            QApplication.clipboard().setText(str(text))
            field.paste()
        if then:
            self.qtbot.keyClick(field, QKeySequence(then)[0].key())

    def describe(self, prompt, seconds=1, variations=1):
        self.type(self.prompt.beats[0].prompt, prompt)
        self.type(self.prompt.beats[0].seconds, seconds)
        self.type(self.prompt.variations, variations)

    def generate(self, *description, **more):
        if description:
            self.describe(*description, **more)
        self.run(self.prompt.generate)

    def run(self, button):
        before = self.take
        self.click(button)
        self.settle()
        assert self.take is not before, self.status

    def raise_hand(self, frame, up_cm):
        self.scrub(frame)
        self.click(self.pose.bones.buttons["Right Hand"])
        self.type(self.pose.moves[2], up_cm)

    def scrub(self, frame):
        self.qtbot.mouseClick(
            self.timeline.viewport(), LEFT, pos=QPoint(round(self.timeline.shown().frame_px(frame)), 8)
        )

    def block(self, index):
        return self.timeline.shown().block_rect(index).toRect()

    def drag_on_timeline(self, start, end):
        area = self.timeline.viewport()
        self.qtbot.mousePress(area, LEFT, pos=start)
        for point in ((start + end) / 2, end):
            self.qtbot.mouseMove(area, point)
        self.qtbot.mouseRelease(area, LEFT, pos=end)

    def click_card(self, cards, row, x_px=150):
        self.qtbot.mouseClick(
            cards.viewport(), LEFT, pos=QPoint(x_px, cards.visualItemRect(cards.item(row)).center().y())
        )
        self.settle()

    def search(self, words, count):
        self.press("Ctrl+F")
        self.type(self.history.search, words, then=None)
        self.until(lambda: self.history.count.text().startswith(f"{count} generation") and self.history.is_current)

    def menu(self, title, entry):
        bar = self.window.menuBar()
        [top] = [action for action in bar.actions() if action.text().replace("&", "") == title]
        self.qtbot.mouseClick(bar, LEFT, pos=bar.actionGeometry(top).center())
        self.pick(entry)

    def pick(self, entry):
        self.until(lambda: isinstance(QApplication.activePopupWidget(), QMenu))
        menu = QApplication.activePopupWidget()
        [action] = [action for action in menu.actions() if action.text() == entry]
        self.qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())

    def dialog(self, title):
        def shown():
            found = self.window.findChildren(QDialog)
            return [dialog for dialog in found if dialog.isVisible() and dialog.windowTitle() == title]

        self.until(shown)
        return shown()[-1]

    def message(self, verb):
        """The message box that has this button."""

        def shown():
            boxes = [box for box in self.window.findChildren(QMessageBox) if box.isVisible()]
            return [box for box in boxes if verb in [button.text() for button in box.buttons()]]

        self.until(shown)
        return shown()[-1]

    def answer(self, dialog, text):
        buttons = {button.text().replace("&", ""): button for button in dialog.findChildren(QPushButton)}
        assert text in buttons
        self.click(buttons[text])
        self.come_back()

    def name_file(self, title, path):
        dialog = self.dialog(title)
        assert isinstance(dialog, QFileDialog)
        self.type(dialog.findChild(QLineEdit, "fileNameEdit"), path, then=None)
        if completions := QApplication.activePopupWidget():
            completions.hide()
        self.answer(dialog, "Save" if dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave else "Open")

    def come_back(self):
        """No window manager gives the focus back when a dialog closes."""
        if QApplication.activeModalWidget() is None and not self.window.isActiveWindow():
            self.window.activateWindow()
            self.until(lambda: self.window.isActiveWindow() or QApplication.activeModalWidget())


def answered(value):
    future = Future()
    (future.set_exception if isinstance(value, Exception) else future.set_result)(value)
    return future


class EditorStandIn(FileHost):
    """Keeps what the Lab asks of an editor. The real host is tested in the simulated one."""

    def __init__(self, output_dir, project_dir):
        super().__init__(output_dir)
        self.runtime, self.settings_dir = Host(None, project_dir), project_dir
        self.imported, self.saved, self.exported, self.ran = [], [], [], []
        self.clip = self.frame = self.track = self.refusal = None

    def show(self, clip):
        self.clip = clip

    def seek(self, frame):
        self.frame = frame

    def import_take(self, take):
        self.imported.append(take.name)
        return answered(self.refusal or f"Imported {take.name}")

    def save_as(self, take, destination):
        self.saved.append((take.name, destination))
        return answered(self.refusal or f"Saved {destination}")

    def export_fbx(self, take, path):
        self.exported.append((take.name, path))
        return answered(f"Exported {path}")

    def selected_track(self):
        return answered(self.track)

    def read_track(self, key):
        return answered(self.track)

    def write_track(self, track):
        self.track = replace(self.track, sections=track.sections)
        return answered(self.track)

    def menu(self):
        return answered([MenuEntry("GenerateTrack", "Generate with Kimodo")])

    def run_menu_entry(self, name):
        self.ran.append(name)
