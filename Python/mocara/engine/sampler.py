"""DDIM sampling of one segment. The CPU calls `step`; CUDA replays a graph captured from the same function."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from mocara.engine.denoiser import Denoiser
from mocara.engine.guidance import Guidance
from mocara.engine.schedule import ddim_table
from mocara.motion.arrays import Floats

# Graphs have fixed shapes, so lengths are padded until the token count is a multiple of this.
_BUCKET_TOKENS = 16


@dataclass(frozen=True, eq=False)
class Conditions:
    """All that one segment is asked to do."""

    text: Floats  # [text_width]; zeros for no text
    observed: Floats  # [T, 369], normalised, NaN where nothing is pinned
    first_heading_rad: float


class StepState(NamedTuple):
    """The tensors of a step, for R guidance rows."""

    noisy: Tensor  # [T, 369], advanced in place
    schedule_row: Tensor  # [3], of `ddim_table`
    observed: Tensor  # [T, 369]
    mask: Tensor  # [R, T, 369]
    text: Tensor  # [R, text_width]
    headings_rad: Tensor  # [R]
    weights: Tensor  # [R]
    lengths: Tensor | None  # [R]


def step(denoiser: Denoiser, state: StepState) -> None:
    rows = len(state.weights)
    timestep, noisy_share, clean_share = state.schedule_row
    noisy = state.noisy.expand(rows, -1, -1)
    predictions = denoiser(
        noisy, state.observed, state.mask, state.text, timestep.expand(rows), state.headings_rad, state.lengths
    )
    clean = (predictions * state.weights[:, None, None]).sum(dim=0)
    state.noisy.mul_(noisy_share).addcmul_(clean, clean_share)


class Sampler:
    """Samples with one denoiser, on the device that holds it. Not for use by two threads at once."""

    def __init__(self, denoiser: Denoiser) -> None:
        self.denoiser = denoiser
        self.device = denoiser.root_mean.device
        self._graphs: dict[torch.Size, tuple[torch.cuda.CUDAGraph, StepState]] = {}
        if self.device.type == "cuda":
            # One graph runs at a time, so all can share their scratch memory.
            self._graph_pool = torch.cuda.graph_pool_handle()
            self._capture_stream = torch.cuda.Stream(self.device)

    @torch.inference_mode()
    def states(self, noise: Tensor, conditions: Conditions, guidance: Guidance, steps: int) -> Iterator[Tensor]:
        """Yield the normalised frames `[T, 369]` after each step. The next step overwrites them."""
        state = self._initial_state(noise, conditions, guidance)
        state, advance = self._bind(state)
        for schedule_row in torch.from_numpy(ddim_table(steps)).to(self.device):
            state.schedule_row.copy_(schedule_row)
            advance()
            yield state.noisy[: len(noise)]

    def padded_frame_count(self, frame_count: int) -> int:
        if self.device.type != "cuda":
            return frame_count
        return frame_count + -(self.denoiser.config.text_slots + 2 + frame_count) % _BUCKET_TOKENS

    def _initial_state(self, noise: Tensor, conditions: Conditions, guidance: Guidance) -> StepState:
        pinned = ~np.isnan(conditions.observed)
        rows = guidance.rows(has_text=bool(conditions.text.any()), has_pins=bool(pinned.any()))
        padding = (0, 0, 0, self.padded_frame_count(len(noise)) - len(noise))

        def tensor(values: object, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.tensor(np.asarray(values), dtype=dtype, device=self.device)

        return StepState(
            noisy=functional.pad(tensor(noise), padding),
            schedule_row=tensor([0, 1, 0]),  # leaves `noisy` as it is, so that warming up is harmless
            observed=functional.pad(tensor(np.nan_to_num(conditions.observed)), padding),
            mask=functional.pad(tensor([pinned & row.sees_pins for row in rows], torch.bool), padding),
            text=tensor([conditions.text * row.sees_text for row in rows]),
            headings_rad=tensor([conditions.first_heading_rad] * len(rows)),
            weights=tensor([row.weight for row in rows]),
            lengths=tensor([len(noise)] * len(rows), torch.int64)
            if self.device.type == "cuda" or padding[-1]
            else None,
        )

    def _bind(self, state: StepState) -> tuple[StepState, Callable[[], None]]:
        """The tensors to work in, holding `state`'s values, and what advances them by one step."""
        if self.device.type != "cuda":
            return state, lambda: step(self.denoiser, state)
        if state.mask.shape not in self._graphs:
            self._graphs[state.mask.shape] = self._capture(state), state
        graph, static = self._graphs[state.mask.shape]
        for target, source in zip(static, state, strict=True):
            if target is not None and source is not None:
                target.copy_(source)
        previous_step = torch.cuda.Event()

        def replay() -> None:
            # Staying one step ahead keeps the GPU busy while progress and cancelling stay true to it.
            graph.replay()
            previous_step.synchronize()
            previous_step.record()

        return static, replay

    def _capture(self, state: StepState) -> torch.cuda.CUDAGraph:
        self._capture_stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._capture_stream):
            step(self.denoiser, state)  # cuBLAS allocates on first use, which a capture forbids
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self._graph_pool, self._capture_stream, capture_error_mode="thread_local"):
            step(self.denoiser, state)
        return graph
