"""The undo buffer. It restores only objects that were `modify()`-ed inside a transaction."""

from contextlib import contextmanager
from copy import copy


class History:
    def __init__(self):
        self.depth = 0
        self._open = {}
        self._steps, self._undone = [], []

    def __len__(self):
        return len(self._steps)

    def record(self, changed):
        if self.depth and changed not in self._open:
            self._open[changed] = {name: _snapshot(value) for name, value in vars(changed).items()}
        return bool(self.depth)

    def begin(self):
        self.depth += 1

    def cancel(self):
        self._open = {}

    def end(self):
        self.depth -= 1
        if not self.depth and self._open:
            self._steps.append(self._open)
            self._open, self._undone = {}, []

    @contextmanager
    def step(self, *changed):
        """A transaction of the editor's own."""
        self.begin()
        try:
            for each in changed:
                self.record(each)
            yield
        finally:
            self.end()

    def clear(self):
        self._steps, self._undone = [], []

    def undo(self):
        _swap_last(self._steps, self._undone)

    def redo(self):
        _swap_last(self._undone, self._steps)


def _swap_last(taken_from, put_on):
    if taken_from:
        step = taken_from.pop()
        put_on.append({changed: vars(changed) for changed in step})
        for changed, state in step.items():
            changed.__dict__ = state


def _snapshot(value):
    return copy(value) if isinstance(value, list | dict) else value
