"""The Hugging Face hub and its ordinary cache. Only `fetch` uses the network."""

import logging
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import constants

from mocara.runtime.errors import InputError, MocaraError


def is_repo_name(name: str) -> bool:
    return re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name, re.ASCII) is not None


def snapshot_folder(repo: str, revision: str) -> Path:
    """Where the cache keeps that revision, by its documented layout: the library's look-up is slow to import."""
    folder = Path(constants.HF_HUB_CACHE) / f"models--{repo.replace('/', '--')}"
    branch = folder / "refs" / revision
    return folder / "snapshots" / (branch.read_text("ascii").strip() if branch.is_file() else revision)


def fetch(repo: str, revision: str, name: str, on_bytes: Callable[[int], None]) -> Path:
    """Download one file into the cache, printing nothing. A copy that is there is replaced."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils import tqdm

    cancellations: list[Exception] = []
    arrived_bytes = 0

    class Progress(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"disable": True})

        def update(self, count: float | None = 1) -> None:
            nonlocal arrived_bytes
            self.n += count or 0
            arrived_bytes = max(arrived_bytes, int(self.n))  # one file may have two bars, and a retry counts down
            try:
                on_bytes(arrived_bytes)
            except Exception as cancellation:
                cancellations.append(cancellation)
                raise

    try:
        old = snapshot_folder(repo, revision) / name
        if again := old.is_file():
            old.unlink()  # without symbolic links, as on most Windows machines, not every release replaces it
        with _silence():
            return Path(hf_hub_download(repo, name, revision=revision, force_download=again, tqdm_class=Progress))
    except Exception as error:  # the library raises its HTTP client's errors too, and has changed client
        if cancellations:
            raise cancellations[0] from None
        # Not chained, and not quoted: the library's messages can hold signed addresses or a malformed token.
        raise _explain(error, repo, name) from None


@contextmanager
def _silence() -> Iterator[None]:
    logger = logging.getLogger("huggingface_hub")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)


def _explain(error: BaseException, repo: str, name: str) -> MocaraError:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status is None and error.__cause__:
        return _explain(error.__cause__, repo, name)
    if status in (401, 403):
        return InputError(
            f"Hugging Face refused access to {repo} (HTTP {status}). Ask for access at https://huggingface.co/{repo}, "
            "then set HF_TOKEN to a read token of that account."
        )
    if status == 404:
        return InputError(f"{repo} has no {name} at the revision asked for. Check the manifest and any mirror.")
    if status:
        return MocaraError(f"Hugging Face answered HTTP {status} for {name} of {repo}. Try again later.")
    if isinstance(error, OSError) and error.strerror and not isinstance(error, ConnectionError | TimeoutError):
        return MocaraError(
            f"Cannot store {name} of {repo} in {constants.HF_HUB_CACHE}: {error.strerror}. "
            "Check its space and permissions, or set HF_HUB_CACHE to another folder."
        )
    return MocaraError(
        f"Cannot download {name} of {repo} ({type(error).__name__}). "
        "Check the network connection and that HF_HUB_OFFLINE is not set, then try again."
    )
