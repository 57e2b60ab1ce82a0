"""Print Mocara's speed as ratios to upstream Kimodo's. Linux only. It fetches and builds nothing.

    python -m devtools.benchmark --upstream KIMODO_CHECKOUT

Upstream's packages must be importable. On a GPU it needs 17 GB of temporary disk, and as much free RAM.
"""

import argparse
import itertools
import multiprocessing
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, get_args

import torch

from devtools.benchmark.cases import CASES, HEADLINE, PROMPT, SEQUENCE, Json
from devtools.benchmark.upstream import time_upstream
from devtools.process_memory import memory_gb
from devtools.random_models import write_random_checkpoint, write_random_encoder
from mocara.authoring.request import ArithmeticName
from mocara.authoring.verdict import Verdict
from mocara.engine.store import locate_encoder, locate_model
from mocara.runtime.client import WorkerClient
from mocara.runtime.launcher import WorkerOptions, open_worker

_seeds = itertools.count()  # a repeated seed would be answered from memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--upstream", type=Path, required=True)
    checkout = parser.parse_args().upstream.resolve()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        os.environ["MOCARA_CACHE_DIR"] = str(work / "cache")
        os.environ["TQDM_DISABLE"] = "1"  # upstream's bars
        write_random_checkpoint(work / "model")
        (on_gpu if torch.cuda.device_count() else on_cpu)(checkout, work)


def on_cpu(checkout: Path, work: Path) -> None:
    """A step is the difference between two step counts, so that all else drops out."""
    cases = {str(steps): CASES[HEADLINE] | {"diffusion_steps": steps} for steps in (2, 10)}
    theirs = _in_new_process(time_upstream, checkout, work / "model", "cpu", cases)
    with open_worker(WorkerOptions(work / "takes", str(work / "model"), shared=False)) as worker:
        ours = {name: _best(worker.client, case | {"embeddings": [[1.0] * 4096]}, 2) for name, case in cases.items()}
    their_step_s, our_step_s = ((times["10"] - times["2"]) / 8 for times in (theirs, ours))
    print(
        f"CPU, a step of a 5 s clip: {our_step_s:.3f} s against {their_step_s:.3f} s, {their_step_s / our_step_s:.2f}x"
    )


def on_gpu(checkout: Path, work: Path) -> None:
    write_random_encoder(work / "encoder")
    locate_model(str(work / "model")), locate_encoder(str(work / "encoder"))  # hashes them once, as set-up does
    theirs = _in_new_process(time_upstream, checkout, work / "model", "cuda", CASES)
    time_mocara(work, theirs)


def set_up(options: WorkerOptions) -> Verdict:
    idle_gb = _vram_gb()
    with open_worker(options) as worker, _peaks(worker.process.pid if worker.process else 0) as peaks:
        client = worker.client
        _wait_until_warm(client)
        _best(client, {"segments": [{"prompt": prompt, "duration": 5} for prompt in _new_prompts(12)]}, 1)
        print(f"Peak VRAM in float32, before verifying {peaks['vram'] - idle_gb:.2f} GB")
        verdict = Verdict.model_validate(client.wait(client.submit_verification())["verdict"])
        print(f"Peak VRAM while verifying {peaks['vram'] - idle_gb:.2f} GB")
    print(verdict.device, *verdict.trials, sep="\n")
    return verdict


def _wait_until_warm(client: WorkerClient) -> None:
    client.wait_until_ready()
    while not client.health()["warm"]:
        time.sleep(0.05)


def time_mocara(work: Path, theirs: dict[str, float]) -> None:
    def row(name: str, seconds: float, upstream_s: float | None = None) -> None:
        ratio = f"{upstream_s:.2f} s | {upstream_s / seconds:.1f}x" if upstream_s else "|"
        print(f"| {name} | {seconds:.3f} s | {ratio} |", flush=True)

    options = WorkerOptions(work / "takes", str(work / "model"), str(work / "encoder"), port=0)
    verdict = set_up(options)
    print("\n| Work | Mocara | Upstream | Ratio |\n|---|---|---|---|")
    idle_gb, start = _vram_gb(), time.perf_counter()
    with open_worker(options) as worker, _peaks(worker.process.pid if worker.process else 0) as peaks:
        client = worker.client
        client.wait_until_ready()
        row("Worker start to ready", time.perf_counter() - start)
        _wait_until_warm(client)
        row("Worker start to all lengths prepared", time.perf_counter() - start)
        for count in (1, 12):
            prompts = [_new_prompts(count) for _ in range(3)]
            row(
                f"{count} new, through the 8B encoder",
                min(_job_seconds(client, client.submit_embedding, each) for each in prompts),
            )
        client.wait(client.submit_embedding([beat["prompt"] for beat in CASES[SEQUENCE]["segments"]]))
        for name, case in CASES.items():
            row(f"{name}, {verdict.arithmetic}", _best(client, case, 1 if name == SEQUENCE else 5), theirs.get(name))
        row("5 s preview", _best(client, CASES[HEADLINE] | {"quality": "preview"}, 5), theirs.get(HEADLINE))
        row("4.63 s, a length never seen", _best(client, _lasting(4.63), 1))
        beats = CASES[SEQUENCE]["segments"]
        client.wait(client.submit({"segments": beats, "seed": 0}))
        edited = {"segments": [*beats[:8], beats[0], *beats[9:]], "seed": 0}
        row("60 s again, beat 9 edited", _job_seconds(client, client.submit, edited), theirs.get(SEQUENCE))
        before_gb = _vram_gb()
        for frames in range(6, 300, 7):
            _best(client, _lasting(frames / 30) | {"diffusion_steps": 4}, 1)
        growth_gb, peak = _vram_gb() - before_gb, dict(peaks)
        for name in get_args(ArithmeticName):
            row(f"5 s, {name}", _best(client, CASES[HEADLINE] | {"arithmetic": name}, 3), theirs.get(HEADLINE))
    print(f"\nPeak VRAM {peak['vram'] - idle_gb:.2f} GB, {before_gb - idle_gb:.2f} GB between jobs")
    print(f"Peak VRAM after going through every arithmetic {peaks['vram'] - idle_gb:.2f} GB")
    print(f"VRAM growth over 42 lengths {growth_gb:.3f} GB; peak private RAM {peak['ram']:.2f} GB")


def _new_prompts(count: int) -> list[str]:
    return [f"{PROMPT} Take {next(_seeds)}." for _ in range(count)]


def _lasting(seconds: float) -> Json:
    return {"segments": [CASES[HEADLINE]["segments"][0] | {"duration": seconds}]}


def _best(client: WorkerClient, case: Json, runs: int) -> float:
    """From sending the request to hearing that its files are written."""
    return min(_job_seconds(client, client.submit, case | {"seed": 100 * next(_seeds) + 100}) for _ in range(runs))


def _job_seconds(client: WorkerClient, submit: Callable[[Any], str], body: Any) -> float:
    start = time.perf_counter()
    client.wait(submit(body))
    return time.perf_counter() - start


_VRAM_QUERY = ["nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]


def _vram_gb() -> float:
    """Of the whole card, so that the CUDA context counts."""
    return int(subprocess.check_output(_VRAM_QUERY)) * 2**20 / 1e9


@contextmanager
def _peaks(pid: int) -> Iterator[dict[str, float]]:
    peaks = {"vram": 0.0, "ram": 0.0}
    with subprocess.Popen([*_VRAM_QUERY, "--loop-ms=50"], stdout=subprocess.PIPE) as monitor:

        def watch() -> None:
            for line in monitor.stdout or ():
                with suppress(OSError, IndexError, ValueError):
                    peaks["vram"] = max(peaks["vram"], int(line) * 2**20 / 1e9)
                    # Page-locked buffers count as shared.
                    peaks["ram"] = max(peaks["ram"], memory_gb("RssAnon", pid) + memory_gb("RssShmem", pid))

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield peaks
        finally:
            monitor.kill()


def _in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


if __name__ == "__main__":
    main()
