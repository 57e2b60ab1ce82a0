"""Mocara's matrices are small. BLAS threads then only spin, and are a hundred times slower if their core is busy."""

from contextlib import AbstractContextManager
from functools import cache
from types import ModuleType

from threadpoolctl import ThreadpoolController


def one_blas_thread(user: ModuleType) -> AbstractContextManager[object]:
    """For NumPy or `scipy.linalg`. Each brings its own BLAS, which can be found only once it is loaded."""
    limiter: AbstractContextManager[object] = _thread_pools(user).limit(limits=1, user_api="blas")
    return limiter


@cache
def _thread_pools(_user: ModuleType) -> ThreadpoolController:
    return ThreadpoolController()
