"""Where the manifest's files are on this computer, and which model is the default. Never uses the network."""

import os
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from mocara.runtime import hub_cache
from mocara.runtime.errors import InputError
from mocara.runtime.files import write_atomically
from mocara.runtime.manifest import DRAFT, Bundle, PinnedFile, Source, fault_in, load_manifest, was_ever_hashed
from mocara.runtime.paths import cache_dir, resources_dir


@dataclass(frozen=True)
class PlacedFile:
    source: Source
    name: str
    path: Path

    @property
    def pinned(self) -> PinnedFile:
        return self.source.files[self.name]

    @property
    def partial(self) -> Path:
        """Where a download grows until it has passed its hash."""
        return hub_cache.repo_dir(self.source.repo) / "blobs" / f"{self.pinned.sha256}.incomplete"

    def bytes_to_fetch(self) -> int:
        try:
            return max(self.pinned.bytes - self.partial.stat().st_size, 0)
        except OSError:
            return self.pinned.bytes

    def fault(self) -> str | None:
        return fault_in(self.path, self.pinned)

    def fix(self, setup_command: str) -> str:
        if self.source.repo:
            return f"Run {setup_command} to fetch it."
        if self.source.packaged:
            return "Install Mocara again."
        return f"Replace it, or unset {self.source.override_variable}."


def named(name: str, bundles: Mapping[str, Bundle]) -> Bundle | None:
    """By its name or its only repository, in any case."""
    for bundle in bundles.values():
        repos = [source.repo for source in bundle.sources.values()] if len(bundle.sources) == 1 else []
        if name and name.casefold() in map(str.casefold, [bundle.name, *repos]):
            return bundle
    return None


def place(source: Source) -> tuple[Source, Path]:
    """Where a source's files come from once the user's override is applied, and the folder that holds them."""
    if source.packaged:
        return source, resources_dir() / source.packaged
    if override := os.environ.get(source.override_variable):
        if (folder := Path(override).expanduser()).is_dir():
            return replace(source, repo="", revision=""), folder.resolve()
        if not (given := re.fullmatch(r"(\w[\w.-]*/\w[\w.-]*)(?:@(\w[\w.-]*))?", override, re.ASCII)):
            raise InputError(
                f"{source.override_variable} is {override!r}. Set it to a folder or OWNER/REPO[@REVISION]."
            )
        source = replace(source, repo=given[1], revision=given[2] or "main", gated=False)
    return source, hub_cache.snapshot_dir(source.repo, source.revision)


def files_of(bundle: Bundle) -> list[PlacedFile]:
    places = map(place, bundle.sources.values())
    return [PlacedFile(source, name, folder / name) for source, folder in places for name in source.files]


def files_with_encoder(bundle: Bundle) -> list[PlacedFile]:
    return files_of(bundle) + (files_of(load_manifest().encoders[bundle.encoder]) if bundle.encoder else [])


def faults_in(files: Sequence[PlacedFile]) -> list[tuple[PlacedFile, str]]:
    """Those that are missing or damaged, each with what is wrong."""
    with ThreadPoolExecutor() as pool:
        return [(file, fault) for file, fault in zip(files, pool.map(PlacedFile.fault, files), strict=True) if fault]


def is_set_up(model: Bundle) -> bool:
    """Whether it has been complete, with its encoder. It may since have been damaged, or its disk unplugged."""
    if _mark(model).is_file():
        return True
    present = any(file.path.is_file() for file in files_of(model))
    return present and all(file.path.is_file() or was_ever_hashed(file.path) for file in files_with_encoder(model))


def mark_set_up(model: Bundle) -> None:
    """Outlasts the files, or a variable that led to them. Their loss must be an error, not a return to the draft."""
    write_atomically(_mark(model), b"")


def default_model() -> str:
    """`MOCARA_MODEL`, or the manifest's first Kimodo that has been set up, or the draft.

    A Kimodo that has since been damaged or lost files stays the default, so that loading it reports the damage.
    """
    if chosen := os.environ.get("MOCARA_MODEL"):
        return chosen
    return next((name for name, model in load_manifest().models.items() if name != DRAFT and is_set_up(model)), DRAFT)


def _mark(model: Bundle) -> Path:
    return cache_dir() / "set-up" / model.digest[:32]
