"""Kills the worker again and again, mostly while it writes. No finished take may be lost, and none left in part.

python -m devtools.soak.kills 200
"""

import argparse
import os
import random
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from devtools.soak.trial import QUICK, recorded_files, require, require_only_whole_takes, scratch_options
from mocara.authoring.history import read_history
from mocara.authoring.record import read_record
from mocara.runtime.launcher import Worker, open_worker
from mocara.runtime.take_folder import record_name, staging_dir

_REQUEST = QUICK | {"seed": 1, "candidate_count": 4}  # always the same, so every file's bytes are known
_FILE_COUNT = 8

# What to wait for among the names in the staging folder, and the longest delay after that in seconds.
_Aim = tuple[Callable[[list[str]], bool], float]
_AIMS: dict[str, _Aim] = {
    "loading": (lambda names: "claimed" in names, 2.0),
    "first file": (lambda names: any(name.endswith(".bvh") for name in names), 0.05),
    "last file": (lambda names: any(name.endswith("_c04.bvh") for name in names), 0.002),
    "record": (lambda names: any(name.endswith((".partial", ".json")) for name in names), 0.001),
    "moves": (lambda names: any(name.endswith(".json") for name in names), 0.0005),
}
_WEIGHTS = [2, 2, 3, 5, 8]


def run(kills: int, seed: int) -> Counter[str]:
    """How many kills met each state."""
    rng, met = random.Random(seed), Counter[str]()
    with scratch_options() as options:
        folder = options.output_dir
        with open_worker(options) as worker:
            finished = {(first := worker.run("/generate", _REQUEST)["job_id"])}
        expected = {path.name[-7:]: path.read_bytes() for path in folder.glob(f"mocara_{first}_c*")}
        for _ in range(kills):
            with open_worker(options) as worker:
                worker.client.health()  # by now it has cleared up after the one before
                require(finished == recorded_files(folder).keys(), "a finished take is lost, or another has appeared")
                aim = rng.choices(list(_AIMS), _WEIGHTS)[0]
                job_id = _kill_during_a_job(worker, _AIMS[aim], rng)
            met[state := _state(folder, job_id)] += 1
            if state.startswith("finished"):
                finished.add(job_id)
            _require_whole_files(folder, expected)
        require(finished == {take["job_id"] for take in read_history(folder, limit=kills + 1)["takes"]}, "one is lost")
        _require_whole_files(folder, expected)
        require_only_whole_takes(folder)
    return met


def _kill_during_a_job(worker: Worker, aim: _Aim, rng: random.Random) -> str:
    assert worker.process
    job_id = worker.client.submit(_REQUEST)
    staging, (reached, longest_delay_s) = staging_dir(worker.output_dir, job_id), aim
    deadline = time.monotonic() + 300
    while not (reached(_names(staging)) or (worker.output_dir / record_name(job_id)).exists()):
        require(time.monotonic() < deadline, f"the job hangs: {job_id}")
        time.sleep(0.0001 if len(_names(staging)) > 2 else 0.005)
    if (delay_s := rng.uniform(-0.5, 1) * longest_delay_s) > 0:
        time.sleep(delay_s)
    worker.process.kill()
    worker.process.wait()
    return job_id


def _state(folder: Path, job_id: str) -> str:
    staged = _names(staging_dir(folder, job_id))
    if record_name(job_id) in staged:
        return "finished, partly moved" if any(folder.glob(f"mocara_{job_id}*")) else "finished, none moved"
    if (folder / record_name(job_id)).exists():
        return "finished, all moved"
    written = sum(name.startswith("mocara_") for name in staged)
    return "no file yet" if not written else "writing files" if written < _FILE_COUNT else "writing the last or record"


def _require_whole_files(folder: Path, expected: dict[str, bytes]) -> None:
    for path in folder.glob("mocara_*_c*"):
        require(path.read_bytes() == expected[path.name[-7:]], f"{path.name} is not whole")
    for record, *files in recorded_files(folder).values():
        read_record(folder / record)
        require(all((folder / name).exists() for name in files), f"{record} shows without its files")


def _names(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208 (polled, and several times as quick)
    except FileNotFoundError:
        return []


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kills", type=int)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    for name, count in sorted(run(given.kills, given.seed).items()):
        print(f"{count:5} {name}")
    print("No finished take was lost, and none was left in part.")
