"""`Mocara.Generate`: a request goes to the worker, and its take becomes assets."""

from importlib import import_module

import unreal

from mocara.editor import log, paths, setup
from mocara.editor.dispatcher import Steps, in_background
from mocara.editor.worker_link import WorkerLink
from mocara.runtime import environment
from mocara.runtime.client import Json
from mocara.runtime.errors import InputError
from mocara.runtime.settings import load_settings, output_dir

_worker = WorkerLink()
unreal.register_python_shutdown_callback(_worker.close)


def generate(request: Json) -> Steps[None]:
    if setup.running:
        raise InputError("Setup is still running. Generate when the log says that it is done.")
    project_dir = paths.project_dir()
    folder = output_dir(project_dir)
    settings = yield from in_background(lambda _: load_settings(project_dir))
    yield from in_background(lambda _: _load_packages_and_check(request))
    log.say(f'Generating "{request["prompt"]}"')
    record = yield from in_background(lambda say: _worker.generate(request, settings, folder, say))

    from mocara.editor.clip_import import import_clip

    candidate, model = record["candidates"][0], record["model"]["name"]
    clip_file = folder / candidate["files"]["npz"]
    made_by = "the built-in draft model, whose motion is only a draft" if record["draft"] else f"the model {model}"
    log.say(f"Generated {clip_file.name} with seed {candidate['seed']} and {made_by}.")
    tags = {"Job": record["job_id"], "Prompt": record["prompt"], "Seed": str(candidate["seed"]), "Model": model}
    yield from import_clip(clip_file, f"AS_Kimodo_{record['job_id']}_C{candidate['index'] + 1:02}", tags, settings)


def _load_packages_and_check(request: Json) -> None:
    """Importing NumPy and SciPy takes a second, which the game thread must not spend."""
    if not environment.add_editor_packages():
        raise InputError("The packages are not installed yet. Run: py Mocara.Setup")
    try:
        from mocara.authoring.request import parse_request

        for module in ("mocara.retarget.source", "mocara.retarget.check"):
            import_module(module)
    except ImportError as error:
        raise InputError(f"A package does not load ({error}). Run py Mocara.Setup, then restart the editor.") from error
    parse_request(request)
