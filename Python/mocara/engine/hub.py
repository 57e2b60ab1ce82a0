"""Downloading models into the ordinary Hugging Face cache: only what is lacking, and only once it can succeed."""

import errno
import os
import re
import shutil
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

from mocara.engine import transfer
from mocara.runtime import hub_cache, machine
from mocara.runtime.errors import InputError, MocaraError
from mocara.runtime.files import rename_patiently, write_atomically
from mocara.runtime.machine import size_text
from mocara.runtime.manifest import fault_in, load_manifest, remember_sha256
from mocara.runtime.model_files import PlacedFile, faults_in, files_with_encoder, named

_CONNECTIONS = 4
_REPORT_INTERVAL_S = 0.2
_SPARE_BYTES = 100_000_000


def download(
    name: str,
    on_progress: Callable[[int, int], None] = lambda done_bytes, total_bytes: None,
    on_note: Callable[[str], None] = lambda note: None,
) -> None:
    """Fetch what is missing or damaged of an encoder, or of a model and its encoder. `on_progress` may raise."""
    manifest = load_manifest()
    known = {**manifest.models, **manifest.encoders}
    if (bundle := named(name, known)) is None:
        raise InputError(f"There is no model called {name!r} to download. Choose from {', '.join(known)}.")
    try:
        faults = faults_in(files_with_encoder(bundle))
        for file, fault in faults:
            if not file.source.repo:
                raise InputError(f"{file.path} {fault}. {file.fix('Setup')}")
            if file.path.is_file():
                on_note(f"Repairing {file.path}, which {fault}")
        for file, _ in faults:
            _resolve_branch(file)
        lacking = [file for file, _ in faults_in(files_with_encoder(bundle)) if not _reuse(file)]
        if lacking:
            _fetch_all(lacking, on_progress)
    except OSError as error:
        cause = "the disk is full" if error.errno in (errno.ENOSPC, errno.EDQUOT) else error.strerror
        raise MocaraError(
            f"Cannot store {bundle.name} in {hub_cache.hub_dir()}: {cause}. Free some space, close other programs "
            "that use the model, or set HF_HUB_CACHE to another folder. What has arrived is kept."
        ) from None


def _resolve_branch(file: PlacedFile) -> None:
    """The cache files a mirror's branch under its commit."""
    repo, revision = file.source.repo, file.source.revision
    if not re.fullmatch("[0-9a-f]{40}", hub_cache.snapshot_dir(repo, revision).name):
        write_atomically(hub_cache.repo_dir(repo) / "refs" / revision, transfer.open_repo(file).commit.encode())


def _reuse(file: PlacedFile) -> bool:
    """Take the same file from another revision in the cache."""
    folder = hub_cache.repo_dir(file.source.repo)
    others = [folder / "blobs" / file.pinned.sha256, *(other / file.name for other in folder.glob("snapshots/*"))]
    if (found := next((path for path in others if not fault_in(path, file.pinned)), None)) is None:
        return False
    if found == file.path:  # another process has just fetched it
        return True
    file.path.parent.mkdir(parents=True, exist_ok=True)
    file.partial.parent.mkdir(exist_ok=True)
    file.partial.unlink(missing_ok=True)
    try:
        os.link(found.resolve(), file.partial)
    except OSError:  # as on exFAT
        shutil.copyfile(found, file.partial)
    rename_patiently(file.partial, file.path)
    remember_sha256(file.path, file.pinned.sha256)
    return True


def _fetch_all(files: Sequence[PlacedFile], on_progress: Callable[[int, int], None]) -> None:
    one_of_each = {file.source.repo: file for file in files}
    access = {repo: transfer.open_repo(file) for repo, file in one_of_each.items()}
    need = sum(file.bytes_to_fetch() for file in files) + _SPARE_BYTES
    if (free := machine.free_disk_bytes(hub_cache.hub_dir())) < need:
        raise MocaraError(
            f"The download needs {size_text(need)}, and {size_text(free)} is free for {hub_cache.hub_dir()}. "
            "Free some space, or set HF_HUB_CACHE to a folder on another disk."
        )

    total_bytes, done_bytes = sum(file.pinned.bytes for file in files), 0
    stop = threading.Event()
    with ThreadPoolExecutor(_CONNECTIONS) as pool:
        largest_first = sorted(files, key=lambda file: -file.pinned.bytes)
        pending = {pool.submit(transfer.fetch, file, access[file.source.repo], stop): file for file in largest_first}
        try:
            while pending:
                for finished in wait(pending, _REPORT_INTERVAL_S, FIRST_EXCEPTION).done:
                    finished.result()
                    del pending[finished]
                # A file that has just been moved into place would count as not begun.
                done_bytes = max(done_bytes, total_bytes - sum(file.bytes_to_fetch() for file in pending.values()))
                on_progress(done_bytes, total_bytes)
        finally:
            stop.set()
