"""The Mocara Monitor."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QHeaderView, QPlainTextEdit, QTableView, QVBoxLayout, QWidget

from mocara.authoring.forms.job_row import JobRow
from mocara.lab import theme
from mocara.lab.dialogs.job_table import HEADINGS, PROGRESS, JobTable, ProgressCell, details
from mocara.lab.widgets import button, row

_REFRESH_MS = 200
_WIDTHS_PX = {"Character": 130, "Progress": 170, "Seed": 90, "Time": 60, "Model": 150, "Pins": 160}
_NO_JOBS = "No generations yet. Select a character in Sequencer and choose Generate with Kimodo from the Mocara menu."


class Monitor(QWidget):
    """Reads `jobs`, oldest first, on a timer. The buttons act on the selected one, and each new job is selected."""

    def __init__(self, jobs: Sequence[JobRow], open_in_lab: Callable[[JobRow], None]) -> None:
        super().__init__()
        theme.apply(self)
        theme.set_role(self, "panel")
        self.setWindowTitle("Mocara Monitor")
        self._jobs, self._open_in_lab = jobs, open_in_lab
        self.model = JobTable()
        self.model.setParent(self)
        self.table = _table(self.model)
        self.details = QPlainTextEdit(readOnly=True)
        self.details.setFixedHeight(62)

        self.cancel_button = button("Cancel", "Stop this generation. Nothing is imported.", self._cancel)
        self.seed_button = button("Use this seed", "Make it the Fixed Seed of its track.", self._use_seed)
        self.lab_button = button("Open in Lab", "Look at this take and refine it.", self._open)
        column = QVBoxLayout(self)
        column.addWidget(self.table, 1)
        column.addWidget(self.details)
        column.addLayout(row(None, self.cancel_button, self.seed_button, self.lab_button))
        self.resize(1040, 320)

        self.model.rowsInserted.connect(self._select_newest)
        self.table.selectionModel().selectionChanged.connect(self._show_selected)
        self.table.doubleClicked.connect(self.lab_button.click)
        self._timer = QTimer(self, interval=_REFRESH_MS)
        self._timer.timeout.connect(self.refresh)

    @property
    def selected(self) -> JobRow | None:
        rows = self.table.selectionModel().selectedRows()
        return self.model.job(rows[0].row()) if rows else None

    def refresh(self) -> None:
        self.model.refresh(list(self._jobs))
        self._show_selected()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()
        self._timer.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()

    def _select_newest(self) -> None:
        self.table.selectRow(0)

    def _show_selected(self) -> None:
        job = self.selected
        self.cancel_button.setEnabled(bool(job and job.can_cancel and not job.cancelled.is_set()))
        self.seed_button.setEnabled(bool(job and job.use_seed and job.seed is not None))
        self.lab_button.setEnabled(bool(job and job.record))
        text = details(job) if job else "" if self._jobs else _NO_JOBS
        if text != self.details.toPlainText():  # setting it would drop the user's selection
            self.details.setPlainText(text)

    def _cancel(self) -> None:
        if job := self.selected:
            job.cancelled.set()
            self.refresh()

    def _use_seed(self) -> None:
        if (job := self.selected) and job.use_seed:
            job.use_seed()

    def _open(self) -> None:
        if job := self.selected:
            self._open_in_lab(job)


def _table(model: JobTable) -> QTableView:
    table = QTableView()
    table.setModel(model)
    table.setItemDelegateForColumn(PROGRESS, ProgressCell(table))
    table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    table.setTabKeyNavigation(False)
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.verticalHeader().hide()
    table.verticalHeader().setDefaultSectionSize(28)
    header = table.horizontalHeader()
    header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
    header.setHighlightSections(False)
    header.setMinimumSectionSize(60)
    for column, heading in enumerate(HEADINGS):
        if heading in _WIDTHS_PX:
            header.resizeSection(column, _WIDTHS_PX[heading])
        else:
            header.setSectionResizeMode(column, QHeaderView.ResizeMode.Stretch)
    return table
