"""A list of takes as cards: a picture, a title, two lines and a star. Pictures are drawn only for the rows in sight."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from mocara.lab import theme
from mocara.lab.background import Background
from mocara.lab.viewport.thumbnail import thumbnail
from mocara.motion.formats import read_clip

_PICTURE_PX = QSize(64, 48)
_PAD_PX = 3
_CHECK_PX = 22
_STAR_PX = 14
_KEPT_PICTURES = 300


class Card(NamedTuple):
    file: Path  # the clip to draw
    title: str
    lines: tuple[str, str]
    tip: str
    starred: bool = False
    checked: bool | None = None  # None has no box


class CardList(QListWidget):
    def __init__(self, background: Background) -> None:
        super().__init__()
        self.cards: list[Card] = []
        self.empty_text = ""
        self.pictures: dict[Path, QImage] = {}
        self._background = background
        self._drawing = False
        self.setItemDelegate(_CardPainter(self))
        self.setUniformItemSizes(True)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.setMinimumHeight(_PICTURE_PX.height() + 2 * _PAD_PX)

    def show_cards(self, cards: Sequence[Card], current: int) -> None:
        """Rows are reused, so the list stays where it is scrolled to."""
        self.blockSignals(True)
        while self.count() > len(cards):
            self.takeItem(self.count() - 1)
        shown, self.cards = self.cards, list(cards)
        for place, card in enumerate(cards):
            if place >= len(shown) or card != shown[place] or card.checked is not None:
                item = self.item(place) or QListWidgetItem(self)
                item.setData(Qt.ItemDataRole.AccessibleTextRole, card.title)
                item.setToolTip(theme.tip(card.tip))
                state = Qt.CheckState.Checked if card.checked else Qt.CheckState.Unchecked
                item.setData(Qt.ItemDataRole.CheckStateRole, None if card.checked is None else state)
        self.setCurrentRow(current)
        self.blockSignals(False)
        self.viewport().update()

    def picture(self, file: Path) -> QImage | None:
        """One is drawn at a time. Its arrival repaints the list, which asks for the next."""
        if file not in self.pictures and not self._drawing:
            self._drawing = True
            size_px = (_PICTURE_PX * self.devicePixelRatioF()).toTuple()
            self._background.run(
                lambda: thumbnail(read_clip(file), size_px),
                partial(self._drawn, file),
                lambda _: self._drawn(file, QImage()),  # opening the take says why
            )
        return self.pictures.get(file)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.cards:
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(theme.TEXT_DIM))
                area = self.viewport().rect().adjusted(16, 0, -16, 0)
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.empty_text)

    def _drawn(self, file: Path, picture: QImage) -> None:
        self._drawing, self.pictures[file] = False, picture
        if len(self.pictures) > _KEPT_PICTURES:
            del self.pictures[next(iter(self.pictures))]
        self.viewport().update()


class _CardPainter(QStyledItemDelegate):
    def __init__(self, cards: CardList) -> None:
        super().__init__(cards)
        self._list = cards

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(_PICTURE_PX.width(), _PICTURE_PX.height() + 2 * _PAD_PX)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().paint(painter, option, index)
        card = self._list.cards[index.row()]
        area = option.rect.adjusted(_PAD_PX + _CHECK_PX * (card.checked is not None), _PAD_PX, -6, -_PAD_PX)
        painter.save()
        painter.fillRect(frame := QRect(area.topLeft(), _PICTURE_PX), QColor(theme.INPUT))
        if (picture := self._list.picture(card.file)) is not None:
            painter.drawImage(frame, picture)
        area.setLeft(frame.right() + 8)
        line = QRect(area.left(), area.top(), area.width(), area.height() // 3)
        if card.starred:
            theme.icon("starred").paint(painter, QRect(line.right() - _STAR_PX, line.top(), _STAR_PX, _STAR_PX))
        selected = bool(option.state & QStyle.StateFlag.State_Selected)
        for place, text in enumerate((card.title, *card.lines)):
            font = QFont(option.font)
            font.setPixelSize(11 if place else 12)
            painter.setFont(font)
            painter.setPen(QColor((theme.TEXT if selected else theme.TEXT_DIM) if place else theme.TEXT_BRIGHT))
            room_px = line.width() - (_STAR_PX + 4 if card.starred and not place else 0)
            fitted = painter.fontMetrics().elidedText(
                " ".join(text[:300].split()), Qt.TextElideMode.ElideRight, room_px
            )
            painter.drawText(line.translated(0, place * line.height()), Qt.AlignmentFlag.AlignVCenter, fitted)
        painter.restore()
