"""What the trials of the worker share: a tiny model, a request that needs no text encoder, and a folder's check."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from mocara.runtime.client import Json
from mocara.runtime.launcher import WorkerOptions

CHECKPOINT = Path(__file__).resolve().parents[3] / "tests" / "data" / "parity" / "checkpoint"
QUICK: Json = {"prompt": "walk", "duration": 0.5, "diffusion_steps": 2, "embeddings": [[0.5] * 4096]}


class TrialError(Exception):
    """The product broke a promise."""


def require(holds: object, broken_promise: str) -> None:
    if not holds:
        raise TrialError(broken_promise)


@contextmanager
def scratch_options() -> Iterator[WorkerOptions]:
    with TemporaryDirectory() as scratch:
        yield WorkerOptions(Path(scratch).resolve() / "Tänze 舞", str(CHECKPOINT), port=0)


def recorded_files(folder: Path) -> dict[str, list[str]]:
    """The names of each visible take's files, its record included, by job."""
    records = {path.name: json.loads(path.read_bytes()) for path in folder.glob("mocara_*.json")}
    return {
        record["job_id"]: [name, *(file for each in record["candidates"] for file in each["files"].values())]
        for name, record in records.items()
    }


def require_only_whole_takes(folder: Path) -> None:
    named = {name for names in recorded_files(folder).values() for name in names}
    odd = named ^ {path.name for path in folder.iterdir()}
    require(not odd, f"these are missing, or belong to no take: {sorted(odd)}")
