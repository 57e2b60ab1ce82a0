"""The one rule for stored formats: each has a version, and a newer one is refused and left as it is."""

from pathlib import Path
from typing import Any

from mocara.runtime.errors import InputError
from mocara.runtime.files import read_json


def refuse_newer(subject: object, version: object, known: int) -> None:
    """A version that is no number is left for the format's own checks."""
    if isinstance(version, int | float) and version > known:
        raise InputError(
            f"{subject} is from a newer Mocara: its version is {str(version)[:20]}, and this one reads {known}. "
            "Update Mocara."
        )


def read_versioned(path: Path, key: str, known: int, max_bytes: int) -> dict[str, Any]:
    """The entries of a JSON file that Mocara wrote, without `key`, which holds its version."""
    stored = read_json(path, max_bytes)
    version = stored.pop(key, None) if isinstance(stored, dict) else None
    refuse_newer(path, version, known)
    if version != known:
        raise InputError(f"{path} is damaged: it has no {key} of {known}. Repair or delete it.")
    return dict(stored)
