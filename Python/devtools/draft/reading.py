"""A loss that has each stage settle on the prompt's topic in its first layers. It adds nothing to the model."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mocara.engine.denoiser import Denoiser

WEIGHT = 0.02
NO_TEXT = -1


class Reading:
    """Halfway through a stage, the text token should point along the fixed, random direction of its label."""

    def __init__(self, denoiser: Denoiser, label_count: int) -> None:
        directions = torch.randn(denoiser.config.width, label_count, generator=torch.Generator().manual_seed(0))
        self._directions = functional.normalize(directions, dim=0).to(denoiser.root_mean.device)
        self._tokens: list[Tensor] = []
        for stage in (denoiser.root_model, denoiser.body_model):
            halfway = stage.get_submodule(f"seqTransEncoder.layers.{(denoiser.config.layers - 1) // 2}")
            halfway.register_forward_hook(self._keep)

    def _keep(self, layer: nn.Module, inputs: object, tokens: Tensor) -> None:
        self._tokens.append(tokens[:, 0])

    def loss(self, labels: Tensor) -> Tensor:
        """Of the denoiser's last call. `labels` is `[B]`, with `NO_TEXT` for rows that had none."""
        logits = torch.cat(self._tokens).float() @ self._directions
        self._tokens.clear()
        return functional.cross_entropy(logits, labels.repeat(2), ignore_index=NO_TEXT, reduction="none").mean()
