import threading
import time

import pytest

from mocara.worker.overlap import in_two_stages


def test_a_second_stage_runs_while_the_next_begins_and_results_keep_their_order():
    meeting, beginners = threading.Barrier(2, timeout=10), set()

    def begin(index):
        beginners.add(threading.get_ident())
        if index:
            meeting.wait()

        def finish():
            if index < 3:
                meeting.wait()
            return index

        return finish

    assert in_two_stages(begin, 4, overlap=True) == [0, 1, 2, 3]
    assert beginners == {threading.get_ident()}


@pytest.mark.parametrize("overlap", [False, True])
def test_a_second_stage_that_fails_stops_the_rest(overlap):
    begun = []

    def begin(index):
        begun.append(index)
        return lambda: 1 / index

    with pytest.raises(ZeroDivisionError):
        in_two_stages(begin, 9, overlap)
    assert begun == [0, 1][: 1 + overlap]


def test_a_cancelled_beginning_waits_for_the_work_that_is_under_way():
    finished = []

    def begin(index):
        if index:
            raise InterruptedError
        return lambda: finished.append(time.sleep(0.05))

    with pytest.raises(InterruptedError):
        in_two_stages(begin, 2, overlap=True)
    assert len(finished) == 1
