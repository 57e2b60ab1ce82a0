"""Asking where a take is to be saved: an asset in the editor, and a file outside it."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QFormLayout, QLineEdit, QWidget

from mocara.lab import theme
from mocara.lab.dialogs.frame import Dialog
from mocara.lab.widgets import open_once
from mocara.runtime.settings import CONTENT_FOLDER

CLIP_FILTERS = ("glTF animation (*.glb)", "BVH (*.bvh)", "NumPy (*.npz)", "Animated GIF (*.gif)", "Pose sheet (*.png)")
MOTION_FILES = "Motion (*.bvh *.npz)"
SHOT_LISTS = "Shot lists (*.csv *.tsv *.txt)"
_SUGGESTED_WORDS = 5


def suggested_name(prompt: str) -> str:
    """`A person walks forward` gives `Walks_Forward`."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?i)^\s*(an?|the) (person|man|woman|character)\b", "", prompt))
    return "_".join(word.capitalize() for word in words[:_SUGGESTED_WORDS])[:60] or "Take"


def ask_file(parent: QWidget, title: str, start: Path, filters: Sequence[str], then: Callable[[Path], None]) -> None:
    """A file to write. One that exists is replaced only if the user says so."""

    def use_suffix(chosen: str) -> None:
        dialog.setDefaultSuffix(chosen.rpartition("*.")[2].rstrip(")"))

    dialog = QFileDialog(parent, title, str(start.parent))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(filters)
    dialog.selectFile(start.name)
    use_suffix(filters[0])
    dialog.filterSelected.connect(use_suffix)
    dialog.fileSelected.connect(lambda name: then(Path(name)))
    open_once(dialog)


def ask_existing_file(parent: QWidget, title: str, folder: Path, kinds: str, then: Callable[[Path], None]) -> None:
    dialog = QFileDialog(parent, title, str(folder), kinds)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.fileSelected.connect(lambda name: then(Path(name)))
    open_once(dialog)


class AssetDialog(Dialog):
    def __init__(self, folder: str, name: str, parent: QWidget) -> None:
        super().__init__("Save Animation As", "Save", parent=parent)
        self.folder, self.name = QLineEdit(folder), QLineEdit(name)
        self.problem = theme.label(role="error", wrap=True)
        form = QFormLayout()
        form.addRow("Name", self.name)
        form.addRow("Folder", self.folder)
        self.column.addLayout(form)
        self.column.addWidget(self.problem)
        for field in (self.name, self.folder):
            field.textChanged.connect(self._check)
        self.setMinimumWidth(440)
        self.name.selectAll()
        self.name.setFocus()
        self._check()

    @property
    def path(self) -> str:
        return f"{self.folder.text().strip().rstrip('/')}/{self.name.text().strip()}"

    def _check(self) -> None:
        problem = ""
        if not re.fullmatch(r"[\w+-]{1,100}", self.name.text().strip()):
            problem = "A name has up to 100 letters, digits and underscores, and no spaces."
        elif not CONTENT_FOLDER.fullmatch(self.folder.text().strip()):
            problem = "Give a content folder, such as /Game/Animations."
        self.problem.setText(problem)
        self.accept_button.setEnabled(not problem)
