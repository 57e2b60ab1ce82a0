"""Provenance: all that is needed to know, and to repeat, a generation."""

import json
import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, ValidationError
from pydantic_core import to_json

from mocara.authoring.history import MAX_RECORD_BYTES, SCHEMA_VERSION, version_of
from mocara.authoring.request import ArithmeticName, Request
from mocara.authoring.validation import Strict, describe
from mocara.motion.quality.figures import Metrics
from mocara.motion.quality.ranking import Rank
from mocara.motion.step_events import Footstep
from mocara.runtime.errors import InputError
from mocara.runtime.files import read_json
from mocara.runtime.take_folder import record_name
from mocara.runtime.versions import refuse_newer

JobId = Annotated[str, Field(pattern="^[0-9a-f]{12}$")]
_FileName = Annotated[str, Field(pattern=r"^[^/\\:\x00]{1,255}$")]


class ModelIdentity(Strict):
    name: str
    verified: bool  # its files match the manifest
    digest: str


class Candidate(Strict):
    index: int  # from 0
    seed: int
    files: dict[str, _FileName]  # file names in the record's folder, by suffix
    arithmetic: ArithmeticName
    metrics: Metrics
    character_metrics: Metrics | None = None  # of the `glb` file
    rank: Rank | None = None  # among the record's candidates, if there are several
    footsteps: list[Footstep] | None = None


class ShotNote(Strict):
    """What lets a shot list tell its own finished files from all others."""

    name: str
    row_digest: str
    file_digests: dict[str, str]  # SHA-256, by path in the shot list's folder


class Record(Strict):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    schema_version: Literal[1] = 1
    mocara_version: str
    job_id: JobId
    created_utc: datetime
    prompt: str  # all beats in one line, for lists and searches
    request: Request  # with every default filled in, and the embeddings moved below
    cleaned_prompts: list[str]
    constraint_count: int
    fps: int
    frame_count: int
    candidates: Annotated[list[Candidate], Field(min_length=1)]
    model: ModelIdentity
    draft: bool
    text_encoder: ModelIdentity | None  # None if no text was encoded
    text_encoder_precision: str | None
    bundle_digest: str
    backend: str
    device: str
    libraries: str = ""  # whose versions decide the last bits
    embeddings: list[bytes]  # one for each beat: little-endian float32
    character: str | None = None  # the name of the rig that the command line made `glb` files for
    replay_of: JobId | None = None
    autopose_of: JobId | None = None  # the take whose pose keys were baked into this one, without the model
    shot: ShotNote | None = None

    @classmethod
    def from_job(cls, job: dict[str, Any]) -> Self:
        """That of a finished job, as the worker answers."""
        return cls.model_validate_json(json.dumps(job["provenance"]))

    @property
    def made_by(self) -> str:
        return "the built-in draft model" if self.draft else self.model.name

    def asset_name(self, index: int) -> str:
        """Of a candidate, on SOMA."""
        return f"AS_Kimodo_{self.job_id}_C{index + 1:02}"

    def to_bytes(self) -> bytes:
        """A field a line. Indenting all the way down would make pins four times as large."""
        lines = [b' "%s": %s' % (name.encode(), to_json(value)) for name, value in self.model_dump(mode="json").items()]
        return b"{\n" + b",\n".join(lines) + b"\n}\n"


def read_record(path: Path) -> Record:
    stored = read_json(path, MAX_RECORD_BYTES)
    refuse_newer(path, version_of(stored), SCHEMA_VERSION)
    try:
        return Record.model_validate_json(json.dumps(stored))
    except ValidationError as error:
        faults = describe(error.errors(include_input=False))
        raise InputError(f"{path} is damaged, or is not a take's mocara_JOB.json: {faults}") from error


def record_of(candidate_file: Path) -> Path | None:
    """The record beside a file that is named as a candidate is, or that a shot list made."""
    named = re.fullmatch(r"mocara_([0-9a-f]{12})_c[0-9]{2}", candidate_file.stem)
    if named and (path := candidate_file.with_name(record_name(named[1]))).is_file():
        return path
    with suppress(OSError, InputError):
        if (own := candidate_file.with_suffix(".json")).is_file():
            match read_json(own, MAX_RECORD_BYTES):
                case {"job_id": _, "shot": dict()}:
                    return own
    return None


def candidate_name(job_id: str, index: int, suffix: str) -> str:
    return f"mocara_{job_id}_c{index + 1:02}.{suffix}"
