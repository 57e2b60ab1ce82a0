"""Every finished generation in the output folder, newest first, with a search."""

import re
import sys
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from PySide6.QtCore import QPoint, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from mocara.authoring.history import MAX_PAGE, read_history
from mocara.authoring.records import curation
from mocara.lab import theme
from mocara.lab.card_list import Card, CardList
from mocara.lab.context import Context
from mocara.lab.library import Library
from mocara.lab.provenance import model_name
from mocara.lab.widgets import Line, button, column, confirm, icon_button, popup, row

_SEARCH_PAUSE_MS = 120


@dataclass(frozen=True)
class _Entry:
    job_id: str
    record: Path
    indices: list[int]
    stars: frozenset[int]
    card: Card


class HistoryPanel(QWidget):
    def __init__(self, context: Context, library: Library) -> None:
        super().__init__()
        self._context, self._library = context, library
        self._entries: list[_Entry] = []
        self._total, self._limit = 0, MAX_PAGE
        self._asked: object = None  # the search that is on its way
        self.search = QLineEdit(placeholderText="Search prompts", clearButtonEnabled=True)
        self.search.addAction(theme.icon("search"), QLineEdit.ActionPosition.LeadingPosition)
        self.search.textChanged.connect(self._search_soon)
        self.search.returnPressed.connect(lambda: self._load() if self.is_current else None)
        self.starred_only = icon_button("star", "Only generations with a starred take", self._search_soon)
        self.starred_only.setCheckable(True)
        self.refresh_button = icon_button("refresh", "Refresh History", self.refresh)
        self.list = CardList(context.background)
        self.list.currentRowChanged.connect(self._show_choice)
        self.list.itemActivated.connect(self._load)
        self.list.customContextMenuRequested.connect(self._show_menu)
        self.list.verticalScrollBar().valueChanged.connect(self._fetch_more)
        self.load_saved = button("Load Saved", "Put back its beats and controls, and load the take.", self._load)
        self.take = QComboBox()
        self.take.setToolTip("Which of its takes to load.")
        self.count = Line("dim")
        self.delete = icon_button("delete", "Delete this generation and its files", self._ask_to_delete)
        self._pause = QTimer(self, singleShot=True, interval=_SEARCH_PAUSE_MS)
        self._pause.timeout.connect(self.refresh)
        top = row(self.search, self.starred_only, self.refresh_button, margin_px=6)
        top.setSpacing(2)
        bottom = column(row(self.load_saved, self.take, None, self.delete), self.count, margin_px=8)
        self.setLayout(layout := column(top, self.list, bottom))
        layout.setSpacing(0)
        theme.set_role(self, "panel")
        context.history_changed.connect(lambda: self.refresh() if self.isVisible() else None)
        self._show_choice()

    @property
    def is_current(self) -> bool:
        return self._asked is None and not self._pause.isActive()

    def refresh(self) -> None:
        query = self._context.host.output_dir, self.search.text(), self.starred_only.isChecked(), self._limit
        self._asked = asked = object()
        self._context.background.run(
            lambda: _read(*query), lambda found: self._show(*found) if asked is self._asked else None
        )

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def _search_soon(self) -> None:
        self._limit = MAX_PAGE
        self._pause.start()

    def _fetch_more(self, position: int) -> None:
        bar = self.list.verticalScrollBar()
        if position >= bar.maximum() - bar.pageStep() and self._limit == len(self._entries) < self._total:
            self._limit *= 2
            self.refresh()

    def _show(self, entries: list[_Entry], total: int, skipped: int) -> None:
        chosen = self._chosen()
        place = next((place for place, entry in enumerate(entries) if chosen and entry.job_id == chosen.job_id), 0)
        self._asked, self._entries, self._total = None, entries, total
        filtered = self.search.text().strip() or self.starred_only.isChecked()
        self.list.empty_text = "Nothing matches." if filtered else "Each generation is listed here."
        self.list.show_cards([entry.card for entry in entries], place if entries else -1)
        left_out = f". {skipped:,} skipped: mocara history says why" if skipped else ""
        self.count.say(f"{total:,} generation{'s' * (total != 1)}{left_out}", "warning" if skipped else "dim")
        if self._chosen() != chosen:
            self._show_choice()

    def _chosen(self) -> _Entry | None:
        return self._entries[place] if (place := self.list.currentRow()) >= 0 else None

    def _show_choice(self) -> None:
        self.take.clear()
        self.take.addItem("Best take")
        if entry := self._chosen():
            for index in entry.indices:
                self.take.addItem(f"Take {index + 1}{' ★' * (index in entry.stars)}", index)
            if entry.stars:
                self.take.setCurrentIndex(max(self.take.findData(min(entry.stars)), 0))
        for widget in (self.load_saved, self.take, self.delete):
            widget.setEnabled(entry is not None)

    def _load(self) -> None:
        if entry := self._chosen():
            self._library.open_record(entry.record, self.take.currentData(), importing=True)

    def _ask_to_delete(self) -> None:
        if entry := self._chosen():
            count, stars = len(entry.indices), len(entry.stars)
            question = (
                f"Delete “{entry.card.title[:80]}”, with its {count} take{'s' * (count != 1)}"
                f"{f' ({stars} starred)' * bool(stars)}, pose keys and files?\n\n"
                "This cannot be undone. What was saved or imported from it stays."
            )
            confirm(
                self, "Delete Generation", question, "Delete", lambda: self._library.delete_generation(entry.job_id)
            )

    def _show_menu(self, at: QPoint) -> None:
        if self.list.itemAt(at):
            popup(
                self, self.list.viewport().mapToGlobal(at), {"Load Saved": self._load, "Delete…": self._ask_to_delete}
            )


def _read(folder: Path, search: str, starred_only: bool, limit: int) -> tuple[list[_Entry], int, int]:
    """The first entries, how many there are in all, and how many records were skipped."""
    starred = curation.starred_jobs(folder)
    page = read_history(folder, search, 0, sys.maxsize if starred_only else limit)
    takes = [take for take in page["takes"] if not starred_only or take["job_id"] in starred]
    entries = [_entry(folder, take, take["job_id"] in starred) for take in takes[:limit]]
    return entries, len(takes) if starred_only else page["total"], page["skipped"]


def _entry(folder: Path, take: dict[str, Any], has_stars: bool) -> _Entry:
    clips = {int(named[1]) - 1: name for name in take["files"] if (named := re.search(r"_c(\d\d)\.npz$", name))}
    stars = curation.read_stars(folder, take["job_id"]) if has_stars else frozenset()
    when, count = datetime.fromisoformat(take["created_utc"]).astimezone(), take["candidate_count"]
    lines = (
        f"{take['seconds']:.3g} s, {count} take{'s' * (count != 1)}, seed {take['seed']}",
        f"{when:%Y-%m-%d %H:%M}, {model_name(take['model'], take['draft'])}",
    )
    picture = clips.get(min(stars or clips, default=0), take["files"][0])
    card = Card(folder / picture, take["prompt"] or "No prompt", lines, take["prompt"][:1000], bool(stars))
    return _Entry(take["job_id"], folder / take["record"], sorted(clips), stars, card)
