"""What can be done to the selected key, by button, shortcut or right-click."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QAbstractButton, QMenu, QWidget

from mocara.authoring.posing.keys import PoseKey, with_key, without_key

if TYPE_CHECKING:
    from mocara.lab.posing import Posing


class KeyCommands:
    """Shortcuts work in the viewport, the timeline and the pose panel. Elsewhere those keys edit text and lists."""

    def __init__(self, posing: "Posing", viewport: QWidget) -> None:
        self._posing, self._places = posing, (viewport, posing.timeline, posing.panel)
        self._copied: PoseKey | None = None
        panel = posing.panel
        self.menu = QMenu(posing.timeline)
        self.menu.addActions(
            [
                self._command("Key pose", ["S"], posing.key_pose, panel.key_pose),
                self._command("Duplicate", ["Ctrl+D"], self._duplicate, panel.duplicate),
                self._command("Copy", ["Ctrl+C"], self._copy, panel.copy),
                self._command("Paste", ["Ctrl+V"], self._paste, panel.paste),
                self._command("Delete key", ["Del", "Backspace"], self._delete, panel.delete_key),
            ]
        )
        self.menu.addSeparator()
        self.menu.addActions(
            [
                self._command("Nudge key earlier", ["Left"], lambda: self._nudge(-1)),
                self._command("Nudge key later", ["Right"], lambda: self._nudge(1)),
                self._command("Previous frame", ["Shift+Left"], lambda: posing.go_to(posing.frame - 1)),
                self._command("Next frame", ["Shift+Right"], lambda: posing.go_to(posing.frame + 1)),
                self._command("Previous key", [","], lambda: self._jump(-1)),
                self._command("Next key", ["."], lambda: self._jump(1)),
            ]
        )
        posing.timeline.key_menu_requested.connect(self._pop_up)

    def _command(
        self, text: str, keys: list[str], run: Callable[[], None], button: QAbstractButton | None = None
    ) -> QAction:
        action = QAction(text, self._posing)
        action.setShortcuts([QKeySequence(each) for each in keys])
        action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        action.triggered.connect(lambda: None if self._posing.dragging else run())
        for place in self._places:
            place.addAction(action)
        if button:
            button.clicked.connect(action.trigger)
        return action

    def _pop_up(self, where: QPoint) -> None:
        self.menu.popup(where)

    def _selected(self, verb: str) -> tuple[PoseKey, int] | None:
        """With the number of frames in its clip."""
        if (key := self._posing.selected_key) and (take := self._posing.take):
            return key, len(take.clip)
        self._posing.message.emit(f"Select a key to {verb} it.")
        return None

    def _nudge(self, frames: int) -> None:
        if selected := self._selected("nudge"):
            key, frame_count = selected
            moved = key.at(key.frame + frames, frame_count)
            self._posing.change_keys("Nudge key", with_key(self._posing.edits.keys, moved, instead_of=key), moved)

    def _duplicate(self) -> None:
        if selected := self._selected("duplicate"):
            key, frame_count = selected
            if (copy := key.at(key.frame + 1, frame_count)) == key:
                self._posing.message.emit("A key on the last frame cannot be duplicated. Move it earlier first.")
            else:
                self._posing.change_keys("Duplicate key", with_key(self._posing.edits.keys, copy), copy)

    def _copy(self) -> None:
        if selected := self._selected("copy"):
            self._copied = selected[0]
            self._posing.message.emit("Copied the key. Paste puts it at the playhead.")

    def _paste(self) -> None:
        posing, take = self._posing, self._posing.take
        if not (self._copied and take and self._copied.bone in take.bones):
            posing.message.emit("Copy a key first.")
            return
        pasted = self._copied.at(posing.frame, len(take.clip))
        posing.change_keys("Paste key", with_key(posing.edits.keys, pasted), pasted)

    def _delete(self) -> None:
        if selected := self._selected("delete"):
            self._posing.change_keys("Delete key", without_key(self._posing.edits.keys, selected[0]), None)

    def _jump(self, direction: int) -> None:
        posing = self._posing
        ahead = [key for key in posing.edits.keys[::direction] if (key.frame - posing.frame) * direction > 0]
        if ahead:
            posing.go_to(ahead[0].frame, ahead[0].bone)
