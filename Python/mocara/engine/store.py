"""Finding, verifying and downloading models and text encoders. Quick to import: no torch."""

import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from mocara.engine import hub
from mocara.runtime.errors import InputError, MocaraError
from mocara.runtime.manifest import (
    DRAFT,
    KIMODO,
    Bundle,
    PinnedFile,
    Source,
    bundle_digest,
    fault_in,
    file_sha256,
    load_manifest,
    was_ever_hashed,
)
from mocara.runtime.paths import resources_dir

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


@dataclass(frozen=True)
class _File:
    source: Source
    name: str
    path: Path

    @property
    def pinned(self) -> PinnedFile:
        return self.source.files[self.name]

    def fault(self) -> str | None:
        return fault_in(self.path, self.pinned)


def locate_model(name_or_folder: str) -> ModelFiles:
    """A manifest name, or else a checkpoint folder. Its role is "model"."""
    models = load_manifest().models
    if bundle := _named(name_or_folder, models):
        return _verified(bundle, setup_name=bundle.name)
    folder = _existing_folder(name_or_folder, "model", models)
    return _unverified(folder, {"model": folder}, _MODEL_LAYOUT)


def locate_encoder(name_or_folder: str) -> ModelFiles:
    """A manifest name, or else a folder. LLM2Vec's roles are "base", "mntp" and "supervised"; MiniLM's is "encoder"."""
    manifest = load_manifest()
    if bundle := _named(name_or_folder, manifest.encoders):
        if bundle.fetch_on_first_use and not _is_present(bundle):
            download(bundle.name)
        users = (model.name for model in manifest.models.values() if model.encoder == bundle.name)
        return _verified(bundle, setup_name=next(users, bundle.name))
    folder = _existing_folder(name_or_folder, "text encoder", manifest.encoders)
    if (folder / "config.json").is_file():
        return _unverified(folder, {"encoder": folder}, _MINILM_LAYOUT)
    return _unverified(folder, {role: folder / role for role in _LLM2VEC_LAYOUT}, _LLM2VEC_LAYOUT)


def model_name(name: str) -> str | None:
    """The manifest's spelling of a model's name or repository, if it has that model."""
    bundle = _named(name, load_manifest().models)
    return bundle.name if bundle else None


def is_installed(name: str) -> bool:
    """Whether every file of this one model or encoder is there. Nothing is hashed."""
    manifest = load_manifest()
    bundle = _named(name, {**manifest.encoders, **manifest.models})
    return bundle is not None and _is_present(bundle)


def default_model() -> str:
    """`MOCARA_MODEL`, or Kimodo once it has been set up, or the draft.

    A Kimodo that has since been damaged or lost files stays the default, so that loading it reports the damage.
    """
    if chosen := os.environ.get("MOCARA_MODEL"):
        return chosen
    manifest = load_manifest()
    if (kimodo := manifest.models.get(KIMODO)) is None or not any(file.path.is_file() for file in _files(kimodo)):
        return DRAFT
    needed = _files(kimodo) + _files(manifest.encoders[kimodo.encoder])
    return KIMODO if all(file.path.is_file() or was_ever_hashed(file.path) for file in needed) else DRAFT


def download(name: str, on_progress: Callable[[float], None] = lambda fraction: None) -> None:
    """Fetch what is missing or damaged of an encoder, or of a model and its encoder, and verify all of it.

    `on_progress` gets the fraction of the bytes that is in place, and may raise to cancel.
    """
    manifest = load_manifest()
    known = {**manifest.models, **manifest.encoders}
    if (bundle := _named(name, known)) is None:
        raise InputError(f"There is no model called {name!r} to download. Choose from {', '.join(known)}.")
    files = _files(bundle) + (_files(manifest.encoders[bundle.encoder]) if bundle.encoder else [])
    total_bytes, done_bytes = sum(file.pinned.bytes for file in files), 0

    def report(arrived_bytes: int) -> None:
        on_progress(min((done_bytes + arrived_bytes) / max(total_bytes, 1), 1.0))

    # Smallest first, so that a gated repository refuses before gigabytes have come from the others.
    for file in sorted(files, key=lambda file: file.pinned.bytes):
        if fault := file.fault():
            if not file.source.repo:
                raise _damage(file, fault, setup_name=bundle.name)
            arrived = hub.fetch(file.source.repo, file.source.revision, file.name, report)
            if fault := fault_in(arrived, file.pinned):
                arrived.resolve().unlink()
                arrived.unlink(missing_ok=True)
                raise MocaraError(
                    f"{file.name} from {file.source.repo} {fault}, so it was deleted. "
                    "Try again, and check any proxy or mirror if it happens twice."
                )
        done_bytes += file.pinned.bytes
        report(0)


def _named(name: str, bundles: Mapping[str, Bundle]) -> Bundle | None:
    for bundle in bundles.values():
        repos = [source.repo for source in bundle.sources.values()] if len(bundle.sources) == 1 else []
        if name and name.casefold() in map(str.casefold, [bundle.name, *repos]):
            return bundle
    return None


def _place(source: Source) -> tuple[Source, Path]:
    """Where a source's files come from once the user's override is applied, and the folder that holds them."""
    if source.packaged:
        return source, resources_dir() / source.packaged
    if override := os.environ.get(source.override_variable):
        if (folder := Path(override).expanduser()).is_dir():
            return replace(source, repo="", revision=""), folder.resolve()
        repo, _, revision = override.partition("@")
        if not hub.is_repo_name(repo):
            raise InputError(
                f"{source.override_variable} is {override!r}. Set it to a folder or OWNER/REPO[@REVISION]."
            )
        source = replace(source, repo=repo, revision=revision or "main")
    return source, hub.snapshot_folder(source.repo, source.revision)


def _files(bundle: Bundle) -> list[_File]:
    places = map(_place, bundle.sources.values())
    return [_File(source, name, folder / name) for source, folder in places for name in source.files]


def _is_present(bundle: Bundle) -> bool:
    files = _files(bundle)
    return bool(files) and all(file.path.is_file() for file in files)


def _verified(bundle: Bundle, setup_name: str) -> ModelFiles:
    files = _files(bundle)
    if not any(file.path.is_file() for file in files):
        raise InputError(f"{bundle.name} is not installed. Run `mocara setup --model {setup_name}`.")
    with ThreadPoolExecutor() as pool:
        for file, fault in zip(files, pool.map(_File.fault, files), strict=True):
            if fault:
                raise _damage(file, fault, setup_name)
    folders = {role: _place(source)[1] for role, source in bundle.sources.items()}
    return ModelFiles(bundle.name, folders, verified=True, digest=bundle.digest)


def _damage(file: _File, fault: str, setup_name: str) -> InputError:
    if file.source.repo:
        fix = f"Run `mocara setup --model {setup_name}` to fetch it."
    elif file.source.packaged:
        fix = "Install Mocara again."
    else:
        fix = f"Replace it, or unset {file.source.override_variable}."
    return InputError(f"{file.path} {fault}. {fix}")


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
