"""Making a shot list's takes, for the command line, the Lab and the editor alike."""

import hashlib
import io
import json
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from mocara.authoring.prompts import clean_prompt
from mocara.authoring.record import Record
from mocara.authoring.records.generation import Generation
from mocara.authoring.request import MAX_EMBED_PROMPTS, parse_request
from mocara.authoring.shots.folder import ShotPlace, shot_files
from mocara.authoring.shots.report import SHEET_POSES, SHEET_TILE_PX, Outcome, write_report
from mocara.authoring.shots.table import Shot, ShotListError
from mocara.motion.body import soma_body
from mocara.motion.files.npz import read_npz
from mocara.motion.files.rules import MAX_FILE_BYTES
from mocara.motion.gameplay_data import gameplay_data
from mocara.motion.pictures.preview import contact_sheet
from mocara.runtime.client import Json
from mocara.runtime.errors import InputError, MocaraError
from mocara.runtime.files import read_limited, try_lock
from mocara.runtime.launcher import JobLostError, Worker
from mocara.runtime.model_files import default_model
from mocara.runtime.paths import cache_dir
from mocara.runtime.take_folder import folder_key


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int  # rows, also those that were kept or have failed
    total: int


@dataclass(frozen=True)
class Summary:
    outcomes: list[Outcome]  # in the list's order
    report: Path

    @property
    def failures(self) -> list[str]:
        failed = [outcome for outcome in self.outcomes if outcome.status == "failed"]
        return [f"Row {each.shot.row} ({each.shot.name}) failed: {each.error}" for each in failed]


def shots_folder(output_dir: Path, shot_list: Path) -> Path:
    """Where the editor and the Lab put a list's files."""
    return output_dir / "shots" / shot_list.stem


def run_shot_list(
    shots: Sequence[Shot],
    folder: Path,
    connect: Callable[[], Worker],
    *,
    model: str | None = None,
    steps: int | None = None,
    on_progress: Callable[[Progress], None] = lambda progress: None,
) -> Summary:
    """Make the rows that `folder` does not hold yet. `on_progress` may raise to stop, and the next run resumes.

    `connect` gives a worker, and is called again if that dies. `model` is a name, or the name of the folder that the
    worker was launched with.
    """
    model = model or Path(default_model()).name
    common: Json = {"model": model, "diffusion_steps": steps}
    parse_request({"prompt": "Any"} | common)
    bodies = {shot.name: shot.request.model_dump(mode="json", exclude_defaults=True) | common for shot in shots}
    with _alone_in(folder):
        outcomes = _kept(shots, bodies, folder)
        waiting = [shot for shot in shots if shot.name not in outcomes]
        _refuse_to_overwrite(waiting, folder)

        def report(stage: str) -> None:
            on_progress(Progress(stage, len(outcomes), len(shots)))

        if waiting:
            report("Starting the worker")
            _encode(waiting, model, worker := connect(), report)
            for outcome in _made(waiting, bodies, folder, worker, connect, report):
                outcomes[outcome.shot.name] = outcome
        report("Writing the report")
        ordered = [outcomes[shot.name] for shot in shots]
        return Summary(ordered, write_report(folder, ordered))


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write to the folder {folder}: {error.strerror}. Choose another.") from error
    (locks := cache_dir() / "shot-lists").mkdir(parents=True, exist_ok=True)
    with try_lock(locks / folder_key(folder)) as held:
        if not held:
            raise InputError(f"Another shot list is being made in {folder}. Wait for it, or choose another folder.")
        yield


def _row_digest(body: Json) -> str:
    return hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()


def _kept(shots: Sequence[Shot], bodies: dict[str, Json], folder: Path) -> dict[str, Outcome]:
    records = ((shot, ShotPlace(folder, shot.name).finished(_row_digest(bodies[shot.name]))) for shot in shots)
    return {shot.name: Outcome(shot, "kept", _light(record)) for shot, record in records if record}


def _light(record: Record) -> Record:
    return record.model_copy(update={"embeddings": []})  # ten thousand of Kimodo's would take 160 MB


def _refuse_to_overwrite(shots: Sequence[Shot], folder: Path) -> None:
    faults = [
        f"Row {shot.row}: {foreign[0].relative_to(folder)} was not made by a shot list, or has been edited since."
        for shot in shots
        if (foreign := ShotPlace(folder, shot.name).in_the_way())
    ]
    if faults:
        lead = f"Nothing was made, as files in {folder} would be lost. Move them, or rename the shots."
        raise ShotListError(lead, faults)


def _encode(shots: Sequence[Shot], model: str, worker: Worker, report: Callable[[str], None]) -> None:
    """One pass through the text encoder, whose cache then answers each row."""
    prompts = list(dict.fromkeys(clean_prompt(shot.request.prompt or "") for shot in shots))
    for start in range(0, len(prompts), MAX_EMBED_PROMPTS):
        body = {"prompts": prompts[start : start + MAX_EMBED_PROMPTS], "model": model, "cache_only": True}
        worker.run("/embed", body, lambda job: report("Reading the prompts"))


def _made(
    shots: Sequence[Shot],
    bodies: dict[str, Json],
    folder: Path,
    worker: Worker,
    connect: Callable[[], Worker],
    report: Callable[[str], None],
) -> Iterator[Outcome]:
    """Each row's files are drawn and written here while the worker makes the next."""
    writing: list[Future[Outcome]] = []
    with ThreadPoolExecutor(1) as writer:
        for shot in shots:
            body = bodies[shot.name]
            report(shot.name)
            try:
                record, contents = _generate(shot, body, worker, report)
            except _StoppedError as stop:
                raise stop.cause from None
            except MocaraError as error:
                yield Outcome(shot, "failed", error=str(error))
                worker = connect() if isinstance(error, JobLostError) else worker
                continue
            writing.append(writer.submit(_write, shot, folder, record, _row_digest(body), contents))
            if len(writing) > 1:
                yield writing.pop(0).result()
        yield from (each.result() for each in writing)


class _StoppedError(Exception):
    """Carries what the caller raised past the handling of a row's own failure."""

    def __init__(self, cause: Exception) -> None:
        self.cause = cause


def _generate(shot: Shot, body: Json, worker: Worker, report: Callable[[str], None]) -> tuple[Record, dict[str, bytes]]:
    """The best take's record and files, read at once, since the worker soon prunes them."""

    def on_progress(job: Json) -> None:
        try:
            report(shot.name)
        except Exception as error:
            raise _StoppedError(error) from error

    made = Generation.of_job(worker.run("/generate", body | {"keep": False}, on_progress), worker.output_dir)
    record, best = made.record, made.best
    contents = {kind: read_limited(made.folder / best.files[kind], MAX_FILE_BYTES) for kind in ("bvh", "npz")}
    named = best.model_copy(update={"files": {kind: shot_files(shot.name)[kind] for kind in contents}})
    request = record.request.model_copy(update={"keep": True})
    return record.model_copy(update={"candidates": [named], "request": request}), contents


def _write(shot: Shot, folder: Path, record: Record, row_digest: str, contents: dict[str, bytes]) -> Outcome:
    try:
        clip = read_npz(contents["npz"])
        sheet = contact_sheet(clip, shot.name, poses=SHEET_POSES, columns=SHEET_POSES, tile_px=SHEET_TILE_PX)
        sheet.save(picture := io.BytesIO(), "PNG", compress_level=3)
        data = gameplay_data(clip, soma_body(clip.skeleton), loop=shot.request.loop)
        extras = {"sheet": picture.getvalue(), "gameplay": data.to_bytes(".json")}
        return Outcome(
            shot, "made", _light(ShotPlace(folder, shot.name).publish(record, row_digest, contents | extras))
        )
    except MocaraError as error:
        return Outcome(shot, "failed", error=str(error))
