"""A request goes to the worker, and its take becomes assets."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import unreal

from mocara.authoring.forms.job_row import JobRow
from mocara.authoring.request import parse_request
from mocara.editor import assets, job_list, log
from mocara.editor.clip_import import Destination, Imported, import_clip
from mocara.editor.dispatcher import CancelledError, Say, Steps, in_background
from mocara.editor.project import Project
from mocara.motion.quality.figures import PinError
from mocara.runtime.client import JobCancelledError, Json
from mocara.runtime.errors import MocaraError
from mocara.runtime.settings import output_dir
from mocara.runtime.take_folder import record_name, scratch_dir
from mocara.runtime.worker_link import WorkerLink

worker = WorkerLink()
unreal.register_python_shutdown_callback(worker.close)

_PROGRESS_INTERVAL_S = 5.0
_writing_log = threading.Lock()  # on Windows, two threads that append can overwrite each other


@dataclass(frozen=True, eq=False)
class Take:
    folder: Path
    record: Json

    def clip_file(self, index: int = 0) -> Path:
        return self.folder / str(self.record["candidates"][index]["files"]["npz"])

    def name(self, index: int = 0) -> str:
        return f"AS_Kimodo_{self.record['job_id']}_C{index + 1:02}"


def run_job(project: Project, request: Json, row: JobRow) -> Steps[Take]:
    """The row follows the job, and its `cancelled` stops it."""
    folder, kept = output_dir(project.folder), request.get("keep", True)
    yield from in_background(lambda _: parse_request(request))
    if kept:
        log.say(f'Generating "{row.prompt}"')
    record = yield from in_background(lambda say: _run(project, request, folder, row, say))
    if record and kept:
        row.record = folder / record_name(record["job_id"])
    if record is None or row.cancelled.is_set():
        finished = f" The take had just finished, and is in {folder}." if row.record else ""
        raise CancelledError(f'Cancelled "{row.prompt}". Nothing was imported.{finished}')
    row.model, row.draft = record["model"]["name"], record["draft"]
    return Take(folder if kept else scratch_dir(folder), record)


def import_take(
    project: Project,
    take: Take,
    row: JobRow,
    index: int = 0,
    destination: Destination | None = None,
    describe: Callable[[PinError], str] = str,
) -> Steps[Imported]:
    """One candidate as saved assets."""
    announce_take(take, index, row)
    imported = yield from import_clip(project, take.clip_file(index), take.name(index), {}, destination, describe)
    row.stage = f"Made {imported.sequence.get_name()}"
    row.character, row.mesh_path = row.character or imported.target.name, assets.path_of(imported.target.mesh)
    row.worst_pin_cm = max((pin.position_cm for pin in imported.pins), default=None)
    row.missed_pins = [describe(pin) for pin in imported.pins if not pin.met]
    return imported


def announce_take(take: Take, index: int, row: JobRow) -> None:
    """From here on the job cannot be cancelled."""
    row.can_cancel, row.stage, row.progress = False, "Importing", 0.0
    row.seed, model = take.record["candidates"][index]["seed"], take.record["model"]["name"]
    made_by = "the built-in draft model, whose motion is only a draft" if take.record["draft"] else f"the model {model}"
    log.say(f"Generated {take.clip_file(index).name} with seed {row.seed} and {made_by}.")


def stop_idle_worker() -> None:
    if not job_list.generating():
        worker.stop()


def _run(project: Project, request: Json, folder: Path, row: JobRow, say: Say) -> Json | None:
    """The record, or None if the job was cancelled."""
    said_s: float | None = None

    def on_state(job: Json) -> None:
        nonlocal said_s
        if said_s is None:
            row.seed, said_s, line = job["seed"], time.monotonic(), f"Job {job['job_id']} has seed {job['seed']}"
            if request.get("keep", True):
                _append_to_log(project, f"{line}: {row.prompt}")
                say(f"{line}.")
        elif job["stage"] != row.stage or time.monotonic() - said_s > _PROGRESS_INTERVAL_S:
            said_s = time.monotonic()
            say(f"{job['stage']} ({job['progress']:.0%})" if job["progress"] else job["stage"])
        row.stage, row.progress = job["stage"], job["progress"]

    try:
        return worker.generate(request, project.settings, folder, say, on_state, row.cancelled)
    except JobCancelledError:
        return None
    except MocaraError as error:
        _append_to_log(project, str(error))
        raise


def _append_to_log(project: Project, text: str) -> None:
    """Unlike the Output Log, this one goes on from one run of the editor to the next."""
    path = project.folder / "Saved" / "Logs" / "Mocara.log"
    with _writing_log, suppress(OSError):  # no reason to lose a take
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8", errors="replace") as file:
            print(f"{datetime.now():%Y-%m-%d %H:%M:%S}", *text.split(), file=file)
