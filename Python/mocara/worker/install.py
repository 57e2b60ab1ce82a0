"""Installing a model: the terms that the user sees first, and then the download."""

from collections.abc import Callable

from mocara.engine import store
from mocara.runtime.errors import InputError
from mocara.runtime.manifest import load_manifest


def terms(name: str) -> list[str]:
    """A line for each repository that the model and its encoder come from: its size and its licence."""
    manifest = load_manifest()
    if (model := manifest.models.get(store.model_name(name) or "")) is None:
        raise InputError(f"--model: there is no model called {name!r}. Choose from {', '.join(manifest.models)}.")
    return [
        f"{source.repo}: {sum(file.bytes for file in source.files.values()) / 1e9:.2f} GB, "
        f"{source.licence} ({source.licence_url})"
        for bundle in (model, manifest.encoders[model.encoder])
        for source in bundle.sources.values()
        if source.repo
    ]


def install(name: str, on_progress: Callable[[float], None]) -> None:
    store.download(name, on_progress)
