"""The Mocara menu as a popup."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QMenu, QWidget

from mocara.lab import theme


class Entry(Protocol):
    @property
    def label(self) -> str: ...
    @property
    def tip(self) -> str: ...
    @property
    def group(self) -> str: ...
    @property
    def submenu(self) -> str: ...


E = TypeVar("E", bound=Entry)


def popup_menu(entries: Sequence[E], on_chosen: Callable[[E], None], parent: QWidget | None = None) -> QMenu:
    """Opens at the cursor, and returns at once."""
    top = QMenu(parent)
    theme.apply(top)
    menus = {"": top}
    last_group: dict[QMenu, str] = {}
    groups = [entry.group for entry in entries]
    for entry in sorted(entries, key=lambda entry: groups.index(entry.group)):
        if entry.submenu not in menus:
            _separate(top, last_group, entry.group)
            menus[entry.submenu] = top.addMenu(_literal(entry.submenu))
        menu = menus[entry.submenu]
        _separate(menu, last_group, entry.group)
        menu.setToolTipsVisible(True)
        item = menu.addAction(_literal(entry.label))
        item.setToolTip(theme.tip(entry.tip))
        item.triggered.connect(lambda _checked=False, entry=entry: on_chosen(entry))
    if top.isEmpty():
        top.addAction("Select a character in Sequencer").setEnabled(False)
    top.popup(QCursor.pos())
    return top


def _separate(menu: QMenu, last_group: dict[QMenu, str], group: str) -> None:
    if last_group.get(menu, group) != group:
        menu.addSeparator()
    last_group[menu] = group


def _literal(text: str) -> str:
    return text.replace("&", "&&")
