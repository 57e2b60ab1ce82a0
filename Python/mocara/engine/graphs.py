"""Steps as replayed CUDA graphs, which spares the GPU from waiting for Python between some 300 kernels."""

from collections.abc import Callable

import torch
from torch import Tensor

from mocara.engine.denoiser import Context
from mocara.engine.step import StepState, own_stream

Step = Callable[[StepState], None]


class StepGraphs:
    """A graph for each kind of step and shape. One runs at a time, so all share their tensors and memory stays flat."""

    def __init__(self, largest: StepState) -> None:
        self._buffers = [tensor.flatten().clone() for tensor in _tensors(largest)]
        self._graphs: dict[tuple[Step, torch.Size], torch.cuda.CUDAGraph] = {}
        self._pool = torch.cuda.graph_pool_handle()

    def bind(self, state: StepState) -> StepState:
        """A copy of `state` that `run` can advance, valid until the next call."""
        noisy, predictions, schedule_row, weights, *context = (
            buffer[: tensor.numel()].view(tensor.shape).copy_(tensor)
            for buffer, tensor in zip(self._buffers, _tensors(state), strict=True)
        )
        return StepState(noisy, predictions, schedule_row, weights, Context(*context))

    def run(self, step: Step, bound: StepState) -> None:
        if graph := self._graphs.get(key := (step, bound.context.mask.shape)):
            graph.replay()
        else:
            self._graphs[key] = self._run_and_capture(step, bound)

    def _run_and_capture(self, step: Step, state: StepState) -> torch.cuda.CUDAGraph:
        graph, stream = torch.cuda.CUDAGraph(), own_stream("capture")
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            step(state)  # cuBLAS loads kernels and allocates on first use, which a capture forbids
            graph.capture_begin(self._pool, capture_error_mode="thread_local")
            try:
                step(state)
            finally:
                graph.capture_end()
        torch.cuda.current_stream().wait_stream(stream)
        return graph


def _tensors(state: StepState) -> list[Tensor]:
    return [tensor for tensor in (*state[:-1], *state.context) if tensor is not None]
