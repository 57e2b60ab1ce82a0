"""Which crops are drawn for training, and with which topic."""

import re
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from devtools.draft.captions import Topic
from devtools.draft.rules import RULES, STRIDE, Crops
from devtools.draft.table import Table

_MOST_DRAWS = 300_000


class Pool(NamedTuple):
    """Crops of one length. A crop is in it as often as it should be drawn."""

    frame_count: int
    starts: Tensor  # [N], of crops that have a topic
    groups: Tensor  # [N]: twice the topic's index, plus one where its mirrored captions apply
    any_starts: Tensor  # [N], from all of the table
    moving_starts: Tensor  # [N], of crops that start on the move, the fast ones most often


def topic_crops(table: Table, crops: Crops, topics: list[Topic]) -> tuple[list[Tensor], Tensor]:
    """For each topic, the starts of the crops that it describes; and the starts of all crops that are usable."""
    tracks, acted = crops.of(table.track), crops.of(table.acted.float())
    acted_lengths = torch.bincount(table.track, weights=table.acted.float())[tracks[:, 0]]
    usable = (tracks[:, 0] == tracks[:, -1]) & (
        acted.sum(dim=1) >= (0.85 * acted_lengths).clamp(max=0.75 * acted.shape[1])
    )
    passes = {name: RULES[name](crops) for name in {name for topic in topics for name in topic.rules}}
    found = []
    for topic in topics:
        matching = {text for text in set(table.texts) if re.search(topic.source, text)}
        kept = usable & torch.tensor([text in matching for text in table.texts], device=usable.device)[tracks[:, 0]]
        for name in topic.rules:
            kept &= passes[name]
        found.append(kept.nonzero()[:, 0] * STRIDE)
    return found, usable.nonzero()[:, 0] * STRIDE


def make_pool(table: Table, signals: dict[str, Tensor], topics: list[Topic], frame_count: int) -> Pool:
    found, usable = topic_crops(table, Crops(signals, frame_count), topics)
    kinds = torch.tensor(np.unique(table.texts, return_inverse=True)[1], device=usable.device)

    def draw(starts: Tensor, count: int) -> Tensor:
        """A long track, or a description that many tracks share, has more crops but is not worth that much more."""
        tracks = table.track[starts]
        weights = torch.bincount(tracks)[tracks] ** -0.4 * torch.bincount(kinds[tracks])[kinds[tracks]] ** -0.35
        return starts[torch.multinomial(weights, count, replacement=True)]

    total = sum(topic.weight for topic in topics)
    starts, groups = [], []
    for index, (topic, candidates) in enumerate(zip(topics, found, strict=True)):
        if len(candidates):
            drawn = draw(candidates, int(_MOST_DRAWS / 2 * topic.weight / total))
            starts += [table.mirror_of(drawn) if topic.only_right else drawn, table.mirror_of(drawn)]
            groups += [torch.full_like(drawn, 2 * index), torch.full_like(drawn, 2 * index + 1)]
    every = torch.cat(starts)
    moving = every[torch.multinomial((signals["pace"][every] - 0.4).clamp(1e-6, 2.5), len(every), replacement=True)]
    return Pool(frame_count, every, torch.cat(groups), draw(usable, len(every)), moving)
