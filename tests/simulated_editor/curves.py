"""A channel's keys. A curve is never changed in place, so the undo buffer can keep the old one."""

from typing import NamedTuple

import numpy as np


class Curve(NamedTuple):
    ticks: np.ndarray  # ascending
    values: np.ndarray
    eased: np.ndarray  # whether the span after each key is cubic
    handles: np.ndarray  # what scripts hold a key by

    @classmethod
    def of(cls, ticks=(), values=(), eased=False, dtype=float):
        count = len(ticks)
        return cls(np.array(ticks, dtype=int), np.array(values, dtype), np.full(count, eased), np.arange(count))

    def kept(self, which):
        return Curve(*(part[which] for part in self))

    def with_key(self, tick, value, eased=False, handle=None):
        """Beside any key that is already at `tick`."""
        place = np.searchsorted(self.ticks, tick, "right")
        key = tick, value, eased, self.next_handle() if handle is None else handle
        return Curve(
            *(
                np.concatenate([part[:place], np.array([new], part.dtype), part[place:]])
                for part, new in zip(self, key, strict=True)
            )
        )

    def next_handle(self):
        return self.handles.max(initial=-1) + 1

    def at(self, ticks):
        """The first and last keys are held."""
        if (self.values == self.values[0]).all():
            return np.full(len(ticks), self.values[0])
        span = np.clip(np.searchsorted(self.ticks, ticks, "right") - 1, 0, len(self.ticks) - 2)
        length = np.maximum(np.diff(self.ticks), 1)[span]
        share = np.clip((ticks - self.ticks[span]) / length, 0, 1)
        rise, slopes = np.diff(self.values)[span], self._slopes()
        bend = (1 - share) * (slopes[span] * length - rise) - share * (slopes[span + 1] * length - rise)
        return self.values[span] + share * rise + self.eased[span] * share * (1 - share) * bend

    def _slopes(self):
        """Automatic tangents: flat at the ends and at each turning point."""
        lengths = np.maximum(np.diff(self.ticks), 1)
        rises, slopes = np.diff(self.values) / lengths, np.zeros(len(self.ticks))
        across = (rises[1:] * lengths[:-1] + rises[:-1] * lengths[1:]) / (lengths[1:] + lengths[:-1])
        slopes[1:-1] = np.where(rises[1:] * rises[:-1] > 0, across, 0)
        return slopes

    def reduced(self, tolerance):
        """Fewer keys, which pass within `tolerance` of all of these."""
        keep = np.zeros(len(self.ticks), dtype=bool)
        keep[0] = True
        if np.ptp(self.values) <= tolerance:
            return self.kept(keep)
        keep[-1] = True
        while True:
            errors = np.where(keep, 0, np.abs(self.kept(keep).at(self.ticks) - self.values))
            if errors.max() <= tolerance:
                return self.kept(keep)
            worst_of_span = np.maximum.reduceat(errors, np.flatnonzero(keep))[np.cumsum(keep) - 1]
            keep |= (errors > tolerance) & (errors == worst_of_span)
