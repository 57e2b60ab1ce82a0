"""The commands that make clips for a game: redo, extend, bridge, and a locomotion set."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mocara.commands.options import (
    RIG_HELP,
    ClipArgument,
    ClipOption,
    InPlaceOption,
    MappingOption,
    ModelOption,
    RecordOption,
)
from mocara.runtime.errors import InputError

if TYPE_CHECKING:
    from mocara.authoring.character_files import CharacterFile
    from mocara.authoring.originals import Original
    from mocara.authoring.record import Record
    from mocara.authoring.request import Request

_Prompt = Annotated[str, typer.Argument(metavar="[PROMPT]", help="Without one, the model carries on as it sees fit.")]
_Seconds = Annotated[float, typer.Option(help="How long the new part lasts.")]
_Seed = Annotated[int | None, typer.Option(help="Repeats a take. Default: drawn and recorded.")]
_Candidates = Annotated[int, typer.Option(help="How many takes, 1 to 16. The best is written.")]
_Steps = Annotated[int | None, typer.Option(help="Diffusion steps. Default: 100; 60 for draft.")]
_Character = Annotated[Path | None, typer.Option(metavar="RIG", help=f"Work on this character. {RIG_HELP}")]


def redo(
    clip: ClipArgument,
    start: Annotated[float, typer.Option("--from", metavar="SECONDS", help="The first time that is made anew.")],
    end: Annotated[float, typer.Option("--to", metavar="SECONDS", help="The last.")],
    out: ClipOption,
    prompt: _Prompt = "",
    seed: _Seed = None,
    candidates: _Candidates = 1,
    steps: _Steps = None,
    model: ModelOption = None,
    character: _Character = None,
    mapping: MappingOption = None,
    as_json: RecordOption = False,
) -> None:
    """Make part of a clip anew. Every other frame stays as it is."""
    from mocara.authoring import clip_edits

    fields = _fields(seed, candidates, steps) | {"prompt": prompt}
    rig = _rig(character, mapping)
    _edit(lambda original: clip_edits.redo(original, start, end, **fields), [clip], rig, model, out, as_json)


def extend(
    clip: ClipArgument,
    out: ClipOption,
    prompt: _Prompt = "",
    seconds: _Seconds = 2.0,
    seed: _Seed = None,
    candidates: _Candidates = 1,
    steps: _Steps = None,
    model: ModelOption = None,
    character: _Character = None,
    mapping: MappingOption = None,
    as_json: RecordOption = False,
) -> None:
    """Carry a clip on past its end."""
    from mocara.authoring import clip_edits

    fields = _fields(seed, candidates, steps) | {"prompt": prompt}
    rig = _rig(character, mapping)
    _edit(lambda original: clip_edits.extend(original, seconds, **fields), [clip], rig, model, out, as_json)


def bridge(
    first: Annotated[Path, typer.Argument(help="A .bvh or .npz file.")],
    second: Annotated[Path, typer.Argument(help="The one that follows it.")],
    out: ClipOption,
    prompt: _Prompt = "",
    seconds: _Seconds = 1.0,
    seed: _Seed = None,
    candidates: _Candidates = 1,
    steps: _Steps = None,
    model: ModelOption = None,
    character: _Character = None,
    mapping: MappingOption = None,
    as_json: RecordOption = False,
) -> None:
    """Join two clips with new motion between them."""
    from mocara.authoring import clip_edits

    fields = _fields(seed, candidates, steps) | {"prompt": prompt}
    rig = _rig(character, mapping)
    _edit(lambda a, b: clip_edits.bridge(a, b, seconds, **fields), [first, second], rig, model, out, as_json)


def locomotion(
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Gets a file for each clip, and NAME.json.")],
    style: Annotated[str, typer.Argument(metavar="[STYLE]", help='How it moves, such as "like a zombie".')] = "",
    speed: Annotated[list[float] | None, typer.Option(help="In m/s; repeat it. Default: 1.4 and 3.5.")] = None,
    direction: Annotated[
        list[float] | None, typer.Option(help="0 is forward and 90 right; repeat it. Default: all four ways.")
    ] = None,
    name: Annotated[str, typer.Option(help="What each clip's name starts with.")] = "Move",
    suffix: Annotated[str, typer.Option("--format", metavar="bvh|npz|glb", help="Of the clips.")] = "bvh",
    fps: Annotated[float, typer.Option(min=10, max=240, help="Of the clips.")] = 30,
    in_place: InPlaceOption = False,
    seed: _Seed = None,
    candidates: _Candidates = 1,
    steps: _Steps = None,
    model: ModelOption = None,
    character: _Character = None,
    mapping: MappingOption = None,
) -> None:
    """Make an idle, and a loop for each speed and direction, for a Blend Space."""
    from mocara.authoring import locomotion as sets
    from mocara.authoring.locomotion_files import SUFFIXES, SetFiles, write_set
    from mocara.authoring.record import Record
    from mocara.commands.running import progress_bar, worker_options
    from mocara.motion.formats import write_clip
    from mocara.runtime.launcher import open_worker

    if (suffix := suffix.lower().lstrip(".")) not in SUFFIXES:
        raise InputError(f"--format must be one of {', '.join(SUFFIXES)}, not {suffix!r}.")
    if out.exists() and not out.is_dir():
        raise InputError(f"--out must name a folder, and {out} is a file.")
    rig = _rig(character, mapping)
    files = SetFiles(out, suffix, rig.humanoid if rig else None, fps, rig.write if rig else write_clip)
    speeds, directions = speed or sets.DEFAULT_SPEEDS_M_S, direction or sets.DEFAULT_DIRECTIONS_DEG
    fields = _fields(seed, candidates, steps) | {"in_place": in_place}
    members = sets.locomotion_set(style, speeds, directions, files.character, name, **fields)
    options, records = worker_options(None, model, None), list[Record]()
    with progress_bar("Starting the worker") as show, open_worker(options) as worker:

        def generate(request: "Request") -> tuple[Record, Path]:
            show({"stage": members[len(records)].name, "progress": len(records) / len(members)})
            records.append(Record.from_job(worker.run("/generate", request.model_dump(mode="json"))))
            return records[-1], options.output_dir

        worker.run("/embed", {"prompts": [member.request.prompt for member in members], "cache_only": True}, show)
        written = list(write_set(members, generate, files))
    made_by = "the built-in draft model" if records[0].draft else records[0].model.name
    typer.echo(f"Made {len(members)} clips with {made_by}, seed {members[0].request.seed}.", err=True)
    print(*written, sep="\n")


def _fields(seed: int | None, candidates: int, steps: int | None) -> dict[str, Any]:
    return {"seed": seed, "candidate_count": candidates, "diffusion_steps": steps}


def _rig(character: Path | None, mapping: Path | None) -> "CharacterFile | None":
    from mocara.authoring.character_files import open_character

    if mapping and not character:
        raise InputError("--mapping belongs to a rig, so give --character too.")
    return open_character(character, mapping) if character else None


def _edit(
    make_request: Callable[..., "Request"],
    clips: list[Path],
    rig: "CharacterFile | None",
    model: str | None,
    out: Path,
    as_json: bool,
) -> None:
    """The take goes to the history, as any does, and the best candidate to `out`."""
    from mocara.authoring.clip_edits import final_clip, open_original
    from mocara.commands.running import make_take, show_take, worker_options
    from mocara.motion.formats import WRITE_SUFFIXES, write_clip

    if out.suffix.lower() not in WRITE_SUFFIXES or out.is_dir():
        raise InputError(f"--out must name a file that ends in one of {' '.join(WRITE_SUFFIXES)}, not {out}.")
    humanoid = rig.humanoid if rig else None
    originals: list[Original] = [open_original(path, humanoid) for path in clips]
    request, options = make_request(*originals), worker_options(None, model, None)
    record = make_take(options, "/generate", request.model_dump(mode="json"))
    clip = final_clip(_best_file(record, options.output_dir), humanoid).clip
    (rig.write if rig else write_clip)(clip, out)
    show_take(record, options.output_dir, as_json)
    if not as_json:
        print(out)


def _best_file(record: "Record", folder: Path) -> Path:
    from mocara.authoring.take_review import best_first

    return folder / best_first(record)[0].files["npz"]
