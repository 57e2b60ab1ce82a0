"""Track Settings, which stands in for a details panel."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QSpinBox, QWidget

from mocara.authoring.forms.dialog_words import TRACK_OPTIONS
from mocara.authoring.sequencer.settings import MAX_SEED, MAX_TRANSITION_FRAMES, TrackSettings
from mocara.lab import theme
from mocara.lab.dialogs.frame import Dialog

_SECTIONS = {
    "Retargeters": ("forward_retargeter", "reverse_retargeter"),
    "Generation": ("transition_frames", "random_seed", "fixed_seed"),
    "Constraints": ("use_control_rig", "root_path"),
}


class TrackSettingsDialog(Dialog):
    """`retargeters` are package paths, and `splines` has each actor's label by its path. Read `settings` afterwards."""

    def __init__(
        self, title: str, settings: TrackSettings, retargeters: Sequence[str], splines: Mapping[str, str]
    ) -> None:
        super().__init__(title, "OK")
        self._given = settings
        names = {path: "{2}  ({0})".format(*path.rpartition("/")) for path in retargeters}
        self.forward_retargeter = _choice(names, settings.forward_retargeter)
        self.reverse_retargeter = _choice(names, settings.reverse_retargeter)
        self.root_path = _choice(splines, settings.root_path)
        self.transition_frames = _number(settings.transition_frames, MAX_TRANSITION_FRAMES)
        self.fixed_seed = _number(settings.fixed_seed, MAX_SEED)
        self.random_seed = QComboBox()
        self.random_seed.addItems(["Fixed", "Random"])
        self.use_control_rig = QCheckBox()
        self.use_control_rig.setChecked(settings.use_control_rig)
        self.column.addLayout(self._form())
        self.column.addStretch()
        self.random_seed.currentIndexChanged.connect(self.fixed_seed.setDisabled)
        self.random_seed.setCurrentIndex(int(settings.random_seed))

    @property
    def settings(self) -> TrackSettings:
        return replace(
            self._given,
            forward_retargeter=self.forward_retargeter.currentData(),
            reverse_retargeter=self.reverse_retargeter.currentData(),
            transition_frames=self.transition_frames.value(),
            random_seed=bool(self.random_seed.currentIndex()),
            fixed_seed=self.fixed_seed.value(),
            use_control_rig=self.use_control_rig.isChecked(),
            root_path=self.root_path.currentData(),
        )

    def _form(self) -> QGridLayout:
        form = QGridLayout()
        form.setColumnStretch(1, 1)
        form.setHorizontalSpacing(16)
        for heading, fields in _SECTIONS.items():
            form.addWidget(theme.label(heading, "header"), form.rowCount(), 0, 1, 2)
            for field in fields:
                option, row = TRACK_OPTIONS[field], form.rowCount()
                label = theme.label(option.label)
                label.setIndent(8)
                control: QWidget = getattr(self, field)
                control.setAccessibleName(option.label)
                for column, widget in enumerate((label, control)):
                    widget.setToolTip(theme.tip(option.tip))
                    form.addWidget(widget, row, column)
        return form


def _choice(labels: Mapping[str, str], chosen: str) -> QComboBox:
    """A choice that has gone from the project stays in the list, so that OK does not change it unasked."""
    box = QComboBox()
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(48)
    missing = {chosen: f"Missing: {chosen}"} if chosen and chosen not in labels else {}
    for path, label in {"": "None", **missing, **labels}.items():
        box.addItem(label, path)
        box.setItemData(box.count() - 1, theme.tip(path), Qt.ItemDataRole.ToolTipRole)
    box.setCurrentIndex(box.findData(chosen))
    return box


def _number(value: int, greatest: int) -> QSpinBox:
    box = QSpinBox()
    box.setRange(0, greatest)
    box.setValue(value)
    return box
