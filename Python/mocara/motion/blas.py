"""Mocara's matrices are small. BLAS threads then only spin, and are a hundred times slower if their core is busy."""

from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController


def one_blas_thread() -> AbstractContextManager[object]:
    limiter: AbstractContextManager[object] = _thread_pools().limit(limits=1, user_api="blas")
    return limiter


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
