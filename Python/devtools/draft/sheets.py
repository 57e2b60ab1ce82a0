"""Contact sheets of the evaluation's takes. They are kept in one small file, to be drawn on any machine."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from devtools.draft.evaluate import Takes
from mocara.motion import rotations
from mocara.motion.clip import Clip
from mocara.motion.pictures.preview import contact_sheet
from mocara.motion.soma import FPS, SOMA30

_ROWS = 8


def write_takes(path: Path, takes: Takes) -> None:
    np.savez_compressed(
        path,
        names=np.array(list(takes)),
        turns_rad=np.array(
            [rotations.to_rotation_vectors(clip.local_rotations) for clip in takes.values()], np.float16
        ),
        hips_m=np.array([clip.root_positions_m for clip in takes.values()], np.float32),
        contacts=np.array([clip.foot_contacts for clip in takes.values()]),
    )


def read_takes(path: Path) -> Takes:
    with np.load(path) as arrays:
        rows = zip(*(arrays[key] for key in ("names", "turns_rad", "hips_m", "contacts")), strict=True)
        return {
            (str(group), str(check), int(seed)): replace(
                Clip.rigid(SOMA30, FPS, rotations.from_rotation_vectors(turns_rad), hips_m), foot_contacts=contacts
            )
            for (group, check, seed), turns_rad, hips_m, contacts in rows
        }


def write_sheets(folder: Path, takes: Takes, seeds: int) -> None:
    """One row for each take of the first `seeds` seeds, set by set."""
    rows = defaultdict(list)
    for (group, check, seed), clip in takes.items():
        if seed < seeds:
            rows[group].append(contact_sheet(clip, f"{check} (seed {seed})", poses=12, columns=12, tile_px=(150, 180)))
    folder.mkdir(parents=True, exist_ok=True)
    for group, pictures in rows.items():
        for first in range(0, len(pictures), _ROWS):
            Image.fromarray(np.vstack([np.asarray(row) for row in pictures[first : first + _ROWS]])).save(
                folder / f"{group}-{first // _ROWS}.png"
            )
