"""What the dialogs share."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from mocara.lab import theme


class Dialog(QDialog):
    """A column to fill, over a button that accepts and one that rejects."""

    def __init__(self, title: str, accept: str, reject: str = "Cancel", parent: QWidget | None = None) -> None:
        super().__init__(parent)
        theme.apply(self)
        self.setWindowTitle(title.replace("[*]", "[*][*]"))  # a single one is Qt's mark for unsaved changes
        self.accept_button, self.reject_button = QPushButton(accept), QPushButton(reject)
        self.accept_button.setProperty("role", "primary")
        self.accept_button.setDefault(True)
        self.accept_button.clicked.connect(self.accept)
        self.reject_button.clicked.connect(self.reject)

        self.column, self.footer = QVBoxLayout(), QHBoxLayout()
        self.column.setSpacing(8)
        self.footer.addStretch()
        for button in (self.accept_button, self.reject_button):
            button.setMinimumWidth(80)
            self.footer.addWidget(button)
        whole = QVBoxLayout(self)
        whole.setContentsMargins(14, 14, 14, 12)
        whole.setSpacing(12)
        whole.addLayout(self.column, 1)
        whole.addLayout(self.footer)


class ConfirmDialog(Dialog):
    """Enter gives No, since every question is about losing something."""

    def __init__(self, title: str, question: str, parent: QWidget | None = None) -> None:
        super().__init__(title, "Yes", "No", parent)
        self.question = theme.label(question, wrap=True)
        self.question.setMinimumWidth(380)
        self.column.addWidget(self.question)
        self.reject_button.setDefault(True)
        self.reject_button.setFocus(Qt.FocusReason.OtherFocusReason)
