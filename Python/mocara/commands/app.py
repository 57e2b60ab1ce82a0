"""The commands. Each imports what it needs when it runs, so that `--help` answers at once."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mocara import __version__
from mocara.runtime.errors import InputError
from mocara.runtime.settings import Settings, load_settings, output_dir

if TYPE_CHECKING:
    from mocara.authoring.record import Record
    from mocara.motion.figures import Metrics
    from mocara.runtime.launcher import WorkerOptions

app = typer.Typer(help="Timed prompts and pinned poses in, game-ready animation out.", add_completion=False)

ModelOption = Annotated[
    str | None,
    typer.Option(metavar="NAME|FOLDER", help="draft, a Kimodo name, or a checkpoint folder."),
]
EncoderOption = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="A text encoder with base/, mntp/ and supervised/.")
]
FolderOption = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Where takes go. Default: MOCARA_OUTPUT_DIR or ./mocara-takes.")
]
ClipArgument = Annotated[Path, typer.Argument(metavar="CLIP", help="A .bvh or .npz file.")]
ClipOption = Annotated[Path, typer.Option(metavar="FILE", help="A .bvh, .npz, .glb, .gif or .png file to replace.")]
ConstraintsOption = Annotated[
    Path | None, typer.Option(metavar="FILE.json", help="Pins. Default: those in a take's own record.")
]
MappingOption = Annotated[Path | None, typer.Option(metavar="FILE.json", help="The rig's bones, from `mocara map`.")]
InPlaceOption = Annotated[bool, typer.Option("--in-place", help="Remove travel across the floor.")]
RecordOption = Annotated[bool, typer.Option("--json", help="Print the provenance record and nothing else.")]
_RIG_HELP = "A skinned .glb, a .json of bones, or the word soma."


@app.callback(invoke_without_command=True)
def _overview(context: typer.Context, version: Annotated[bool, typer.Option("--version")] = False) -> None:
    if version or context.invoked_subcommand is None:
        typer.echo(f"mocara {__version__}" if version else context.get_help())
        raise typer.Exit


@app.command()
def generate(
    prompts: Annotated[list[str] | None, typer.Argument(metavar="[PROMPT]...", help="Several play in order.")] = None,
    seconds: Annotated[list[float] | None, typer.Option(help="For each prompt; repeat it to vary. Default: 3.")] = None,
    seed: Annotated[int | None, typer.Option(help="Repeats a take. Default: drawn and recorded.")] = None,
    candidates: Annotated[int | None, typer.Option(help="How many takes, 1 to 16.")] = None,
    steps: Annotated[int | None, typer.Option(help="Diffusion steps. Default: 100; 60 for draft.")] = None,
    quality: Annotated[
        str | None, typer.Option(metavar="full|preview", help="preview is the same take, roughly.")
    ] = None,
    in_place: InPlaceOption = False,
    preview: Annotated[str | None, typer.Option(metavar="gif|png", help="Also draw the motion.")] = None,
    request: Annotated[Path | None, typer.Option(metavar="FILE.json", help="A whole request, pins included.")] = None,
    model: ModelOption = None,
    encoder: EncoderOption = None,
    embeddings: Annotated[
        Path | None, typer.Option(metavar="FILE.npy", help="A row for each prompt, in place of the encoder.")
    ] = None,
    character: Annotated[Path | None, typer.Option(metavar="RIG", help=f"Also write a .glb. {_RIG_HELP}")] = None,
    mapping: MappingOption = None,
    out: FolderOption = None,
    as_json: RecordOption = False,
) -> None:
    """Turn prompts into motion: a BVH, an NPZ and a provenance record."""
    from mocara.authoring.request_file import assemble_request, read_embeddings
    from mocara.runtime.manifest import load_manifest

    overrides = {
        "seed": seed,
        "candidate_count": candidates,
        "diffusion_steps": steps,
        "quality": quality,
        "in_place": in_place or None,
        "preview": preview and preview.lower().lstrip("."),
        "embeddings": embeddings and read_embeddings(embeddings),
    }
    given: dict[str, object] = {name: value for name, value in overrides.items() if value is not None}
    if model:  # a running worker can load a model by name, but a folder needs a worker that was launched with it
        given["model"], model = (model, None) if model in load_manifest().models else (None, model)
    body = assemble_request(request, prompts or [], seconds or [], given).model_dump(mode="json")
    if prompts and len(prompts) > 2 and all(len(prompt.split()) == 1 for prompt in prompts):
        typer.echo(f"Warning: these are {len(prompts)} prompts of one word. Put a sentence in quotes.", err=True)
    options = _worker_options(out, model, encoder)
    if character:
        from mocara.authoring.character_files import add_character, open_character

        target = open_character(character, mapping)
    elif mapping:
        raise InputError("--mapping belongs to a rig, so give --character too.")
    record = _make_take(options, "/generate", body)
    if character:
        record = add_character(record, options.output_dir, target)
    _show_take(record, options.output_dir, as_json)


@app.command()
def replay(
    record: Annotated[Path, typer.Argument(metavar="RECORD.json", help="A take's mocara_JOB.json.")],
    candidate: Annotated[int | None, typer.Option(metavar="N", help="Only this one, from 1 as in _c01.")] = None,
    model: ModelOption = None,
    out: FolderOption = None,
    as_json: RecordOption = False,
) -> None:
    """Compute a take again from its record, as a new take, and compare the two."""
    from mocara.authoring.record import read_record
    from mocara.authoring.replay import chosen_candidates, compare, differences, model_of, replay_of

    original = read_record(record)
    chosen = chosen_candidates(original, candidate)
    body = replay_of(original, chosen).model_dump(mode="json")
    options = _worker_options(out, model or model_of(original), None)
    again = _make_take(options, "/replay", body)
    _show_take(again, options.output_dir, as_json)
    lines = differences(original, chosen, again)
    for old, new in zip(chosen, again.candidates, strict=True):
        lines += compare(old, record.parent, new, options.output_dir)
    typer.echo("\n".join(lines), err=True)


@app.command(context_settings={"ignore_unknown_options": True}, add_help_option=False)
def history(arguments: Annotated[list[str] | None, typer.Argument()] = None) -> int:
    """List finished takes, newest first."""
    from mocara.commands import history

    return history.run(arguments or [])


@app.command()
def embed(
    prompts: Annotated[list[str], typer.Argument(metavar="PROMPT...")],
    out: Annotated[Path, typer.Option(metavar="FILE.npy", help="Gets float32 rows, one for each prompt.")],
    model: ModelOption = None,
    encoder: EncoderOption = None,
) -> None:
    """Encode prompts with the model's text encoder, for `generate --embeddings`."""
    from mocara.authoring.request import parse_embed_request
    from mocara.authoring.request_file import write_embeddings

    parse_embed_request(prompts)
    if out.suffix.lower() != ".npy":
        raise InputError(f"--out must name a .npy file, not {out}.")
    job = _run(_worker_options(None, model, encoder), "/embed", {"prompts": prompts})
    write_embeddings(job["embeddings"], out)


@app.command()
def convert(clip: ClipArgument, out: ClipOption) -> None:
    """Write a clip in another format, with its joints and frame rate as they are."""
    from mocara.motion.formats import read_clip, write_clip

    write_clip(read_clip(clip), out)


@app.command()
def clean(clip: ClipArgument, out: ClipOption, constraints: ConstraintsOption = None) -> None:
    """Plant the feet, lift what is under the floor, and meet the pins."""
    from mocara.authoring.pinning import pins_for
    from mocara.motion.formats import read_clip, write_clip
    from mocara.retarget.clip_body import clean_any

    motion = read_clip(clip)
    cleaned = clean_any(motion, pins_for(clip, motion, constraints))
    write_clip(cleaned.clip, out)
    _warn_of_missed_pins(cleaned.metrics, out.name)


@app.command()
def retarget(
    clip: ClipArgument,
    character: Annotated[Path, typer.Option(metavar="RIG", help=_RIG_HELP)],
    out: ClipOption,
    mapping: MappingOption = None,
    constraints: ConstraintsOption = None,
    foot_planting: Annotated[float, typer.Option(help="From 0, the source's legs, to 1, planted feet.")] = 1.0,
    in_place: InPlaceOption = False,
) -> None:
    """Put a clip on a character, with planted feet, root motion and IK bones."""
    from mocara.authoring.character_files import open_character, retarget_file
    from mocara.retarget.finishing import Finishing

    if not 0 <= foot_planting <= 1:
        raise InputError(f"--foot-planting must be from 0 to 1, not {foot_planting}.")
    how = Finishing(foot_planting=foot_planting, in_place=in_place)
    _warn_of_missed_pins(retarget_file(clip, constraints, open_character(character, mapping), how, out), out.name)


@app.command("map")
def map_bones(
    rig: Annotated[Path, typer.Argument(help=_RIG_HELP)],
    out: Annotated[Path, typer.Option(metavar="FILE.json", help="A new file: a corrected one is never replaced.")],
) -> None:
    """Save which bone of a rig plays which part, to correct by hand and give to --mapping."""
    from mocara.authoring.character_files import open_character
    from mocara.retarget.mapping import mapping_bytes
    from mocara.runtime.files import write_output

    if out.exists():
        raise InputError(f"{out} exists already. Delete it, or name another file.")
    write_output(out, mapping_bytes(open_character(rig).humanoid))


@app.command()
def inspect(
    clip: ClipArgument,
    constraints: ConstraintsOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Report skate, penetration, jitter, speed and each pin's error."""
    from mocara.authoring.pinning import pins_for
    from mocara.motion.formats import read_clip
    from mocara.motion.metrics import measure
    from mocara.retarget.clip_body import body_of

    motion = read_clip(clip)
    metrics = measure(motion, body_of(motion), pins_for(clip, motion, constraints))
    size = {"frame_count": len(motion), "fps": motion.fps, "joint_count": len(motion.skeleton)}
    if as_json:
        print(json.dumps(size | asdict(metrics), indent=1))
    else:
        print(
            "{frame_count} frames at {fps:g} a second, {joint_count} joints".format(**size), *metrics.lines(), sep="\n"
        )


@app.command()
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
    options = replace(_worker_options(out, model, encoder), port=port, shared=True)
    keep_serving(replace(options, encoder_vram_gb=encoder_vram, idle_release_minutes=idle_release), typer.echo)


@app.command()
def verify(model: ModelOption = None, encoder: EncoderOption = None) -> None:
    """Find the fastest arithmetic whose motion matches float32's on this GPU, and use it from now on."""
    from mocara.authoring.verdict import Verdict

    verdict = Verdict.model_validate(_run(_worker_options(None, model, encoder), "/verify")["verdict"])
    print(*verdict.trials, f"{verdict.model} on {verdict.device} now uses {verdict.arithmetic}.", sep="\n")


@app.command()
def doctor(as_json: Annotated[bool, typer.Option("--json", help="Print the checks as JSON.")] = False) -> int:
    """Check all that Mocara needs, and say how to fix what is wrong. Installs nothing."""
    from mocara.runtime import commands

    return commands.doctor(as_json)


@app.command()
def setup(
    model: Annotated[str | None, typer.Option(metavar="NAME", help="Such as Kimodo-SOMA-RP-v1.1.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Accept the licences without being asked.")] = False,
) -> int:
    """Install or repair the packages and a model, after showing its sizes and licences."""
    from mocara.runtime import commands

    return commands.setup(model, yes)


def _run(options: "WorkerOptions", path: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
    from mocara.runtime.launcher import open_worker

    with _progress_bar("Starting the worker") as show, open_worker(options) as worker:
        return worker.run(path, body, show)


def _make_take(options: "WorkerOptions", path: str, body: dict[str, Any]) -> "Record":
    from mocara.authoring.record import Record

    return Record.model_validate_json(json.dumps(_run(options, path, body)["provenance"]))


def _show_take(record: "Record", folder: Path, as_json: bool) -> None:
    from mocara.runtime.take_folder import record_name

    for candidate in record.candidates:
        _warn_of_missed_pins(candidate.metrics, candidate.files["npz"])
        if candidate.character_metrics:
            _warn_of_missed_pins(candidate.character_metrics, candidate.files["glb"])
    if as_json:
        print(json.dumps(record.model_dump(mode="json"), indent=1))
        return
    made_by = "the built-in draft model" if record.draft else record.model.name
    typer.echo(f"Made {record.frame_count / record.fps:.3g} s with {made_by}, seed {record.request.seed}.", err=True)
    for name in (name for candidate in record.candidates for name in candidate.files.values()):
        print(folder / name)
    print(folder / record_name(record.job_id))


def _warn_of_missed_pins(metrics: "Metrics", file_name: str) -> None:
    for error in metrics.pins:
        if not error.met:
            typer.echo(f"Warning: {file_name}: {error}", err=True)


def _worker_options(out: Path | None, model: str | None, encoder: Path | None) -> "WorkerOptions":
    from mocara.runtime.launcher import WorkerOptions
    from mocara.runtime.manifest import load_manifest

    model = model or os.environ.get("MOCARA_MODEL") or None
    if model and model not in load_manifest().models and Path(model).expanduser().is_dir():
        model = str(Path(model).expanduser().resolve())  # a running worker may have another working folder
    return WorkerOptions(
        output_dir=out.expanduser().resolve() if out else output_dir(None),
        model=model,
        encoder=str(encoder.expanduser().resolve()) if encoder else None,
        shared=False,
    )


@contextmanager
def _progress_bar(first_stage: str) -> Iterator[Callable[[dict[str, Any]], None]]:
    """A bar on standard error, for a terminal only. Yields what updates it from a job's state."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    stage = TextColumn("{task.description:<24}", markup=False)
    columns = SpinnerColumn(), stage, BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task(first_stage, total=1.001)  # a full bar would stop the clock for later stages
        yield lambda job: progress.update(task, description=job["stage"], completed=job["progress"])


def run(arguments: list[str]) -> int | None:
    try:
        # Given no arguments, Typer would expand wildcards and %NAMES% in prompts on Windows.
        status: int | None = app(arguments, prog_name="mocara", standalone_mode=False)
    except typer.TyperException as error:
        raise InputError(f"{error.format_message()} See `mocara --help`.") from error
    return status
