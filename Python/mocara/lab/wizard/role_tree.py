"""Every role with its bones, by part of the body."""

import re

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from mocara.lab import theme
from mocara.retarget.mapping import REQUIRED_ROLES, ROLES
from mocara.retarget.mapping_draft import MappingDraft
from mocara.retarget.roles import FINGERS, SIDES

_ROLE = Qt.ItemDataRole.UserRole
_COLOURS = dict(zip(SIDES, (theme.LEFT, theme.RIGHT), strict=True))


def role_label(role: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", role)


def role_colour(role: str) -> str:
    return _COLOURS.get(_side(role), theme.TEXT_BRIGHT)


def _side(role: str) -> str:
    return next((side for side in SIDES if role.startswith(side)), "")


def _group(role: str) -> str:
    side = _side(role)
    return f"{side} Fingers" if role.removeprefix(side).startswith(FINGERS) else f"{side} Side" if side else "Body"


class RoleTree(QTreeWidget):
    role_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setHeaderLabels(["Role", "Bone"])
        self.setIndentation(12)
        self.setColumnWidth(0, 160)
        self.items: dict[str, QTreeWidgetItem] = {}
        for name in sorted(dict.fromkeys(map(_group, ROLES)), key=lambda name: name.endswith("Fingers")):
            group = QTreeWidgetItem(self, [name])
            group.setFlags(Qt.ItemFlag.ItemIsEnabled)
            group.setForeground(0, QColor(role_colour(name)))
            for role in (role for role in ROLES if _group(role) == name):
                self.items[role] = QTreeWidgetItem(group, [role_label(role.removeprefix(_side(role)))])
                self.items[role].setData(0, _ROLE, role)
            group.setExpanded(not name.endswith("Fingers"))
        self.currentItemChanged.connect(self.role_changed)

    @property
    def role(self) -> str | None:
        return item.data(0, _ROLE) if (item := self.currentItem()) else None

    def select(self, role: str) -> None:
        self.setCurrentItem(self.items[role])

    def show_draft(self, draft: MappingDraft) -> None:
        for role, item in self.items.items():
            bones, needed = ", ".join(draft.names(role)), role in REQUIRED_ROLES
            item.setText(1, bones or ("needed" if needed else "none"))
            item.setToolTip(1, theme.tip(bones))
            item.setForeground(1, QColor(theme.TEXT if bones else theme.WARNING if needed else theme.TEXT_DISABLED))
