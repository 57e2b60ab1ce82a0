"""Mocara's matrices are small. BLAS threads then only spin, and are a hundred times slower if their core is busy."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from types import ModuleType

from threadpoolctl import ThreadpoolController

# The limit is the whole process's, so it is lifted only when the last thread that asked for it has done.
_lock = threading.Lock()
_limits = ExitStack()
_users: list[ModuleType] = []


@contextmanager
def one_blas_thread(user: ModuleType) -> Iterator[None]:
    """For NumPy or `scipy.linalg`. Each brings its own BLAS, which can be found only once it is loaded."""
    pools = _thread_pools(user)
    with _lock:
        if user not in _users:
            _limits.enter_context(pools.limit(limits=1, user_api="blas"))
        _users.append(user)
    try:
        yield
    finally:
        with _lock:
            _users.remove(user)
            if not _users:
                _limits.close()


@cache
def _thread_pools(_user: ModuleType) -> ThreadpoolController:
    return ThreadpoolController()
