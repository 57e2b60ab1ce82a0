"""Faster ways to do the network's sums. The sampler, the root's path and a take's last steps sum in float32."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from mocara.engine.denoiser import Denoiser, Encoder, Layer


class NarrowLinear(nn.Module):
    """The whole input, in two halves, on a 16-bit weight. That rounding is alike on all frames, and adds no jitter."""

    def __init__(self, linear: nn.Linear, dtype: torch.dtype) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(linear.weight.to(dtype), requires_grad=False), linear.bias

    def forward(self, x: Tensor) -> Tensor:
        halves = torch.cat(_halves(x.flatten(0, -2), self.weight.dtype))
        return _wide_product(halves, self.weight.T).unflatten(0, (2, *x.shape[:-1])).sum(dim=0).add_(self.bias)


class RoundedLinear(nn.Module):
    """Operands and result in a 16-bit type. Tensor cores still sum in float32."""

    def __init__(self, linear: nn.Linear, dtype: torch.dtype, shift: Tensor | None = None) -> None:
        """`shift` has been added to every input, and is undone."""
        super().__init__()
        self.weight = linear.weight.to(dtype)
        self.bias = (linear.bias if shift is None else linear.bias - self.weight.float() @ shift).to(dtype)

    def forward(self, x: Tensor) -> Tensor:
        return functional.linear(x.to(self.weight.dtype), self.weight, self.bias)


class SplitLinear(nn.Module):
    """Each operand as the sum of two bfloat16 numbers, which has 16 bits of precision and cannot overflow."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = torch.cat(_halves(linear.weight.T, torch.bfloat16)), linear.bias

    def forward(self, x: Tensor) -> Tensor:
        high, low = _halves(x.flatten(0, -2), torch.bfloat16)
        # The product of the two low halves is too small to matter.
        total = _wide_product(torch.cat([high, high], dim=1), self.weight) + _wide_product(
            low, self.weight[: x.shape[-1]]
        )
        return total.add_(self.bias).unflatten(0, x.shape[:-1])


def _halves(x: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    high = x.to(dtype)
    return high, (x - high).to(dtype)


def _wide_product(first: Tensor, second: Tensor) -> Tensor:
    """With a float32 result, which PyTorch refuses to get from bfloat16 on a CPU or a card older than the RTX 30."""
    if first.is_cuda and torch.cuda.get_device_capability(first.device) >= (8, 0):
        return torch.mm(first, second, out_dtype=torch.float32)
    return first.float() @ second.float()


def with_linears(layers: nn.Module, linear: Callable[[nn.Linear], nn.Module]) -> nn.Module:
    """Other products, between float32 norms and residuals."""
    for name, module in list(layers.named_modules()):
        if isinstance(module, nn.Linear | NarrowLinear):
            layers.set_submodule(name, linear(cast(nn.Linear, module)))
    return layers


class _FusedLayer(nn.Module):
    """A `Layer` wholly in 16 bits, whose residuals are added by the products themselves.

    A product can add a residual or a bias, but not both. So each norm adds, ahead of time, the bias of the product that
    will be added to its result, and the layer that reads that result takes it out again through its own bias.
    """

    def __init__(self, layer: Layer, next_bias: Tensor, dtype: torch.dtype) -> None:
        super().__init__()
        attention = layer.self_attn
        self.attention = attention
        attention.set_submodule("in_proj", RoundedLinear(attention.in_proj, dtype, shift=attention.out_proj.bias))
        self.linear1 = RoundedLinear(layer.linear1, dtype, shift=layer.linear2.bias)
        self.weights = [linear.weight.to(dtype).T for linear in (attention.out_proj, layer.linear2)]
        self.norms = [
            (norm.weight.to(dtype), (norm.bias + ahead).to(dtype))
            for norm, ahead in ((layer.norm1, layer.linear2.bias), (layer.norm2, next_bias))
        ]

    def forward(self, tokens: Tensor, key_bias: Tensor | None) -> Tensor:
        """Overwrites `tokens`."""
        width = tokens.shape[-1:]
        rows = tokens.flatten(0, 1).addmm_(self.attention.attend(tokens, key_bias).flatten(0, 1), self.weights[0])
        rows = functional.layer_norm(rows, width, *self.norms[0])
        # As in PyTorch's own transformer layer. On a GPU this GELU is a tanh curve, within 0.0005 of the true one.
        inner = torch._addmm_activation(self.linear1.bias, rows, self.linear1.weight.T, use_gelu=True)
        rows.addmm_(inner, self.weights[1])
        return functional.layer_norm(rows, width, *self.norms[1]).view(tokens.shape)


class FusedEncoder(nn.Module):
    def __init__(self, encoder: Encoder, dtype: torch.dtype) -> None:
        super().__init__()
        layers = cast(list[Layer], list(encoder.layers))
        self._first_bias, *ahead = (layer.self_attn.out_proj.bias for layer in layers)
        last = torch.zeros_like(self._first_bias)
        self._encoder = Encoder(_FusedLayer(*pair, dtype) for pair in zip(layers, [*ahead, last], strict=True))
        self._dtype = dtype

    def forward(self, tokens: Tensor, key_bias: Tensor | None) -> Tensor:
        return self._encoder((tokens + self._first_bias).to(self._dtype), key_bias)


@dataclass(frozen=True)
class Arithmetic:
    kept: Callable[[nn.Linear], nn.Module]  # what takes the place of each float32 product of the layers
    fast: Callable[[Encoder], nn.Module] | None = None  # quicker layers on the same weights
    attention_dtype: torch.dtype = torch.float16  # in those
    careful_steps: int = 0  # at the end: rounding in the last step shows as jitter, and earlier rounding is denoised
    rounds_edges: bool = False  # also the products into both stages, and out of the body's
    overlaps: bool = False  # see `overlapped_step`


_NARROW = partial(NarrowLinear, dtype=torch.float16)
_FLOAT16 = Arithmetic(_NARROW, partial(FusedEncoder, dtype=torch.float16), careful_steps=1, rounds_edges=True)

# From the most careful to the fastest. float32 itself is the denoiser as it is loaded.
ARITHMETICS = {
    "bfloat16-split": Arithmetic(SplitLinear),
    "float16-mixed": Arithmetic(
        _NARROW, partial(with_linears, linear=partial(RoundedLinear, dtype=torch.float16)), careful_steps=2
    ),
    "float16": _FLOAT16,
    "float16-overlapped": replace(_FLOAT16, overlaps=True),
}


class _ConvertedEncoder(nn.Module):
    def __init__(self, encoder: nn.Module, attention_dtype: torch.dtype) -> None:
        super().__init__()
        self._encoder, self._attention_dtype = encoder, attention_dtype

    def forward(self, tokens: Tensor, key_bias: Tensor | None) -> Tensor:
        return self._encoder(tokens, None if key_bias is None else key_bias.to(self._attention_dtype))


def convert(denoiser: Denoiser, arithmetic: Arithmetic) -> Denoiser:
    """Drop the float32 weights of `denoiser`'s layers, which makes it the careful network, and return the fast one."""
    for encoder in _encoders(denoiser):
        for layer in encoder.layers:
            with_linears(layer, arithmetic.kept)
            torch.cuda.empty_cache()  # or the peak would be both copies together
    if arithmetic.fast is None:
        return denoiser
    twin = copy.deepcopy(denoiser, {id(tensor): tensor for tensor in (*denoiser.parameters(), *denoiser.buffers())})
    for stage, encoder in zip((twin.root_model, twin.body_model), _encoders(twin), strict=True):
        stage.seqTransEncoder = _ConvertedEncoder(arithmetic.fast(encoder), arithmetic.attention_dtype)
    # The root's output stays float32, since its differences are multiplied by 95 on their way to the body.
    for name in ("root_model.input_linear", "body_model.input_linear", "body_model.output_linear"):
        if arithmetic.rounds_edges:
            twin.set_submodule(
                name, RoundedLinear(cast(nn.Linear, twin.get_submodule(name)), arithmetic.attention_dtype)
            )
    return twin


def _encoders(denoiser: Denoiser) -> list[Encoder]:
    return [module for module in denoiser.modules() if isinstance(module, Encoder)]
