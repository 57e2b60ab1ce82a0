"""A claim about the editor, and how its check ends: by returning what it saw, or by raising."""

import time
from collections.abc import Callable, Generator
from typing import Any, Generic, NamedTuple, TypeVar

from mocara.editor.dispatcher import Steps
from mocara.runtime.errors import MocaraError

Given = TypeVar("Given")

_PATIENCE_S, _PATIENCE_TICKS = 3, 60  # both, since an editor in the background ticks three times a second


class SkippedError(MocaraError):
    """The check cannot be tried here, which says nothing about its claim."""


class Claim(NamedTuple):
    name: str
    words: str
    check: Callable[[Any], Steps[str] | str]

    def tried(self, given: object) -> Steps[str]:
        outcome = self.check(given)
        return (yield from outcome) if isinstance(outcome, Generator) else outcome


class Claims(list[Claim], Generic[Given]):
    """A module's claims, in order. Each check gets a `Given`."""

    def that(self, words: str) -> Callable[[Callable[[Given], Steps[str] | str]], None]:
        return lambda check: self.append(Claim(check.__name__, words, check))


def expect(holds: object, seen: str) -> str:
    if not holds:
        raise MocaraError(seen)
    return seen


def expect_same(found: object, wanted: object) -> str:
    expect(found == wanted, f"Got {found!r}, not {wanted!r}.")
    return f"Got {found!r}."


def comes_true(condition: Callable[[], object]) -> Steps[bool]:
    deadline, ticks = time.monotonic() + _PATIENCE_S, 0
    while not condition():
        if ticks > _PATIENCE_TICKS and time.monotonic() > deadline:
            return False
        ticks += 1
        yield
    return True
