"""Making a recorded take again, and saying how the result and its making compare with the original."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import Field, TypeAdapter, model_validator

from mocara.authoring.record import Candidate, JobId, Record
from mocara.authoring.request import MAX_CANDIDATES, ArithmeticName, Request
from mocara.authoring.validation import Strict, validate
from mocara.runtime.errors import InputError
from mocara.runtime.files import write_atomically
from mocara.runtime.manifest import DRAFT, load_manifest
from mocara.runtime.paths import cache_dir
from mocara.runtime.take_folder import record_name


class Replay(Strict):
    """The body of `POST /replay`: a generation that reuses nothing that the worker remembers."""

    replay_of: JobId
    request: Request
    arithmetics: Annotated[list[ArithmeticName], Field(max_length=MAX_CANDIDATES)]  # one for each candidate

    @model_validator(mode="after")
    def _one_for_each(self) -> Self:
        if len(self.arithmetics) != self.request.candidate_count:
            raise ValueError(f"arithmetics: give one for each of the {self.request.candidate_count} candidates")
        return self


def chosen_candidates(record: Record, number: int | None) -> list[Candidate]:
    """All of them, or the one whose files have this number, counted from 1."""
    by_number = {candidate.index + 1: candidate for candidate in record.candidates}
    unbroken = max(by_number) - min(by_number) < len(by_number)  # a replay's seeds count up from its first
    choice = f"from {min(by_number)} to {max(by_number)}" if unbroken else f"one of {', '.join(map(str, by_number))}"
    if number is None and not unbroken:
        raise InputError(f"Some of this take's candidates were deleted. Give --candidate, {choice}.")
    if number is not None and number not in by_number:
        raise InputError(f"--candidate must be {choice} for this take, not {number}.")
    return record.candidates if number is None else [by_number[number]]


def replay_of(record: Record, candidates: list[Candidate]) -> Replay:
    if record.autopose_of:
        raise InputError(
            "This take was made by AutoPose, not by the model, so it cannot be replayed. "
            f"Replay {record_name(record.autopose_of)} instead."
        )
    if any(len(row) % 4 for row in record.embeddings):
        raise InputError("embeddings: those in the record are cut short. Use an undamaged copy of it.")
    changes = {
        "seed": candidates[0].seed,
        "candidate_count": len(candidates),
        "embeddings": [np.frombuffer(row, "<f4").tolist() for row in record.embeddings],
        "keep": True,
        "model": None,  # the worker is launched with it
    }
    body = {"replay_of": record.job_id, "arithmetics": [candidate.arithmetic for candidate in candidates]}
    return validate(TypeAdapter(Replay), body | {"request": dict(record.request) | changes})


def model_of(record: Record) -> str:
    """The name or folder of the model that made a take. A record cannot choose a folder: it holds only a digest."""
    if record.model.verified and record.model.name in load_manifest().models:
        return record.model.name
    with suppress(OSError):
        if (folder := Path(os.fsdecode(_note_path(record.model.digest).read_bytes()))).is_dir():
            return str(folder)
    if record.draft:
        return DRAFT
    raise InputError(
        f"This take was made with the model {record.model.name!r}, which is not known here. Give --model its folder."
    )


def remember_model_folder(digest: str, folder: Path) -> None:
    with suppress(OSError):
        write_atomically(_note_path(digest), os.fsencode(folder), durable=False)


def differences(original: Record, candidates: list[Candidate], again: Record) -> list[str]:
    """A line for each thing that has changed and can change the motion."""
    pairs = {"model": (_model(original), _model(again))} if original.model.digest != again.model.digest else {}
    for old, new in zip(candidates, again.candidates, strict=True):
        pairs[f"arithmetic of candidate {old.index + 1}"] = old.arithmetic, new.arithmetic
    pairs["device"] = f"{original.device} ({original.backend})", f"{again.device} ({again.backend})"
    pairs["version of Mocara"] = original.mocara_version, again.mocara_version
    pairs["set of libraries"] = original.libraries or again.libraries, again.libraries
    return [f"The {what} differs: it was {old}, and is now {new}." for what, (old, new) in pairs.items() if old != new]


def compare(old: Candidate, old_folder: Path, new: Candidate, new_folder: Path) -> list[str]:
    """A line for each file that was made again."""
    return [
        _compare_files(old_folder / old.files[suffix], new_folder / name)
        for suffix, name in new.files.items()
        if suffix in old.files
    ]


def _compare_files(old: Path, new: Path) -> str:
    if not old.is_file():
        return f"{old.name} is not beside the record, so it was not compared."
    if old.stat().st_size == new.stat().st_size and old.read_bytes() == new.read_bytes():
        return f"{old.name} is reproduced bit for bit."
    from mocara.motion.formats import read_clip

    with suppress(InputError):  # a picture, or a damaged original
        before_m, after_m = read_clip(old).positions_m, read_clip(new).positions_m
        if len(before_m) != len(after_m):
            return f"{old.name} DIFFERS from its replay: it has {len(before_m)} frames, and the replay {len(after_m)}."
        if before_m.shape == after_m.shape:
            if (gap_cm := 100 * np.linalg.norm(before_m - after_m, axis=-1).max()) < 0.001:
                return f"{old.name} is not the same bit for bit, but its joints are, within 0.001 cm."
            return f"{old.name} DIFFERS from its replay: joints are up to {gap_cm:.3g} cm apart."
    return f"{old.name} DIFFERS from its replay."


def _model(record: Record) -> str:
    return f"{record.model.name} ({record.model.digest[:12]})"


def _note_path(digest: str) -> Path:
    return cache_dir() / "model-folders" / hashlib.sha256(digest.encode()).hexdigest()[:32]
