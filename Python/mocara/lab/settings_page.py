"""The project's settings as a form. Only what the user changes is written, so the rest of the file stays."""

from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QDialog, QFormLayout, QLineEdit, QWidget

from mocara.lab import theme
from mocara.lab.widgets import Number, button, column, row
from mocara.runtime.errors import InputError
from mocara.runtime.settings import DEFAULTS, GREATEST, save_settings, settings_path, stored_settings


class _Entry(NamedTuple):
    name: str
    label: str
    tip: str
    empty: str = ""  # what an empty text means
    editor_only: bool = False


_GROUPS = {
    "Character": (
        _Entry("TargetMesh", "Target mesh", "The skeletal mesh to retarget to.", "Find the UE5 mannequin", True),
        _Entry("PreviewCharacterClass", "Preview character", "The Blueprint to preview on.", "Find a MetaHuman", True),
        _Entry("FootPlantingStrength", "Foot planting", "At 0 the legs copy the source. At 1 planted feet stay still."),
    ),
    "Assets": (
        _Entry("bAutoSaveGenerated", "Save as they are made", "Clips, IK Rigs and retargeters.", editor_only=True),
        _Entry("GeneratedPath", "Animations folder", "The content folder for animations.", editor_only=True),
        _Entry("RetargetPath", "Retargeters folder", "The folder for IK Rigs and retargeters.", editor_only=True),
        _Entry("bExportMeshWithAnimation", "Mesh in FBX files", "Export FBX adds the mesh.", editor_only=True),
    ),
    "Worker (from its next start)": (
        _Entry("bAutoStartSidecar", "Start and stop it", "If this is off, run mocara serve yourself."),
        _Entry("SidecarUrl", "Address", "Only the port can change."),
        _Entry("EncoderVramGB", "Text encoder on the GPU, GB", "More is quicker to read a new prompt."),
        _Entry("IdleReleaseMinutes", "Free the GPU after, minutes", "0 is never."),
        _Entry("SidecarRoot", "Code folder", "For development: another copy of the plugin.", "This plugin"),
    ),
}
Field = QCheckBox | Number | QLineEdit


class SettingsPage(QDialog):
    saved = Signal()

    def __init__(self, project_dir: Path, in_editor: bool, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Mocara Settings")
        self.setMinimumWidth(520)
        self._project_dir = project_dir
        self.fields: dict[str, Field] = {}
        self.problem = theme.label(role="error", wrap=True)
        form = QFormLayout()
        for title, entries in _GROUPS.items():
            if shown := [entry for entry in entries if in_editor or not entry.editor_only]:
                form.addRow(theme.label(title, "header"))
            for entry in shown:
                self.fields[entry.name] = _field(entry)
                form.addRow(entry.label, self.fields[entry.name])
        self.save = button("Save", "Write the settings file.", self._save, "primary")
        self.save.setDefault(True)
        self.defaults = button("Defaults", "Fill in the defaults. Save keeps them.", lambda: self._show({}))
        where = theme.label(f"Stored in {settings_path(project_dir)}", "dim", wrap=True)
        buttons = row(self.defaults, None, self.save, button("Cancel", "Change nothing.", self.reject))
        self.setLayout(layout := column(where, self.problem, None, buttons, margin_px=12))
        layout.insertLayout(0, form)

        self._stored: dict[str, Any] = {}
        try:
            self._stored = stored_settings(project_dir)
        except InputError as error:
            self.problem.setText(str(error))
        self._show(self._stored)

    def _show(self, entries: dict[str, Any]) -> None:
        for name, field in self.fields.items():
            value = entries.get(name, DEFAULTS[name])
            if isinstance(field, QCheckBox):
                field.setChecked(value if isinstance(value, bool) else DEFAULTS[name])
            elif isinstance(field, Number):
                field.setValue(min(max(value, 0), GREATEST[name]) if type(value) in (int, float) else DEFAULTS[name])
            else:
                field.setText(value if isinstance(value, str) else DEFAULTS[name])

    def _save(self) -> None:
        changes = {
            name: _value(field)
            for name, field in self.fields.items()
            if not _shows(field, self._stored.get(name, DEFAULTS[name]))
        }
        try:
            save_settings(self._project_dir, changes)
        except InputError as error:
            self.problem.setText(f"Nothing was saved. {error}")
            return
        self.saved.emit()
        self.accept()


def _field(entry: _Entry) -> Field:
    field: Field
    if isinstance(DEFAULTS[entry.name], bool):
        field = QCheckBox()
    elif entry.name in GREATEST:
        field = Number(0, GREATEST[entry.name], "", decimals=2)
    else:
        field = QLineEdit()
        field.setPlaceholderText(entry.empty)
    field.setToolTip(theme.tip(f"{entry.tip}\n{entry.name}"))
    return field


def _value(field: Field) -> bool | float | str:
    if isinstance(field, Number):
        field.interpretText()
        return field.value()
    return field.isChecked() if isinstance(field, QCheckBox) else field.text()


def _shows(field: Field, stored: object) -> bool:
    """A number with more decimals than its field is not changed by being shown."""
    if isinstance(field, Number) and type(stored) in (int, float) and isinstance(stored, int | float):
        return (
            field.minimum() <= stored <= field.maximum()
            and abs(stored - float(_value(field))) < 0.6 / 10 ** field.decimals()
        )
    return type(stored) is type(_value(field)) and stored == _value(field)
