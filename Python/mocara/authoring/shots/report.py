"""The page that ends a run: every shot's contact sheet and figures, with the failures first."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from html import escape
from itertools import count
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from mocara.authoring.record import Record
from mocara.authoring.shots.folder import shot_files
from mocara.authoring.shots.table import Shot
from mocara.runtime.files import write_output

SHEET_POSES, SHEET_TILE_PX = 6, (170, 210)

_HEAD = '<!doctype html>\n<meta charset="utf-8">\n<meta name="generator" content="Mocara shot list">\n'
_STYLE = """<meta http-equiv="Content-Security-Policy" content="script-src 'none'">
<title>Mocara shot list</title>
<style>
body { font: 15px/1.45 system-ui, sans-serif; max-width: 1020px; margin: 2em auto; }
html { background: #171a22; color: #e2e5ec; }
section { border-top: 1px solid #2c3242; padding: 0.6em 0 1em; overflow-wrap: anywhere; }
h2 { font-size: 1.15em; margin: 0; } p { margin: 0.25em 0; } a { color: #48aaff; }
small, .figures { color: #9aa3b8; font-weight: normal; } .failed { color: #ff8a7a; }
img { width: 100%; aspect-ratio: 1020 / 258; object-fit: contain; margin-top: 0.4em; }
</style>
"""


@dataclass(frozen=True)
class Outcome:
    shot: Shot
    status: Literal["made", "kept", "failed"]  # kept from an earlier run
    record: Record | None = None
    error: str | None = None


def tally(outcomes: Sequence[Outcome]) -> str:
    counts = Counter(outcome.status for outcome in outcomes)
    return f"{counts['made']} made, {counts['kept']} kept from an earlier run, {counts['failed']} failed."


def write_report(folder: Path, outcomes: Sequence[Outcome]) -> Path:
    """It replaces an earlier report, and takes a number if another file has its name."""
    names = (f"mocara-report{f'-{number}' if number > 1 else ''}.html" for number in count(1))
    path = next(path for path in map(folder.joinpath, names) if _is_free(path))
    sections = map(_section, sorted(outcomes, key=lambda outcome: outcome.status != "failed"))
    page = "".join([_HEAD, _STYLE, f"<h1>Shot list</h1>\n<p>{tally(outcomes)}</p>\n", *sections])
    write_output(path, page.encode(errors="replace"))
    return path


def _is_free(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(len(_HEAD)) == _HEAD.encode()
    return not os.path.lexists(path)


def _section(outcome: Outcome) -> str:
    shot, record = outcome.shot, outcome.record
    lines = [
        f"<h2>{escape(shot.name)} <small>row {shot.row}</small></h2>",
        f"<p>{escape(shot.request.prompt or '')}</p>",
    ]
    if record is None:
        lines.append(f'<p class="failed">Failed: {escape(outcome.error or "")}</p>')
    else:
        files = {kind: quote(path) for kind, path in shot_files(shot.name).items()}
        links = {"BVH": files["bvh"], "NPZ": files["npz"], "record": quote(f"{shot.name}.json")}
        anchors = [f'<a href="{href}">{label}</a>' for label, href in (links | {"gameplay": files["gameplay"]}).items()]
        lines += [
            f'<p class="figures">{escape(_facts(record))} {" ".join(anchors)}</p>',
            f'<img src="{files["sheet"]}" alt="Contact sheet" loading="lazy">',
        ]
    return "\n".join(["<section>", *lines, "</section>\n"])


def _facts(record: Record) -> str:
    [candidate], request = record.candidates, record.request
    metrics = candidate.metrics
    facts = [
        f"{record.frame_count / record.fps:.3g} s",
        *(["loop"] if request.loop else []),
        *(["in place"] if request.in_place else []),
        f"seed {candidate.seed}",
        record.made_by,
        f"{metrics.speed_m_s:.2f} m/s",
        f"skate {metrics.skate_cm_s:.2f} cm/s",
        f"footsteps {len(candidate.footsteps or ())}",
    ]
    return f"{', '.join(facts)}." + (
        f" {request.candidate_count} takes. {candidate.rank.why}" if candidate.rank else ""
    )
