"""A request goes to the worker, and its take becomes assets."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import TypeVar

import unreal

from mocara.authoring.forms.job_row import JobRow
from mocara.authoring.job import Job
from mocara.authoring.records.generation import Generation
from mocara.authoring.records.take_review import rank_lines
from mocara.authoring.request import Request, parse_request
from mocara.editor import assets, job_list, log
from mocara.editor.clip_import import Destination, Imported, import_clip
from mocara.editor.dispatcher import CancelledError, Say, Steps, in_background
from mocara.editor.meshes import Character
from mocara.editor.project import Project
from mocara.motion.quality.figures import PinError
from mocara.runtime.client import JobCancelledError, Json
from mocara.runtime.errors import MocaraError
from mocara.runtime.settings import output_dir
from mocara.runtime.worker_link import WorkerLink

T = TypeVar("T")
Work = Callable[[JobRow], Steps[None]]  # what is left of a command once its values have been checked

worker = WorkerLink()
unreal.register_python_shutdown_callback(worker.close)

_PROGRESS_INTERVAL_S = 5.0
_writing_log = threading.Lock()  # on Windows, two threads that append can overwrite each other


def in_job(project: Project, row: JobRow, work: Callable[[Job, Say], T]) -> Steps[T]:
    """The row and the log follow the job, and the row's `cancelled` stops it with `JobCancelledError`."""

    def run(say: Say) -> T:
        said_s = time.monotonic()

        def on_progress(stage: str, done: float) -> None:
            nonlocal said_s
            if stage != row.stage or time.monotonic() - said_s > _PROGRESS_INTERVAL_S:
                said_s = time.monotonic()
                say(f"{stage} ({done:.0%})" if done else stage)
            row.stage, row.progress = stage, done

        try:
            return work(Job(worker, project.settings, output_dir(project.folder), on_progress, row.cancelled), say)
        except MocaraError as error:
            if not isinstance(error, JobCancelledError):
                _append_to_log(project, str(error))
            raise

    return (yield from in_background(run))


def run_job(project: Project, asked: Request | Json, row: JobRow, target: Character | None = None) -> Steps[Generation]:
    """Several takes are ranked on the `target`."""
    request = yield from in_background(lambda _: parse_request(asked))
    kept_note = ""

    def generate(job: Job, say: Say) -> Generation:
        nonlocal kept_note

        def on_queued(state: Json) -> None:
            row.seed, line = state["seed"], f"Job {state['job_id']} has seed {state['seed']}"
            if request.keep:
                _append_to_log(project, f"{line}: {row.prompt}")
                say(f"{line}.")

        made = job.generate(request, on_queued)
        if request.keep:
            row.record, kept_note = made.record_file, f" The take had just finished, and is in {made.folder}."
        return job.rank(made, target.humanoid, target.name) if target else made

    if request.keep:
        log.say(f'Generating "{row.prompt}"')
    with suppress(JobCancelledError):
        made = yield from in_job(project, row, generate)
        if not row.cancelled.is_set():
            row.model, row.draft = made.record.model.name, made.record.draft
            for line in rank_lines(made.record):
                log.say(line)
            return made
    raise CancelledError(f'Cancelled "{row.prompt}". Nothing was imported.{kept_note}')


def import_take(
    project: Project,
    made: Generation,
    row: JobRow,
    destination: Destination | None = None,
    describe: Callable[[PinError], str] = str,
) -> Steps[Imported]:
    """The best one, as saved assets."""
    announce_take(made, row)
    name = made.record.asset_name(made.best.index)
    imported = yield from import_clip(project, made.best_file, name, {}, destination, describe)
    row.stage = f"Made {imported.sequence.get_name()}"
    row.character, row.mesh_path = row.character or imported.target.name, assets.path_of(imported.target.mesh)
    row.worst_pin_cm = max((pin.position_cm for pin in imported.pins), default=None)
    row.missed_pins = [describe(pin) for pin in imported.pins if not pin.met]
    return imported


def announce_take(made: Generation, row: JobRow) -> None:
    """From here on the job cannot be cancelled."""
    row.can_cancel, row.stage, row.progress, row.seed = False, "Importing", 0.0, made.best.seed
    record = made.record
    made_by = f"{record.made_by}, whose motion is only a draft" if record.draft else f"the model {record.made_by}"
    log.say(f"Generated {made.best_file.name} with seed {row.seed} and {made_by}.")


def stop_idle_worker() -> None:
    if not job_list.generating():
        worker.stop()


def _append_to_log(project: Project, text: str) -> None:
    """Unlike the Output Log, this one goes on from one run of the editor to the next."""
    path = project.folder / "Saved" / "Logs" / "Mocara.log"
    with _writing_log, suppress(OSError):  # no reason to lose a take
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8", errors="replace") as file:
            print(f"{datetime.now():%Y-%m-%d %H:%M:%S}", *text.split(), file=file)
