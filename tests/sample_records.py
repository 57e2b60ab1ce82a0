"""Takes made from the committed record, with empty motion files."""

import json

from tests.data_paths import PARITY

SAMPLE_RECORD = PARITY.parent / "record-1.json"


def add_take(folder, number, **changes):
    """Writes a take that is `number` minutes into 2026, and returns its record's path."""
    text, job_id = SAMPLE_RECORD.read_text("utf-8"), f"{number:012x}"
    stored = json.loads(text.replace(json.loads(text)["job_id"], job_id))
    folder.mkdir(exist_ok=True)
    for candidate in stored["candidates"]:
        for name in candidate["files"].values():
            (folder / name).touch()
    stored |= {"created_utc": f"2026-01-01T00:{number:02}:00Z", "prompt": f"take {number}"} | changes
    (path := folder / f"mocara_{job_id}.json").write_text(json.dumps(stored))
    return path
