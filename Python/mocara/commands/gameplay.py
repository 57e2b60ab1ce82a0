"""`mocara gameplay` and `mocara rank`."""

from pathlib import Path
from typing import Annotated

import typer

from mocara.commands.options import RIG_HELP, ClipArgument, MappingOption, RecordOption, chosen_character
from mocara.runtime.errors import InputError

CharacterOption = Annotated[Path | None, typer.Option(metavar="RIG", help=f"As it plays on this character. {RIG_HELP}")]


def gameplay(
    clip: ClipArgument,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="A .json or .csv file. Default: print JSON.")] = None,
    character: CharacterOption = None,
    mapping: MappingOption = None,
) -> None:
    """Find a clip's footsteps, and its curves of contact, speed and distance."""
    from mocara.authoring.records.source_motion import read_source_motion
    from mocara.motion.formats import read_clip
    from mocara.motion.gameplay_data import gameplay_data
    from mocara.retarget.clip_body import body_of
    from mocara.runtime.files import write_output

    if rig := chosen_character(character, mapping):
        humanoid = rig.humanoid
        data = gameplay_data(read_source_motion(clip).on(humanoid).clip, humanoid.body, root=humanoid.root)
    else:
        data = gameplay_data(motion := read_clip(clip), body_of(motion))
    if out is None:
        print(data.to_bytes(".json").decode(), end="")
    elif out.suffix.lower() == ".json" and out.is_file() and not _holds_gameplay_data(out):
        raise InputError(f"{out} holds something else, such as a take's record. Name another file.")
    else:
        write_output(out, data.to_bytes(out.suffix))


def _holds_gameplay_data(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(1024)
    return not start or b'"sync_markers"' in start


def rank(
    record: Annotated[Path, typer.Argument(metavar="RECORD.json", help="A take's mocara_JOB.json.")],
    character: CharacterOption = None,
    mapping: MappingOption = None,
    as_json: RecordOption = False,
) -> None:
    """Put a generation's takes in order, best first, and say why. The record keeps the result."""
    from mocara.authoring.character_ranking import rank_as_made, rank_on
    from mocara.authoring.record import read_record
    from mocara.authoring.records.take_review import rank_lines
    from mocara.commands.running import print_record

    stored, rig = read_record(record), chosen_character(character, mapping)
    if len(stored.candidates) < 2:
        raise InputError(f"{record} has only one take. Make several with `mocara generate --candidates N`.")
    ranked = rank_on(stored, record.parent, rig.humanoid, rig.rig.stem) if rig else rank_as_made(stored, record.parent)
    if as_json:
        print_record(ranked)
    else:
        print(*rank_lines(ranked), sep="\n")
