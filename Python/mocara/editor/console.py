"""`Mocara` in the console: `py Mocara.Generate("A person waves")`. With `log` and `dispatcher`, all that starts up."""

from collections.abc import Callable
from typing import NamedTuple

import unreal

from mocara.editor import dispatcher, log
from mocara.editor.dispatcher import Steps


class _Command(NamedTuple):
    usage: str
    make_task: Callable[..., Steps[None]]  # raises TypeError for the wrong arguments


def _generate(prompt: str, seconds: float | None = None, seed: int | None = None) -> Steps[None]:
    if not (isinstance(prompt, str) and type(seconds) in (int, float, type(None)) and type(seed) in (int, type(None))):
        raise TypeError
    from mocara.editor.generate import generate

    return generate({"prompt": prompt, "duration": seconds, "seed": seed})


def _set_up() -> Steps[None]:
    from mocara.editor.setup import set_up

    return set_up()


COMMANDS = {
    "Generate": _Command(
        'py Mocara.Generate("A person waves", seconds=3, seed=7), where seconds and seed are optional', _generate
    ),
    "Setup": _Command("py Mocara.Setup", _set_up),
}


class Console:
    def __getattr__(self, name: str) -> Callable[..., None]:
        """The console prints no values, so naming a command runs it on the next tick, unless it is called first."""
        command = next((command for known, command in COMMANDS.items() if known.lower() == name.lower()), None)
        if command is None:
            raise AttributeError(f"Mocara has no command '{name}'. The commands are {', '.join(COMMANDS)}.")
        if "-run=" in unreal.SystemLibrary.get_command_line().lower():
            raise RuntimeError("Mocara needs the editor's ticks, which a commandlet lacks. Use -ExecutePythonScript.")
        called = False

        def call(*arguments: object, **keywords: object) -> None:
            nonlocal called
            called = True
            try:
                dispatcher.start(command.make_task(*arguments, **keywords))
            except TypeError:
                log.warn(f"Usage: {command.usage}")

        def call_unless_called() -> Steps[None]:
            if not called:
                call()
            yield from ()

        dispatcher.start(call_unless_called())
        return call
