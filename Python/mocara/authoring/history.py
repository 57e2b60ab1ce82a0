"""The takes in an output folder. The record files are the history, and a disposable index spares reading them again.

Only the standard library is imported, since pydantic alone takes longer to load than 10,000 takes take to list.
"""

import json
import math
import os
import time
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from mocara.runtime.errors import InputError
from mocara.runtime.files import write_atomically
from mocara.runtime.paths import cache_dir
from mocara.runtime.take_folder import folder_key, recover

SCHEMA_VERSION = 1
MAX_RECORD_BYTES = 32 * 2**20  # the largest request makes a record of about 20 MiB
MAX_PAGE = 50
_INDEX_VERSION = 1
_SETTLED_NS = 50_000_000  # a file that is younger could change again within one tick of its clock

# Why a record is skipped.
DAMAGED, NEWER, OVERSIZED, LINKED = "damaged", "newer", "oversized", "linked"
INCOMPLETE, UNREADABLE = "incomplete", "unreadable"

Page = dict[str, Any]
_Row = list[Any]  # a file's stamp, and then an `_Entry`'s fields or the reason for skipping it


class _Entry(NamedTuple):
    created_utc: str  # all in one form, so that they sort as text
    job_id: str
    prompt: str
    seconds: float
    seed: int
    candidate_count: int
    model: str
    draft: bool
    files: list[str]


def read_history(folder: Path, search: str = "", offset: int = 0, limit: int = 20) -> Page:
    """A page of takes, newest first. Each word of `search` must be in a take's prompt, job id or model's name."""
    files, records, stagings = _list(folder)
    if stagings:
        recover(folder, stagings)
        files, records, _ = _list(folder)
    words = search.casefold().split()
    skipped: Counter[str] = Counter()
    found = []
    for name, row in _rows(folder, records).items():
        if len(row) == 2:
            skipped[row[1]] += 1
        elif not files.issuperset(row[-1]):  # which also refuses a name that leads out of the folder
            skipped[INCOMPLETE] += 1
        elif not words or all(map(f"{row[2]} {row[3]} {row[7]}".casefold().__contains__, words)):
            found.append((row[1], name, row))
    found.sort(reverse=True)
    return {
        "takes": [{"record": name, **_Entry(*row[1:])._asdict()} for _, name, row in found[offset : offset + limit]],
        "total": len(found),
        "next_offset": offset + limit if offset + limit < len(found) else None,
        "skipped": skipped.total(),
        "skipped_by_reason": dict(skipped),
    }


def is_newer(stored: object) -> bool:
    """Whether parsed JSON is a record of a later Mocara, and so not to be called damaged."""
    version = stored.get("schema_version") if isinstance(stored, dict) else None
    return type(version) is int and version > SCHEMA_VERSION


def _list(folder: Path) -> tuple[set[str], list[os.DirEntry[str]], list[str]]:
    """The names of the plain files, what is named as a record is, and the hidden names that may be staging folders."""
    try:
        with os.scandir(folder) as scan:
            entries = list(scan)
    except FileNotFoundError:
        entries = []
    except OSError as error:
        raise InputError(f"Cannot read the folder {folder}: {error.strerror}. Choose another.") from error
    files = {entry.name for entry in entries if entry.is_file(follow_symlinks=False)}
    records = [entry for entry in entries if entry.name[-5:] == ".json" and entry.name[:7] == "mocara_"]
    return files, records, [entry.name for entry in entries if entry.name[:8] == ".mocara_"]


def _rows(folder: Path, records: list[os.DirEntry[str]]) -> dict[str, _Row]:
    index_path = cache_dir() / "history" / f"{folder_key(folder)}-{_INDEX_VERSION}.json"
    try:
        index = dict(json.loads(index_path.read_bytes()))
    except (OSError, ValueError, TypeError):
        index = {}
    settled_ns = time.time_ns() - _SETTLED_NS
    rows, changed = {}, False
    for entry in records:
        try:
            status = entry.stat(follow_symlinks=False)
            stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
            if (row := index.get(entry.name)) is None or row[0] != stamp:
                row, changed = [stamp if status.st_ctime_ns < settled_ns else "", *_summary(entry)], True
        except FileNotFoundError:
            continue
        except OSError:
            row = ["", UNREADABLE]  # a lock may be gone by the next time
        rows[entry.name] = row
    if changed or len(rows) != len(index):
        with suppress(OSError):
            write_atomically(index_path, json.dumps(rows).encode(), private=True, durable=False)
    return rows


def _summary(entry: os.DirEntry[str]) -> _Entry | tuple[str]:
    if not entry.is_file(follow_symlinks=False):
        return (LINKED if entry.is_symlink() else DAMAGED,)
    if entry.stat().st_size > MAX_RECORD_BYTES:
        return (OVERSIZED,)
    try:
        stored = json.loads(Path(entry).read_bytes())
        return (NEWER,) if is_newer(stored) else _entry_of(stored)
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError):
        return (DAMAGED,)


def _entry_of(stored: Any) -> _Entry:
    """Raises unless what is listed is sound. A replay checks all the rest."""
    created = datetime.fromisoformat(stored["created_utc"])
    entry = _Entry(
        created_utc=created.astimezone(UTC).isoformat(timespec="microseconds"),
        job_id=stored["job_id"],
        prompt=stored["prompt"],
        seconds=stored["frame_count"] / stored["fps"],
        seed=stored["request"]["seed"],
        candidate_count=len(stored["candidates"]),
        model=stored["model"]["name"],
        draft=stored["draft"],
        files=[name for candidate in stored["candidates"] for name in candidate["files"].values()],
    )
    "".join([entry.job_id, entry.prompt, entry.model, *entry.files]).encode()  # all are text, and valid Unicode
    typed = type(entry.seed) is int and type(entry.draft) is bool and math.isfinite(entry.seconds)
    if not (typed and stored["schema_version"] == SCHEMA_VERSION and created.tzinfo and entry.files):
        raise ValueError
    return entry
