"""`mocara batch`."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from mocara.commands.options import EncoderOption, ModelOption, StepsOption
from mocara.commands.running import progress_bar, worker_options


def batch(
    shots: Annotated[Path, typer.Argument(metavar="SHOTS.csv", help="A row for each take, with a name and a prompt.")],
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Gets each row's files, and a report.")],
    model: ModelOption = None,
    encoder: EncoderOption = None,
    steps: StepsOption = None,
    check: Annotated[bool, typer.Option("--check", help="Only check the rows, and print how they are read.")] = False,
) -> int:
    """Make a take for each row of a spreadsheet. Run it again to resume, or to redo edited rows."""
    from mocara.authoring.shots.table import read_shot_list

    listed = read_shot_list(shots)
    if check:
        for shot in listed.shots:
            print(shot.name, shot.request.model_dump_json(exclude_defaults=True), sep="\t")
        _warn(listed.warnings)
        return 0

    from mocara.authoring.shots.report import tally
    from mocara.authoring.shots.run import run_shot_list
    from mocara.runtime.launcher import Worker, find_worker, open_worker

    options, folder = worker_options(None, model, encoder), out.expanduser().resolve()
    with ExitStack() as stack:

        def connect() -> Worker:
            """A worker that is already warm, or one that leaves nothing behind."""
            _warn(listed.warnings)
            if (found := find_worker(options.output_dir)) and found.suits(options):
                return stack.enter_context(open_worker(options))
            own = Path(stack.enter_context(TemporaryDirectory(prefix="mocara-", ignore_cleanup_errors=True)))
            return stack.enter_context(open_worker(replace(options, output_dir=own)))

        show = stack.enter_context(progress_bar("Checking the folder"))
        summary = run_shot_list(
            listed.shots,
            folder,
            connect,
            model=options.model and Path(options.model).name,
            steps=steps,
            on_progress=lambda now: show({"stage": now.stage[:24], "progress": now.done / now.total}),
        )
    _warn(listed.warnings)
    typer.echo("\n".join([*summary.failures, tally(summary.outcomes)]), err=True)
    print(summary.report)
    return 1 if summary.failures else 0


def _warn(warnings: list[str]) -> None:
    """Each is said once, and not before a refusal, which is one line."""
    while warnings:
        typer.echo(f"Warning: {warnings.pop(0)}", err=True)
