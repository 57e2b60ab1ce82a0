"""Tables and contact sheets of the trials' results."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from devtools.game_clips.figures import Figures
from devtools.game_clips.trials import Result
from mocara.motion.pictures.preview import contact_sheet

_BARS = {"seam": 1, "near_seam": 1, "gap_mm": 1, "speed_off_%": 2, "direction_off_deg": 2, "not_on_left_foot": 0}
_BARS |= {"chest_off_deg": 15, "hover_cm": 1, "not_two_steps": 0, "skate_cm_s": 1, "seam_skate_cm_s": 2}


def table(rows: Iterable[tuple[str, Figures]]) -> str:
    """For each group and figure: the least, the median, the greatest, and how many are over a limit."""
    groups: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for group, found in rows:
        for name, value in found.items():
            groups[group][name].append(value)
    lines = []
    for group, columns in groups.items():
        lines.append(f"{group} ({max(map(len, columns.values()))} clips)")
        for name, values in columns.items():
            spread = "".join(f"{value:10.4f}" for value in np.percentile(values, (0, 50, 100)))
            over = f"  {sum(value > _BARS[name] for value in values)} over {_BARS[name]}" if name in _BARS else ""
            lines.append(f"  {name:<20}{spread}{over}")
    return "\n".join(lines)


def write_sheet(results: Sequence[Result], path: Path) -> None:
    """A row of poses for each clip."""
    rows = [contact_sheet(each.clip, each.name, poses=10, columns=10, tile_px=(100, 130)) for each in results]
    width_px, height_px = rows[0].size
    sheet = Image.new("RGB", (2 * width_px, height_px * -(-len(rows) // 2)))
    for index, row in enumerate(rows):
        sheet.paste(row, (index % 2 * width_px, index // 2 * height_px))
    sheet.save(path)
