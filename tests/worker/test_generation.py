"""Jobs through the real worker process and its client."""

import json
import time

import numpy as np
import pytest
from PIL import Image

from mocara.authoring.record import Record
from mocara.motion.formats import read_clip
from mocara.runtime.errors import InputError, MocaraError
from tests.parity_cases import SAMPLE_CASES, assert_within, load_arrays, request_body

QUICK = {"prompt": "walk", "duration": 0.5, "diffusion_steps": 2, "embeddings": [[0.5] * 4096]}
SLOW = QUICK | {"duration": 300, "diffusion_steps": 500}


def run(worker, body):
    return worker.client.wait(worker.client.submit(body))["provenance"]


def joints_m(takes, record, candidate=0):
    with np.load(takes / record["candidates"][candidate]["files"]["npz"]) as arrays:
        return arrays["posed_joints"]


def wait_for(worker, job_id, condition):
    deadline = time.monotonic() + 120
    while not condition(job := worker.client.job(job_id, wait_s=0.02)):
        assert time.monotonic() < deadline
    return job


@pytest.mark.parametrize("name", SAMPLE_CASES)
def test_every_parity_case_survives_the_trip_to_files(worker, takes, name):
    expected = load_arrays(name)
    record = run(worker, request_body(name) | {"embeddings": expected["embeddings"].tolist()})
    assert_within(joints_m(takes, record), expected["posed_joints"], 5e-4)
    assert_within(
        read_clip(takes / record["candidates"][0]["files"]["bvh"]).positions_m, expected["posed_joints"], 5e-4
    )


def test_a_generation_leaves_its_files_and_a_record_that_repeats_it(worker, takes):
    record = run(worker, QUICK | {"candidate_count": 2, "preview": "png"})
    job = record["job_id"]
    names = [f"mocara_{job}_c0{n}.{suffix}" for n in (1, 2) for suffix in ("bvh", "npz", "png")]
    assert sorted(path.name for path in takes.glob(f"*{job}*")) == [f"mocara_{job}.json", *names]
    assert Image.open(takes / names[2]).format == "PNG"
    stored = (takes / f"mocara_{job}.json").read_bytes()
    assert json.loads(stored) == record
    assert (record["model"]["name"], record["model"]["verified"], record["draft"]) == ("checkpoint", False, False)

    embeddings = [np.frombuffer(row, "<f4").tolist() for row in Record.model_validate_json(stored).embeddings]
    again = run(worker, record["request"] | {"embeddings": embeddings})
    np.testing.assert_array_equal(joints_m(takes, again, 1), joints_m(takes, record, 1))


def test_a_candidate_can_be_repeated_alone_from_its_seed(worker, takes):
    both = run(worker, QUICK | {"seed": 2**31 - 1, "candidate_count": 2})
    assert [candidate["seed"] for candidate in both["candidates"]] == [2**31 - 1, 0]
    assert np.abs(joints_m(takes, both, 0) - joints_m(takes, both, 1)).max() > 0.01
    np.testing.assert_array_equal(joints_m(takes, run(worker, QUICK | {"seed": 0})), joints_m(takes, both, 1))


def test_both_bvh_conventions_hold_the_same_motion(worker, takes):
    records = [run(worker, QUICK | {"seed": 1, "bvh_standard_tpose": flag}) for flag in (True, False)]
    tpose, seed = (takes / record["candidates"][0]["files"]["bvh"] for record in records)
    assert tpose.read_bytes() != seed.read_bytes()
    assert_within(read_clip(tpose).positions_m, read_clip(seed).positions_m, 1e-4)


def test_pins_alone_need_no_text_encoder(worker):
    pin = {"type": "root2d", "frame_indices": [5], "smooth_root_2d": [[0, 1]]}
    record = run(worker, {"prompt": "", "duration": 0.2, "diffusion_steps": 2, "constraints": [pin]})
    assert (record["text_encoder"], record["constraint_count"], record["frame_count"]) == (None, 1, 6)


def test_cancelling_stops_waiting_and_running_jobs_and_leaves_no_files(worker, takes):
    running, waiting = worker.client.submit(SLOW), worker.client.submit(QUICK)
    job = wait_for(worker, running, lambda job: job["stage"] == "Generating" and job["progress"] > 0)
    assert (job["status"], job["frame_count"]) == ("running", 9000)
    assert worker.client.job(waiting)["status"] == "queued"
    assert worker.client.cancel(waiting)["status"] == "cancelled"
    worker.client.cancel(running)
    with pytest.raises(MocaraError, match="cancelled"):
        worker.client.wait(running)
    assert run(worker, QUICK)["frame_count"] == 15
    assert not [path for path in takes.iterdir() if running in path.name or waiting in path.name]


def test_a_failed_job_says_what_to_do_and_leaves_nothing(worker, takes, tmp_path):
    before = run(worker, QUICK) and set(takes.iterdir())
    with pytest.raises(InputError, match="mocara setup --model Kimodo"):
        run(worker, {"prompt": "walk"})
    assert set(takes.iterdir()) == before


def test_a_drawn_seed_is_known_as_soon_as_the_job_is_queued(worker):
    job = worker.client.queue("/generate", QUICK)
    assert job["seed"] == worker.client.wait(job["job_id"])["provenance"]["request"]["seed"]


def test_a_client_that_gives_up_cancels_its_job(worker):
    def give_up(job):
        raise KeyboardInterrupt

    job_id = worker.client.submit(SLOW)
    with pytest.raises(KeyboardInterrupt):
        worker.client.wait(job_id, give_up)
    wait_for(worker, job_id, lambda job: job["status"] == "cancelled")


def test_a_job_whose_take_was_deleted_says_so(worker, takes):
    job_id = run(worker, QUICK)["job_id"]
    (takes / f"mocara_{job_id}.json").unlink()
    job = worker.client.job(job_id)
    assert (job["status"], job["provenance"]) == ("done", None)
    assert "Cannot read" in job["error"]
