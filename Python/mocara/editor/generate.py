"""`Mocara.Generate`: a request goes to the worker, and its take becomes assets."""

import unreal

from mocara.authoring.request import parse_request
from mocara.editor import log
from mocara.editor.clip_import import import_clip
from mocara.editor.dispatcher import Steps, in_background
from mocara.editor.project import Project
from mocara.editor.worker_link import WorkerLink
from mocara.runtime.client import Json
from mocara.runtime.settings import output_dir

_worker = WorkerLink()
unreal.register_python_shutdown_callback(_worker.close)


def generate(project: Project, request: Json) -> Steps[None]:
    folder = output_dir(project.folder)
    yield from in_background(lambda _: parse_request(request))
    log.say(f'Generating "{request["prompt"]}"')
    record = yield from in_background(lambda say: _worker.generate(request, project.settings, folder, say))

    candidate, model = record["candidates"][0], record["model"]["name"]
    clip_file = folder / candidate["files"]["npz"]
    made_by = "the built-in draft model, whose motion is only a draft" if record["draft"] else f"the model {model}"
    log.say(f"Generated {clip_file.name} with seed {candidate['seed']} and {made_by}.")
    tags = {"Job": record["job_id"], "Prompt": record["prompt"], "Seed": str(candidate["seed"]), "Model": model}
    yield from import_clip(project, clip_file, f"AS_Kimodo_{record['job_id']}_C{candidate['index'] + 1:02}", tags)
