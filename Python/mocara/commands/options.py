"""The arguments and options that several commands share, and what they mean."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mocara.runtime.errors import InputError
from mocara.runtime.settings import output_dir

if TYPE_CHECKING:
    from mocara.authoring.character_files import CharacterFile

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
StepsOption = Annotated[int | None, typer.Option(help="Diffusion steps. Default: 100; 60 for draft.")]
QualityOption = Annotated[str | None, typer.Option(metavar="full|preview", help="preview is the same take, roughly.")]
RecordOption = Annotated[bool, typer.Option("--json", help="Print the provenance record and nothing else.")]
RIG_HELP = "A skinned .glb, a .json of bones, or the word soma."


def takes_folder(out: Path | None) -> Path:
    return out.expanduser().resolve() if out else output_dir(None)


def chosen_character(rig: Path | None, mapping: Path | None) -> "CharacterFile | None":
    if rig is None:
        if mapping:
            raise InputError("--mapping belongs to a rig, so give --character too.")
        return None
    from mocara.authoring.character_files import open_character

    return open_character(rig.expanduser(), mapping and mapping.expanduser())
