"""DDIM sampling of one segment. The CPU calls `step`; CUDA replays a graph captured from the same function."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from mocara.engine import features
from mocara.engine.arithmetic import ARITHMETICS, converted
from mocara.engine.denoiser import Denoiser
from mocara.engine.graphs import StepGraphs
from mocara.engine.guidance import Guidance
from mocara.engine.plan import MAX_PASS_FRAMES, Plan
from mocara.engine.schedule import ddim_table, preview_timesteps
from mocara.engine.step import StepState, step
from mocara.motion.arrays import Floats

# Graphs have fixed shapes, so lengths are padded until the token count is a multiple of this.
_BUCKET_TOKENS = 16


@dataclass(frozen=True, eq=False)
class Conditions:
    """All that one segment is asked to do."""

    text: Floats  # [text_width]; zeros for no text
    observed: Floats  # [T, 369], normalised, NaN where nothing is pinned
    first_heading_rad: float


@dataclass(frozen=True, eq=False)
class _Prepared:
    arithmetic: str
    denoiser: Denoiser
    graphs: StepGraphs | None


class Sampler:
    """Samples with one denoiser, on the device that holds it. Not for use by two threads at once."""

    def __init__(self, denoiser: Denoiser) -> None:
        self.denoiser = denoiser
        self.device = denoiser.root_mean.device
        self._cuda = self.device.type == "cuda"
        self._prepared: _Prepared | None = None

    @torch.inference_mode()
    def states(self, noise: Tensor, conditions: Conditions, plan: Plan) -> Iterator[Tensor]:
        """Yield the normalised frames `[T, 369]` after each step. The next step overwrites them."""
        prepared = self._prepare(plan.arithmetic)
        state = self._initial_state(noise, conditions, plan.guidance)
        advance = partial(step, prepared.denoiser, state)
        if prepared.graphs:
            state, graph = prepared.graphs.bind(state)
            advance = partial(graph.replay)
        float32_steps = ARITHMETICS[plan.arithmetic].float32_steps if plan.arithmetic != "float32" else 0
        fast_steps = plan.steps - (min(float32_steps, 1) if plan.preview_of else float32_steps)
        previous_step = torch.cuda.Event() if self._cuda else None
        for count, schedule_row in enumerate(self._schedule(plan)):
            state.schedule_row.copy_(schedule_row)
            if count < fast_steps:
                advance()
            else:  # slow enough to keep the GPU busy without a graph
                step(self.denoiser, state)
            if previous_step:  # One step ahead keeps the GPU fed, while progress and cancelling stay true to it.
                previous_step.synchronize()
                previous_step.record()
            yield state.noisy[: len(noise)]

    @torch.inference_mode()
    def rehearse(self, arithmetic: str) -> Iterator[None]:
        """Capture the graphs of all lengths, yielding after each, so that no request has to wait for one."""
        for frame_count in range(MAX_PASS_FRAMES, 0, -_BUCKET_TOKENS) if self._cuda else ():
            for pinned in (False, True):
                self._rehearse(arithmetic, self._blank_state(frame_count, pinned))
                yield

    def padded_frame_count(self, frame_count: int) -> int:
        if not self._cuda:
            return frame_count
        return frame_count + -(self.denoiser.config.text_slots + 2 + frame_count) % _BUCKET_TOKENS

    def _rehearse(self, arithmetic: str, state: StepState) -> None:
        if graphs := self._prepare(arithmetic).graphs:
            bound, graph = graphs.bind(state)
            graph.replay()  # the first replay uploads it
            step(self.denoiser, bound)  # loads the kernels of the last steps

    def _prepare(self, arithmetic: str) -> _Prepared:
        if self._prepared is None or self._prepared.arithmetic != arithmetic:
            self._prepared = None  # only one converted copy of the weights exists at a time
            torch.cuda.empty_cache()
            denoiser = self.denoiser if arithmetic == "float32" else converted(self.denoiser, ARITHMETICS[arithmetic])
            graphs = StepGraphs(denoiser, self._blank_state(MAX_PASS_FRAMES, pinned=True)) if self._cuda else None
            self._prepared = _Prepared(arithmetic, denoiser, graphs)
        return self._prepared

    def _schedule(self, plan: Plan) -> Tensor:
        """A `StepState.schedule_row` for each step."""
        visited = preview_timesteps(plan.steps, plan.preview_of)
        table = torch.from_numpy(ddim_table(visited)).to(self.device)
        return torch.cat([*self.denoiser.time_tokens(table[:, 0]), table[:, 1:]], dim=1)

    def _blank_state(self, frame_count: int, pinned: bool) -> StepState:
        observed = np.full((frame_count, features.WIDTH), 0 if pinned else np.nan)
        conditions = Conditions(np.ones(self.denoiser.config.text_width), observed, 0)
        return self._initial_state(torch.zeros(observed.shape), conditions, Guidance())

    def _initial_state(self, noise: Tensor, conditions: Conditions, guidance: Guidance) -> StepState:
        pinned = ~np.isnan(conditions.observed)
        rows = guidance.rows(has_text=bool(conditions.text.any()), has_pins=bool(pinned.any()))
        padding = (0, 0, 0, self.padded_frame_count(len(noise)) - len(noise))

        def tensor(values: object, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.tensor(np.asarray(values), dtype=dtype, device=self.device)

        context = self.denoiser.context(
            observed=functional.pad(tensor(np.where(pinned, conditions.observed, 0)[None]), padding),
            mask=functional.pad(tensor([pinned & row.sees_pins for row in rows], torch.bool), padding),
            text=tensor([conditions.text * row.sees_text for row in rows]),
            headings_rad=tensor([conditions.first_heading_rad] * len(rows)),
            lengths=tensor([len(noise)] * len(rows), torch.int64) if self._cuda or padding[-1] else None,
        )
        schedule_row = torch.zeros(2 * self.denoiser.config.width + 2, device=self.device)
        weights = tensor([row.weight for row in rows])[:, None, None]
        return StepState(functional.pad(tensor(noise), padding), schedule_row, weights, context)
