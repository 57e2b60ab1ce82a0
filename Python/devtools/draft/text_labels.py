"""Text vectors to train on, each with the topic that the model is to read in it.

A user's own wording lands between the captions. If such vectors kept the topic that they were blurred from, the model
would learn to gamble among the likely topics. So a small classifier names the likeliest, and the model learns that.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from devtools.draft.captions import Topic
from mocara.motion.arrays import Floats

_CLEAN_COPIES, _BLURRED_COPIES = 3, 7  # of each caption
_FIT_ROWS, _FIT_PASSES, _FEWEST_FIT_STEPS = 4096, 30, 50
_HIDDEN_WIDTH = 1024


class LabelledTexts(NamedTuple):
    """A group is twice a topic's index, plus one for its mirrored captions. Groups worded alike share a label."""

    vectors: Tensor  # [N, width], whitened, and sorted by label
    starts: Tensor  # [labels]
    sizes: Tensor  # [labels]
    labels: Tensor  # [groups]

    def draw(self, labels: Tensor) -> Tensor:
        sizes = self.sizes[labels]
        places = (torch.rand(labels.shape, device=labels.device) * sizes).long().minimum(sizes - 1)
        return self.vectors[self.starts[labels] + places]


def label_texts(
    topics: list[Topic], vectors: dict[str, Floats], whitening: Floats, device: torch.device
) -> LabelledTexts:
    groups = [side for topic in topics for side in (topic.captions, topic.mirrored_captions)]
    label_of = {captions: label for label, captions in enumerate(dict.fromkeys(groups))}
    texts = torch.tensor(np.array([vectors[text] for captions in label_of for text in captions]), device=device)
    texts = texts @ torch.tensor(whitening, device=device)
    labels = torch.repeat_interleave(torch.tensor([len(captions) for captions in label_of], device=device))
    classifier = _fit_classifier(texts, labels)

    strays = [_blurred(texts, most_mixing=0.9, most_noise=0.8) for _ in range(_BLURRED_COPIES)]
    labels, order = torch.cat([labels] * _CLEAN_COPIES + [classifier(copy).argmax(dim=1) for copy in strays]).sort()
    sizes = labels.bincount()
    return LabelledTexts(
        torch.cat([texts] * _CLEAN_COPIES + strays)[order],
        sizes.cumsum(0) - sizes,
        sizes,
        torch.tensor([label_of[captions] for captions in groups], device=device),
    )


def _fit_classifier(texts: Tensor, labels: Tensor) -> nn.Module:
    """It is fitted to blurred texts, so that it cannot lean on the captions' exact words."""
    classifier = nn.Sequential(
        nn.Linear(texts.shape[1], _HIDDEN_WIDTH), nn.GELU(), nn.Linear(_HIDDEN_WIDTH, int(labels.max()) + 1)
    ).to(texts.device)
    steps = max(_FIT_PASSES * len(texts) // _FIT_ROWS, _FEWEST_FIT_STEPS)
    optimiser = torch.optim.AdamW(classifier.parameters(), 3e-3, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)
    for _ in range(steps):
        rows = torch.randint(len(texts), (min(_FIT_ROWS, len(texts)),), device=texts.device)
        optimiser.zero_grad()
        logits = classifier(_blurred(texts[rows], most_mixing=0.55, most_noise=0.6))
        functional.cross_entropy(logits, labels[rows]).backward()
        optimiser.step()
        schedule.step()
    return classifier.requires_grad_(False)


def _blurred(texts: Tensor, most_mixing: float, most_noise: float) -> Tensor:
    """Whitened texts as a user's own wording is: weaker, mixed with another, and noisy."""
    weakening, mixing, noise = torch.rand(3, len(texts), 1, device=texts.device)
    mean = texts.mean(dim=0)
    other = texts[torch.randperm(len(texts), device=texts.device)]
    signal = (1 - 0.65 * weakening) * (texts - mean + most_mixing * mixing * (other - mean))
    return mean + signal + most_noise * noise * torch.randn_like(texts)
