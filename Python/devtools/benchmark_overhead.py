"""What a take costs outside the model, from the HTTP request to its files: python -m devtools.benchmark_overhead

A seed is asked for again and again, so that the worker remembers the model's answer and does all the rest.
"""

import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from devtools.benchmark.cases import CASES
from mocara.runtime.launcher import WorkerOptions, open_worker

_RUNS = 40


def main() -> None:
    print("| Work | Best | Median |\n|---|---|---|")
    with TemporaryDirectory() as folder, open_worker(WorkerOptions(Path(folder), "draft", shared=False)) as worker:
        for name in ("5 s", "5 s with pins", "10 s"):
            times_ms = []
            for _ in range(_RUNS):
                started_s = time.perf_counter()
                worker.run("/generate", CASES[name] | {"seed": 3, "quality": "preview"})
                times_ms.append(1000 * (time.perf_counter() - started_s))
            print(f"| {name} | {min(times_ms):.1f} ms | {median(times_ms):.1f} ms |")


if __name__ == "__main__":
    main()
