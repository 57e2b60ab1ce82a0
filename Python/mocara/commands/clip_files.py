"""The commands that read a clip or a rig, and need no worker."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from mocara.commands.options import (
    RIG_HELP,
    ClipArgument,
    ClipOption,
    ConstraintsOption,
    InPlaceOption,
    MappingOption,
)
from mocara.commands.running import warn_of_missed_pins
from mocara.runtime.errors import InputError


def convert(clip: ClipArgument, out: ClipOption) -> None:
    """Write a clip in another format, with its joints and frame rate as they are."""
    from mocara.motion.formats import read_clip, write_clip

    write_clip(read_clip(clip), out)


def clean(clip: ClipArgument, out: ClipOption, constraints: ConstraintsOption = None) -> None:
    """Plant the feet, lift what is under the floor, and meet the pins."""
    from mocara.authoring.pins.pinning import pins_for
    from mocara.motion.formats import read_clip, write_clip
    from mocara.retarget.clip_body import clean_any

    motion = read_clip(clip)
    cleaned = clean_any(motion, pins_for(clip, motion, constraints))
    write_clip(cleaned.clip, out)
    warn_of_missed_pins(cleaned.metrics, out.name)


def retarget(
    clip: ClipArgument,
    character: Annotated[Path, typer.Option(metavar="RIG", help=RIG_HELP)],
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
    warn_of_missed_pins(retarget_file(clip, constraints, open_character(character, mapping), how, out), out.name)


def map_bones(
    rig: Annotated[Path, typer.Argument(help=RIG_HELP)],
    out: Annotated[Path, typer.Option(metavar="FILE.json", help="A new file: a corrected one is never replaced.")],
) -> None:
    """Save which bone of a rig plays which part, to correct by hand and give to --mapping."""
    from mocara.authoring.character_files import open_character
    from mocara.retarget.mapping import mapping_bytes
    from mocara.runtime.files import write_output

    if out.exists():
        raise InputError(f"{out} exists already. Delete it, or name another file.")
    write_output(out, mapping_bytes(open_character(rig).humanoid))


def inspect(
    clip: ClipArgument,
    constraints: ConstraintsOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Report skate, penetration, jitter, speed and each pin's error."""
    from mocara.authoring.pins.pinning import pins_for
    from mocara.motion.formats import read_clip
    from mocara.motion.quality.metrics import measure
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
