"""`Mocara` in the console: `py Mocara.Generate("A person waves")`, and the same command as a line of words."""

import re
from collections.abc import Callable, Sequence

import unreal

from mocara.editor import dispatcher, log
from mocara.editor.action import Action
from mocara.editor.actions import ACTIONS
from mocara.editor.dispatcher import Steps

_NUMBER = re.compile(r"-?[0-9]{1,18}(\.[0-9]*)?|-?\.[0-9]+")


class Console:
    def __getattr__(self, name: str) -> Callable[..., None]:
        """The console prints no values, so naming a command runs it on the next tick, unless it is called first."""
        action = _runnable(name)
        called = False

        def call(*arguments: object, **keywords: object) -> None:
            nonlocal called
            called = True
            action.start(*arguments, **keywords)

        def call_unless_called() -> Steps[None]:
            if not called:
                call()
            yield from ()

        dispatcher.start(call_unless_called())
        return call


def is_commandlet() -> bool:
    return "-run=" in unreal.SystemLibrary.get_command_line().lower()


def run_line(line: str) -> None:
    """`Generate "A person waves" --seed 3`. Backslashes are text, and nothing is evaluated."""
    if re.match(r"\w+\s*\(", line):
        log.warn(f"Brackets need py before them: py Mocara.{line}")
    else:
        run_words([quoted or word for quoted, word in re.findall(r'"([^"]*)"?|(\S+)', line)])


def run_words(words: Sequence[str]) -> None:
    """A command's name, its arguments, and then options: `--seed 3`, `--seed=3` or `--in-place`."""
    name, *rest = words or [""]
    try:
        action = _runnable(name)
    except (AttributeError, RuntimeError) as error:
        log.warn(str(error))
        return
    arguments: list[object] = []
    keywords: dict[str, object] = {}
    waiting = ""  # an option that may yet get a value
    for word in rest:
        if word.startswith("--"):
            option, equals, value = word[2:].partition("=")
            option = option.replace("-", "_")
            keywords[option], waiting = (_value(value), "") if equals else (True, option)
        elif waiting:
            keywords[waiting], waiting = _value(word), ""
        else:
            arguments.append(_value(word))
    action.start(*arguments, **keywords)


def _value(word: str) -> object:
    if _NUMBER.fullmatch(word):
        return float(word) if "." in word else int(word)
    return {"true": True, "false": False}.get(word.lower(), word)


def _runnable(name: str) -> Action:
    action = next((action for action in ACTIONS if action.name.lower() == name.lower()), None)
    if action is None:
        names = ", ".join(action.name for action in ACTIONS)
        raise AttributeError(f"Mocara has no command '{name}'. The commands are {names}.")
    if is_commandlet():
        raise RuntimeError("Mocara needs the editor's ticks, which a commandlet lacks. Use -ExecutePythonScript.")
    return action
