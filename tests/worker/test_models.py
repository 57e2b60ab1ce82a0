"""What the worker keeps loaded, and when it lets go."""

import queue
import shutil
import threading
import weakref
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from mocara.authoring.records.replay import replay_of
from mocara.authoring.request import parse_request
from mocara.engine.plan import Plan, Segment
from mocara.engine.sampler import Sampler
from mocara.runtime.errors import MocaraError
from mocara.runtime.launcher import WorkerOptions
from mocara.worker.generation import generate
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
    assert models.health.bundle_digest not in (None, models.health.model_digest)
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


@pytest.fixture
def stepped(models, tmp_path, monkeypatch):
    """Runs a job, calling `on_step` at each step of the network, and returns its end and each step's arithmetic."""
    jobs, states = JobQueue(), Sampler.states

    def run(request, replay=None, on_step=lambda job, count: None):
        steps = []

        def work(job):
            def watched(sampler, noise, conditions, plan):
                for state in states(sampler, noise, conditions, plan):
                    steps.append(plan.arithmetic)
                    on_step(job, len(steps))
                    yield state

            monkeypatch.setattr(Sampler, "states", watched)
            return generate(request, replay, models, tmp_path, job)

        job = jobs.get(jobs.submit(work).job_id)
        assert job.ended.wait(120)
        return job.view(), steps

    return run


BODY = {"prompt": "walk", "duration": 0.2, "seed": 1, "diffusion_steps": 3, "embeddings": [[0.5] * 4096]}


def test_a_replay_computes_every_step_again_in_each_candidates_arithmetic(stepped):
    request = parse_request(BODY | {"candidate_count": 2})
    record = stepped(request)[0].provenance
    assert stepped(request)[1] == [], "an ordinary repeat is remembered"
    replay = replay_of(record, record.candidates)
    assert stepped(replay.request, replay)[1] == ["float32"] * 6
    mixed = replay.model_copy(update={"arithmetics": ["float16", "float32"]})
    assert stepped(mixed.request, mixed)[1] == ["float16"] * 3 + ["float32"] * 3


def test_cancelling_takes_effect_within_one_step(stepped, tmp_path):
    request = parse_request(BODY | {"diffusion_steps": 50})
    state, steps = stepped(request, on_step=lambda job, count: count == 4 and job.cancelled.set())
    assert (state.status, len(steps), list(tmp_path.iterdir())) == ("cancelled", 4, [])


def test_replaced_weights_are_loaded_again(tmp_path):
    folder = shutil.copytree(PARITY / "checkpoint", tmp_path / "model")
    models = Models(WorkerOptions(tmp_path, str(folder)))
    before = models.motion_model(None).files.digest
    tensors = load_file(PARITY / "checkpoint" / "model.safetensors")
    save_file({name: 2 * tensor for name, tensor in tensors.items()}, tmp_path / "new.safetensors")
    (tmp_path / "new.safetensors").replace(folder / "model.safetensors")
    assert models.motion_model(None).files.digest != before


@pytest.mark.parametrize("deleted", [False, True])
def test_a_model_whose_files_change_in_use_never_samples_them_under_its_old_digest(tmp_path, deleted):
    folder = shutil.copytree(PARITY / "checkpoint", tmp_path / "model")
    models = Models(WorkerOptions(tmp_path, str(folder)))
    model, plan = models.motion_model(None), Plan([Segment(np.ones(4096), 6)], steps=2)
    model.sample(replace(plan, arithmetic="float16"), 1, lambda _: None)
    means = np.load(path := folder / "stats" / "motion" / "body" / "mean.npy")

    path.unlink() if deleted else np.save(path, means + 1)

    with pytest.raises(MocaraError, match="lacks stats" if deleted else "changed while it was in use"):
        model.sample(plan, 1, lambda _: None)
    np.save(path, means + 1)
    assert models.motion_model(None).files.digest != model.files.digest


def test_running_out_of_memory_between_two_arithmetics_leaves_no_half_rounded_weights(models, monkeypatch):
    model, plan = models.motion_model(None), Plan([Segment(np.ones(4096), 6)], steps=2)
    before = model.sample(plan, 1, lambda _: None)[0]
    with monkeypatch.context() as failing:
        failing.setattr("mocara.engine.arithmetic.copy.deepcopy", Mock(side_effect=torch.OutOfMemoryError))
        with pytest.raises(torch.OutOfMemoryError):
            model.sample(replace(plan, arithmetic="float16"), 1, lambda _: None)
    model.forget()
    np.testing.assert_array_equal(model.sample(plan, 1, lambda _: None)[0].positions_m, before.positions_m)


def test_the_default_model_follows_what_is_installed(tmp_path, monkeypatch):
    models = Models(WorkerOptions(tmp_path))
    assert models.motion_model(None).draft
    monkeypatch.setattr("mocara.engine.store.default_model", lambda: str(PARITY / "checkpoint"))
    assert models.motion_model(None).files.name == "checkpoint"


@pytest.mark.parametrize("in_a_job", [True, False])
def test_a_lost_gpu_ends_the_process_and_does_not_leave_jobs_waiting(models, monkeypatch, in_a_job):
    def lost(_=None):
        raise RuntimeError("CUDA error: unspecified launch failure")

    exits = queue.SimpleQueue()
    monkeypatch.setattr("mocara.worker.jobs.os._exit", exits.put)
    if in_a_job:
        JobQueue().submit(lambda job: models.with_room(lost))
    else:
        JobQueue(idle=lost)
    assert exits.get(timeout=60) == 1
