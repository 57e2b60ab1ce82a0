"""One DDIM step, as a function of tensors: the only code that has to be fast."""

from contextlib import nullcontext
from typing import NamedTuple

from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from mocara.engine.denoiser import Context, Denoiser

# The kernel that Windows has too. cuDNN's would plan anew for each length, and cost memory to load.
_CUDA_ATTENTION = [SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class StepState(NamedTuple):
    """For R guidance rows."""

    noisy: Tensor  # [T, 369], advanced in place
    schedule_row: Tensor  # both stages' time tokens, then the shares of `noisy` and of the prediction in the result
    weights: Tensor  # [R, 1, 1]
    context: Context


def step(denoiser: Denoiser, state: StepState) -> None:
    time_tokens, noisy_share, clean_share = state.schedule_row.split([2 * denoiser.config.width, 1, 1])
    with sdpa_kernel(_CUDA_ATTENTION) if state.noisy.is_cuda else nullcontext():
        predictions = denoiser.predict(state.noisy, state.context, time_tokens.view(2, 1, -1))
    state.noisy.mul_(noisy_share).addcmul_((predictions * state.weights).sum(dim=0), clean_share)
