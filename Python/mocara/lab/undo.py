"""The Lab's one undo stack. QUndoStack cannot drop the steps of a take that is no longer shown, and keep the rest."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

T = TypeVar("T")


@dataclass(frozen=True)
class _Step:
    label: str
    before: Any
    after: Any
    apply: Callable[[Any], None]


class UndoStack(QObject):
    changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._done: list[_Step] = []
        self._undone: list[_Step] = []
        self._merging: Hashable | None = None

    @property
    def undo_label(self) -> str | None:
        return self._done[-1].label if self._done else None

    @property
    def redo_label(self) -> str | None:
        return self._undone[-1].label if self._undone else None

    def push(self, label: str, before: T, after: T, apply: Callable[[T], None], merge: Hashable | None = None) -> None:
        """Record a change that has been made. Changes in a row with the same `merge` are one step."""
        if before == after:
            return
        step = _Step(label, before, after, apply)
        if merge is not None and merge == self._merging:
            step = replace(step, before=self._done.pop().before)
        self._undone.clear()
        self._merging = None
        if step.before != step.after:
            self._done.append(step)
            self._merging = merge
        self.changed.emit()

    def undo(self) -> None:
        if step := self._carry(self._done, self._undone):
            step.apply(step.before)
            self.changed.emit()

    def redo(self) -> None:
        if step := self._carry(self._undone, self._done):
            step.apply(step.after)
            self.changed.emit()

    def forget(self, apply: Callable[[Any], None]) -> None:
        """Drop the steps that were pushed with this function."""
        for steps in (self._done, self._undone):
            steps[:] = [step for step in steps if step.apply != apply]
        self._merging = None
        self.changed.emit()

    def _carry(self, source: list[_Step], target: list[_Step]) -> _Step | None:
        self._merging = None
        if not source:
            return None
        target.append(source.pop())
        return target[-1]
