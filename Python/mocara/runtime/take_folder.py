"""How a generation's files reach the output folder: all of them or none, whenever its writer dies.

They gather in a hidden staging folder, each flushed to the disk. The take is finished once its record is there too.
Then they move out, the record last. Whoever finds a staging folder whose writer is dead completes that, or removes it.
"""

import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from mocara.runtime.errors import InputError
from mocara.runtime.files import rename_patiently, try_lock

_STAGING_NAME = re.compile(r"\.mocara_([0-9a-f]{12})\.partial")
_LOCK, _CLAIM = "lock", "claimed"
_CLAIM_WITHIN_S = 60
_SCRATCH_TAKES = 8


def record_name(job_id: str) -> str:
    return f"mocara_{job_id}.json"


def folder_key(folder: Path) -> str:
    """Names what the cache holds for an output folder."""
    from hashlib import sha256

    return sha256(os.fsencode(os.path.normcase(folder.resolve()))).hexdigest()[:16]


def scratch_dir(folder: Path) -> Path:
    """Where the takes go that a request does not keep."""
    return folder / ".scratch"


def prune_scratch(folder: Path) -> None:
    """All but the newest few, which a client may still be reading."""
    recover(scratch := scratch_dir(folder))
    with suppress(OSError):  # left for the next time
        records = sorted(scratch.glob(record_name("*")), key=lambda path: path.stat().st_mtime_ns)
        for record in records[:-_SCRATCH_TAKES]:
            for path in (*scratch.glob(f"{record.stem}_c*"), record):
                path.unlink()


def staging_dir(folder: Path, job_id: str) -> Path:
    return folder / f".mocara_{job_id}.partial"


@contextmanager
def open_staging(folder: Path, job_id: str) -> Iterator[Path]:
    """A staging folder that others leave alone. It is removed at the end, unless it still holds a finished take."""
    staging = staging_dir(folder, job_id)
    try:
        with ExitStack() as held:
            try:
                staging.mkdir(parents=True)
                with suppress(OSError):  # a drive without locks gives none to `recover` either
                    held.enter_context(try_lock(staging / _LOCK))
                (staging / _CLAIM).touch()
            except OSError as error:
                raise InputError(f"Cannot write to the folder {folder}: {error.strerror}. Choose another.") from error
            yield staging
    finally:
        _remove_unless_finished(staging, job_id)


def publish(folder: Path, job_id: str) -> None:
    """Move a finished take out of its staging folder. It can be done again after an interruption."""
    staged = staging_dir(folder, job_id).glob(f"mocara_{job_id}*")
    for path in sorted(staged, key=lambda path: path.name == record_name(job_id)):
        rename_patiently(path, folder / path.name)
    with suppress(OSError):  # Windows cannot flush a folder; NTFS keeps the renames in order
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def recover(folder: Path, names: Iterable[str] | None = None) -> None:
    """Publish the finished takes of dead writers, and remove the unfinished. `names` saves listing the folder."""
    if names is None:
        names = (path.name for path in folder.glob(".mocara_*.partial"))
    for named in filter(None, map(_STAGING_NAME.fullmatch, names)):
        staging, job_id = folder / named[0], named[1]
        with suppress(OSError):  # left for the next time
            unclaimed = not (staging / _CLAIM).exists()  # its writer may be just about to lock it
            if staging.is_symlink() or (unclaimed and time.time() - staging.stat().st_mtime < _CLAIM_WITHIN_S):
                continue
            with try_lock(staging / _LOCK) as abandoned:
                # After a power cut, the record's move may have reached the disk without the others.
                if abandoned and any((place / record_name(job_id)).exists() for place in (staging, folder)):
                    publish(folder, job_id)
            if abandoned:
                _remove_unless_finished(staging, job_id)


def _remove_unless_finished(staging: Path, job_id: str) -> None:
    with suppress(OSError):
        if not (staging / record_name(job_id)).exists():
            for path in sorted(staging.iterdir(), key=lambda path: path.name == _CLAIM):
                path.unlink()
            staging.rmdir()
