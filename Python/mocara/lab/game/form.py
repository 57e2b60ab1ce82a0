"""Any of `authoring.game_forms` as a dialog."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from mocara.authoring.forms import game_forms
from mocara.authoring.forms.game_forms import Field, Values
from mocara.authoring.request import MAX_CANDIDATES, MAX_PROMPT_CHARACTERS, MAX_SECONDS, SEED_COUNT
from mocara.lab import theme
from mocara.lab.clip_form import Form
from mocara.lab.save_dialogs import ask_existing_file
from mocara.lab.widgets import Number, button, row


class GameForm(Form):
    """`subject` says what it works on. Read `values` once it is accepted."""

    def __init__(self, form: game_forms.Form, values: Values, subject: str = "", parent: QWidget | None = None) -> None:
        shown = [field for field in form.fields if field.kind != "asset"]
        self._given = values
        self.controls: dict[str, QWidget] = {}
        self._readers: dict[str, Callable[[], object]] = {}
        rows = {}
        for field in shown:
            control, self._readers[field.name] = _control(field, values[field.name])
            control.setToolTip(theme.tip(field.tip) if field.tip else "")
            self.controls[field.name] = control
            rows[field.label] = self._with_browse(control) if field.kind == "file" else control
        super().__init__(form.title, form.about, "Generate", rows, parent)
        if subject:
            self.column.insertWidget(0, theme.label(subject, wrap=True))
        self.controls[shown[0].name].setFocus()

    @property
    def values(self) -> Values:
        for number in self.findChildren(Number):
            number.interpretText()
        return self._given | {name: read() for name, read in self._readers.items()}

    def _with_browse(self, line: QWidget) -> QWidget:
        def browse() -> None:
            assert isinstance(line, QLineEdit)
            kinds = "Shot lists (*.csv *.tsv *.txt)"
            ask_existing_file(
                self, self.windowTitle(), Path(line.text()).parent, kinds, lambda path: line.setText(str(path))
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
