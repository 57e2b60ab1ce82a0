"""The model manifest: which files make each model and text encoder, and what they must hash to."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from mocara.runtime.errors import InputError
from mocara.runtime.files import write_atomically
from mocara.runtime.paths import cache_dir, resources_dir

VERSION = 1
DRAFT = "draft"
KIMODO = "Kimodo-SOMA-RP-v1.1"


@dataclass(frozen=True)
class PinnedFile:
    bytes: int
    sha256: str


@dataclass(frozen=True)
class Source:
    """One folder of files: a hub repository at an exact revision, or else the `packaged` folder of `Resources/`."""

    files: Mapping[str, PinnedFile]
    licence: str
    licence_url: str
    repo: str = ""
    revision: str = ""
    packaged: str = ""
    gated: bool = False  # needs a token whose account has been given access
    override_variable: str = ""  # the environment variable that may name another place with the same files


@dataclass(frozen=True)
class Bundle:
    """A motion model or a text encoder."""

    name: str
    sources: Mapping[str, Source]  # by role
    encoder: str = ""  # the one that a model needs
    fetch_on_first_use: bool = False

    @property
    def bytes(self) -> int:
        return sum(file.bytes for source in self.sources.values() for file in source.files.values())

    @property
    def digest(self) -> str:
        return bundle_digest(
            {
                f"{role}/{name}": file.sha256
                for role, source in self.sources.items()
                for name, file in source.files.items()
            }
        )


@dataclass(frozen=True)
class Manifest:
    models: Mapping[str, Bundle]
    encoders: Mapping[str, Bundle]


def load_manifest() -> Manifest:
    """The packaged manifest, or the one that `MOCARA_MODEL_MANIFEST` names."""
    path = Path(os.environ.get("MOCARA_MODEL_MANIFEST") or resources_dir() / "manifest.json").expanduser()
    try:
        return _parse(json.loads(path.read_bytes()))
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"Cannot read the model manifest {path}: {cause}. Correct it, or unset MOCARA_MODEL_MANIFEST."
        ) from error


def bundle_digest(sha256_by_name: Mapping[str, str]) -> str:
    """One SHA-256 for a set of files named `role/path`. It does not depend on where they are kept."""
    listing = "".join(f"{sha256}  {name}\n" for name, sha256 in sorted(sha256_by_name.items()))
    return hashlib.sha256(listing.encode()).hexdigest()


def fault_in(path: Path, pinned: PinnedFile) -> str | None:
    """How a file differs from its pin, in words that follow its name. None when it is the pinned file."""
    if not path.is_file():
        return "is missing"
    if (size := path.stat().st_size) != pinned.bytes:
        return f"has {size:,} bytes, not {pinned.bytes:,}"
    return None if file_sha256(path) == pinned.sha256 else "has the wrong SHA-256"


def file_sha256(path: Path) -> str:
    """Remembered for as long as the file's size, timestamps and identity stay the same."""
    try:
        state = _state(path)
        with suppress(OSError):
            if remembered := re.fullmatch(re.escape(state) + b"([0-9a-f]{64})", _memo_path(path).read_bytes()):
                return remembered[1].decode()
        with path.open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    remember_sha256(path, sha256, state)
    return sha256


def remember_sha256(path: Path, sha256: str, state: bytes = b"") -> None:
    with suppress(OSError):  # a read-only cache costs time, nothing else
        write_atomically(_memo_path(path), (state or _state(path)) + sha256.encode(), durable=False)


def was_ever_hashed(path: Path) -> bool:
    """Tells a file that has gone missing from one that never arrived."""
    return _memo_path(path).is_file()


def _state(path: Path) -> bytes:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_dev} {status.st_ino} ".encode()


def _memo_path(path: Path) -> Path:
    return cache_dir() / "hashes" / hashlib.sha256(os.fsencode(path.absolute())).hexdigest()[:32]


def _parse(tree: Any) -> Manifest:
    if tree["version"] != VERSION:
        raise ValueError(f"it has version {tree['version']!r}, and this Mocara reads version {VERSION}")
    models, encoders = (
        {name: _parse_bundle(name, entry) for name, entry in tree[section].items()}
        for section in ("models", "encoders")
    )
    for model in models.values():
        if model.encoder not in encoders or set(model.sources) != {"model"}:
            raise ValueError(f"{model.name} needs one source called 'model' and an encoder from {', '.join(encoders)}")
    return Manifest(models, encoders)


def _parse_bundle(name: str, entry: Any) -> Bundle:
    sources = {role: _parse_source(name, source) for role, source in entry["sources"].items()}
    return Bundle(name, **entry | {"sources": sources})


def _parse_source(bundle: str, entry: Any) -> Source:
    source = Source(**entry | {"files": {name: PinnedFile(**file) for name, file in entry["files"].items()}})
    if not source.packaged and not (source.repo and re.fullmatch("[0-9a-f]{40}", source.revision)):
        raise ValueError(f"{bundle} needs a repo and a revision of 40 hexadecimal digits")
    for name, file in source.files.items():
        if type(file.bytes) is not int or not re.fullmatch("[0-9a-f]{64}", file.sha256):
            raise ValueError(f"{name} of {bundle} needs a number of bytes and a SHA-256 in lower case")
        # Windows' rules cover both kinds of slash, and drives.
        if PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts:
            raise ValueError(f"{name} of {bundle} is outside its folder")
    return source
