"""Short runs of the trials in devtools, which raise if a promise is broken."""

import sys

import pytest

from devtools.soak import api, cancels, kills, readers


def test_kills_lose_no_finished_take_and_leave_none_in_part():
    assert kills.run(3, seed=1).total() == 3


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_jobs_with_random_cancels_leave_nothing_behind():
    report = cancels.run(40, seed=1)
    assert 10 < report["outcomes"]["done"] < 40
    first, last = report["samples"][1], report["samples"][-1]
    assert last["memory_mb"] - first["memory_mb"] < 30
    assert last["open_files"] <= first["open_files"] + 2


def test_generated_calls_get_no_server_error():
    answers = api.run(8, random_seed=1)
    assert answers["200"] and answers["422"] and answers["404"]


def test_damaged_files_are_read_or_refused():
    outcomes, failures = readers.run(60, seed=1)
    assert failures == []
    assert all(count["read"] and count["refused"] for count in outcomes.values())
