"""One beat in the prompt panel: its text, its length and its hands."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent, QTextCursor, QWheelEvent
from PySide6.QtWidgets import QComboBox, QPlainTextEdit, QWidget

from mocara.authoring.forms.brief import BriefBeat
from mocara.authoring.request import MAX_SECONDS, MIN_SECONDS
from mocara.lab.widgets import Number, column, icon_button, is_window_shortcut, row
from mocara.motion.hand_poses import HAND_POSES


class PromptBox(QPlainTextEdit):
    entered = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setTabChangesFocus(True)
        self.setUndoRedoEnabled(False)
        self.setFixedHeight(50)
        self.setAccessibleName("Prompt")
        self.setToolTip("What the body does. Enter generates, and Shift+Enter starts a line.")

    def event(self, event: QEvent) -> bool:
        return False if is_window_shortcut(event) else super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self.insertPlainText("\n")
            else:
                self.entered.emit()
        else:
            super().keyPressEvent(event)


class _Hand(QComboBox):
    def __init__(self, side: str) -> None:
        super().__init__()
        for pose in HAND_POSES:
            self.addItem(f"{side[0]} {pose}", pose)
        self.setToolTip(f"The {side.lower()} hand's pose during this beat.")
        self.setAccessibleName(f"{side} hand")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMinimumWidth(60)
        self.setProperty("role", "narrow")

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # the panel scrolls


class BeatEditor(QWidget):
    edited = Signal(str, object)  # a field of `BriefBeat`, and its value
    removed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._prompt = ""
        self.prompt = PromptBox()
        self.prompt.textChanged.connect(self._typed)
        self.seconds = Number(MIN_SECONDS, MAX_SECONDS, "How long this beat lasts.", decimals=2, suffix=" s")
        self.seconds.valueChanged.connect(lambda seconds: self.edited.emit("seconds", seconds))
        self.seconds.setFixedWidth(76)
        self.left_hand, self.right_hand = _Hand("Left"), _Hand("Right")
        self.left_hand.activated.connect(lambda: self.edited.emit("left_hand", self.left_hand.currentData()))
        self.right_hand.activated.connect(lambda: self.edited.emit("right_hand", self.right_hand.currentData()))
        self.remove = icon_button("close", "Remove this beat", self.removed.emit)
        controls = row(self.seconds, self.left_hand, self.right_hand, self.remove)
        controls.setSpacing(3)
        self.setLayout(layout := column(self.prompt, controls))
        layout.setSpacing(3)

    def show_beat(self, beat: BriefBeat, alone: bool) -> None:
        self.blockSignals(True)
        if beat.prompt != self._prompt:
            self.prompt.setPlainText(beat.prompt)
            self.prompt.moveCursor(QTextCursor.MoveOperation.End)
            self._prompt = beat.prompt
        self.prompt.setPlaceholderText("What does the body do?" if alone else "And then? An empty beat is a gap.")
        self.seconds.show_value(beat.seconds)
        self.left_hand.setCurrentIndex(self.left_hand.findData(beat.left_hand))
        self.right_hand.setCurrentIndex(self.right_hand.findData(beat.right_hand))
        self.remove.setVisible(not alone)
        self.blockSignals(False)

    def _typed(self) -> None:
        self._prompt = self.prompt.toPlainText()
        self.edited.emit("prompt", self._prompt)
