"""A skeleton's bones, to search and pick from."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QLineEdit, QListWidget, QVBoxLayout, QWidget

from mocara.lab import theme
from mocara.lab.wizard.role_tree import role_colour, role_label
from mocara.motion.skeleton import Skeleton
from mocara.retarget.mapping_draft import MappingDraft


class BoneList(QWidget):
    """A row's number is its joint's."""

    joint_changed = Signal()
    activated = Signal()  # by a double-click or Enter

    def __init__(self, skeleton: Skeleton) -> None:
        super().__init__()
        self._names = [name.casefold() for name in skeleton.joint_names]
        self.search, self.rows = QLineEdit(), QListWidget()
        self.search.setPlaceholderText("Search bones")
        self.search.setClearButtonEnabled(True)
        self.rows.setUniformItemSizes(True)
        self.rows.addItems(skeleton.joint_names)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.search)
        layout.addWidget(self.rows)
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self.activated)
        self.rows.itemActivated.connect(self.activated)
        self.rows.currentRowChanged.connect(self.joint_changed)

    @property
    def joint(self) -> int | None:
        return row if (row := self.rows.currentRow()) >= 0 else None

    def select(self, joint: int | None) -> None:
        if joint is not None and self.rows.isRowHidden(joint):
            self.search.clear()
        self.rows.setCurrentRow(-1 if joint is None else joint)

    def show_draft(self, draft: MappingDraft) -> None:
        roles = {joint: role for role, joints in draft.joints.items() for joint in joints}
        for joint, name in enumerate(draft.skeleton.joint_names):
            item, role = self.rows.item(joint), roles.get(joint)
            item.setForeground(QColor(role_colour(role) if role else theme.TEXT_DIM))
            item.setToolTip(theme.tip(f"{name}: {role_label(role)}" if role else name))

    def _filter(self, text: str) -> None:
        """Every word must be in the name. The shortest such name is selected, so that Enter takes it."""
        words = text.casefold().split()
        found = {joint for joint, name in enumerate(self._names) if all(word in name for word in words)}
        for joint in range(len(self._names)):
            self.rows.setRowHidden(joint, joint not in found)
        if words:
            self.select(min(sorted(found), key=lambda joint: len(self._names[joint]), default=None))
