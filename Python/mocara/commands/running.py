"""What the commands that use the worker share: starting it, a progress bar, and showing a take."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from mocara.commands.options import takes_folder

if TYPE_CHECKING:
    from mocara.authoring.record import Record
    from mocara.authoring.records.generation import Generation
    from mocara.motion.quality.figures import Metrics
    from mocara.runtime.launcher import WorkerOptions


def worker_options(out: Path | None, model: str | None, encoder: Path | None) -> "WorkerOptions":
    from mocara.runtime.launcher import WorkerOptions
    from mocara.runtime.manifest import load_manifest

    model = model or os.environ.get("MOCARA_MODEL") or None
    if model and model not in load_manifest().models and Path(model).expanduser().is_dir():
        model = str(Path(model).expanduser().resolve())  # a running worker may have another working folder
    return WorkerOptions(
        output_dir=takes_folder(out),
        model=model,
        encoder=str(encoder.expanduser().resolve()) if encoder else None,
        shared=False,
    )


def run_job(options: "WorkerOptions", path: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
    from mocara.runtime.launcher import open_worker

    with progress_bar("Starting the worker") as show, open_worker(options) as worker:
        return worker.run(path, body, show)


def make_take(options: "WorkerOptions", path: str, body: dict[str, Any]) -> "Generation":
    from mocara.authoring.records.generation import Generation

    return Generation.of_job(run_job(options, path, body), options.output_dir)


def show_take(made: "Generation", as_json: bool) -> None:
    from mocara.authoring.records.take_review import rank_lines

    record = made.record
    for candidate in record.candidates:
        warn_of_missed_pins(candidate.metrics, candidate.files["npz"])
        if candidate.character_metrics:
            warn_of_missed_pins(candidate.character_metrics, candidate.files["glb"])
    if as_json:
        print_record(record)
        return
    typer.echo(
        f"Made {record.frame_count / record.fps:.3g} s with {record.made_by}, seed {record.request.seed}.", err=True
    )
    for line in rank_lines(record):
        typer.echo(line, err=True)
    for name in (name for candidate in record.candidates for name in candidate.files.values()):
        print(made.folder / name)
    print(made.record_file)


def print_record(record: "Record") -> None:
    print(json.dumps(record.model_dump(mode="json"), indent=1))


def warn_of_missed_pins(metrics: "Metrics", file_name: str) -> None:
    for error in metrics.pins:
        if not error.met:
            typer.echo(f"Warning: {file_name}: {error}", err=True)


@contextmanager
def progress_bar(first_stage: str) -> Iterator[Callable[[dict[str, Any]], None]]:
    """A bar on standard error, for a terminal only. Yields what updates it from a job's state."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    stage = TextColumn("{task.description:<24}", markup=False)
    columns = SpinnerColumn(), stage, BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task(first_stage, total=1.001)  # a full bar would stop the clock for later stages
        yield lambda job: progress.update(task, description=job["stage"], completed=job["progress"])
