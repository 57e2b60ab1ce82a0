"""The commands that set up, check and use this machine."""

from dataclasses import replace
from typing import Annotated

import typer

from mocara.commands.options import EncoderOption, FolderOption, ModelOption
from mocara.commands.running import run_job, worker_options
from mocara.runtime.settings import Settings, load_settings


def serve(
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="Default: MOCARA_PORT or 8765.")] = None,
    encoder_vram: Annotated[
        float, typer.Option(min=0, max=64, metavar="GB", help="Keeps this much of the text encoder on the GPU.")
    ] = Settings.encoder_vram_gb,
    idle_release: Annotated[
        float, typer.Option(min=0, max=10_000, metavar="MINUTES", help="Frees the GPU after this long; 0 is never.")
    ] = Settings.idle_release_minutes,
    model: ModelOption = None,
    encoder: EncoderOption = None,
    out: FolderOption = None,
) -> None:
    """Keep a worker warm. `generate` uses it when both write to the same folder."""
    from mocara.runtime.serving import keep_serving

    port = load_settings(None).port if port is None else port
    options = replace(worker_options(out, model, encoder), port=port, shared=True)
    keep_serving(replace(options, encoder_vram_gb=encoder_vram, idle_release_minutes=idle_release), typer.echo)


def verify(model: ModelOption = None, encoder: EncoderOption = None) -> None:
    """Find the fastest arithmetic whose motion matches float32's on this GPU, and use it from now on."""
    from mocara.authoring.verdict import Verdict

    verdict = Verdict.model_validate(run_job(worker_options(None, model, encoder), "/verify")["verdict"])
    print(*verdict.trials, f"{verdict.model} on {verdict.device} now uses {verdict.arithmetic}.", sep="\n")


def doctor(as_json: Annotated[bool, typer.Option("--json", help="Print the checks as JSON.")] = False) -> int:
    """Check all that Mocara needs, and say how to fix what is wrong. Installs nothing."""
    from mocara.runtime import commands

    return commands.doctor(as_json)


def setup(
    model: Annotated[str | None, typer.Option(metavar="NAME", help="Such as Kimodo-SOMA-RP-v1.1.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Accept the licences without being asked.")] = False,
) -> int:
    """Install or repair the packages and a model, after showing its sizes and licences."""
    from mocara.runtime import commands

    return commands.setup(model, yes)
