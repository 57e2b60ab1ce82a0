"""Reading users' files within limits, and writing files whole or not at all."""

import json
import os
import secrets
from collections import Counter
from pathlib import Path
from typing import Any

from mocara.runtime.errors import InputError


def write_atomically(path: Path, data: bytes, *, private: bool = False) -> None:
    """Replace `path` with `data`, so that no reader sees a part of it. `private` keeps other users out."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{secrets.token_hex(6)}.partial")
    mode = 0o600 if private else 0o666
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_output(path: Path, data: bytes) -> None:
    """Replace a file that the user named. A place that cannot be written is their error."""
    try:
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
