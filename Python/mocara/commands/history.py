"""`mocara history`. It has a parser of its own, since Typer's start alone takes the time that it has to answer in."""

import argparse
import gc
import json
import os
import sys
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from mocara.authoring import history
from mocara.runtime.errors import InputError

_PROMPT_WIDTH = 80
_REASONS = {
    history.DAMAGED: "damaged",
    history.NEWER: "from a newer Mocara (update to see them)",
    history.OVERSIZED: f"over {history.MAX_RECORD_BYTES >> 20} MiB",
    history.LINKED: "behind a symbolic link",
    history.INCOMPLETE: "with files that are not in the folder",
    history.UNREADABLE: "that cannot be opened",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `mocara history --help`.")


def run(arguments: list[str]) -> int:
    layout = partial(argparse.HelpFormatter, width=100)  # asking the terminal for its width is a slow import
    summary = "List finished takes, newest first."
    parser = _Parser("mocara history", description=summary, formatter_class=layout, allow_abbrev=False)
    parser.add_argument("--search", default="", metavar="WORDS", help="All must be in the prompt, job id or model.")
    parser.add_argument("--limit", type=int, default=20, metavar="N", help="How many to list. Default: 20.")
    parser.add_argument("--offset", type=int, default=0, metavar="N", help="How many to pass over first.")
    parser.add_argument("--out", type=Path, metavar="FOLDER", help="Default: MOCARA_OUTPUT_DIR or ./mocara-takes.")
    parser.add_argument("--json", action="store_true", help="Print the page as JSON.")
    given = parser.parse_args(arguments)
    if given.limit < 1 or given.offset < 0:
        parser.error("--limit must be 1 or more, and --offset 0 or more")
    # As `settings.output_dir`, whose module takes a tenth of the time allowed to import.
    folder = Path(given.out or os.environ.get("MOCARA_OUTPUT_DIR") or "mocara-takes").expanduser().resolve()
    if given.out and not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Give --out the one that the takes went to.")
    gc.disable()  # it would search thousands of new rows for cycles, in a process that is about to end
    page = history.read_history(folder, given.search, given.offset, given.limit)
    if given.json:
        print(json.dumps(page, indent=1))
        return 0
    for take in page["takes"]:
        print(_line(take))
    print(f"{len(page['takes'])} of {page['total']} takes in {folder}", file=sys.stderr)
    if page["next_offset"]:
        print(f"For the next, add --offset {page['next_offset']}", file=sys.stderr)
    for reason, count in page["skipped_by_reason"].items():
        print(f"Skipped {count} {_REASONS[reason]}.", file=sys.stderr)
    return 0


def _line(take: dict[str, Any]) -> str:
    try:
        when = datetime.fromisoformat(take["created_utc"]).astimezone()
    except (OSError, OverflowError, ValueError):  # Windows has no local time before 1970
        when = datetime.fromisoformat(take["created_utc"])
    prompt = take["prompt"] if len(take["prompt"]) <= _PROMPT_WIDTH else f"{take['prompt'][: _PROMPT_WIDTH - 3]}..."
    line = (
        f"{when:%Y-%m-%d %H:%M:%S}  {take['record']}  {take['seconds']:5.1f} s x{take['candidate_count']:<2}  "
        f"seed {take['seed']:<10}  {'draft' if take['draft'] else take['model']}  {prompt}"
    )
    return "".join(letter if letter.isprintable() else " " for letter in line)  # a prompt must not steer the terminal
