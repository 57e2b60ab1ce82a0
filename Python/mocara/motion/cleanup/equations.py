"""Least squares over a whole clip. Each term touches neighbouring frames only, so time grows linearly."""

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
        block = weighted @ rates.swapaxes(1, 2).copy()
        block *= np.tri(count).T  # the other half would land in another row's bands
        _accumulate(self._blocks[:, :count, :count], frames, block)
        _accumulate(self.pull[:, :count], frames, np.einsum("kdr,kr->kd", weighted, misses))

    def add_across(self, frames: Frames, weight: float, rates: Floats, next_rates: Floats, misses: Floats) -> None:
        """A term that depends on `frames` and on the frames after them."""
        after = slice(frames.start + 1, frames.stop + 1) if isinstance(frames, slice) else frames + 1
        self.add(frames, weight, rates, misses)
        self.add(after, weight, next_rates, misses)
        count = rates.shape[1]
        block = weight * rates @ next_rates.swapaxes(1, 2).copy()
        _accumulate(self._blocks[:, :count, self._freedoms : self._freedoms + count], frames, block)

    def solve(self) -> Floats:
        bands = self._bands.reshape(self.pull.size, -1).T
        step = scipy.linalg.solveh_banded(bands, self.pull.ravel(), lower=True, overwrite_ab=True, check_finite=False)
        return step.reshape(self.pull.shape)


def _accumulate(totals: Floats, frames: Frames, values: Floats) -> None:
    if isinstance(frames, slice) or (np.diff(frames) > 0).all():
        totals[frames] += values
    else:  # slower, but a frame may come twice
        np.add.at(totals, frames, values)
