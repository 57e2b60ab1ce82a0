"""What the animator has added to a generation, and the file beside its record that keeps it."""

import json
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Annotated

from pydantic import ConfigDict, Field, TypeAdapter, with_config

from mocara.authoring.posing.keys import Keys
from mocara.authoring.posing.waypoints import Waypoints
from mocara.authoring.validation import validate
from mocara.retarget.character import Humanoid
from mocara.retarget.character_pins import shape_key
from mocara.runtime.errors import InputError
from mocara.runtime.files import write_output
from mocara.runtime.versions import read_versioned

FORMAT_VERSION = 1
MAX_BYTES = 16 * 2**20
_VERSION_KEY = "mocara_keys_version"


@with_config(ConfigDict(extra="forbid", allow_inf_nan=False))
@dataclass(frozen=True)
class Edits:
    keys: Keys = ()
    waypoints: Waypoints = ()
    met_keys: Keys = ()  # those that the generation was made with, whose poses it therefore has
    # How many of the request's constraints and exact pins, counted from the end, came from keys and waypoints.
    own_constraints: Annotated[int, Field(ge=0)] = 0
    own_exact_pins: Annotated[int, Field(ge=0)] = 0


_STORED = TypeAdapter(Edits)


def edits_path(folder: Path, job_id: str, character: Humanoid) -> Path:
    """Each character has its own, as keys name its bones. The history takes any `mocara_*.json` for a record."""
    return folder / f"mocara_{job_id}.{shape_key(character)}.keys"


def write_edits(path: Path, edits: Edits) -> None:
    stored = {_VERSION_KEY: FORMAT_VERSION, **_STORED.dump_python(edits, mode="json")}
    write_output(path, json.dumps(stored).encode() + b"\n")


def read_edits(path: Path) -> Edits:
    """A generation that has no such file has no edits."""
    if not path.exists():
        return Edits()
    stored = read_versioned(path, _VERSION_KEY, FORMAT_VERSION, MAX_BYTES)
    try:
        edits = validate(_STORED, stored)
        orders = [[(key.frame, key.bone) for key in keys] for keys in (edits.keys, edits.met_keys)]
        orders.append([(waypoint.frame, "") for waypoint in edits.waypoints])
        if any(first >= second for order in orders for first, second in pairwise(order)):
            raise InputError("its frames are out of order")
    except InputError as error:
        raise InputError(f"{path} is damaged: {error}. Repair or delete it.") from error
    return edits
