"""The dialog in which a prompt is typed."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from mocara.authoring.forms.dialog_words import PROMPT_HELP, PROMPT_LABEL, PROMPT_TITLE
from mocara.authoring.request import MAX_PROMPT_CHARACTERS
from mocara.lab import theme
from mocara.lab.dialogs.frame import Dialog


class PromptDialog(Dialog):
    """Show or open it, and read `text` once it is accepted."""

    def __init__(self, title: str = PROMPT_TITLE, text: str = "", parent: QWidget | None = None) -> None:
        super().__init__(title, "Submit", parent=parent)
        self.editor, self.count = QPlainTextEdit(), theme.label(role="dim")
        self.editor.setPlaceholderText("A person wearily climbs up")
        self.editor.setTabChangesFocus(True)
        self.editor.setPlainText(text)
        self.editor.moveCursor(QTextCursor.MoveOperation.End)
        self._given, self._given_as_shown = text, self.editor.toPlainText()
        self.editor.textChanged.connect(self._show_count)
        self.editor.installEventFilter(self)
        self.accept_button.setToolTip("Ctrl+Enter")
        self.column.addWidget(theme.label(PROMPT_LABEL))
        self.column.addWidget(self.editor, 1)
        self.column.addWidget(theme.label(PROMPT_HELP, "dim", wrap=True))
        self.footer.insertWidget(0, self.count)
        self._show_count()
        self.resize(520, 250)
        self.editor.setFocus()

    @property
    def text(self) -> str:
        """Qt changes some kinds of space and line break, so a text that was left alone is given back as it came."""
        shown = self.editor.toPlainText()
        return self._given if shown == self._given_as_shown else shown

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if (
            event.type() == QEvent.Type.KeyPress
            and isinstance(event, QKeyEvent)
            and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
            and event.modifiers() & Qt.KeyboardModifier.ControlModifier
        ):
            self.accept_button.click()
            return True
        return False

    def _show_count(self) -> None:
        length = len(self.text)
        excess = length - MAX_PROMPT_CHARACTERS
        hint = f"Remove {excess} to submit" if excess > 0 else "Ctrl+Enter submits"
        self.count.setText(f"{length} of {MAX_PROMPT_CHARACTERS} characters. {hint}.")
        theme.set_role(self.count, "error" if excess > 0 else "dim")
        self.accept_button.setEnabled(excess <= 0)
