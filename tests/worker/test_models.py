"""What the worker keeps loaded, and when it lets go."""

import threading
import weakref

import pytest
import torch

from mocara.runtime.errors import MocaraError
from mocara.runtime.launcher import WorkerOptions
from mocara.worker.jobs import JobQueue
from mocara.worker.models import Models
from tests.data_paths import PARITY, TEXT_PARITY
from tests.devices import needs_gpu


@pytest.fixture
def models(tmp_path):
    models = Models(WorkerOptions(tmp_path, str(PARITY / "checkpoint"), str(TEXT_PARITY), idle_release_minutes=2))
    models.load_ahead()
    while models.tend(0) == 0:
        pass
    return models


def test_models_load_once_and_are_warm_when_the_chores_are_done(models):
    assert (models.health.ready, models.health.warm, models.health.verification) == (True, True, "unverified")
    assert models.motion_model(None) is models.motion_model("checkpoint")


@pytest.mark.parametrize(
    "error", [torch.OutOfMemoryError("full"), RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED")]
)
def test_out_of_memory_frees_everything_and_tries_once_more(models, error):
    held, freed_at_each_try = weakref.ref(models.motion_model(None)), []

    def work(failures):
        freed_at_each_try.append(held() is None)
        model = models.motion_model(None)
        if len(freed_at_each_try) <= failures:
            raise type(error)(*error.args)
        return model.files.name

    assert models.with_room(lambda: work(1)) == "checkpoint"
    assert freed_at_each_try == [False, True]
    with pytest.raises(MocaraError, match=r"Out of memory.*TEXT_ENCODER_DEVICE=cpu"):
        models.with_room(lambda: work(99))
    assert len(freed_at_each_try) == 4


def test_another_failure_is_not_tried_again(models):
    with pytest.raises(RuntimeError, match="shape"):
        models.with_room(lambda: torch.ones(2, 3) @ torch.ones(2, 3))
    assert models.health.warm


def test_an_idle_worker_lets_go_of_the_gpu_after_its_time_and_loads_again(models, monkeypatch):
    monkeypatch.setattr(Models, "_on_gpu", lambda _: True)
    held = weakref.ref(models.motion_model(None))
    assert models.tend(100) == 20
    assert held() is not None
    assert models.tend(120) is None
    assert (held(), models.health.ready, models.health.warm) == (None, True, False)
    assert models.motion_model(None).files.name == "checkpoint"


@needs_gpu
def test_the_memory_really_goes_back_to_the_driver(models):
    before = torch.cuda.memory_reserved()
    models.tend(120)
    assert torch.cuda.memory_reserved() < before


def test_the_queue_does_chores_until_they_are_done_and_again_after_a_job():
    waits, done = [0.0, 0.01, None, None], threading.Semaphore(0)

    def idle(idle_s):
        if (wait_s := waits.pop(0)) is None:
            done.release()
        return wait_s

    jobs = JobQueue(idle=idle)
    assert done.acquire(timeout=60)
    assert waits == [None]
    jobs.submit(lambda job: {})
    assert done.acquire(timeout=60)
