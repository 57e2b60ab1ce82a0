import threading

import pytest

from mocara.worker.jobs import MAX_WAITING_JOBS, REMEMBERED_JOBS, JobQueue, QueueFullError


def finish(jobs, work):
    job = jobs.get(jobs.submit(work).job_id)
    assert job.ended.wait(60)
    return job.state


def test_jobs_wait_for_the_load_in_a_bounded_queue_and_run_in_order():
    loaded, ran = threading.Event(), []
    jobs = JobQueue(first=loaded.wait)
    ids = [jobs.submit(lambda job: ran.append(job.state.job_id) or {}).job_id for _ in range(MAX_WAITING_JOBS)]
    with pytest.raises(QueueFullError):
        jobs.submit(lambda job: {})
    jobs.cancel(jobs.get(ids.pop(3)))
    assert not ran
    loaded.set()
    assert finish(jobs, lambda job: {}).status == "done"
    assert ran == ids


def test_only_the_latest_jobs_are_remembered():
    jobs = JobQueue()
    ids = [finish(jobs, lambda job: {}).job_id for _ in range(REMEMBERED_JOBS + 2)]
    assert [job_id for job_id in ids if jobs.get(job_id)] == ids[2:]


def test_an_unexpected_failure_ends_only_its_own_job():
    jobs = JobQueue()
    failed = finish(jobs, lambda job: 1 / 0)
    assert (failed.status, failed.error, failed.bad_input) == ("error", "ZeroDivisionError: division by zero", False)
    assert finish(jobs, lambda job: {}).status == "done"
