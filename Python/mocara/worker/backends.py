"""What `GET /backends` answers. It holds no path and no error's text, which might name one."""

from typing import get_args

from pydantic import BaseModel

from mocara.authoring import request
from mocara.authoring.pins.constraints import MAX_CONSTRAINTS, PathConstraint, PoseConstraint
from mocara.engine import store
from mocara.runtime.errors import InputError
from mocara.runtime.manifest import Bundle, load_manifest
from mocara.worker.models import Health


class Capabilities(BaseModel):
    fps: int = request.FRAMES_PER_SECOND
    max_seconds: int = request.MAX_SECONDS
    max_segments: int = request.MAX_SEGMENTS
    max_candidates: int = request.MAX_CANDIDATES
    max_constraints: int = MAX_CONSTRAINTS
    constraint_types: list[str] = [
        name for kind in (PathConstraint, PoseConstraint) for name in get_args(kind.model_fields["type"].annotation)
    ]
    arithmetics: list[str] = list(get_args(request.ArithmeticName))


class Choice(BaseModel):
    name: str
    in_use: bool
    blockers: list[str]


class Backend(Choice):
    capabilities: Capabilities = Capabilities()


class Backends(BaseModel):
    backends: list[Backend]
    models: list[Choice]


def describe_backends(health: Health) -> Backends:
    no_gpu: dict[bool | None, list[str]] = {
        True: [],
        False: ["PyTorch finds no NVIDIA GPU, or MOCARA_DEVICE is cpu. Run `mocara doctor`."],
        None: ["The GPU is looked for when a model has loaded."],
    }
    models = {name: _what_is_missing(bundle) for name, bundle in load_manifest().models.items()}
    if health.error:
        models[health.model] = [*models.get(health.model, []), "It failed to load. /health says why."]
    models = {health.model: []} | models
    return Backends(
        backends=[
            Backend(name=name, in_use=name == health.backend, blockers=blockers)
            for name, blockers in {"cuda-graph": no_gpu[health.cuda], "cpu": []}.items()
        ],
        models=[Choice(name=name, in_use=name == health.model, blockers=blockers) for name, blockers in models.items()],
    )


def _what_is_missing(model: Bundle) -> list[str]:
    encoder = load_manifest().encoders[model.encoder]
    needed = [model] if encoder.fetch_on_first_use else [model, encoder]
    try:
        missing = [bundle.name for bundle in needed if not store.is_installed(bundle.name)]
    except InputError:
        return ["A variable that says where its files are is wrong. Run `mocara doctor`."]
    return [f"{name} is not installed. Run `mocara setup --model {model.name}`." for name in missing]
