"""Which clip was made last. It is noted in a file, since finding out from the assets would load them all."""

import json
from collections.abc import Iterable
from pathlib import Path

import unreal

from mocara.editor import assets, log
from mocara.runtime.errors import InputError
from mocara.runtime.files import write_output
from mocara.runtime.versions import read_versioned

_VERSION = 1
_MAX_BYTES = 2**16


def remember(project_dir: Path, best_first: Iterable[unreal.AnimSequence]) -> None:
    note = {"version": _VERSION, "sequences": list(map(assets.path_of, best_first))}
    try:
        write_output(_note_path(project_dir), json.dumps(note).encode())
    except InputError as error:
        log.warn(f"ExportFbx will not know of this clip. {error}")


def find(project_dir: Path) -> unreal.AnimSequence:
    path = _note_path(project_dir)
    match read_versioned(path, "version", _VERSION, _MAX_BYTES) if path.is_file() else None:
        case {"sequences": [*paths]}:
            for sequence in (assets.load(unreal.AnimSequence, str(each)) for each in paths):
                if sequence:
                    return sequence
            raise InputError("The newest clip was moved, deleted or never saved. Generate or load another.")
    raise InputError("There is no clip yet. Make one with py Mocara.Generate or py Mocara.LoadClip.")


def _note_path(project_dir: Path) -> Path:
    return project_dir / "Saved" / "Mocara" / "newest_clip.json"
