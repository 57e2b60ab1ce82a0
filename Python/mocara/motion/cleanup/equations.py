"""Least squares over a whole clip. Each term touches neighbouring frames only, so time grows linearly."""

from functools import cache

import numpy as np
import scipy

from mocara.motion.arrays import Floats, Ints

Frames = Ints | slice


class Equations:
    """The normal equations of one Gauss-Newton step `[T, D]`.

    In a term, `rates [K, D', R]` say how the first D' freedoms change R quantities, which lack `misses [K, R]`.
    """

    def __init__(self, stiffness: Floats, costs: Floats) -> None:
        """Starts with the cost of the step itself: `stiffness_bands` over time, times `costs [D]`."""
        frames, freedoms = stiffness.shape[1], len(costs)
        self._bands = np.zeros((frames, freedoms, 2 * freedoms + 1))  # LAPACK's lower bands, transposed
        for lag in range(3):
            self._bands[: max(frames - lag, 0), :, lag * freedoms] = stiffness[2 - lag, lag:, None] * costs
        # The same memory with rows one shorter, which makes it the blocks [this frame, this and the next frame].
        self._blocks = self._bands.reshape(frames, -1)[:, : 2 * freedoms**2].reshape(frames, freedoms, 2 * freedoms)
        self._freedoms = freedoms
        self.pull = np.zeros((frames, freedoms))

    def add_direct(self, freedom: int | Ints, frames: Frames, weight: float, misses: Floats) -> None:
        """A term on freedoms themselves."""
        self._bands[frames, freedom, 0] += weight
        self.pull[frames, freedom] += weight * misses

    def add(self, frames: Frames, weight: float, rates: Floats, misses: Floats) -> None:
        count = rates.shape[1]
        weighted = weight * rates
        block = np.einsum("kdr,ker->kde", weighted, rates) if rates.shape[2] == 1 else weighted @ rates.swapaxes(1, 2)
        block *= _upper_half(count)
        _accumulate(self._blocks[:, :count, :count], frames, block)
        _accumulate(self.pull[:, :count], frames, np.einsum("kdr,kr->kd", weighted, misses))

    def add_across(self, frames: Ints, weight: float, rates: Floats, next_rates: Floats, misses: Floats) -> None:
        """A term that depends on `frames` and on the frames after them."""
        self.add(frames, weight, rates, misses)
        self.add(frames + 1, weight, next_rates, misses)
        count = rates.shape[1]
        block = weight * rates @ next_rates.swapaxes(1, 2)
        _accumulate(self._blocks[:, :count, self._freedoms : self._freedoms + count], frames, block)

    def add_steps(self, weights: Floats, rates: Floats, misses: Floats) -> None:
        """A term on how quantities change from each frame to the next: `rates [T, D', R]`, the others `[T - 1, R]`."""
        count = rates.shape[1]
        padded = np.zeros((2, len(rates) + 1, rates.shape[2]))
        padded[:, 1:-1] = weights, weights * misses
        before, after = padded[:, :-1], padded[:, 1:]
        transposed = rates.swapaxes(1, 2).copy()
        block = rates * (before[0] + after[0])[:, None] @ transposed
        block *= _upper_half(count)
        self._blocks[:, :count, :count] += block
        self._blocks[:-1, :count, self._freedoms : self._freedoms + count] -= (
            rates[:-1] * weights[:, None] @ transposed[1:]
        )
        self.pull[:, :count] += np.einsum("trd,tr->td", transposed, before[1] - after[1])

    def solve(self) -> Floats:
        bands = self._bands.reshape(self.pull.size, -1).T
        step = scipy.linalg.solveh_banded(bands, self.pull.ravel(), lower=True, overwrite_ab=True, check_finite=False)
        return step.reshape(self.pull.shape)


@cache
def _upper_half(count: int) -> Floats:
    """The other half of a block would land in another row's bands."""
    return np.triu(np.ones((count, count)))


def _accumulate(totals: Floats, frames: Frames, values: Floats) -> None:
    if isinstance(frames, slice) or (frames[1:] > frames[:-1]).all():
        totals[frames] += values
    else:  # slower, but a frame may come twice
        np.add.at(totals, frames, values)
