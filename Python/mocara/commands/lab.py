"""`mocara lab`."""

import gc
import os
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from mocara.commands.options import RIG_HELP, FolderOption, MappingOption
from mocara.runtime.errors import InputError
from mocara.runtime.settings import output_dir

_WITHOUT_QT = (
    *("authoring.source_motion", "authoring.posing.autopose", "authoring.brief", "authoring.clip_edits"),
    *("motion.mannequin", "runtime.worker_link", "runtime.doctor", "runtime.stages"),
)


def lab(
    character: Annotated[Path | None, typer.Option(metavar="RIG", help=f"{RIG_HELP} Default: soma.")] = None,
    mapping: MappingOption = None,
    out: FolderOption = None,
) -> int:
    """Open the Animation Lab: prompt, compare takes, pose and save, in a window."""
    if find_spec("PySide6") is None:
        raise InputError('The Lab needs Qt. In Mocara\'s folder, run `pip install ".[lab]"` or `python run.py lab`.')
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise InputError("The Lab needs a desktop, and DISPLAY is not set. Without one, use `mocara generate`.")
    if mapping and not character:
        raise InputError("--mapping belongs to a rig, so give --character too.")
    folder = out.expanduser().resolve() if out else output_dir(None)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a folder.")
    gc.disable()  # imports make no garbage, and looking for it takes a tenth of the start
    target = None
    if character:
        from mocara.authoring.character_files import open_character

        target = open_character(character.expanduser(), mapping)

    # These first: once Qt is loaded, its import hook reads the source of every module that follows.
    for module in _WITHOUT_QT:
        import_module(f"mocara.{module}")
    from mocara.lab.alone import run_alone

    gc.freeze()
    gc.enable()
    return run_alone(folder, target)
