"""One file from the hub, resumed across runs. The only part of the worker that uses the network.

`hf_hub_download` writes to a new temporary name each time and deletes it on failure, so an interrupted 5 GB file
would start again. The library still supplies the address, the headers and the HTTP client, with its proxy settings.
"""

import hashlib
import logging
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus

from huggingface_hub import constants, get_hf_file_metadata, get_session, hf_hub_url
from huggingface_hub.utils import build_hf_headers

from mocara.runtime import hub_cache
from mocara.runtime.errors import InputError, MocaraError
from mocara.runtime.files import rename_patiently
from mocara.runtime.hub_access import find_token, refusal, unreachable
from mocara.runtime.locks import locked
from mocara.runtime.manifest import remember_sha256
from mocara.runtime.model_files import PlacedFile

RETRY_PAUSES_S = (0.5, 1, 2, 4, 8, 15)  # begins again whenever more bytes have come


@dataclass(frozen=True)
class Access:
    commit: str
    token: str | bool | None = field(repr=False)  # as the library takes it: None is its own, and False is none


def open_repo(file: PlacedFile) -> Access:
    """Ask for the file's headers, which a gated repository refuses."""
    _quieten_library()
    found = find_token()
    # The library renews an expired log-in. Last comes no token, since a stale one shuts even public repositories.
    tokens: list[str | bool | None] = [found.value, None, False] if found and not found.fault else [False]
    refusals = []
    for token in tokens:
        try:
            with _explained(file):
                metadata = get_hf_file_metadata(_url(file), token, timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT)
        except InputError as error:
            refusals.append(error)
            continue
        if not re.fullmatch("[0-9a-f]{40}", commit := metadata.commit_hash or ""):
            raise unreachable(file.source.repo, "something else answered")
        return Access(commit, token)
    raise refusals[0]


def fetch(file: PlacedFile, access: Access, stop: threading.Event) -> None:
    """Put the file in its place once it has passed its hash. Until then, a damaged one stays where it is."""

    def unless_stopped() -> None:
        if stop.is_set():
            raise MocaraError("The download was stopped.")

    repo_dir, sha256 = hub_cache.repo_dir(file.source.repo), file.pinned.sha256
    # The library's own lock for this file, which its older releases resume under the same name.
    with locked(hub_cache.hub_dir() / ".locks" / repo_dir.name / f"{sha256}.lock", unless_stopped):
        unless_stopped()
        if not file.fault():  # another process has fetched it meanwhile
            return
        for folder in (file.partial.parent, file.path.parent):
            folder.mkdir(parents=True, exist_ok=True)
        while True:
            resumed = file.partial.is_file()
            _receive_with_retries(file, access, stop)
            unless_stopped()
            with file.partial.open("r+b") as received:
                os.fsync(received.fileno())  # or a power cut could undo what the hash is about to vouch for
                if hashlib.file_digest(received, "sha256").hexdigest() == sha256:
                    break
            file.partial.unlink()
            if not resumed:  # otherwise an earlier run's part may be at fault, as after a power cut
                raise MocaraError(
                    f"{file.name} from {file.source.repo} has the wrong SHA-256, so it was deleted. "
                    "Try again, and check any proxy or mirror if it happens twice."
                )
        # Mending the blob that a link points at mends it for other revisions and programs too.
        blob = file.partial.with_name(sha256)
        rename_patiently(file.partial, blob if file.path.resolve() == blob.resolve() else file.path)
        remember_sha256(file.path, sha256)


def _receive_with_retries(file: PlacedFile, access: Access, stop: threading.Event) -> None:
    file.partial.touch()
    pauses_s, least_left = iter(RETRY_PAUSES_S), file.bytes_to_fetch()
    while file.bytes_to_fetch() and not stop.is_set():
        try:
            return _receive(file, access, stop)
        except InputError:
            raise
        except MocaraError:
            if file.bytes_to_fetch() < least_left:
                pauses_s, least_left = iter(RETRY_PAUSES_S), file.bytes_to_fetch()
            if (pause_s := next(pauses_s, None)) is None:
                raise
            stop.wait(pause_s)
    return None


def _receive(file: PlacedFile, access: Access, stop: threading.Event) -> None:
    """Append to the partial file until the server ends its answer."""
    with file.partial.open("ab") as partial:
        for chunk in _chunks(file, access, partial.tell()):
            if chunk is None:
                partial.truncate(0)
                partial.seek(0)
            else:
                partial.write(chunk)
                partial.flush()
            if stop.is_set() or partial.tell() > file.pinned.bytes:
                return


def _chunks(file: PlacedFile, access: Access, start: int) -> Iterator[bytes | None]:
    """The file from `start` on. A None comes first if the server begins at its beginning instead."""
    with _explained(file):
        headers = build_hf_headers(token=access.token) | {"Accept-Encoding": "identity"}
        headers |= {"Range": f"bytes={start}-"} if start else {}
        # The client drops the token when it follows a redirect to another host.
        timeout_s = constants.HF_HUB_DOWNLOAD_TIMEOUT
        with get_session().stream("GET", _url(file), headers=headers, timeout=timeout_s) as response:
            if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                return
            response.raise_for_status()
            if start and response.status_code != HTTPStatus.PARTIAL_CONTENT:
                yield None
            yield from response.iter_bytes()


def _quieten_library() -> None:
    constants.HF_HUB_DISABLE_TELEMETRY = True  # which costs a request of its own, and describes this computer
    for library in ("huggingface_hub", "httpx", "httpx2", "httpcore", "httpcore2"):
        logging.getLogger(library).setLevel(logging.CRITICAL)  # their logs can hold signed addresses


def _url(file: PlacedFile) -> str:
    repo = file.source.repo
    return hf_hub_url(repo, file.name, revision=hub_cache.snapshot_dir(repo, file.source.revision).name)


@contextmanager
def _explained(file: PlacedFile) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the library raises its HTTP client's errors too, and has changed client
        # Not chained, and not quoted: their messages can hold signed addresses, or what the server says of the token.
        if status := getattr(getattr(error, "response", None), "status_code", None):
            raise refusal(status, file.source.repo, file.name) from None
        raise unreachable(file.source.repo, type(error).__name__) from None
