"""Runs jobs of many kinds on one worker and cancels half of them. Memory must stay flat, and nothing be left. Linux.

python -m devtools.soak.cancels 1000
"""

import argparse
import json
import random
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from devtools.process_memory import memory_gb
from devtools.soak.trial import QUICK, recorded_files, require, require_only_whole_takes, scratch_options
from mocara.runtime.client import Json, WorkerClient
from mocara.runtime.launcher import open_worker, pid_file

_AT_ONCE = 4
_SAMPLES = 10


def run(jobs: int, seed: int) -> Json:
    rng, ended = random.Random(seed), dict[str, Json]()
    samples: list[Json] = []
    with scratch_options() as options:
        with open_worker(options) as worker:
            assert worker.process
            worker.run("/generate", QUICK)
            before = recorded_files(options.output_dir).keys()
            while len(ended) < jobs:
                ended |= _round(worker.client, min(_AT_ONCE, jobs - len(ended)), rng)
                if len(ended) * _SAMPLES >= jobs * (len(samples) + 1):
                    samples.append({"jobs": len(ended)} | _held_by(worker.process.pid))
            require(_processes_naming(options.to_argument()) == [worker.process.pid], "the worker has company")
        require(worker.process.returncode == 0, "the worker did not end by itself")
        require(not _processes_naming(options.to_argument()), "a process is left")
        require(not pid_file(options.output_dir).exists(), "the pid file is left")
        done = {job_id for job_id, job in ended.items() if job["status"] == "done"}
        require(done == recorded_files(options.output_dir).keys() - before, "the takes are not those of the done jobs")
        require_only_whole_takes(options.output_dir)
    outcomes = Counter(job["outcome"] for job in ended.values())
    return {"outcomes": dict(outcomes), "samples": samples}


def _round(client: WorkerClient, count: int, rng: random.Random) -> dict[str, Json]:
    job_ids = [client.submit(_request(rng)) for _ in range(count)]
    cancelled_when = {}
    for job_id in job_ids:
        if rng.random() < 0.5:
            time.sleep(rng.expovariate(1 / 0.06))
            cancelled_when[job_id] = "running" if client.job(job_id)["status"] == "running" else "not running"
            client.cancel(job_id)
    ended = {}
    for job_id in job_ids:
        deadline = time.monotonic() + 300
        while (job := client.job(job_id, wait_s=5))["status"] in ("queued", "running"):
            require(time.monotonic() < deadline, f"the job hangs: {job}")
        require(job["status"] == "done" or (job["status"] == "cancelled" and job_id in cancelled_when), str(job))
        outcome = "done" if job["status"] == "done" else f"cancelled while {cancelled_when[job_id]}"
        ended[job_id] = {"status": job["status"], "outcome": outcome}
    return ended


def _request(rng: random.Random) -> Json:
    pin = {"type": "root2d", "frame_indices": [5], "smooth_root_2d": [[rng.random(), rng.random()]]}
    return QUICK | {
        "seed": rng.randrange(2**31),
        "duration": rng.uniform(0.2, 3),
        "diffusion_steps": rng.randint(2, 8),
        "candidate_count": rng.choice([1, 1, 2]),
        "constraints": rng.choice([[], [pin]]),
        "cleanup": rng.random() < 0.25,
    }


def _held_by(pid: int) -> Json:
    children = [child for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()]
    require(not children, "the worker has started a process")
    counts = {name: len(list(Path(f"/proc/{pid}/{name}").iterdir())) for name in ("fd", "task")}
    return {"memory_mb": round(1e3 * memory_gb("RssAnon", pid)), "open_files": counts["fd"], "threads": counts["task"]}


def _processes_naming(argument: str) -> list[int]:
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if argument.encode() in path.read_bytes():
                found.append(int(path.parent.name))
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", type=int)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    report = run(given.jobs, given.seed)
    print(json.dumps(report["outcomes"]), *map(json.dumps, report["samples"]), sep="\n")
