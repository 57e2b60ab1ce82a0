"""A request from what the command line was given: a JSON file, prompts, options and an embeddings file."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mocara.authoring.request import DEFAULT_SECONDS, MAX_REQUEST_BYTES, Request, parse_request
from mocara.runtime.errors import InputError
from mocara.runtime.files import read_json, read_limited, write_output


def assemble_request(
    path: Path | None, prompts: Sequence[str], seconds: Sequence[float], overrides: Mapping[str, object]
) -> Request:
    """Prompts, seconds and overrides take the place of the file's."""
    body = read_json(path, 4 * MAX_REQUEST_BYTES) if path else {}  # indentation is not sent on
    if not isinstance(body, dict):
        raise InputError(f'{path} must hold one JSON object, such as {{"prompt": "A person waves"}}.')
    rows = overrides.get("embeddings")
    if isinstance(rows, list) and not prompts and not {"prompt", "segments"} & body.keys():
        prompts = [f"Embedding {number}" for number in range(1, len(rows) + 1)]  # an empty prompt would mean no text
    if prompts:
        body.pop("segments", None)
        body.pop("prompt", None)
        if len(prompts) == 1:
            body["prompt"] = prompts[0]
        else:
            duration = body.pop("duration", None)
            duration = DEFAULT_SECONDS if duration is None else duration
            body["segments"] = [{"prompt": prompt, "duration": duration} for prompt in prompts]
    if seconds:
        _set_durations(body, seconds)
    return parse_request(body | dict(overrides))


def read_embeddings(path: Path) -> list[list[float]]:
    """Rows from a `.npy` file: `[segments, width]`, one bare row, or upstream's `[segments, 1, width]`."""
    import numpy as np

    data = read_limited(path, MAX_REQUEST_BYTES)
    try:
        array = np.lib.format.read_array(io.BytesIO(data))
    except (ValueError, MemoryError) as error:
        raise InputError(f"embeddings: {path} is not a NumPy .npy array. `mocara embed` writes one.") from error
    if array.dtype.kind not in "fiu" or not array.size or not array.ndim or set(array.shape[1:-1]) - {1}:
        raise InputError(f"embeddings: {path} must hold a row of numbers for each segment, not {array.shape}.")
    rows: list[list[float]] = array.reshape(-1, array.shape[-1]).astype(float).tolist()
    return rows


def write_embeddings(rows: list[list[float]], path: Path) -> None:
    import numpy as np

    np.save(buffer := io.BytesIO(), np.array(rows, dtype=np.float32))
    write_output(path, buffer.getvalue())


def _set_durations(body: dict[str, Any], seconds: Sequence[float]) -> None:
    segments = body.get("segments")
    beats = segments if isinstance(segments, list) else [body]
    if len(seconds) not in (1, len(beats)):
        raise InputError(f"--seconds was given {len(seconds)} times for {len(beats)} prompts. Give one, or one each.")
    for index, beat in enumerate(beats):
        if isinstance(beat, dict):  # anything else is reported with the rest of the request
            beat["duration"] = seconds[index % len(seconds)]
