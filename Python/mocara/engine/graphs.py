"""The step as replayed CUDA graphs, which spares the GPU from waiting for Python between some 300 kernels."""

import torch
from torch import Tensor

from mocara.engine.denoiser import Context, Denoiser
from mocara.engine.step import StepState, step


class StepGraphs:
    """A graph for each shape. One runs at a time, so all share their tensors and memory stays flat."""

    def __init__(self, denoiser: Denoiser, largest: StepState) -> None:
        self._denoiser = denoiser
        self._buffers = [tensor.flatten().clone() for tensor in _tensors(largest)]
        self._graphs: dict[torch.Size, torch.cuda.CUDAGraph] = {}
        self._pool = torch.cuda.graph_pool_handle()
        self._stream = torch.cuda.Stream()
        self.bind(largest)  # first, so that smaller graphs fit into the scratch memory that it leaves in the pool

    def bind(self, state: StepState) -> tuple[StepState, torch.cuda.CUDAGraph]:
        """A copy of `state` that is valid until the next call, and the graph that advances it."""
        noisy, schedule_row, weights, *context = (
            buffer[: tensor.numel()].view(tensor.shape).copy_(tensor)
            for buffer, tensor in zip(self._buffers, _tensors(state), strict=True)
        )
        bound = StepState(noisy, schedule_row, weights, Context(*context))
        if (shape := state.context.mask.shape) not in self._graphs:
            self._graphs[shape] = self._capture(bound)
            noisy.copy_(state.noisy)
        return bound, self._graphs[shape]

    def _capture(self, state: StepState) -> torch.cuda.CUDAGraph:
        graph = torch.cuda.CUDAGraph()
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            step(self._denoiser, state)  # cuBLAS loads kernels and allocates on first use, which a capture forbids
            graph.capture_begin(self._pool, capture_error_mode="thread_local")
            try:
                step(self._denoiser, state)
            finally:
                graph.capture_end()
        torch.cuda.current_stream().wait_stream(self._stream)
        return graph


def _tensors(state: StepState) -> list[Tensor]:
    return [tensor for tensor in (state.noisy, state.schedule_row, state.weights, *state.context) if tensor is not None]
