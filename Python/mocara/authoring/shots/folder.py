"""A shot list's folder. Each shot's record says which row made it and what its files held, and that is all the state.

So a run resumes from the files alone, and never replaces one that it did not write, or that was edited since.
"""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from mocara.authoring.record import Record, ShotNote, read_record
from mocara.runtime.errors import InputError, MocaraError
from mocara.runtime.files import rename_patiently, write_atomically


def shot_files(name: str) -> dict[str, str]:
    """By kind, the paths in the folder of all but the record."""
    return {
        "bvh": f"{name}.bvh",
        "npz": f"{name}.npz",
        "sheet": f"sheets/{name}.png",
        "gameplay": f"gameplay/{name}.json",
    }


class ShotPlace:
    """Where one shot's files go."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._name = folder, name
        self._record = folder / f"{name}.json"
        self._pending = folder / f".{name}.json.partial"  # the record, while the files that it lists are written

    def finished(self, row_digest: str) -> Record | None:
        """The record, if this very row has been made and its files are there."""
        record = _shot_record(self._record)
        made = record and record.shot and record.shot.row_digest == row_digest
        return record if made and all(path.is_file() for path in self._paths()) else None

    def in_the_way(self) -> list[Path]:
        """The files that making the shot would replace, and that are not just as an earlier run wrote them."""
        records = {path: _shot_record(path) for path in (self._record, self._pending)}
        ours = {digest for each in records.values() if each and each.shot for digest in each.shot.file_digests.values()}
        foreign = [path for path in self._paths() if os.path.lexists(path) and _digest_of(path) not in ours]
        return [*foreign, self._record] if os.path.lexists(self._record) and not records[self._record] else foreign

    def publish(self, record: Record, row_digest: str, contents: Mapping[str, bytes]) -> Record:
        """`contents` has each kind of `shot_files`. Wherever this is cut short, the next run knows its own files."""
        if foreign := self.in_the_way():
            raise InputError(f"{foreign[0]} appeared or changed during the run, and was left alone. Move it.")
        files = {path: contents[kind] for kind, path in shot_files(self._name).items()}
        digests = {path: hashlib.sha256(data).hexdigest() for path, data in files.items()}
        note = ShotNote(name=self._name, row_digest=row_digest, file_digests=digests)
        record = record.model_copy(update={"shot": note})
        try:
            for path in (*self._paths(), self._record):
                path.unlink(missing_ok=True)
            write_atomically(self._pending, record.to_bytes())
            for name, data in files.items():
                write_atomically(self._folder / name, data)
            rename_patiently(self._pending, self._record)
        except OSError as error:
            raise MocaraError(
                f"Cannot write the files of {self._name} in {self._folder}: {error.strerror}. "
                "Close what has them open, and run the list again."
            ) from error
        return record

    def _paths(self) -> list[Path]:
        return [self._folder / path for path in shot_files(self._name).values()]


def _shot_record(path: Path) -> Record | None:
    with suppress(InputError):
        if path.is_file() and (record := read_record(path)).shot:
            return record
    return None


def _digest_of(path: Path) -> str | None:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None
