"""Reading users' files within limits, writing files whole or not at all, and locks that end with their process."""

import json
import os
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from mocara.runtime.errors import InputError

_RENAME_WAITS_S = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)


def write_atomically(path: Path, data: bytes, *, private: bool = False, durable: bool = True) -> None:
    """Replace `path` with `data`, so that no reader sees a part of it.

    `private` keeps other users out. `durable` makes that hold after a power cut too, which a cache does not need.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.urandom(6).hex()}.partial")
    with ExitStack() as cleanup:
        if private:  # Windows honours a mode only for a folder, and a file keeps the access list that it was born with
            partial.mkdir(0o700)
            cleanup.callback(partial.rmdir)
            partial /= "file"
        cleanup.callback(partial.unlink, missing_ok=True)
        write_new(partial, data, mode=0o600 if private else 0o666, durable=durable)
        rename_patiently(partial, path)


def write_new(path: Path, data: bytes, *, mode: int = 0o666, durable: bool = True) -> None:
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(data)
        if durable:
            file.flush()
            os.fsync(file.fileno())


def rename_patiently(source: Path, target: Path) -> None:
    """Windows refuses while a virus scanner or an indexer has either file open, as they do with every new one."""
    for wait_s in _RENAME_WAITS_S:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(wait_s)
    source.replace(target)


@contextmanager
def try_lock(path: Path) -> Iterator[bool]:
    """Yields whether the lock was free, and holds it if so. The system frees it however its holder ends."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        yield _lock(descriptor)
    finally:
        os.close(descriptor)


def _lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


def write_output(path: Path, data: bytes) -> None:
    """Replace a file that the user named. A place that cannot be written is their error."""
    try:
        if path.is_dir():
            raise InputError(f"Cannot write {path}: it is a folder. Name a file.")
        write_atomically(path, data)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Close it, or choose another place.") from error


def read_limited(path: Path, max_bytes: int) -> bytes:
    """A file that the user named. One that is missing, unreadable or too large is their error."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if len(data) > max_bytes:
        raise InputError(f"{path} is larger than the limit of {max_bytes / 2**20:g} MiB.")
    return data


def read_json(path: Path, max_bytes: int) -> Any:
    """A JSON file that the user wrote. A repeated key is refused, since one of its values would be lost."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        values = dict(pairs)
        if len(values) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise InputError(f"{path} has the key {key!r} twice. Keep one.")
        return values

    try:
        return json.loads(read_limited(path, max_bytes), object_pairs_hook=without_repeats)
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not Unicode text. Save it as UTF-8.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from error
