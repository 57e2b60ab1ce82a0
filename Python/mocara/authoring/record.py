"""Provenance: all that is needed to know, and to repeat, a generation."""

from datetime import datetime
from typing import Literal

from pydantic import ConfigDict

from mocara.authoring.request import Request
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
    metrics: Metrics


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
    arithmetic: str
    embeddings: list[bytes]  # one for each beat: little-endian float32


def record_name(job_id: str) -> str:
    return f"mocara_{job_id}.json"


def candidate_name(job_id: str, index: int, suffix: str) -> str:
    return f"mocara_{job_id}_c{index + 1:02}.{suffix}"
