"""All training motion as one table of features."""

from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from devtools.draft.corpus import Capture
from devtools.draft.variants import variants
from mocara.engine import features
from mocara.motion.arrays import Floats
from mocara.motion.soma import SOMA30


class Track(NamedTuple):
    text: str
    frames: Floats  # [T, 369], un-normalised
    acted: slice


@dataclass(frozen=True, eq=False)
class Table:
    """Tracks end to end, and then all of them again, mirrored."""

    frames: Tensor  # [2 * half, 369]
    track: Tensor  # [2 * half]: which track each frame is of; mirror images count on from the originals
    acted: Tensor  # [2 * half]: false in a rest that was added
    texts: list[str]  # of each track

    @classmethod
    def of(cls, tracks: list[Track], device: torch.device) -> "Table":
        frames = torch.cat([torch.from_numpy(track.frames).to(device) for track in tracks])
        lengths = torch.tensor([len(track.frames) for track in tracks] * 2)
        acted = [torch.zeros(len(track.frames), dtype=torch.bool) for track in tracks]
        for flags, track in zip(acted, tracks, strict=True):
            flags[track.acted] = True
        return cls(
            torch.cat([frames, mirrored(frames)]),
            torch.repeat_interleave(lengths).to(device),
            torch.cat(acted * 2).to(device),
            [track.text for track in tracks] * 2,
        )

    def mirror_of(self, frames: Tensor) -> Tensor:
        return (frames + len(self.frames) // 2) % len(self.frames)


def prepare(captures: Iterable[Capture]) -> list[Track]:
    """The tracks of all captures that are not held out, made on every core."""
    with ProcessPoolExecutor() as pool:
        kept = (capture for capture in captures if not capture.held_out)
        return [track for tracks in pool.map(tracks_of, kept) for track in tracks]


def tracks_of(capture: Capture) -> list[Track]:
    return [Track(text, features.encode(clip).astype(np.float32), acted) for text, clip, acted in variants(capture)]


def mirrored(frames: Tensor) -> Tensor:
    """Un-normalised features with left and right exchanged."""
    other = {"Left": "Right", "Right": "Left"}
    twins = SOMA30.indices(
        next((other[side] + name.removeprefix(side) for side in other if name.startswith(side)), name)
        for name in SOMA30.joint_names
    )
    columns, signs = np.arange(features.WIDTH), np.ones(features.WIDTH, np.float32)
    signs[features.GLOBAL_ROOT] = -1, 1, 1, 1, -1
    for block, flips in (
        (features.POSITIONS, (-1, 1, 1)),
        (features.ROTATIONS, (1, -1, -1, -1, 1, 1)),
        (features.VELOCITIES, (-1, 1, 1)),
    ):
        columns[block] = columns[block].reshape(features.JOINTS, -1)[twins].ravel()
        signs[block] = flips * features.JOINTS
    columns[features.CONTACTS] = np.roll(columns[features.CONTACTS], 2)
    return frames[..., torch.from_numpy(columns)] * torch.from_numpy(signs).to(frames.device)


def placed(crops: Tensor, first_heading_rad: Tensor) -> Tensor:
    """Un-normalised crops `[B, T, 369]`, moved to start at the origin and turned to start with these headings."""
    cos, sin = crops[:, 0, features.HEADING].unbind(-1)
    turn_rad = (first_heading_rad - torch.atan2(sin, cos))[:, None, None]
    cos, sin = turn_rad.cos(), turn_rad.sin()
    crops = crops.clone()
    crops[..., features.ROOT_XZ] -= crops[:, :1, features.ROOT_XZ].clone()
    # Between the heading and the contacts, every three columns are a vector on the world's axes.
    start, stop = features.POSITIONS.start, features.VELOCITIES.stop
    for xs, zs in (
        (slice(0, 1), slice(2, 3)),
        (slice(4, 5), slice(3, 4)),
        (slice(start, stop, 3), slice(start + 2, stop, 3)),
    ):
        x, z = crops[..., xs], crops[..., zs]
        crops[..., xs], crops[..., zs] = cos * x + sin * z, cos * z - sin * x
    return crops
