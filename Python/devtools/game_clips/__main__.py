"""python -m devtools.game_clips DATA OUT [--seeds N] [--trial NAME] [--quality preview] [--model NAME]

DATA holds `rigs/`, `bvh/` and `kimodo-examples/`. OUT gets the takes, and contact sheets to look at.
"""

import argparse
from pathlib import Path

from devtools.game_clips.report import table, write_sheet
from devtools.game_clips.trials import TRIALS, Bench
from mocara.authoring.record import Record
from mocara.authoring.request import Request
from mocara.runtime.launcher import WorkerOptions, open_worker


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--trial", choices=TRIALS, action="append")
    parser.add_argument("--model", default="draft")
    parser.add_argument("--quality", choices=("full", "preview"), default="full")
    options = parser.parse_args()
    folder = options.out.resolve()
    rows = []
    with open_worker(WorkerOptions(folder, model=options.model, shared=False)) as worker:

        def run(request: Request) -> Path:
            body = request.model_dump(mode="json") | {"quality": options.quality}
            record = Record.from_job(worker.run("/generate", body))
            return folder / record.candidates[0].files["npz"]

        for name in options.trial or TRIALS:
            for seed in range(options.seeds):
                results = list(TRIALS[name](Bench(run, options.data, seed)))
                rows += [(each.group, each.figures) for each in results]
                if results:
                    write_sheet(list({each.name: each for each in results}.values()), folder / f"{name}-{seed}.png")
    print(table(rows))


main()
