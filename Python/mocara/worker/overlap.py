"""Finishing one candidate on the CPU while the GPU samples the next."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


def in_two_stages(begin: Callable[[int], Callable[[], T]], count: int, overlap: bool) -> list[T]:
    """`begin(index)()` for each index, with every `begin` on this thread.

    Second stages run one at a time and in order, and none outlives this call.
    """
    if not overlap:
        return [begin(index)() for index in range(count)]
    earlier: list[Future[T]] = []
    with ThreadPoolExecutor(1) as finisher:
        finish = begin(0)
        for index in range(1, count):
            earlier.append(finisher.submit(finish))
            finish = begin(index)
            earlier[-1].result()
    return [*(each.result() for each in earlier), finish()]
