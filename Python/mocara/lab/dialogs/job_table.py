"""The Monitor's table: a row for each generation, newest first."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from mocara.authoring.forms.dialog_words import SEED_HELP
from mocara.authoring.forms.job_row import JobRow
from mocara.lab import theme

Index = QModelIndex | QPersistentModelIndex
HEADINGS = ("Character", "Prompt", "Progress", "Seed", "Time", "Model", "Pins")
PROGRESS, PINS = HEADINGS.index("Progress"), HEADINGS.index("Pins")
_TOP = QModelIndex()
_STATUS_COLOURS = {"done": theme.SUCCESS, "failed": theme.ERROR, "cancelled": theme.TEXT_DIM}


class _Shown(NamedTuple):
    job: JobRow
    cells: tuple[str, ...]
    fraction: float | None  # while it runs


class JobTable(QAbstractTableModel):
    """Other threads change the jobs, so this shows them as they were at the last `refresh`."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: list[_Shown] = []

    def refresh(self, oldest_first: Sequence[JobRow]) -> None:
        jobs = set(oldest_first)
        for row in reversed(range(len(self._shown))):
            if self._shown[row].job not in jobs:
                self.beginRemoveRows(_TOP, row, row)
                del self._shown[row]
                self.endRemoveRows()
        for row, shown in enumerate(self._shown):
            if (now := _as_shown(shown.job)) != shown:
                self._shown[row] = now
                self.dataChanged.emit(self.index(row, 0), self.index(row, PINS))
        known = {shown.job for shown in self._shown}
        if new := [_as_shown(job) for job in reversed(oldest_first) if job not in known]:
            self.beginInsertRows(_TOP, 0, len(new) - 1)
            self._shown[:0] = new
            self.endInsertRows()

    def job(self, row: int) -> JobRow:
        return self._shown[row].job

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self._shown)

    def columnCount(self, parent: Index = _TOP) -> int:
        return len(HEADINGS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        return HEADINGS[section] if role == _DISPLAY and orientation == Qt.Orientation.Horizontal else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role not in _ROLES:
            return None
        (job, cells, fraction), column = self._shown[index.row()], index.column()
        if role == _COLOUR:
            missed = theme.WARNING if job.missed_pins else None
            colour = {PROGRESS: _STATUS_COLOURS.get(job.status), PINS: missed}.get(column)
            return colour and QColor(colour)
        return cells[column] if role == _DISPLAY else fraction if role == _FRACTION else theme.tip(_tip(job))


# As plain numbers, since a view asks for seven roles of every cell that it paints.
_DISPLAY, _COLOUR, _FRACTION, _TIP = _ROLES = tuple(
    Qt.ItemDataRole[name].value for name in ("DisplayRole", "ForegroundRole", "UserRole", "ToolTipRole")
)


class ProgressCell(QStyledItemDelegate):
    """A thin bar under the text of a job that is running."""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        if (fraction := index.data(_FRACTION)) is not None:
            bar = QRectF(option.rect).adjusted(4, option.rect.height() - 5, -4, -2)
            painter.fillRect(bar, QColor(theme.INPUT))
            bar.setWidth(bar.width() * min(max(fraction, 0), 1))
            painter.fillRect(bar, QColor(theme.ACCENT_HOVER))


def details(job: JobRow) -> str:
    """All that its cells have no room for."""
    draft = "Made by the built-in draft model, whose motion is only a draft." if job.draft else ""
    return "\n".join(filter(None, (job.stage, *job.missed_pins, draft)))


def _tip(job: JobRow) -> str:
    seed = "" if job.seed is None else f"Seed {job.seed}. {SEED_HELP}"
    return "\n".join(filter(None, (seed, job.prompt[:500], details(job)[:1000])))


def _as_shown(job: JobRow) -> _Shown:
    running = job.status == "running"
    if not running:
        progress = job.status.capitalize()
    elif job.cancelled.is_set() and job.can_cancel:
        progress = "Cancelling"
    else:
        progress = f"{job.stage}  {job.progress:.0%}" if job.progress else job.stage
    pins = "" if job.worst_pin_cm is None else f"within {max(job.worst_pin_cm, 0.1):.1f} cm"
    if job.missed_pins:
        pins = f"{len(job.missed_pins)} missed, {pins}".rstrip(", ")
    cells = (
        *(job.character, job.prompt[:200].replace("\n", " "), progress),
        *("" if job.seed is None else str(job.seed), f"{job.seconds:.1f} s", job.model, pins),
    )
    return _Shown(job, cells, job.progress if running else None)
