"""The undo buffer. It restores only objects that were `modify()`-ed inside a transaction."""

from copy import copy


class History:
    def __init__(self):
        self.depth = 0
        self._open = {}
        self._steps = []

    def record(self, changed):
        if self.depth:
            self._open.setdefault(changed, {name: _snapshot(value) for name, value in vars(changed).items()})
        return bool(self.depth)

    def begin(self):
        self.depth += 1

    def cancel(self):
        self._open = {}

    def end(self):
        self.depth -= 1
        if not self.depth and self._open:
            self._steps.append(self._open)
            self._open = {}

    def clear(self):
        self._steps = []

    def undo(self):
        for changed, state in (self._steps.pop() if self._steps else {}).items():
            changed.__dict__ = state


def _snapshot(value):
    return copy(value) if isinstance(value, list | dict) else value
