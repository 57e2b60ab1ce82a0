"""The takes of a generation: choosing, comparing, starring and deleting them, and the chosen one's provenance."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QListWidgetItem, QWidget

from mocara.lab import provenance, theme
from mocara.lab.card_list import Card, CardList
from mocara.lab.context import Context
from mocara.lab.library import Library
from mocara.lab.take_ref import TakeRef
from mocara.lab.takes import Takes
from mocara.lab.widgets import button, column, confirm, icon_button, popup, row


class TakesPanel(QWidget):
    def __init__(self, context: Context, takes: Takes, library: Library) -> None:
        super().__init__()
        self._context, self._takes, self._library = context, takes, library
        self.list = CardList(context.background)
        self.list.empty_text = "Takes appear here, best first."
        self.list.currentRowChanged.connect(self._choose)
        self.list.itemChanged.connect(self._tick)
        self.list.itemDoubleClicked.connect(self._load)
        self.list.customContextMenuRequested.connect(self._show_menu)
        tip = "Import this take into the project." if context.in_editor else "Show this take alone, to pose or save it."
        self.load = button("Load", tip, self._load)
        self.compare = button("Compare", "Play up to four takes side by side. Tick those to show.")
        self.compare.setCheckable(True)
        self.compare.clicked.connect(takes.compare)
        self.star = icon_button("star", "Star this take", self.toggle_star)
        self.delete = icon_button("delete", "Delete this take and its files", self.ask_to_delete)
        self.provenance = theme.label(role="dim", wrap=True)
        self.provenance.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.why = theme.label(wrap=True)
        buttons = row(self.load, self.compare, None, self.star, self.delete)
        self.setLayout(layout := column(self.list, column(self.why, self.provenance, buttons, margin_px=8)))
        layout.setSpacing(0)
        layout.setStretch(0, 1)
        theme.set_role(self, "panel")
        takes.changed.connect(self._show)
        self._show()

    def toggle_star(self) -> None:
        if ref := self._recorded():
            self._library.set_star(ref, not self._library.is_starred(ref))

    def ask_to_delete(self) -> None:
        if ref := self._recorded():
            question = (
                f"Delete {ref.full_title} and its files?\n\n"
                "This cannot be undone. What was saved or imported from it stays."
            )
            confirm(self, "Delete Take", question, "Delete", lambda: self._library.delete(ref))

    def _recorded(self) -> TakeRef | None:
        take = self._takes.chosen
        return take.ref if take and take.ref.is_in_history else None

    def _choose(self, place: int) -> None:
        if place >= 0:
            self._context.say("")
            self._takes.choose(self._takes.listed[place])

    def _tick(self, item: QListWidgetItem) -> None:
        self._takes.set_compared(self._takes.listed[self.list.row(item)], item.checkState() == Qt.CheckState.Checked)

    def _load(self) -> None:
        if (place := self.list.currentRow()) >= 0 and not (ref := self._takes.listed[place]).is_preview:
            self._takes.choose(ref, self._library.load, alone=True)

    def _show_menu(self, at: QPoint) -> None:
        if self.list.itemAt(at) and (ref := self._recorded()):
            star = "Remove Star" if self._library.is_starred(ref) else "Star"
            entries = {"Load": self._load, star: self.toggle_star, "Delete…": self.ask_to_delete}
            popup(self, self.list.viewport().mapToGlobal(at), entries)

    def _show(self) -> None:
        takes, chosen, recorded = self._takes, self._takes.chosen, self._recorded()
        self.list.show_cards(list(map(self._card, takes.listed)), takes.listed.index(chosen.ref) if chosen else -1)
        self.load.setEnabled(chosen is not None and not chosen.ref.is_preview)
        self.compare.setEnabled(len(takes.listed) > 1 or takes.comparing)
        self.compare.setChecked(takes.comparing)
        self.star.setIcon(theme.icon("starred" if recorded and self._library.is_starred(recorded) else "star"))
        self.star.setEnabled(recorded is not None)
        self.delete.setEnabled(recorded is not None)
        self.provenance.setText(provenance.summary(chosen) if chosen else "")
        self.provenance.setToolTip(theme.tip(provenance.details(chosen)) if chosen else "")
        rank = chosen.ref.candidate.rank if chosen and chosen.ref.candidate else None
        self.why.setText(rank.why if rank else "")
        self.why.setVisible(rank is not None)
        self.provenance.setVisible(chosen is not None)

    def _card(self, ref: TakeRef) -> Card:
        checked = any(take.ref is ref for take in self._takes.shown) if self._takes.comparing else None
        title = self._takes.title(ref)
        if ref.record is None or ref.candidate is None:
            return Card(ref.file, title, (str(ref.file.parent), ""), str(ref.file), checked=checked)
        facts, remark = f"Seed {ref.candidate.seed}", "Rough, and not kept" if ref.is_preview else ref.record.prompt
        if (rank := ref.candidate.rank) and ref is not self._takes.before:
            facts = f"Ranked {rank.place} of {ref.record.request.candidate_count}, seed {ref.candidate.seed}"
            remark = f"Skate {rank.figures.skate_cm_s:.1f} cm/s, jitter {rank.figures.jitter_m_s2:.1f} m/s²"
        tip = "\n".join([ref.record.prompt, *([f"On {rank.on}: {rank.why}"] if rank else [])])
        return Card(ref.file, title, (facts, remark), tip, self._library.is_starred(ref), checked)
