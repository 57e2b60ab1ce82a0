"""The commands that make takes."""

import re
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mocara.commands.options import (
    RIG_HELP,
    EncoderOption,
    FolderOption,
    InPlaceOption,
    MappingOption,
    ModelOption,
    QualityOption,
    RecordOption,
    StepsOption,
    chosen_character,
)
from mocara.commands.running import make_take, run_job, show_take, worker_options
from mocara.motion.hand_poses import HAND_POSES
from mocara.runtime.errors import InputError

if TYPE_CHECKING:
    from mocara.authoring.character_files import CharacterFile

_PoseOption = Annotated[
    str | None, typer.Option(metavar="CLIP[@SECONDS]", help="Meet this pose of a clip exactly. Default time: 0.")
]
_HandOption = Annotated[
    list[str] | None, typer.Option(metavar="POSE", help=f"{', '.join(HAND_POSES)}. Repeat it for each prompt.")
]


def generate(
    prompts: Annotated[list[str] | None, typer.Argument(metavar="PROMPT", help="Several play in order.")] = None,
    seconds: Annotated[list[float] | None, typer.Option(help="For each prompt; repeat it to vary. Default: 3.")] = None,
    seed: Annotated[int | None, typer.Option(help="Repeats a take. Default: drawn and recorded.")] = None,
    candidates: Annotated[int | None, typer.Option(help="How many takes, 1 to 16. They are ranked.")] = None,
    steps: StepsOption = None,
    quality: QualityOption = None,
    in_place: InPlaceOption = False,
    loop: Annotated[bool, typer.Option("--loop", help="A cycle, whose last frame repeats its first.")] = False,
    start_pose: _PoseOption = None,
    end_pose: _PoseOption = None,
    left_hand: _HandOption = None,
    right_hand: _HandOption = None,
    preview: Annotated[str | None, typer.Option(metavar="gif|png", help="Also draw the motion.")] = None,
    request: Annotated[Path | None, typer.Option(metavar="FILE.json", help="A whole request, pins included.")] = None,
    model: ModelOption = None,
    encoder: EncoderOption = None,
    embeddings: Annotated[
        Path | None, typer.Option(metavar="FILE.npy", help="A row for each prompt, in place of the encoder.")
    ] = None,
    character: Annotated[Path | None, typer.Option(metavar="RIG", help=f"Also write a .glb. {RIG_HELP}")] = None,
    mapping: MappingOption = None,
    out: FolderOption = None,
    as_json: RecordOption = False,
) -> None:
    """Turn prompts into motion: a BVH, an NPZ and a provenance record."""
    from mocara.authoring.request_file import assemble_request, read_embeddings
    from mocara.runtime.manifest import load_manifest

    target = chosen_character(character, mapping)
    overrides = {
        "seed": seed,
        "candidate_count": candidates,
        "diffusion_steps": steps,
        "quality": quality,
        "in_place": in_place or None,
        "loop": loop or None,
        "start_pose": _pose(start_pose, target),
        "end_pose": _pose(end_pose, target),
        "preview": preview and preview.lower().lstrip("."),
        "embeddings": embeddings and read_embeddings(embeddings),
    }
    given: dict[str, object] = {name: value for name, value in overrides.items() if value is not None}
    if model:  # a running worker can load a model by name, but a folder needs a worker that was launched with it
        given["model"], model = (model, None) if model in load_manifest().models else (None, model)
    body = assemble_request(request, prompts or [], seconds or [], given).model_dump(mode="json")
    _set_hands(body, {"left_hand": left_hand, "right_hand": right_hand})
    if prompts and len(prompts) > 2 and all(len(prompt.split()) == 1 for prompt in prompts):
        typer.echo(f"Warning: these are {len(prompts)} prompts of one word. Put a sentence in quotes.", err=True)
    made = make_take(worker_options(out, model, encoder), "/generate", body)
    show_take(target.added_to(made) if target else made, as_json)


def _pose(typed: str | None, target: "CharacterFile | None") -> object:
    if typed is None:
        return None
    from mocara.authoring.clip_edits import open_original, pose_of

    timed = re.fullmatch(r"(.+)@([0-9]+[.,]?[0-9]*|[.,][0-9]+)s?", typed)
    file, time_s = (timed[1], float(timed[2].replace(",", "."))) if timed else (typed, 0.0)
    return pose_of(open_original(Path(file).expanduser(), target.humanoid if target else None), time_s)


def _set_hands(body: dict[str, Any], poses: dict[str, list[str] | None]) -> None:
    beats = body["segments"] or [body]
    for hand, names in poses.items():
        option, names = f"--{hand.replace('_', '-')}", [name.lower() for name in names or ()]
        if unknown := [name for name in names if name not in HAND_POSES]:
            raise InputError(f"{option} must be one of {', '.join(HAND_POSES)}, not {unknown[0]!r}.")
        if len(names) not in (0, 1, len(beats)):
            raise InputError(f"{option} was given {len(names)} times for {len(beats)} prompts. Give one, or one each.")
        for beat, name in zip(beats, cycle(names)):
            beat[hand] = name


def replay(
    record: Annotated[Path, typer.Argument(metavar="RECORD.json", help="A take's mocara_JOB.json.")],
    candidate: Annotated[int | None, typer.Option(metavar="N", help="Only this one, from 1 as in _c01.")] = None,
    model: ModelOption = None,
    out: FolderOption = None,
    as_json: RecordOption = False,
) -> None:
    """Compute a take again from its record, as a new take, and compare the two."""
    from mocara.authoring.record import read_record
    from mocara.authoring.records.replay import chosen_candidates, compare, differences, model_of, replay_of

    original = read_record(record)
    chosen = chosen_candidates(original, candidate)
    body = replay_of(original, chosen).model_dump(mode="json")
    again = make_take(worker_options(out, model or model_of(original), None), "/replay", body)
    show_take(again, as_json)
    lines = differences(original, chosen, again.record)
    for old, new in zip(chosen, again.record.candidates, strict=True):
        lines += compare(old, record.parent, new, again.folder)
    typer.echo("\n".join(lines), err=True)


def embed(
    prompts: Annotated[list[str], typer.Argument(metavar="PROMPT")],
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
    job = run_job(worker_options(None, model, encoder), "/embed", {"prompts": prompts})
    write_embeddings(job["embeddings"], out)
