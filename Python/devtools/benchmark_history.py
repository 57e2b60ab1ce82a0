"""Times `mocara history` and `GET /history` on a folder of many records, each with pins and a 4096-wide embedding.

python -m devtools.benchmark_history 10000
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

from devtools.soak.trial import QUICK, scratch_options
from mocara.runtime.launcher import open_worker

_REPEATS = 15


def add_copy(record: str, folder: Path, number: int) -> None:
    stored = json.loads(record)
    job_id, old_id = f"{number * 2654435761 % 16**12:012x}", stored["job_id"]
    created = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=number)
    text = record.replace(old_id, job_id).replace(stored["created_utc"], created.isoformat())
    (folder / f"mocara_{job_id}.json").write_text(text.replace("TAKE", str(number)), "utf-8")
    for name in stored["candidates"][0]["files"].values():
        (folder / name.replace(old_id, job_id)).touch()


def main(records: int) -> None:
    pose = {"local_joints_rot": [[[0.0123456, 0.0234567, 0.0345678]] * 30] * 4, "root_positions": [[0, 0.9, 0]] * 4}
    pins = [{"type": "fullbody", "frame_indices": [0, 4, 8, 12], **pose}]
    request = QUICK | {"prompt": "A person walks forward, turns and waves, take TAKE", "constraints": pins}
    with scratch_options() as options:
        folder, numbers = options.output_dir, count(1)
        os.environ["MOCARA_CACHE_DIR"] = str(folder.parent / "cache")
        os.environ["MOCARA_OUTPUT_DIR"] = str(folder)
        with open_worker(options) as worker:
            record = (folder / f"mocara_{worker.run('/generate', request)['job_id']}.json").read_text("utf-8")

            def add() -> None:
                add_copy(record, folder, next(numbers))

            def command(*arguments: str) -> Callable[[], object]:
                line = [sys.executable, "-m", "mocara", *arguments]
                return lambda: subprocess.run(line, check=True, capture_output=True)

            for _ in range(records - 1):
                add()
            print(f"{records} records of {len(record) / 1e3:.0f} kB. Median and least of {_REPEATS}, in ms.")
            listing = command("history")
            _report("command, with no index (once)", listing, repeats=1)
            _report("command", listing)
            _report("command, after a new take", listing, before=add)
            _report("command, searching", command("history", "--search", "waves 77"))
            _report("GET", worker.client.history)
            _report("GET, after a new take", worker.client.history, before=add)
            _report("GET, searching", lambda: worker.client.history("waves 77"))
            _report("mocara --version, to compare", command("--version"))


def _report(
    name: str, work: Callable[[], object], before: Callable[[], None] = lambda: None, repeats: int = _REPEATS
) -> None:
    times_ms = []
    for _ in range(repeats):
        before()
        started = time.perf_counter()
        work()
        times_ms.append(1e3 * (time.perf_counter() - started))
    print(f"{name:32} {statistics.median(times_ms):6.0f} {min(times_ms):6.0f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", type=int)
    main(parser.parse_args().records)
