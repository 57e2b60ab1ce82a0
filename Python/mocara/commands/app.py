"""The list of commands. Each imports what it needs when it runs, so that `--help` answers at once."""

from collections.abc import Callable
from typing import Annotated

import typer

from mocara import __version__
from mocara.commands import clip_files, edits, gameplay, lab, locomotion, machine, shots, takes
from mocara.runtime.errors import InputError

_PANELS: dict[str, dict[str, Callable[..., object]]] = {
    "Takes": {
        "generate": takes.generate,
        "lab": lab.lab,
        "batch": shots.batch,
        "rank": gameplay.rank,
        "replay": takes.replay,
        "embed": takes.embed,
    },
    "Game clips": {
        "redo": edits.redo,
        "extend": edits.extend,
        "bridge": edits.bridge,
        "loop": edits.loop,
        "locomotion": locomotion.locomotion,
    },
    "Clip files": {
        "retarget": clip_files.retarget,
        "clean": clip_files.clean,
        "inspect": clip_files.inspect,
        "gameplay": gameplay.gameplay,
        "convert": clip_files.convert,
        "map": clip_files.map_bones,
    },
    "This machine": {
        "serve": machine.serve,
        "doctor": machine.doctor,
        "setup": machine.setup,
        "verify": machine.verify,
    },
}

app = typer.Typer(help="Timed prompts and pinned poses in, game-ready animation out.", add_completion=False)
for _panel, _commands in _PANELS.items():
    for _name, _command in _commands.items():
        app.command(_name, rich_help_panel=_panel)(_command)


@app.callback(invoke_without_command=True)
def _overview(context: typer.Context, version: Annotated[bool, typer.Option("--version")] = False) -> None:
    if version or context.invoked_subcommand is None:
        typer.echo(f"mocara {__version__}" if version else context.get_help())
        raise typer.Exit


@app.command(context_settings={"ignore_unknown_options": True}, add_help_option=False, rich_help_panel="Takes")
def history(arguments: Annotated[list[str] | None, typer.Argument()] = None) -> int:
    """List finished takes, newest first."""
    from mocara.commands import history

    return history.run(arguments or [])


def run(arguments: list[str]) -> int | None:
    try:
        # Given no arguments, Typer would expand wildcards and %NAMES% in prompts on Windows.
        status: int | None = app(arguments, prog_name="mocara", standalone_mode=False)
    except typer.TyperException as error:
        raise InputError(f"{error.format_message()} See `mocara --help`.") from error
    return status
