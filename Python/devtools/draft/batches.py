"""Training batches, drawn on the device with fixed shapes and no waiting, so that a CUDA graph can hold them."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from devtools.draft import misses, pin_patterns
from devtools.draft.captions import Topic
from devtools.draft.pool import Pool
from devtools.draft.table import Table, placed
from mocara.engine import features
from mocara.engine.denoiser import root_rates
from mocara.engine.features import Statistics
from mocara.engine.schedule import BASE_STEPS, alpha_bars
from mocara.motion.arrays import Floats

_PINNED_SHARE = 0.45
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
    def __init__(
        self, table: Table, statistics: Statistics, topics: list[Topic], vectors: dict[str, Floats], whitening: Floats
    ) -> None:
        self._frames = table.frames
        self._device = device = table.frames.device
        self._mean, self._scale = (
            torch.tensor(values, device=device) for values in (statistics.mean, statistics.scale)
        )
        self._signal = torch.tensor(alpha_bars(), dtype=torch.float32, device=device)
        self._kind_columns = pin_patterns.kind_columns().to(device)
        self._kind_reach = pin_patterns.kind_reach().to(device)
        groups = [side for topic in topics for side in (topic.captions, topic.mirrored_captions)]
        self._texts = torch.tensor(
            np.array([vectors[text] for group in groups for text in group]) @ whitening, device=device
        )
        self._mean_text = self._texts.mean(dim=0)
        self._group_sizes = torch.tensor([len(group) for group in groups], device=device)
        self._group_starts = self._group_sizes.cumsum(0) - self._group_sizes

    def draw(self, pool: Pool, rows: int) -> Batch:
        def uniform() -> Tensor:
            return torch.rand(rows, device=self._device)

        picks = torch.randint(len(pool.starts), (rows,), device=self._device)
        pinned = uniform() < _PINNED_SHARE
        has_text = uniform() < torch.where(pinned, _TEXT_SHARE_IF_PINNED, _TEXT_SHARE)
        starts = torch.where(has_text | (uniform() < 0.55), pool.starts[picks], pool.any_starts[picks])
        headings_rad = torch.where(uniform() < 0.4, 0, (2 * uniform() - 1) * math.pi)
        crops = placed(
            self._frames[starts[:, None] + torch.arange(pool.frame_count, device=self._device)], headings_rad
        )

        kinds = pin_patterns.random_kinds(rows, pool.frame_count, self._device) & pinned[:, None, None]

        # What the motion is gets decided at high noise, so that is drawn more often.
        timesteps = (
            (BASE_STEPS * torch.where(uniform() < 0.2, 0.8 + 0.2 * uniform(), uniform()))
            .long()
            .clamp(max=BASE_STEPS - 1)
        )
        signal = self._signal[timesteps]
        natural = (crops - self._mean) / self._scale
        pose_error = misses.pose_error(natural, (kinds.float() @ self._kind_reach).clamp(max=1))
        strayed = natural + pose_error * ((uniform() < 0.5) * (1 - signal) ** 0.25)[:, None, None]
        noisy = signal.sqrt()[:, None, None] * strayed + (1 - signal).sqrt()[:, None, None] * torch.randn_like(natural)
        detour_m = misses.detour_m(crops, kinds.any(dim=-1))
        detour_m *= ((uniform() < 0.8) * uniform().sqrt() * (0.2 + (1 - signal).sqrt()))[:, None, None]
        crops = misses.shifted(crops, detour_m)

        posed = kinds[..., pin_patterns.FULL_BODY :].any(dim=-1, keepdim=True)
        shown = torch.where(posed & (uniform() < 0.4)[:, None, None], pin_patterns.under_hips(crops), crops)
        clean = (crops - self._mean) / self._scale
        text = self._text(pool.groups[picks]) * has_text[:, None]
        mask = kinds.float() @ self._kind_columns > 0
        return Batch(
            noisy, (shown - self._mean) / self._scale, mask, text, timesteps, headings_rad, clean, signal, detour_m
        )

    def _text(self, groups: Tensor) -> Tensor:
        """A caption of each group, most of them blurred as a user's own wording is: weaker, and mixed with others."""
        choice, weakening, mixing, noise, blurred = torch.rand(5, len(groups), 1, device=self._device)
        sizes = self._group_sizes[groups]
        own = self._texts[self._group_starts[groups] + (choice[:, 0] * sizes).long().minimum(sizes - 1)]
        other = self._texts[torch.randint(len(self._texts), groups.shape, device=self._device)]
        weaker = 0.65 * weakening
        blur = weaker * (self._mean_text - own) + 0.55 * (1 - weaker) * mixing * (other - self._mean_text)
        return own + (blurred < 0.75) * (blur + 0.7 * noise * torch.randn_like(own))
