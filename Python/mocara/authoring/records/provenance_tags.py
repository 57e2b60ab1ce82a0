"""A take's provenance as the text tags that an asset can hold."""

from contextlib import suppress
from pathlib import Path

from mocara.authoring.record import Candidate, Record, read_record, record_of
from mocara.runtime.errors import InputError

MAX_PROVENANCE_BYTES = 2**18  # the editor loads all of a package's tags with it


def provenance_tags(clip_file: Path) -> dict[str, str]:
    """From the record beside a take's or a shot's file. Any other file has none."""
    if path := record_of(clip_file):
        with suppress(InputError):  # reading the take has warned of a damaged record
            record = read_record(path)
            for candidate in record.candidates:
                if clip_file.name in candidate.files.values():
                    return _tags(record, candidate) | {"Record": path.name}
    return {}


def _tags(record: Record, candidate: Candidate) -> dict[str, str]:
    tags = {
        "Job": record.job_id,
        "Prompt": record.prompt,
        "Seed": str(candidate.seed),
        "Model": record.model.name,
        "ModelDigest": record.model.digest,
        "Draft": str(record.draft),
        "Version": record.mocara_version,
        "Created": record.created_utc.isoformat(timespec="seconds"),
    }
    if record.request.edit is None:  # whether an edit loops depends on the clip that was edited
        tags["Loop"] = str(record.request.loop)
    if rank := candidate.rank:
        tags["Rank"] = f"Place {rank.place} on {rank.on}. {rank.why}"
    # A record of this take alone, which `mocara replay` takes. Only pins and edits make one too large.
    whole = record.model_copy(update={"candidates": [candidate]}).model_dump_json()
    if len(whole) > MAX_PROVENANCE_BYTES:
        return tags | {"Provenance": f"Over {MAX_PROVENANCE_BYTES >> 10} KiB, so it is only in the record's file."}
    return tags | {"Provenance": whole}
