"""A row of the one table behind the console, every menu and the hotkey's popup."""

import os
from collections.abc import Callable
from enum import Enum, auto
from importlib import import_module
from typing import Any, NamedTuple

from mocara.editor import dispatcher, log
from mocara.editor.dispatcher import Steps


class Place(Enum):
    SEQUENCER = auto()  # the toolbar, the time ruler, keys, and the hotkey's popup
    ACTOR = auto()
    SKELETAL_MESH = auto()
    ANIM_SEQUENCE = auto()
    WINDOW = auto()


class Action(NamedTuple):
    name: str  # in the console, after `Mocara.`
    label: str
    tip: str
    make_task: Callable[..., Steps[Any]]  # gets no arguments from a menu, and raises TypeError for the wrong ones
    usage: str = ""  # needed only if there are arguments
    group: str = ""  # the heading of its section in a menu
    submenu: str = ""
    places: frozenset[Place] = frozenset()  # none is the console only
    is_offered: Callable[[], bool] = lambda: True  # runs on every frame while a menu is open

    def start(self, *arguments: object, **keywords: object) -> None:
        try:
            dispatcher.start(self.make_task(*arguments, **keywords))
        except TypeError:
            log.warn(f"Usage: {self.usage or f'py Mocara.{self.name}'}")
        except Exception as error:
            log.fail(dispatcher.explained(error))

    def shows(self) -> bool:
        """An exception here would be logged again on every frame."""
        try:
            return self.is_offered()
        except Exception:
            return False


def in_project(module: str, function: str, *arguments: object) -> Steps[Any]:
    """Runs `function(project, *arguments)` of a module under `editor`, which can be imported only with the packages."""
    from mocara.editor.project import open_project

    project = yield from open_project()
    return (yield from getattr(import_module(f"mocara.editor.{module}"), function)(project, *arguments))


def typed_text(value: object) -> str:
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not (isinstance(text, str) and text.strip()):
        raise TypeError
    return text
