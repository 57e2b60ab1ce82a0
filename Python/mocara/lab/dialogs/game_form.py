"""Any of `game_forms` as a dialog."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QWidget

from mocara.authoring.forms.game_forms import Field, Form, Values
from mocara.authoring.request import MAX_CANDIDATES, MAX_PROMPT_CHARACTERS, MAX_SECONDS, SEED_COUNT
from mocara.lab import theme
from mocara.lab.dialogs.frame import Dialog
from mocara.lab.save_dialogs import SHOT_LISTS, ask_existing_file
from mocara.lab.widgets import Number, button, open_once, row
from mocara.runtime.errors import InputError


class GameForm(Dialog):
    """An asset has a row only if `choosers` has a control for it."""

    def __init__(
        self,
        form: Form,
        values: Values,
        parent: QWidget | None = None,
        *,
        subject: str = "",
        verb: str = "Generate",
        choosers: Mapping[str, QWidget] | None = None,
    ) -> None:
        super().__init__(form.title, verb, parent=parent)
        self._given = values
        self.controls = dict(choosers or {})
        self._readers: dict[str, Callable[[], object]] = {}
        self.problem = theme.label(role="error", wrap=True)
        rows = QFormLayout()
        for field in form.fields:
            if field.kind != "asset":
                self.controls[field.name], self._readers[field.name] = _control(field, values[field.name])
            if control := self.controls.get(field.name):
                control.setToolTip(theme.tip(field.tip))
                rows.addRow(field.label, self._with_browse(control) if field.kind == "file" else control)
        if subject:
            self.column.addWidget(theme.label(subject, wrap=True))
        self.column.addWidget(theme.label(form.about, "dim", wrap=True))
        self.column.addLayout(rows)
        self.column.addWidget(self.problem)
        self.setMinimumWidth(460)
        self.controls[next(iter(self._readers))].setFocus()

    @property
    def values(self) -> Values:
        for number in self.findChildren(Number):
            number.interpretText()
        return self._given | {name: read() for name, read in self._readers.items()}

    def ask(self, submitted: Callable[[], None]) -> None:
        """Opens it until its work has succeeded, so a refusal loses nothing that was typed.

        `submitted` calls `accept` or `refuse`, at once or later, or raises an `InputError`.
        """

        def submit() -> None:
            self.accept_button.setEnabled(False)
            try:
                submitted()
            except InputError as error:
                self.refuse(str(error))

        self.accept_button.clicked.disconnect()
        self.accept_button.clicked.connect(submit)
        open_once(self)

    def refuse(self, why: str) -> None:
        self.problem.setText(why)
        self.accept_button.setEnabled(True)

    def _with_browse(self, line: QWidget) -> QWidget:
        def browse() -> None:
            assert isinstance(line, QLineEdit)
            ask_existing_file(
                self, self.windowTitle(), Path(line.text()).parent, SHOT_LISTS, lambda path: line.setText(str(path))
            )

        both = QWidget()
        both.setLayout(row(line, button("Browse…", "Choose the file.", browse)))
        return both


def _control(field: Field, value: object) -> tuple[QWidget, Callable[[], object]]:
    match field.kind:
        case "flag":
            box = QCheckBox()
            box.setChecked(bool(value))
            return box, box.isChecked
        case "choice":
            choice = QComboBox()
            choice.addItems([word.capitalize() for word in field.choices])
            choice.setCurrentIndex(field.choices.index(str(value)))
            return choice, lambda: field.choices[choice.currentIndex()]
        case "seconds":
            time = _number(Number(0, MAX_SECONDS, "", decimals=2, suffix=" s"), value)
            return time, time.value
        case "takes":
            takes = _number(Number(1, MAX_CANDIDATES, ""), value)
            return takes, lambda: round(takes.value())
        case "seed":
            seed = _number(Number(-1, SEED_COUNT - 1, ""), value)
            seed.setSpecialValueText("Random")
            return seed, lambda: None if seed.value() < 0 else round(seed.value())
    line = QLineEdit(str(value), placeholderText=field.tip, maxLength=MAX_PROMPT_CHARACTERS)
    return line, line.text


def _number(number: Number, value: object) -> Number:
    number.setValue(value if isinstance(value, int | float) else number.minimum())
    return number
