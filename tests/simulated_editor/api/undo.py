"""Transactions. Neither an exception nor `cancel()` takes a change back."""

from tests.simulated_editor import process
from tests.simulated_editor.boundary import Wrapper

__all__ = ["ScopedEditorTransaction"]


class ScopedEditorTransaction(Wrapper):
    def __init__(self, desc):
        process.check_thread()

    def __enter__(self):
        process.editor.history.begin()
        return self

    def __exit__(self, type, value, traceback):
        process.editor.history.end()
        return False

    def cancel(self):
        process.editor.history.cancel()
