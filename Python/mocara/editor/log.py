"""Mocara's lines in the Output Log. Game thread only."""

from collections.abc import Iterator
from contextlib import contextmanager

import unreal

_listeners: dict[object, list[str]] = {}


def say(text: str) -> None:
    unreal.log(_marked(text))


def warn(text: str) -> None:
    unreal.log_warning(_marked(text))
    for heard in _listeners.values():
        heard.append(text)


def fail(text: str) -> None:
    unreal.log_error(_marked(text))


@contextmanager
def warnings() -> Iterator[list[str]]:
    """Those that are logged during the block."""
    try:
        yield _listeners.setdefault(key := object(), [])
    finally:
        del _listeners[key]


def _marked(text: str) -> str:
    """Later lines are indented, so that no prompt can pass for a command that was typed in the console."""
    return "Mocara: " + text.replace("\n", "\n  ")
