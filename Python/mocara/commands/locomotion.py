"""`mocara locomotion`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mocara.commands.clip_options import ClipOptions, with_clip_options
from mocara.commands.options import InPlaceOption
from mocara.commands.running import progress_bar, worker_options
from mocara.runtime.errors import InputError

if TYPE_CHECKING:
    from mocara.authoring.request import Request


@with_clip_options
def locomotion(
    options: ClipOptions,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Gets a file for each clip, and NAME.json.")],
    style: Annotated[str, typer.Argument(metavar="STYLE", help='How it moves, such as "like a zombie".')] = "",
    speed: Annotated[list[float] | None, typer.Option(help="In m/s; repeat it. Default: 1.4 and 3.5.")] = None,
    direction: Annotated[
        list[float] | None, typer.Option(help="0 is forward and 90 right; repeat it. Default: all four ways.")
    ] = None,
    name: Annotated[str, typer.Option(help="What each clip's name starts with.")] = "Move",
    suffix: Annotated[str, typer.Option("--format", metavar="bvh|npz|glb", help="Of the clips.")] = "bvh",
    fps: Annotated[float, typer.Option(help="Of the clips, 10 to 240.")] = 30,
    in_place: InPlaceOption = False,
) -> None:
    """Make an idle, and a loop for each speed and direction, for a Blend Space."""
    from mocara.authoring import locomotion as sets
    from mocara.authoring.locomotion_files import SUFFIXES, SetFiles, write_set
    from mocara.authoring.records.generation import Generation
    from mocara.runtime.launcher import open_worker

    if (suffix := suffix.lower().lstrip(".")) not in SUFFIXES:
        raise InputError(f"--format must be one of {', '.join(SUFFIXES)}, not {suffix!r}.")
    if not 10 <= fps <= 240:
        raise InputError(f"--fps must be from 10 to 240, not {fps:g}.")
    if out.exists() and not out.is_dir():
        raise InputError(f"--out must name a folder, and {out} is a file.")
    rig = options.rig
    files = SetFiles(out, suffix, rig.humanoid, fps, rig.write, rig.rig.stem) if rig else SetFiles(out, suffix, fps=fps)
    speeds, directions = speed or sets.DEFAULT_SPEEDS_M_S, direction or sets.DEFAULT_DIRECTIONS_DEG
    members = sets.locomotion_set(style, speeds, directions, files.character, name, in_place=in_place, **options.fields)
    files.require_free(members)
    launch, made = worker_options(None, options.model, None), list[Generation]()
    with progress_bar("Starting the worker") as show, open_worker(launch) as worker:

        def generate(request: "Request") -> Generation:
            show({"stage": members[len(made)].name, "progress": len(made) / len(members)})
            made.append(Generation.of_job(worker.run("/generate", request.model_dump(mode="json")), worker.output_dir))
            return made[-1]

        worker.run("/embed", {"prompts": [member.request.prompt for member in members], "cache_only": True}, show)
        written = list(write_set(members, generate, files))
    typer.echo(f"Made {len(members)} clips with {made[0].record.made_by}, seed {members[0].request.seed}.", err=True)
    print(*written, sep="\n")
