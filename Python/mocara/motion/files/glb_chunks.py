"""The two chunks of a `.glb`, untouched.

pygltflib is not used on users' files: saving repacks every buffer, drops empty values, and copies in any local file
that the document names.
"""

import json
import struct
from typing import Any

from mocara.runtime.errors import InputError

_HEADER, _CHUNK = struct.Struct("<4sII"), struct.Struct("<I4s")
_MAX_JSON_BYTES = 64 * 2**20


def split_glb(data: bytes) -> tuple[Any, bytes]:
    """The JSON document and the binary chunk, which may be empty."""
    if len(data) < _HEADER.size + _CHUNK.size or _HEADER.unpack_from(data)[:2] != (b"glTF", 2):
        raise InputError("it is not binary glTF 2.0")
    end, at = _HEADER.unpack_from(data)[2], _HEADER.size
    chunks: dict[bytes, bytes] = {}
    while at < end and len(chunks) < 2 and at + _CHUNK.size <= len(data):
        size, kind = _CHUNK.unpack_from(data, at)
        if kind in chunks:
            break
        at += _CHUNK.size + size
        chunks[kind] = data[at - size : at]
    if max(at, end) > len(data):
        raise InputError(f"it is cut short, at {len(data):,} of {max(at, end):,} bytes")
    if len(text := chunks.get(b"JSON", b"")) > _MAX_JSON_BYTES:
        raise InputError(f"its description is over the limit of {_MAX_JSON_BYTES >> 20} MiB")
    try:
        return json.loads(text), chunks.get(b"BIN\0", b"")
    except (ValueError, RecursionError):
        raise InputError("its description is not valid JSON") from None


def join_glb(document: Any, binary: bytes) -> bytes:
    text = json.dumps(document, separators=(",", ":")).encode()
    text, binary = text + b" " * (-len(text) % 4), binary + bytes(-len(binary) % 4)
    header = _HEADER.pack(b"glTF", 2, _HEADER.size + 2 * _CHUNK.size + len(text) + len(binary))
    return b"".join([header, _CHUNK.pack(len(text), b"JSON"), text, _CHUNK.pack(len(binary), b"BIN\0"), binary])
