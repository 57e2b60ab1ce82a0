"""Training batches, drawn on the device with fixed shapes and no waiting, so that a CUDA graph can hold them."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from devtools.draft import misses, pin_patterns
from devtools.draft.interruptions import LEAD_IN_FRAMES, interrupted
from devtools.draft.pool import Pool
from devtools.draft.reading import NO_TEXT
from devtools.draft.table import Table, placed
from devtools.draft.text_labels import LabelledTexts
from mocara.engine import features
from mocara.engine.denoiser import root_rates
from mocara.engine.features import Statistics
from mocara.engine.schedule import BASE_STEPS, alpha_bars

_PINNED_SHARE = 0.45
_INTERRUPTED_SHARE = 0.045
_TEXT_SHARE, _TEXT_SHARE_IF_PINNED = 0.86, 0.2  # default guidance never shows text and pins together
_LEAST_STD = {"POSITIONS": 0.06, "ROTATIONS": 0.2, "VELOCITIES": 0.4}  # or near-constant columns would be all noise


class Batch(NamedTuple):
    # The denoiser's arguments, in order.
    noisy: Tensor
    observed: Tensor
    mask: Tensor
    text: Tensor
    timesteps: Tensor
    headings_rad: Tensor
    # What the losses need.
    clean: Tensor
    signal: Tensor  # [B]: the share of variance that is not noise
    detour_m: Tensor  # [B, T, 3]: what was added to the captured path
    labels: Tensor  # [B]: of the text, or `NO_TEXT`


def measure_statistics(table: Table, pool: Pool) -> tuple[Statistics, Statistics]:
    """Of whole frames and of the local root, over crops that face every way."""
    starts = pool.starts[torch.randint(len(pool.starts), (2000,))]
    crops = table.frames[starts[:, None] + torch.arange(pool.frame_count, device=starts.device)]
    crops = placed(crops, torch.linspace(0, 2 * math.pi, len(starts), device=starts.device))
    frame, local_root = (
        Statistics(values.mean(dim=(0, 1)).cpu().numpy(), values.std(dim=(0, 1)).cpu().numpy())
        for values in (crops, root_rates(crops[..., features.GLOBAL_ROOT], None))
    )
    for block, least in _LEAST_STD.items():
        frame.std[getattr(features, block)] = frame.std[getattr(features, block)].clip(least)
    return frame, local_root


class Batches:
    def __init__(self, table: Table, statistics: Statistics, texts: LabelledTexts) -> None:
        self._table = table
        self._device = device = table.frames.device
        self._mean, self._scale = (
            torch.tensor(values, device=device) for values in (statistics.mean, statistics.scale)
        )
        self._signal = torch.tensor(alpha_bars(), dtype=torch.float32, device=device)
        self._kind_columns = pin_patterns.kind_columns().to(device)
        self._kind_reach = pin_patterns.kind_reach().to(device)
        self._texts = texts

    def draw(self, pool: Pool, rows: int) -> Batch:
        def uniform() -> Tensor:
            return torch.rand(rows, device=self._device)

        def crops_at(starts: Tensor, headings_rad: Tensor) -> Tensor:
            frames = starts[:, None] + torch.arange(pool.frame_count, device=self._device)
            return placed(self._table.frames[frames], headings_rad)

        cut = int(_INTERRUPTED_SHARE * rows)  # the first rows
        whole = torch.arange(rows, device=self._device) >= cut
        picks = torch.randint(len(pool.starts), (rows,), device=self._device)
        pinned = uniform() < _PINNED_SHARE
        has_text = whole & (uniform() < torch.where(pinned, _TEXT_SHARE_IF_PINNED, _TEXT_SHARE))
        starts = torch.where(has_text | (uniform() < 0.55), pool.starts[picks], pool.any_starts[picks])
        headings_rad = torch.where(uniform() < 0.4, 0, (2 * uniform() - 1) * math.pi)
        crops = crops_at(starts, headings_rad)
        crops[:cut] = interrupted(crops_at(pool.moving_starts[picks[:cut]], headings_rad[:cut]), crops[:cut])

        kinds = pin_patterns.random_kinds(rows, pool.frame_count, self._device) & pinned[:, None, None]
        kinds[:cut] = pin_patterns.lead_in_kinds(LEAD_IN_FRAMES, pool.frame_count, self._device)

        # What the motion is gets decided at high noise, so that is drawn more often.
        noise_levels = torch.where(uniform() < 0.2, 0.8 + 0.2 * uniform(), uniform())
        noise_levels = torch.where(whole, noise_levels, 1 - 0.4 * uniform() ** 1.5)
        timesteps = (BASE_STEPS * noise_levels).long().clamp(max=BASE_STEPS - 1)
        signal = self._signal[timesteps]
        natural = (crops - self._mean) / self._scale
        pose_error = misses.pose_error(natural, (kinds.float() @ self._kind_reach).clamp(max=1))
        strayed = natural + pose_error * ((uniform() < 0.5) * (1 - signal) ** 0.25)[:, None, None]
        groups = pool.groups[picks]
        labels = self._texts.labels[groups]
        wrong_side = has_text & (labels != self._texts.labels[groups ^ 1]) & (signal < 0.45) & (uniform() < 0.5)
        images = (crops_at(self._table.mirror_of(starts), headings_rad) - self._mean) / self._scale
        strayed += misses.side_error(natural, images) * wrong_side[:, None, None]
        noisy = signal.sqrt()[:, None, None] * strayed + (1 - signal).sqrt()[:, None, None] * torch.randn_like(natural)
        detour_m = misses.detour_m(crops, kinds.any(dim=-1))
        detour_m *= ((uniform() < 0.8) * uniform().sqrt() * (0.2 + (1 - signal).sqrt()))[:, None, None]
        crops = misses.shifted(crops, detour_m)

        posed = kinds[..., pin_patterns.FULL_BODY :].any(dim=-1, keepdim=True)
        shown = torch.where(posed & (uniform() < 0.4)[:, None, None], pin_patterns.under_hips(crops), crops)
        clean = (crops - self._mean) / self._scale
        text, labels = self._texts.draw(labels) * has_text[:, None], torch.where(has_text, labels, NO_TEXT)
        mask = kinds.float() @ self._kind_columns > 0
        observed = (shown - self._mean) / self._scale
        return Batch(noisy, observed, mask, text, timesteps, headings_rad, clean, signal, detour_m, labels)
