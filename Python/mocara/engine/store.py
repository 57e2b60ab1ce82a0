"""Finding and verifying models and text encoders. Quick to import: no torch."""

import os
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from mocara.runtime.errors import InputError
from mocara.runtime.manifest import DRAFT as DRAFT
from mocara.runtime.manifest import Bundle, bundle_digest, file_sha256, load_manifest
from mocara.runtime.model_files import default_model as default_model
from mocara.runtime.model_files import faults_in, files_of, named, place

# The files that are read, by role, so that a folder with a manifest entry's files has that entry's digest.
_MODEL_LAYOUT = {"model": ("config.yaml", "model.safetensors", "stats/motion/*/*.npy")}
_MINILM_LAYOUT = {"encoder": ("config.json", "model.safetensors", "tokenizer.json")}
_ADAPTER = ("adapter_config.json", "adapter_model.safetensors")
_LLM2VEC_LAYOUT = {
    "base": ("config.json", "model.safetensors.index.json", "*.safetensors"),
    "mntp": (*_ADAPTER, "tokenizer.json"),
    "supervised": _ADAPTER,
}


@dataclass(frozen=True)
class ModelFiles:
    name: str  # fit for a record: never a whole path
    folders: Mapping[str, Path]  # by role
    verified: bool  # the files are those that the manifest pins
    digest: str


def locate_model(name_or_folder: str) -> ModelFiles:
    """A manifest name, or else a checkpoint folder. Its role is "model"."""
    models = load_manifest().models
    if bundle := named(name_or_folder, models):
        return _verified(bundle, setup_name=bundle.name)
    folder = _existing_folder(name_or_folder, "model", models)
    return _unverified(folder, {"model": folder}, _MODEL_LAYOUT)


def locate_encoder(name_or_folder: str) -> ModelFiles:
    """A manifest name, or else a folder. LLM2Vec's roles are "base", "mntp" and "supervised"; MiniLM's is "encoder"."""
    manifest = load_manifest()
    if bundle := named(name_or_folder, manifest.encoders):
        if bundle.fetch_on_first_use and not _is_present(bundle):
            from mocara.engine.hub import download  # slow to import

            download(bundle.name)
        users = (model.name for model in manifest.models.values() if model.encoder == bundle.name)
        return _verified(bundle, setup_name=next(users, bundle.name))
    folder = _existing_folder(name_or_folder, "text encoder", manifest.encoders)
    if (folder / "config.json").is_file():
        return _unverified(folder, {"encoder": folder}, _MINILM_LAYOUT)
    return _unverified(folder, {role: folder / role for role in _LLM2VEC_LAYOUT}, _LLM2VEC_LAYOUT)


def model_name(name: str) -> str | None:
    """The manifest's spelling of a model's name or repository, if it has that model."""
    bundle = named(name, load_manifest().models)
    return bundle.name if bundle else None


def is_installed(name: str) -> bool:
    """Whether every file of this one model or encoder is there. Nothing is hashed."""
    manifest = load_manifest()
    bundle = named(name, {**manifest.encoders, **manifest.models})
    return bundle is not None and _is_present(bundle)


def _is_present(bundle: Bundle) -> bool:
    files = files_of(bundle)
    return bool(files) and all(file.path.is_file() for file in files)


def _verified(bundle: Bundle, setup_name: str) -> ModelFiles:
    files = files_of(bundle)
    command = f'`mocara setup --model {setup_name}` (in the editor, py Mocara.Setup("{setup_name}"))'
    if not any(file.path.is_file() for file in files):
        raise InputError(f"{bundle.name} is not installed. Run {command}.")
    for file, fault in faults_in(files):
        raise InputError(f"{file.path} {fault}. {file.fix(command)}")
    folders = {role: place(source)[1] for role, source in bundle.sources.items()}
    return ModelFiles(bundle.name, folders, verified=True, digest=bundle.digest)


def _existing_folder(name: str, kind: str, known: Iterable[str]) -> Path:
    folder = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's own method raises for an unknown ~user)
    if not name or not os.path.isdir(folder):  # noqa: PTH112 (and this one for a name that is too long)
        raise InputError(f"There is no {kind} or folder called {name!r}. Give a folder, or one of {', '.join(known)}.")
    return folder.resolve()


def _unverified(root: Path, folders: Mapping[str, Path], layout: Mapping[str, tuple[str, ...]]) -> ModelFiles:
    paths: dict[str, Path] = {}
    for role, folder in folders.items():
        for pattern in layout[role]:
            if not (found := [path for path in folder.glob(pattern) if path.is_file()]):
                raise InputError(f"{folder / pattern} is missing. Give a complete folder, or a name from the manifest.")
            paths |= {f"{role}/{path.relative_to(folder).as_posix()}": path for path in found}
    with ThreadPoolExecutor() as pool:
        digest = bundle_digest(dict(zip(paths, pool.map(file_sha256, paths.values()), strict=True)))
    return ModelFiles(root.name, folders, verified=False, digest=digest)
