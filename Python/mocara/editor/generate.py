"""`Mocara.Generate` and `Mocara.Cancel`: a request goes to the worker, and its take becomes assets."""

import threading
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import unreal

from mocara.authoring.request import parse_request
from mocara.editor import cancelling, log
from mocara.editor.clip_import import import_clip
from mocara.editor.dispatcher import Say, Steps, in_background
from mocara.editor.project import Project
from mocara.editor.worker_link import WorkerLink
from mocara.runtime.client import JobCancelledError, Json
from mocara.runtime.errors import MocaraError
from mocara.runtime.settings import output_dir

worker = WorkerLink()
unreal.register_python_shutdown_callback(worker.close)

_writing_log = threading.Lock()  # on Windows, two threads that append can overwrite each other


def generate(project: Project, request: Json, cancelled: threading.Event) -> Steps[None]:
    folder = output_dir(project.folder)
    yield from in_background(lambda _: parse_request(request))
    log.say(f'Generating "{request["prompt"]}"')
    record = yield from in_background(lambda say: _run(project, request, folder, say, cancelled))
    cancelling.pending.remove(cancelled)
    if record is None or cancelled.is_set():
        kept = f" The take had just finished, and is in {folder}." if record else ""
        log.say(f'Cancelled "{request["prompt"]}". Nothing was imported.{kept}')
        return

    candidate, model = record["candidates"][0], record["model"]["name"]
    clip_file = folder / candidate["files"]["npz"]
    made_by = "the built-in draft model, whose motion is only a draft" if record["draft"] else f"the model {model}"
    log.say(f"Generated {clip_file.name} with seed {candidate['seed']} and {made_by}.")
    tags = {"Job": record["job_id"], "Prompt": record["prompt"], "Seed": str(candidate["seed"]), "Model": model}
    yield from import_clip(project, clip_file, f"AS_Kimodo_{record['job_id']}_C{candidate['index'] + 1:02}", tags)


def stop_idle_worker() -> None:
    if not cancelling.pending:
        worker.stop()


def _run(project: Project, request: Json, folder: Path, say: Say, cancelled: threading.Event) -> Json | None:
    """The record, or None if the job was cancelled."""

    def on_queued(job: Json) -> None:
        line = f"Job {job['job_id']} has seed {job['seed']}"
        _append_to_log(project, f"{line}: {request['prompt']}")
        say(f"{line}.")

    try:
        return worker.generate(request, project.settings, folder, say, on_queued, cancelled)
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
