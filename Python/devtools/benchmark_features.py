"""Every command on a usual input and one ten times as large: python -m devtools.benchmark_features RIG

Each is timed as a new process beside a warm worker, and generating also over HTTP. The draft model takes two steps, so
that what shows is Mocara's own time. Linux only.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from devtools.process_memory import memory_gb
from mocara.runtime.client import Json
from mocara.runtime.launcher import Worker, WorkerOptions, open_worker

_SECONDS = 5, 50
_WALK = "A person walks forward"


def main(rig: Path) -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        with open_worker(WorkerOptions(folder / "mocara-takes", model="draft", port=0)) as worker:
            sizes = [_measure(worker, folder, rig.resolve(), seconds) for seconds in _SECONDS]
    print(f"| | {' | '.join(f'{seconds} s: time | Memory' for seconds in _SECONDS)} |\n{'|---' * 5}|")
    for name in sizes[0]:
        print(f"| {name} |", *(f"{each[name][0]:.2f} s | {each[name][1]:.0f} MB |" for each in sizes))


def _measure(worker: Worker, folder: Path, rig: Path, seconds: int) -> dict[str, tuple[float, float]]:
    """Seconds and peak megabytes by feature: the worker's for HTTP, and else the command's own."""
    request = {"prompt": _WALK, "duration": seconds, "diffusion_steps": 2}
    take = worker.run("/generate", request | {"seed": 0, "candidate_count": 2})
    files = {suffix: f"mocara-takes/{name}" for suffix, name in take["candidates"][0]["files"].items()}
    record, count = f"mocara-takes/mocara_{take['job_id']}.json", seconds // _SECONDS[0]
    rows = "".join(f"shot{row},{_WALK} {row},2\n" for row in range(3 * count))
    (folder / "shots.csv").write_text(f"name,prompt,seconds\n{rows}", "utf-8")
    path: Json = {"type": "root2d", "frame_indices": list(range(0, 30 * seconds, 15))}
    path["smooth_root_2d"] = [[0, frame / 30] for frame in range(0, 30 * seconds, 15)]
    requests: dict[str, Json] = {
        "plain": {},
        "a path": {"constraints": [path]},
        "a loop": {"loop": True},
        "4 takes": {"candidate_count": 4},
    }
    measured = {f"HTTP, {name}": _job(worker, request | fields) for name, fields in requests.items()}

    quick, on_rig, npz = ["--steps", "2"], ["--character", str(rig)], files["npz"]
    generate = ["generate", _WALK, "--seconds", str(seconds), *quick]
    speeds = [word for step in range(count) for word in ("--speed", str(1 + step / 10))]
    commands = {
        "`generate`": generate,
        "`generate --character`": [*generate, *on_rig],
        "`generate --preview gif`": [*generate, "--preview", "gif"],
        "`generate --start-pose --end-pose`": [*generate, "--start-pose", npz, "--end-pose", npz],
        "`redo`, 2 s": ["redo", files["bvh"], _WALK, "--from", "1", "--to", "3", *quick, "--out", "out.bvh"],
        "`extend`, 2 s": ["extend", files["bvh"], _WALK, "--seconds", "2", *quick, "--out", "out.bvh"],
        "`bridge`, 1 s": ["bridge", files["bvh"], npz, "--seconds", "1", *quick, "--out", "out.bvh"],
        "`locomotion`, 1 and 10 cycles": [
            "locomotion",
            *speeds,
            "--direction",
            "0",
            *quick,
            *on_rig,
            "--out",
            f"set{count}",
        ],
        "`batch`, 3 and 30 rows": ["batch", "shots.csv", *quick, "--out", f"shots{count}"],
        "`replay`, 2 takes": ["replay", record],
        "`rank`, 2 takes": ["rank", record, *on_rig],
        "`retarget`": ["retarget", files["bvh"], *on_rig, "--out", "out.glb"],
        "`clean`": ["clean", files["bvh"], "--out", "out.npz"],
        "`inspect`": ["inspect", files["bvh"]],
        "`gameplay`": ["gameplay", npz, *on_rig],
        "`convert`": ["convert", files["bvh"], "--out", "out.glb"],
        "`--help`": ["--help"],
    }
    return measured | {name: _command(arguments, folder) for name, arguments in commands.items()}


def _job(worker: Worker, request: Json) -> tuple[float, float]:
    assert worker.process
    Path(f"/proc/{worker.process.pid}/clear_refs").write_text("5")  # starts the peak anew
    started_s = time.perf_counter()
    worker.run("/generate", request)
    return time.perf_counter() - started_s, 1000 * memory_gb("VmHWM", worker.process.pid)


def _command(arguments: list[str], folder: Path) -> tuple[float, float]:
    if sys.platform != "linux":
        sys.exit("This benchmark needs Linux.")
    started_s, variables = time.perf_counter(), os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    with subprocess.Popen(
        [sys.executable, "-m", "mocara", *arguments], cwd=folder, env=variables, stdout=subprocess.DEVNULL
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"mocara {json.dumps(arguments)} failed.")
    return time.perf_counter() - started_s, usage.ru_maxrss / 1000


if __name__ == "__main__":
    main(Path(sys.argv[1]))
