"""Setup's two stages: the packages with the draft model's encoder, and then, on request, a large model."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from mocara.runtime import torch_build
from mocara.runtime.errors import InputError, MocaraError
from mocara.runtime.host import Host
from mocara.runtime.launcher import WorkerOptions, open_worker
from mocara.runtime.locks import locked
from mocara.runtime.machine import size_text
from mocara.runtime.manifest import DRAFT, Bundle, load_manifest
from mocara.runtime.model_files import (
    default_model,
    faults_in,
    files_with_encoder,
    is_set_up,
    mark_set_up,
    named,
    place,
)
from mocara.runtime.paths import cache_dir
from mocara.runtime.settings import is_switched_on
from mocara.runtime.setup import run_setup

Say = Callable[[str], None]

_PROGRESS_INTERVAL_S = 2.0


class AlreadyRunningError(MocaraError):
    """Another Setup is at work, in this process or another."""


def only_detects() -> bool:
    return is_switched_on("MOCARA_DETECT_ONLY")


def detection() -> str | None:
    """All that Setup says, if it `only_detects`."""
    if not only_detects():
        return None
    backend = torch_build.torch_backend()
    build = "the newest CUDA build that its driver runs" if backend == "auto" else f"the {backend} build"
    gpu = torch_build.find_gpu() or "none"
    return f"NVIDIA GPU: {gpu}. PyTorch: {build}. Nothing was installed, as MOCARA_DETECT_ONLY is set."


def large_model(name: str | None) -> Bundle | None:
    """Stage two's model: the one named, or else the default one if it has been set up and so may need repair."""
    models = load_manifest().models
    model = named(default_model() if name is None else name, models)
    if name is not None and model is None:
        raise InputError(f"There is no model called {name!r} to set up. Choose from {', '.join(models)}.")
    return model if model and model.name != DRAFT and (name or is_set_up(model)) else None


def terms(model: Bundle) -> list[str]:
    """A line for each repository that the model and its encoder come from: its size and its licence."""
    bundles = (model, load_manifest().encoders[model.encoder])
    return [
        f"{source.repo or folder}: {size_text(sum(file.bytes for file in source.files.values()))}, "
        f"{source.licence} ({source.licence_url})"
        for source, folder in (place(source) for bundle in bundles for source in bundle.sources.values())
        if not source.packaged
    ]


def terms_to_accept(model: Bundle | None) -> list[str]:
    """What the user must say yes to before stage two. A repair asks nothing."""
    return terms(model) if model and not (is_set_up(model) or only_detects()) else []


def run_stages(
    host: Host, model: str | None, say: Say, installing: Callable[[], AbstractContextManager[object]] = nullcontext
) -> None:
    """The user has accepted the terms. It blocks, and an exception from `say` stops it harmlessly.

    `installing` is entered for the first stage, which changes the packages.
    """
    if detected := detection():
        say(detected)
        return
    large = large_model(model)
    try:
        with locked(cache_dir() / "stages.lock", _give_up):
            with installing():
                first_stage(host, say)
            if large:
                _second_stage(host, large, say, always_verify=model is not None)
    except OSError as error:
        raise MocaraError(f"Setup stopped: {error}. Put that right, then run Setup again.") from error


def _give_up() -> None:
    raise AlreadyRunningError("Setup is already running, so this one was ignored.")


def first_stage(host: Host, say: Say) -> None:
    """All that the draft model needs."""
    if host.base_python:
        run_setup(host.base_python, say, editor_packages=host.project_dir is not None)
    if draft := load_manifest().models.get(DRAFT):
        _fetch(host, draft, say, preface=terms(draft))


def _second_stage(host: Host, model: Bundle, say: Say, *, always_verify: bool) -> None:
    fetched = _fetch(host, model, say, preface=[])
    mark_set_up(model)
    if fetched or always_verify:
        _verify(host, model, say)
    if (default := default_model()) != model.name:
        say(f"Takes still use {default}. Set MOCARA_MODEL={model.name} to change that.")


def _verify(host: Host, model: Bundle, say: Say) -> None:
    say(f"Verifying {model.name} on this computer")
    tell = _at_intervals(say)
    options = WorkerOptions(cache_dir() / "verify", model=model.name, port=0, shared=False)
    with open_worker(options, host.worker_python) as worker:
        worker.run("/verify", None, lambda job: tell(job["stage"], job["progress"]))
    say(f"{model.name} is verified")


def _fetch(host: Host, model: Bundle, say: Say, preface: list[str]) -> bool:
    """Whether there was anything to do."""
    if not faults_in(files_with_encoder(model)):
        return False
    for line in preface:
        say(line)
    tell = _at_intervals(say)

    def on_report(report: dict[str, Any]) -> None:
        if "note" in report:
            say(report["note"])
        else:
            done, total = report["done_bytes"], report["total_bytes"]
            tell("Downloading", done / total, f" ({size_text(done)} of {size_text(total)})")

    host.run_module("mocara.worker.install", model.name, on_report=on_report)
    return True


def _at_intervals(say: Say) -> Callable[..., None]:
    """Says how far a step has come, seldom enough for a log."""
    said, said_at = "", -_PROGRESS_INTERVAL_S

    def tell(step: str, fraction: float, detail: str = "") -> None:
        nonlocal said, said_at
        line = f"{step}: {int(fraction * 100)}%"
        if line != said and (fraction == 1 or time.monotonic() - said_at >= _PROGRESS_INTERVAL_S):
            said, said_at = line, time.monotonic()
            say(line + detail)

    return tell
