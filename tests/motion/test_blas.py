import numpy as np
import pytest
import scipy.linalg
from threadpoolctl import ThreadpoolController

from mocara.motion.blas import one_blas_thread


@pytest.mark.parametrize("first_user", [np, scipy.linalg])
def test_the_limit_holds_until_the_last_of_two_overlapping_users_has_done(first_user):
    pools = ThreadpoolController().select(user_api="blas")
    first, second = one_blas_thread(first_user), one_blas_thread(scipy.linalg)

    def counts():
        return {pool["num_threads"] for pool in pools.info()}

    with pools.limit(limits=2):
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert counts() == {1}
        assert counts() == {2}
