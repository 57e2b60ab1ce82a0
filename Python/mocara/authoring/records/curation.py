"""Starring takes, and deleting them with their files."""

import json
from contextlib import suppress
from pathlib import Path

from mocara.authoring.record import Record, read_record
from mocara.runtime.errors import InputError
from mocara.runtime.files import write_output
from mocara.runtime.take_folder import record_name
from mocara.runtime.versions import read_versioned

STARS_VERSION = 1
_MAX_STARS_BYTES = 4096


def read_stars(folder: Path, job_id: str) -> frozenset[int]:
    """The indices of a generation's starred candidates. A file that cannot be understood shows none."""
    with suppress(InputError):
        return _stars(_stars_path(folder, job_id))
    return frozenset()


def starred_jobs(folder: Path) -> set[str]:
    return {path.stem.removeprefix("mocara_") for path in folder.glob("mocara_*.stars")}


def set_star(folder: Path, job_id: str, index: int, starred: bool) -> None:
    path = _stars_path(folder, job_id)
    if stars := _stars(path) | {index} if starred else _stars(path) - {index}:
        write_output(path, json.dumps({"version": STARS_VERSION, "starred": sorted(stars)}).encode())
    else:
        _remove(path)


def delete_take(folder: Path, job_id: str, index: int) -> Record | None:
    """Remove one candidate, and give the record that is left. The last takes its whole generation with it."""
    record = read_record(path := folder / record_name(job_id))
    if not (others := [candidate for candidate in record.candidates if candidate.index != index]):
        delete_generation(folder, job_id)
        return None
    record = record.model_copy(update={"candidates": others})
    write_output(path, record.to_bytes())  # first, since a record that names a missing file leaves the history
    _remove(*folder.glob(f"mocara_{job_id}_c{index + 1:02}.*"))
    if index in read_stars(folder, job_id):
        set_star(folder, job_id, index, False)
    return record


def delete_generation(folder: Path, job_id: str) -> None:
    """Its record, takes, stars and pose keys."""
    _remove(folder / record_name(job_id))
    stem = f"mocara_{job_id}"
    _remove(*folder.glob(f"{stem}.*"), *folder.glob(f"{stem}_c[0-9][0-9].*"))


def _stars_path(folder: Path, job_id: str) -> Path:
    return folder / f"mocara_{job_id}.stars"


def _stars(path: Path) -> frozenset[int]:
    if not path.exists():
        return frozenset()
    stars = read_versioned(path, "version", STARS_VERSION, _MAX_STARS_BYTES).get("starred")
    if not isinstance(stars, list):
        raise InputError(f"{path} is damaged: it lists no stars. Repair or delete it.")
    return frozenset(star for star in stars if type(star) is int)


def _remove(*paths: Path) -> None:
    failures = []
    for path in paths:
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            failures.append(f"Cannot delete {path}: {error.strerror}. Close the program that has it open.")
    if failures:
        raise InputError(failures[0])
