"""`mocara redo`, `extend`, `bridge` and `loop`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mocara.commands.clip_options import ClipOptions, with_clip_options
from mocara.commands.options import ClipArgument, ClipOption, RecordOption
from mocara.commands.running import make_take, show_take, worker_options
from mocara.runtime.errors import InputError

if TYPE_CHECKING:
    from mocara.authoring.request import Request

_Prompt = Annotated[str, typer.Argument(metavar="PROMPT", help="Without one, the model carries on as it sees fit.")]
_Seconds = Annotated[float, typer.Option(help="How long the new part lasts.")]


@with_clip_options
def redo(
    options: ClipOptions,
    clip: ClipArgument,
    start: Annotated[float, typer.Option("--from", metavar="SECONDS", help="The first time that is made anew.")],
    end: Annotated[float, typer.Option("--to", metavar="SECONDS", help="The last.")],
    out: ClipOption,
    prompt: _Prompt = "",
    as_json: RecordOption = False,
) -> None:
    """Make part of a clip anew. Every other frame stays as it is."""
    from mocara.authoring import clip_edits

    _edit(clip_edits.redo, [clip], [start, end], prompt, options, out, as_json)


@with_clip_options
def extend(
    options: ClipOptions,
    clip: ClipArgument,
    out: ClipOption,
    prompt: _Prompt = "",
    seconds: _Seconds = 2.0,
    as_json: RecordOption = False,
) -> None:
    """Carry a clip on past its end."""
    from mocara.authoring import clip_edits

    _edit(clip_edits.extend, [clip], [seconds], prompt, options, out, as_json)


@with_clip_options
def bridge(
    options: ClipOptions,
    first: Annotated[Path, typer.Argument(help="A .bvh or .npz file.")],
    second: Annotated[Path, typer.Argument(help="The one that follows it.")],
    out: ClipOption,
    prompt: _Prompt = "",
    seconds: _Seconds = 1.0,
    as_json: RecordOption = False,
) -> None:
    """Join two clips with new motion between them."""
    from mocara.authoring import clip_edits

    _edit(clip_edits.bridge, [first, second], [seconds], prompt, options, out, as_json)


@with_clip_options
def loop(
    options: ClipOptions,
    clip: ClipArgument,
    out: ClipOption,
    prompt: _Prompt = "",
    seconds: _Seconds = 1.0,
    as_json: RecordOption = False,
) -> None:
    """Make a loop of a clip, with new motion from its end back into its start."""
    from mocara.authoring import clip_edits

    _edit(clip_edits.close_loop, [clip], [seconds], prompt, options, out, as_json)


def _edit(
    make_request: Callable[..., "Request"],
    clips: list[Path],
    times_s: list[float],
    prompt: str,
    options: ClipOptions,
    out: Path,
    as_json: bool,
) -> None:
    """The take goes to the history, as any does, and the best candidate to `out`."""
    from mocara.authoring.clip_edits import final_clip, open_original
    from mocara.motion.formats import WRITE_SUFFIXES, write_clip

    if out.suffix.lower() not in WRITE_SUFFIXES or out.is_dir():
        raise InputError(f"--out must name a file that ends in one of {' '.join(WRITE_SUFFIXES)}, not {out}.")
    rig = options.rig
    humanoid = rig.humanoid if rig else None
    originals = [open_original(path, humanoid) for path in clips]
    request = make_request(*originals, *times_s, prompt=prompt, **options.fields)
    made = make_take(worker_options(None, options.model, None), "/generate", request.model_dump(mode="json"))
    if rig:
        made = made.ranked_on(rig.humanoid, rig.rig.stem)
    (rig.write if rig else write_clip)(final_clip(made.best_file, humanoid).clip, out)
    show_take(made, as_json)
    if not as_json:
        print(out)
