"""The Hugging Face cache, by its documented variables and layout, so that finding a model needs no package."""

import os
from pathlib import Path


def home_dir() -> Path:
    return folder_in("HF_HOME") or (folder_in("XDG_CACHE_HOME") or Path.home() / ".cache") / "huggingface"


def hub_dir() -> Path:
    return folder_in("HF_HUB_CACHE") or folder_in("HUGGINGFACE_HUB_CACHE") or home_dir() / "hub"


def repo_dir(repo: str) -> Path:
    return hub_dir() / f"models--{repo.replace('/', '--')}"


def snapshot_dir(repo: str, revision: str) -> Path:
    """Named after the commit. For a branch that the cache has not met, it is named after the branch."""
    branch = repo_dir(repo) / "refs" / revision
    return repo_dir(repo) / "snapshots" / (branch.read_text("ascii").strip() if branch.is_file() else revision)


def folder_in(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(os.path.expandvars(value)).expanduser().absolute() if value else None
