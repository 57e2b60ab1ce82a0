"""`mocara lab`."""

import gc
import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from mocara.commands.options import RIG_HELP, FolderOption, MappingOption, chosen_character, takes_folder
from mocara.runtime.errors import InputError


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
    folder = takes_folder(out)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a folder.")
    gc.disable()  # imports make no garbage, and looking for it takes a tenth of the start
    target = chosen_character(character, mapping)
    _import_before_qt()
    from mocara.lab.alone import run_alone

    gc.freeze()
    gc.enable()
    return run_alone(folder, target)


def _import_before_qt() -> None:
    """Once Qt is loaded, its import hook reads the source of every module that follows."""
    import mocara.authoring.clip_edits
    import mocara.authoring.forms.brief
    import mocara.authoring.job
    import mocara.authoring.posing.autopose
    import mocara.motion.pictures.mannequin
    import mocara.runtime.doctor
    import mocara.runtime.stages  # noqa: F401
