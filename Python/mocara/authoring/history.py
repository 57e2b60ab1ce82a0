"""The takes in an output folder. The record files are the history, and a disposable index spares reading them again.

Only the standard library is imported, since pydantic alone takes longer to load than 10,000 takes take to list.
"""

import heapq
import json
import os
import stat
import time
import unicodedata
import zlib
from collections import Counter
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from mocara.runtime.errors import InputError
from mocara.runtime.files import write_atomically
from mocara.runtime.paths import cache_dir
from mocara.runtime.take_folder import folder_key, recover

SCHEMA_VERSION = 1
MAX_RECORD_BYTES = 32 * 2**20  # the largest request makes a record of about 20 MiB
MAX_PAGE = 50
_FIELDS = ("created_utc", "record", "job_id", "prompt", "seconds", "candidate_count", "seed", "model", "draft")
_INDEX_VERSION = 1
_WORTH_INDEXING_BYTES = 2**18  # a few new records are quicker to read again than the index is to write
_SETTLED_NS = 50_000_000  # a file that is younger could change again within one tick of its clock

# Why a record is skipped.
DAMAGED, NEWER, OVERSIZED, LINKED = "damaged", "newer", "oversized", "linked"
INCOMPLETE, UNREADABLE = "incomplete", "unreadable"

Page = dict[str, Any]
# `_FIELDS` as a JSON list, the text to search, and a line for each file. Or the reason for skipping, and two blanks.
_Row = tuple[str, str, str]


def read_history(folder: Path, search: str = "", offset: int = 0, limit: int = 20) -> Page:
    """A page of takes, newest first. Each word of `search` must be in a take's prompt, job id or model's name."""
    files, rows, hidden = _survey(folder)
    recover(folder, hidden)
    if not all(os.path.lexists(folder / name) for name in hidden):
        files, rows, _ = _survey(folder)
    words = _words(search)
    skipped: Counter[str] = Counter()
    found = []
    for row in rows:
        take, text, names = row
        if not names:
            skipped[take] += 1
        elif not files.issuperset(names.split("\n")):  # which also refuses a name that leads out of the folder
            skipped[INCOMPLETE] += 1
        elif not words or all(map(text.__contains__, words)):
            found.append(row)
    page = heapq.nlargest(offset + limit, found)[offset:]
    return {
        "takes": [dict(zip(_FIELDS, json.loads(row[0]), strict=True), files=row[2].split("\n")) for row in page],
        "total": len(found),
        "next_offset": offset + limit if offset + limit < len(found) else None,
        "skipped": skipped.total(),
        "skipped_by_reason": dict(skipped),
    }


def version_of(stored: object) -> int:
    """Of a record as parsed JSON, or 0 if it has none."""
    version = stored.get("schema_version") if isinstance(stored, dict) else None
    return version if type(version) is int else 0


def _survey(folder: Path) -> tuple[set[str], list[_Row], list[str]]:
    """The names of the plain files, a row for each record, and the hidden names."""
    files, records, hidden = set(), [], []
    with ExitStack() as cleanup:
        try:
            place: Path | int = folder
            if os.scandir in os.supports_fd:  # spares the system walking the whole path for each file
                cleanup.callback(os.close, place := os.open(folder, os.O_RDONLY))
            for entry in cleanup.enter_context(os.scandir(place)):
                name = entry.name
                if entry.is_file(follow_symlinks=False):
                    files.add(name)
                if name[0] == ".":
                    hidden.append(name)
                elif name[-5:] == ".json" and name[:7] == "mocara_":
                    records.append(entry)
        except FileNotFoundError:
            pass
        except OSError as error:
            raise InputError(f"Cannot read the folder {folder}: {error.strerror}. Choose another.") from error
        return files, _rows(folder, records), hidden


def _rows(folder: Path, records: list[os.DirEntry[str]]) -> list[_Row]:
    """`_row` of each record, from the index if the file is as it was."""
    index_path = cache_dir() / "history" / f"{folder_key(folder)}-{_INDEX_VERSION}.index"
    index = _read_index(index_path)
    lasting: dict[str, _Row] = {}
    passing, read_bytes = [], 0
    while records:
        entry = records.pop()  # and with it its status, so that the next reuses the memory
        try:
            status = entry.stat(follow_symlinks=False)
            key = f"{entry.name} {hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns))}"
            if (row := index.pop(key, None)) is not None:
                lasting[key] = row
            elif abs(time.time_ns() - max(status.st_mtime_ns, status.st_ctime_ns)) < _SETTLED_NS:
                passing.append(_row(folder / entry.name, status))
            else:
                lasting[key] = _row(folder / entry.name, status)
                read_bytes += status.st_size + 4096
        except FileNotFoundError:
            continue
        except OSError:
            passing.append((UNREADABLE, "", ""))  # a lock may be gone by the next time
    if index or read_bytes > _WORTH_INDEXING_BYTES:  # what is left of the old index is of deleted or changed files
        _write_index(index_path, lasting)
    return [*lasting.values(), *passing]


def _read_index(path: Path) -> dict[str, _Row]:
    """Strings with a NUL between them, after a checksum. JSON is slower to load."""
    with suppress(OSError):
        data = path.read_bytes()
        if data[:8] == b"%08x" % zlib.crc32(memoryview(data)[9:]):
            parts = iter(str(memoryview(data)[9:], "utf-8").split("\0"))
            return dict(zip(parts, zip(parts, parts, parts, strict=False), strict=False))
    return {}


def _write_index(path: Path, index: dict[str, _Row]) -> None:
    data = "\0".join([part for key, row in index.items() for part in (key, *row)]).encode(errors="replace")
    with suppress(OSError):
        write_atomically(path, b"%08x " % zlib.crc32(data) + data, private=True, durable=False)


def _row(path: Path, status: os.stat_result) -> _Row:
    if not stat.S_ISREG(status.st_mode):
        return LINKED if stat.S_ISLNK(status.st_mode) else DAMAGED, "", ""
    if status.st_size > MAX_RECORD_BYTES:
        return OVERSIZED, "", ""
    try:
        stored = json.loads(path.read_bytes())
        return (NEWER, "", "") if version_of(stored) > SCHEMA_VERSION else _listed(path.name, stored)
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError):
        return DAMAGED, "", ""


def _listed(name: str, stored: Any) -> _Row:
    """Raises unless all that is listed is sound. A replay checks the rest."""
    created = datetime.fromisoformat(stored["created_utc"])
    job_id, prompt, model, seed = stored["job_id"], stored["prompt"], stored["model"]["name"], stored["request"]["seed"]
    files = [file for candidate in stored["candidates"] for file in candidate["files"].values()]
    "".join([name, job_id, prompt, model, *files]).encode()  # raises for what is not text or not Unicode
    typed = seed == int(seed) and type(stored["draft"]) is bool and not set("\n\0") & set("".join(files))
    if not (typed and stored["schema_version"] == SCHEMA_VERSION and created.tzinfo and files and all(files)):
        raise ValueError
    when = created.astimezone(UTC).isoformat(timespec="microseconds")  # one form, which sorts as text
    size = stored["frame_count"] / stored["fps"], len(stored["candidates"])
    take = json.dumps(
        [when, name, job_id, prompt, *size, int(seed), model, stored["draft"]], allow_nan=False, separators=(",", ":")
    )
    return take, " ".join(_words(f"{prompt} {job_id} {model}")), "\n".join(files)


def _words(text: str) -> list[str]:
    return unicodedata.normalize("NFKC", text).casefold().replace("\0", " ").split()
