"""Embeddings on disk: one small file each, so that processes share them without locks."""

import hashlib
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mocara.runtime.files import write_atomically
from mocara.runtime.paths import cache_dir

_VERSION = 1  # of the entries' form and of the recipes: raise it when either changes
_SEAL_BYTES = 32


class EmbeddingCache:
    """An entry is a SHA-256 of its key and vector, then the vector. The text is not stored."""

    def __init__(self, files_digest: str, precision: str) -> None:
        self._folder = cache_dir() / "embeddings"
        self._scope = f"{_VERSION} {files_digest} {precision}"

    def get(self, text: str) -> NDArray[np.float32] | None:
        path = self._path(text)
        with suppress(OSError):
            entry = path.read_bytes()
            if entry == _sealed(path, entry[_SEAL_BYTES:]):
                return np.frombuffer(entry, "<f4", offset=_SEAL_BYTES)
        return None

    def put(self, text: str, vector: NDArray[np.float32]) -> None:
        path = self._path(text)
        with suppress(OSError):  # a full disk, or on Windows another reader, must not fail the take
            write_atomically(path, _sealed(path, vector.astype("<f4").tobytes()), durable=False)

    def _path(self, text: str) -> Path:
        return self._folder / hashlib.sha256(f"{self._scope} {text}".encode()).hexdigest()[:40]


def _sealed(path: Path, vector: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + vector).digest() + vector
