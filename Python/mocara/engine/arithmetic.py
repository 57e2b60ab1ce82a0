"""Faster ways to do the transformer layers' sums. All else, and the last steps of a take, stays float32."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from mocara.engine.denoiser import Denoiser, Encoder


class RoundedLinear(nn.Module):
    """Operands and result in a 16-bit type. Tensor cores still sum in float32."""

    def __init__(self, linear: nn.Linear, dtype: torch.dtype) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight.to(dtype), linear.bias.to(dtype)

    def forward(self, x: Tensor) -> Tensor:
        return functional.linear(x.to(self.weight.dtype), self.weight, self.bias)


class SplitLinear(nn.Module):
    """Each operand as the sum of two bfloat16 numbers, which has 16 bits of precision and cannot overflow."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = torch.cat(_halves(linear.weight.T)), linear.bias

    def forward(self, x: Tensor) -> Tensor:
        high, low = _halves(x.flatten(0, -2))
        # The product of the two low halves is too small to matter.
        total = _wide_product(torch.cat([high, high], dim=1), self.weight) + _wide_product(
            low, self.weight[: x.shape[-1]]
        )
        return total.add_(self.bias).unflatten(0, x.shape[:-1])


def _halves(x: Tensor) -> tuple[Tensor, Tensor]:
    high = x.bfloat16()
    return high, (x - high).bfloat16()


def _wide_product(first: Tensor, second: Tensor) -> Tensor:
    return torch.mm(first, second, out_dtype=torch.float32) if first.is_cuda else first.float() @ second.float()


@dataclass(frozen=True)
class Arithmetic:
    linear: Callable[[nn.Linear], nn.Module]
    attention_dtype: torch.dtype
    residual_dtype: torch.dtype
    float32_steps: int = 2  # at the end: rounding in the last step shows as jitter, and earlier rounding is denoised


# From the most careful to the fastest. float32 itself is the denoiser as it is loaded.
ARITHMETICS = {
    "bfloat16-split": Arithmetic(SplitLinear, torch.float32, torch.float32),
    "float16-mixed": Arithmetic(partial(RoundedLinear, dtype=torch.float16), torch.float16, torch.float32),
    "float16": Arithmetic(partial(RoundedLinear, dtype=torch.float16), torch.float16, torch.float16),
}


class _ConvertedEncoder(nn.Module):
    def __init__(self, encoder: Encoder, arithmetic: Arithmetic) -> None:
        super().__init__()
        self._arithmetic = arithmetic
        self.encoder = encoder
        for name, module in list(encoder.named_modules()):
            if isinstance(module, nn.Linear):
                encoder.set_submodule(name, arithmetic.linear(module))
            elif isinstance(module, nn.LayerNorm):
                encoder.set_submodule(name, copy.deepcopy(module).to(arithmetic.residual_dtype))

    def forward(self, tokens: Tensor, key_bias: Tensor | None) -> Tensor:
        key_bias = None if key_bias is None else key_bias.to(self._arithmetic.attention_dtype)
        return self.encoder(tokens.to(self._arithmetic.residual_dtype), key_bias)


def converted(denoiser: Denoiser, arithmetic: Arithmetic) -> Denoiser:
    """The same network with other layers. It shares every tensor that it does not convert."""
    twin = copy.deepcopy(denoiser, {id(tensor): tensor for tensor in (*denoiser.parameters(), *denoiser.buffers())})
    for stage in (twin.root_model, twin.body_model):
        assert isinstance(stage.seqTransEncoder, Encoder)
        stage.seqTransEncoder = _ConvertedEncoder(stage.seqTransEncoder, arithmetic)
    return twin
