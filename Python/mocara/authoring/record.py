"""Provenance: all that is needed to know, and to repeat, a generation."""

import re
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import ConfigDict

from mocara.authoring.request import ArithmeticName, Request
from mocara.authoring.validation import Strict
from mocara.motion.figures import Metrics


class ModelIdentity(Strict):
    name: str
    verified: bool  # its files match the manifest
    digest: str


class Candidate(Strict):
    index: int  # from 0
    seed: int
    files: dict[str, str]  # file names in the record's folder, by suffix
    arithmetic: ArithmeticName
    metrics: Metrics
    character_metrics: Metrics | None = None  # of the `glb` file


class Record(Strict):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    schema_version: Literal[1] = 1
    mocara_version: str
    job_id: str
    created_utc: datetime
    prompt: str  # all beats in one line, for lists and searches
    request: Request  # with every default filled in, and the embeddings moved below
    cleaned_prompts: list[str]
    constraint_count: int
    fps: int
    frame_count: int
    candidates: list[Candidate]
    model: ModelIdentity
    draft: bool
    text_encoder: ModelIdentity | None  # None if no text was encoded
    text_encoder_precision: str | None
    bundle_digest: str
    backend: str
    device: str
    embeddings: list[bytes]  # one for each beat: little-endian float32
    character: str | None = None  # the name of the rig that the command line made `glb` files for

    def to_bytes(self) -> bytes:
        return self.model_dump_json(indent=1).encode()


def record_name(job_id: str) -> str:
    return f"mocara_{job_id}.json"


def record_of(candidate_file: Path) -> Path | None:
    """The record beside a file that is named as a candidate is."""
    named = re.fullmatch(r"mocara_([0-9a-f]{12})_c[0-9]{2}", candidate_file.stem)
    return path if named and (path := candidate_file.with_name(record_name(named[1]))).is_file() else None


def candidate_name(job_id: str, index: int, suffix: str) -> str:
    return f"mocara_{job_id}_c{index + 1:02}.{suffix}"
