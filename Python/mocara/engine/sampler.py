"""DDIM sampling of one segment. The CPU calls `step`; CUDA replays a graph captured from the same function."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from mocara.authoring.request import ArithmeticName
from mocara.engine import features
from mocara.engine.arithmetic import ARITHMETICS, convert
from mocara.engine.denoiser import Denoiser
from mocara.engine.graphs import Step, StepGraphs
from mocara.engine.guidance import Guidance
from mocara.engine.plan import MAX_PASS_FRAMES, Plan
from mocara.engine.schedule import ddim_table, overlapped_steps, preview_timesteps
from mocara.engine.step import StepState, overlapped_step, put_root_ahead, step
from mocara.motion.arrays import Floats

# Graphs have fixed shapes, so lengths are padded until the token count is a multiple of this.
_BUCKET_TOKENS = 16


@dataclass(frozen=True, eq=False)
class Conditions:
    """All that one segment is asked to do."""

    text: Floats  # [text_width]; zeros for no text
    observed: Floats  # [T, 369], normalised, NaN where nothing is pinned
    first_heading_rad: float


class Sampler:
    """Samples in one arithmetic, on the device that holds the denoiser. Not for use by two threads at once."""

    def __init__(self, denoiser: Denoiser, arithmetic: ArithmeticName = "float32") -> None:
        """Another arithmetic than float32 rounds `denoiser`'s weights for good."""
        self.denoiser, self.arithmetic = denoiser, arithmetic
        self.device = denoiser.root_mean.device
        self._cuda = self.device.type == "cuda"
        rules = ARITHMETICS.get(arithmetic)
        fast = convert(denoiser, rules) if rules else denoiser
        self._careful_steps = rules.careful_steps if rules else 0
        self._kinds: dict[str, Step] = {"fast": partial(step, fast)}
        if self._careful_steps:
            self._kinds["careful"] = partial(step, denoiser)
        if rules and rules.overlaps:
            self._kinds |= {"root ahead": partial(put_root_ahead, fast), "overlapped": partial(overlapped_step, fast)}

    @torch.inference_mode()
    def states(self, noise: Tensor, conditions: Conditions, plan: Plan) -> Iterator[Tensor]:
        """Yield the normalised frames `[T, 369]` after each step. The next step overwrites them."""
        state = self._initial_state(noise, conditions, plan.guidance)
        if self._cuda:
            state = self._graphs.bind(state)
        fast_steps = plan.steps - (min(self._careful_steps, 1) if plan.preview_of else self._careful_steps)
        overlapped = overlapped_steps(plan.steps) if "overlapped" in self._kinds else range(0)
        previous_step = torch.cuda.Event() if self._cuda else None
        schedule, width = self._schedule(plan), self.denoiser.config.width
        for count, schedule_row in enumerate(schedule):
            state.schedule_row.copy_(schedule_row)
            if count in overlapped:
                if count == overlapped.start:
                    self._run("root ahead", state)
                state.schedule_row[:width].copy_(schedule[count + 1, :width])
                self._run("overlapped", state)
            else:
                self._run("fast" if count < fast_steps else "careful", state)
            if previous_step:  # One step ahead keeps the GPU fed, while progress and cancelling stay true to it.
                previous_step.synchronize()
                previous_step.record()
            yield state.noisy[: len(noise)]

    @torch.inference_mode()
    def rehearse(self) -> Generator[None, None, None]:
        """Capture the graphs of all lengths, yielding after each, so that no request has to wait for one."""
        for frame_count in range(MAX_PASS_FRAMES, 0, -_BUCKET_TOKENS) if self._cuda else ():
            for pinned, kind in product((False, True), self._kinds):
                bound = self._graphs.bind(self._blank_state(frame_count, pinned))
                for _ in range(2):  # the first replay uploads it
                    self._run(kind, bound)
                yield

    def padded_frame_count(self, frame_count: int) -> int:
        if not self._cuda:
            return frame_count
        return frame_count + -(self.denoiser.config.text_slots + 2 + frame_count) % _BUCKET_TOKENS

    @cached_property
    def _graphs(self) -> StepGraphs:
        graphs = StepGraphs(largest := self._blank_state(MAX_PASS_FRAMES, pinned=True))
        for kind in self._kinds.values():  # first, so that smaller graphs fit into the scratch memory that these leave
            graphs.run(kind, graphs.bind(largest))
        return graphs

    def _run(self, kind: str, state: StepState) -> None:
        if self._cuda:
            self._graphs.run(self._kinds[kind], state)
        else:
            self._kinds[kind](state)

    def _schedule(self, plan: Plan) -> Tensor:
        """A `StepState.schedule_row` for each step."""
        table = torch.from_numpy(ddim_table(preview_timesteps(plan.steps, plan.preview_of))).to(self.device)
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
        predictions = torch.zeros(context.mask.shape, device=self.device)
        return StepState(functional.pad(tensor(noise), padding), predictions, schedule_row, weights, context)
