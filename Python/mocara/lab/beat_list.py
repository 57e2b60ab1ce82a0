"""An editor for each of the brief's beats."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from mocara.lab import theme
from mocara.lab.beat_editor import BeatEditor
from mocara.lab.briefing import Briefing
from mocara.lab.widgets import button, column, row

# An editor takes 5 ms to make and style, so many are added over several turns. The pause lets Unreal tick in between.
_EDITORS_A_TURN, _PAUSE_MS = 3, 5
_UNDO_LABELS = {"prompt": "Typing", "seconds": "Duration", "left_hand": "Hand Pose", "right_hand": "Hand Pose"}


class BeatList(QWidget):
    entered = Signal()
    selected = Signal(QWidget)  # an editor, to scroll to

    def __init__(self, briefing: Briefing) -> None:
        super().__init__()
        self._briefing = briefing
        self.editors: list[BeatEditor] = []
        self._wanted: int | None = None  # the beat to select once it has an editor
        self._column = column()
        self._column.setSpacing(10)
        tip = "Add a timed beat after the last."
        self.add_segment = button("+ Segment", tip, lambda: briefing.add_beat(len(briefing.brief.beats)))
        self.total = theme.label(role="dim")
        self.setLayout(column(self._column, row(self.add_segment, None, self.total)))
        theme.set_role(self, "panel")
        self._filling = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._filling.timeout.connect(self._show)
        briefing.changed.connect(self._show)
        briefing.beat_selected.connect(self._select)
        self._show()

    def _show(self) -> None:
        brief = self._briefing.brief
        count = len(brief.beats)
        for _ in range(min(count - len(self.editors), _EDITORS_A_TURN)):
            self._add_editor()
        while len(self.editors) > count:
            (spare := self.editors.pop()).blockSignals(True)
            spare.hide()
            spare.deleteLater()
        for editor, beat in zip(self.editors, brief.beats, strict=False):
            editor.show_beat(beat, alone=count == 1)
        for fixed in (self.add_segment, *(editor.seconds for editor in self.editors)):
            fixed.setEnabled(brief.edit is None)
        self.total.setText(f"{count} beats, {brief.seconds:.4g} s" if count > 1 else "")
        if len(self.editors) < count:
            self._filling.start()
        if self._wanted is not None:
            self._select(min(self._wanted, count - 1))

    def _select(self, index: int) -> None:
        self._wanted = None if index < len(self.editors) else index
        if self._wanted is None:
            editor = self.editors[index]
            if not editor.prompt.toPlainText():
                editor.prompt.setFocus()
            self.selected.emit(editor)

    def _add_editor(self) -> None:
        index, editor = len(self.editors), BeatEditor()

        def edited(field: str, value: object) -> None:
            self._briefing.edit(_UNDO_LABELS[field], lambda b: b.with_beat(index, **{field: value}), (field, index))

        editor.edited.connect(edited)
        editor.removed.connect(lambda: self._briefing.remove_beat(index))
        editor.prompt.entered.connect(self.entered)
        if self.editors:
            self.setTabOrder(self.editors[-1].remove, editor)
        self.editors.append(editor)
        self._column.addWidget(editor)
