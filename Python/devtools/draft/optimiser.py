"""Muon on the layers' matrices and AdamW on the rest, with the two limits that keep this post-norm network stable."""

from collections import defaultdict

import torch
from torch import Tensor, nn
from torch.nn import functional

from mocara.engine.denoiser import Attention, Denoiser

_MOMENTUM = 0.95
_WEIGHT_DECAY = 0.03
_MOST_LOGIT = 50.0
_MOST_NORM_GAIN = 2.0


class Optimiser:
    """torch's own Muon takes one matrix at a time; here those of one shape go together, which is far faster."""

    def __init__(self, denoiser: Denoiser) -> None:
        device = denoiser.root_mean.device
        self.rate = torch.zeros((), device=device)
        self._parameters = list(denoiser.parameters())
        self._gains = [module.weight for module in denoiser.modules() if isinstance(module, nn.LayerNorm)]
        by_shape: defaultdict[torch.Size, list[Tensor]] = defaultdict(list)
        others: list[Tensor] = []
        for name, parameter in denoiser.named_parameters():
            (by_shape[parameter.shape] if ".layers." in name and parameter.ndim == 2 else others).append(parameter)
        self._stacks = [(group, torch.zeros(len(group), *shape, device=device)) for shape, group in by_shape.items()]
        self._adam = torch.optim.AdamW(
            others, self.rate, (0.9, 0.98), weight_decay=0.0, fused=True, capturable=device.type == "cuda"
        )

    @torch.no_grad()
    def step(self, gradients: tuple[Tensor, ...], most_norm: float) -> Tensor:
        """Returns the gradients' norm. Numbers that overflowed count as zero."""
        flat = torch.cat([gradient.flatten() for gradient in gradients]).nan_to_num_(0, 0, 0)
        norm = flat.norm()
        flat *= most_norm / norm.clamp(min=most_norm)
        for parameter, gradient in zip(
            self._parameters, flat.split([p.numel() for p in self._parameters]), strict=True
        ):
            parameter.grad = gradient.view_as(parameter)
        self._adam.step()
        for group, momentum in self._stacks:
            gradient = torch.stack([parameter.grad for parameter in group if parameter.grad is not None])
            direction = _orthogonal(gradient.lerp(momentum.lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM))
            change = 0.2 * max(momentum.shape[1:]) ** 0.5 * direction + _WEIGHT_DECAY * torch.stack(list(group))
            torch._foreach_sub_(list(group), (self.rate * change).unbind())
        torch._foreach_clamp_max_(list(self._gains), _MOST_NORM_GAIN)
        return norm


@torch.no_grad()
def limit_attention(denoiser: Denoiser, inputs: tuple[Tensor, ...]) -> Tensor:
    """Shrinks each head whose logits on `inputs` pass the limit, and returns the largest logit that was seen."""
    peaks = []

    def shrink(attention: Attention, arguments: tuple[Tensor, ...]) -> None:
        projected = functional.linear(arguments[0], attention.in_proj.weight, attention.in_proj.bias)
        query, key, _ = projected.unflatten(-1, (3, attention.heads, -1)).permute(2, 0, 3, 1, 4)
        peak = (query @ key.mT).abs().amax(dim=(0, 2, 3)) / query.shape[-1] ** 0.5
        factor = (_MOST_LOGIT / peak).clamp(max=1).sqrt()[:, None]
        attention.in_proj.weight.view(3, attention.heads, -1)[:2] *= factor
        attention.in_proj.bias.view(3, attention.heads, -1)[:2] *= factor
        peaks.append(peak)

    hooks = [module.register_forward_pre_hook(shrink) for module in denoiser.modules() if isinstance(module, Attention)]
    denoiser(*inputs)
    for hook in hooks:
        hook.remove()
    return torch.cat(peaks).max()


def _orthogonal(matrices: Tensor) -> Tensor:
    """The nearest matrices with singular values near 1, by five Newton-Schulz steps."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = functional.normalize(matrices.mT if tall else matrices, dim=(1, 2))  # type: ignore[arg-type, unused-ignore]
    x = x.bfloat16() if x.is_cuda else x
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return (x.mT if tall else x).float()
