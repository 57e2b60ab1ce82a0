"""Whether a shot list's cost per row stays flat: `python -m devtools.benchmark_shots [ROWS]`. Linux only.

Rows are one second long and take two steps of the draft model, so that what is timed is all that surrounds the model.
"""

import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from mocara.authoring.shots.run import Progress, run_shot_list
from mocara.authoring.shots.table import read_shot_list
from mocara.runtime.launcher import WorkerOptions, open_worker

_BLOCKS = 5
_ACTIONS = "walks forward", "waves", "jumps", "runs", "bows"


def main() -> None:
    if sys.platform != "linux":
        sys.exit("This benchmark reads the worker's time from /proc, so it needs Linux.")
    count = int(sys.argv[1]) if sys.argv[1:] else 1000
    with TemporaryDirectory() as name:
        folder, size = Path(name), count // _BLOCKS
        rows = [f"shot_{row},A person {_ACTIONS[row % 5]} in take {row} of {os.getpid()},1" for row in range(count)]
        (path := folder / "shots.csv").write_text("\n".join(["name,prompt,seconds", *rows]))
        with open_worker(WorkerOptions(folder / "takes", model="draft", shared=False)) as worker:
            marks: dict[int, tuple[float, float]] = {}

            def clocks() -> tuple[float, float]:
                assert worker.process
                ticks = Path(f"/proc/{worker.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
                return time.perf_counter(), time.process_time() + sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

            def mark(progress: Progress) -> None:
                if progress.done and progress.done not in marks:
                    marks[progress.done] = clocks()

            def line(what: str, start: tuple[float, float], end: tuple[float, float], share: float = 1) -> None:
                print(
                    f"| {what} | {1000 * (end[0] - start[0]) / share:.0f} | {1000 * (end[1] - start[1]) / share:.0f} |"
                )

            print("| Part | Wall, ms | CPU of both processes, ms |")
            start, shots = clocks(), read_shot_list(path).shots
            line(f"Checking {count} rows", start, start := clocks())
            summary = run_shot_list(shots, folder / "out", lambda: worker, model="draft", steps=2, on_progress=mark)
            assert not summary.failures
            line("Loading, encoding every prompt, and the first row", start, marks[1])
            for first in range(0, count, size):
                low, high = max(first, 1), max(done for done in marks if done <= first + size)
                line(f"Each of rows {first + 1} to {first + size}", marks[low], marks[high], high - low)
            line("The report", marks[count], start := clocks())
            run_shot_list(shots, folder / "out", lambda: worker, model="draft", steps=2)
            line("Running the finished list again", start, clocks())


if __name__ == "__main__":
    main()
