"""Token sequences of like length, padded together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence


@dataclass(frozen=True, eq=False)
class Batch:
    rows: list[int]  # the place of each sequence in the caller's list
    ids: Tensor  # [rows, tokens], padded on the right
    real: Tensor  # [rows, tokens], false for padding


def padded_batches(sequences: Sequence[Sequence[int]], most_tokens: int) -> Iterator[Batch]:
    """Each batch holds at most `most_tokens`, padding included, or else a single sequence."""
    longest_first = sorted(range(len(sequences)), key=lambda row: -len(sequences[row]))
    start = 0
    while start < len(sequences):
        length = len(sequences[longest_first[start]])
        rows = longest_first[start : start + max(most_tokens // length, 1)]
        rows = [row for row in rows if 2 * len(sequences[row]) >= length]  # padding costs as much as text
        ids = pad_sequence([torch.tensor(sequences[row]) for row in rows], batch_first=True, padding_value=-1)
        yield Batch(rows, ids.clamp(min=0), ids >= 0)
        start += len(rows)
