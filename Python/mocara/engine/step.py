"""One DDIM step, as a function of tensors: the only code that has to be fast."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from mocara.engine import features
from mocara.engine.denoiser import Context, Denoiser

# The kernel that Windows has too. cuDNN's would plan anew for each length, and cost memory to load.
_CUDA_ATTENTION = [SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class StepState(NamedTuple):
    """For R guidance rows."""

    noisy: Tensor  # [T, 369], advanced in place
    predictions: Tensor  # [R, T, 369]: each stage's latest
    schedule_row: Tensor  # both stages' time tokens, then the shares of `noisy` and of the prediction in the result
    weights: Tensor  # [R, 1, 1]
    context: Context


def step(denoiser: Denoiser, state: StepState) -> None:
    with _attention(state):
        state.predictions.copy_(denoiser.predict(state.noisy, state.context, _time_tokens(state)))
    _advance(state.noisy, state)


def overlapped_step(denoiser: Denoiser, state: StepState) -> None:
    """This step's body, and at the same time the next step's root: one stage alone cannot fill a large GPU.

    `state` holds this step's root already, and the next step's time token for it. The next root cannot wait for this
    body, so it sees the frames as the body's previous prediction would advance them.
    """
    root, body = state.predictions[..., features.GLOBAL_ROOT], state.predictions[..., features.BODY]
    root_time, body_time = _time_tokens(state)
    foreseen = _advance(state.noisy.clone(), state)
    beside = own_stream("root") if foreseen.is_cuda else None
    if beside:
        beside.wait_stream(torch.cuda.current_stream())
    try:
        with _attention(state):
            with torch.cuda.stream(beside) if beside else nullcontext():
                next_root = denoiser.predict_root(foreseen, state.context, root_time)
            body.copy_(denoiser.predict_body(state.noisy, root, state.context, body_time))
        _advance(state.noisy, state)
    finally:  # A capture cannot end with a stream left out, and its error would hide a mere lack of memory.
        if beside:
            torch.cuda.current_stream().wait_stream(beside)
    root.copy_(next_root)


def put_root_ahead(denoiser: Denoiser, state: StepState) -> None:
    """What the first overlapped step needs."""
    with _attention(state):
        root = denoiser.predict_root(state.noisy, state.context, _time_tokens(state)[0])
    state.predictions[..., features.GLOBAL_ROOT] = root


def _advance(noisy: Tensor, state: StepState) -> Tensor:
    noisy_share, clean_share = state.schedule_row[-2:]
    return noisy.mul_(noisy_share).addcmul_((state.predictions * state.weights).sum(dim=0), clean_share)


def _time_tokens(state: StepState) -> Tensor:
    return state.schedule_row[:-2].view(2, 1, -1)


def _attention(state: StepState) -> AbstractContextManager[object]:
    return sdpa_kernel(_CUDA_ATTENTION) if state.noisy.is_cuda else nullcontext()


@cache
def own_stream(purpose: str) -> torch.cuda.Stream:
    """Always the same for a purpose, since cuBLAS keeps a workspace for each stream that it has met."""
    return torch.cuda.Stream()
