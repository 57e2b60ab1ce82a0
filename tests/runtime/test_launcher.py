"""The worker's life, with real processes."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from mocara.runtime.client import WorkerUnreachableError
from mocara.runtime.errors import InputError, MocaraError
from mocara.runtime.launcher import JobLostError, WorkerOptions, find_worker, log_file, open_worker, pid_file
from mocara.runtime.paths import PACKAGE_DIR
from mocara.runtime.settings import DEFAULT_PORT
from mocara.runtime.take_folder import staging_dir
from tests.command_line import start_mocara
from tests.data_paths import PARITY
from tests.sample_records import add_take

CHECKPOINT = str(PARITY / "checkpoint")
SLOW = {"prompt": "walk", "duration": 300, "diffusion_steps": 500, "seed": 5, "embeddings": [[0.5] * 4096]}


def options(folder, **changes):
    """A model that does not exist fails before torch is imported, which keeps these workers quick."""
    return WorkerOptions(folder, **{"model": "absent", "port": 0} | changes)


def test_a_running_worker_is_shared_and_only_its_starter_stops_it(tmp_path):
    with open_worker(options(tmp_path)) as first:
        with open_worker(options(tmp_path, model=None)) as second:
            assert (second.client, second.process) == (first.client, None)
        with open_worker(options(tmp_path, model="other")) as other:
            assert other.client.health()["model"] == "other"
        assert find_worker(tmp_path).port == first.client.port
        assert os.name == "nt" or pid_file(tmp_path).stat().st_mode & 0o077 == 0
        with pytest.raises(InputError, match="no model or folder called 'absent'"):
            first.client.wait_until_ready()
    assert first.process.returncode == 0
    assert not pid_file(tmp_path).exists()
    with pytest.raises(WorkerUnreachableError):
        first.client.health()


def test_two_projects_get_a_worker_each_even_on_the_default_port(tmp_path, monkeypatch):
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:9")  # must be ignored
    with (
        open_worker(options(tmp_path / "a", port=DEFAULT_PORT)) as a,
        open_worker(options(tmp_path / "b", port=DEFAULT_PORT)) as b,
    ):
        assert a.client.port != b.client.port
        a.client.shutdown()
        assert a.process.wait(60) == 0
        assert b.client.health()["model"] == "absent"


def test_a_pid_file_whose_port_has_a_new_owner_is_stale(tmp_path):
    with open_worker(options(tmp_path / "new")):
        stale = json.loads(pid_file(tmp_path / "new").read_bytes()) | {"instance": "earlier"}
        pid_file(tmp_path / "old").write_text(json.dumps(stale))
        assert find_worker(tmp_path / "old") is None
        assert not pid_file(tmp_path / "old").exists()
        assert find_worker(tmp_path / "new")


@pytest.mark.parametrize(
    "last_words",
    ["pass", "client.health()", f"client.job(client.submit({SLOW}), 0.5)"],
    ids=["starting", "loading", "with a job"],
)
def test_the_worker_ends_when_its_client_crashes(tmp_path, last_words):
    client = (
        "import os, pathlib, sys; from mocara.runtime.launcher import *;"
        "client = open_worker(WorkerOptions(pathlib.Path(sys.argv[1]), sys.argv[2], port=0)).client;"
        f"{last_words}; os._exit(7)"
    )
    crashed = subprocess.run([sys.executable, "-", tmp_path, CHECKPOINT], input=client.encode(), cwd=PACKAGE_DIR.parent)
    assert crashed.returncode == 7
    deadline = time.monotonic() + 60
    while find_worker(tmp_path) or pid_file(tmp_path).exists():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_clients_that_race_end_with_one_worker(tmp_path):
    with ThreadPoolExecutor() as pool, ExitStack() as stack:
        workers = [stack.enter_context(each) for each in pool.map(open_worker, [options(tmp_path)] * 4)]
        assert len({worker.client for worker in workers}) == 1
        assert sum(worker.process is not None for worker in workers) == 1


def test_a_stale_pid_file_is_removed_and_the_process_that_has_its_pid_is_left_alone(tmp_path):
    with open_worker(options(tmp_path)) as killed:
        killed.process.kill()
    with subprocess.Popen([sys.executable, "-c", "import sys; sys.stdin.read()"], stdin=subprocess.PIPE) as bystander:
        stale = json.loads(pid_file(tmp_path).read_bytes()) | {"pid": bystander.pid}
        pid_file(tmp_path).write_text(json.dumps(stale))
        with open_worker(options(tmp_path)) as worker:
            assert find_worker(tmp_path).secret == worker.client.secret != stale["secret"]
        assert bystander.poll() is None


def test_one_pid_file_for_two_folders_sends_no_take_to_the_wrong_one(tmp_path, monkeypatch):
    monkeypatch.setenv("MOCARA_PIDFILE", str(tmp_path / "worker.pid"))
    with open_worker(options(tmp_path / "a")) as a, open_worker(options(tmp_path / "b")) as b:
        assert a.client != b.client
        assert find_worker(tmp_path / "a").port == a.client.port


def test_a_lost_job_is_reported_with_its_seed_and_the_log(tmp_path):
    with open_worker(options(tmp_path, model=CHECKPOINT)) as worker, pytest.raises(JobLostError) as lost:
        worker.run("/generate", SLOW, lambda job: worker.process.kill())
    assert "seed 5" in str(lost.value) and str(lost.value).endswith(str(log_file(tmp_path)))


def test_a_take_that_was_finished_when_the_worker_died_is_still_delivered(tmp_path):
    def die_with_the_take_staged(job):
        worker.process.kill()
        worker.process.wait()
        staging = staging_dir(tmp_path, job["job_id"])
        add_take(staging, 1).rename(staging / f"mocara_{job['job_id']}.json")
        (staging / "claimed").touch()

    with open_worker(options(tmp_path, model=CHECKPOINT)) as worker:
        job = worker.run("/generate", SLOW, on_queued=die_with_the_take_staged)
    assert (job["status"], job["provenance"]["prompt"]) == ("done", "take 1")


def test_serve_starts_its_worker_again_after_a_crash(tmp_path):
    with start_mocara(
        "serve", "--port", 0, "--model", CHECKPOINT, "--encoder", PARITY.parent / "text-parity", cwd=tmp_path
    ) as serve:
        try:
            assert serve.stdout.readline().startswith("Listening")
            first = find_worker(tmp_path / "mocara-takes")
            os.kill(first.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
            assert str(log_file(tmp_path / "mocara-takes")) in next(line for line in serve.stdout if "lost" in line)
            assert serve.stdout.readline().startswith("Listening")
            assert find_worker(tmp_path / "mocara-takes").instance != first.instance
        finally:
            serve.kill()


def test_neither_the_token_nor_the_secret_is_in_a_log_a_record_or_a_command_line(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", token := "hf_onlyForThisTest")
    with open_worker(options(tmp_path, model=CHECKPOINT)) as worker:
        worker.run("/generate", SLOW | {"duration": 0.2, "diffusion_steps": 2})
        shown = [worker, worker.process.args, find_worker(tmp_path), worker.client.health(), worker.client.backends()]
    written = b"".join(map(Path.read_bytes, [log_file(tmp_path), *tmp_path.iterdir()])) + repr(shown).encode()
    assert b"seed 5" in written
    assert token.encode() not in written and worker.client.secret.encode() not in written


def test_a_chosen_port_that_is_taken_is_reported(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="Cannot listen on port"):
        open_worker(options(tmp_path, port=taken.getsockname()[1]))


def test_a_missing_interpreter_is_reported(tmp_path):
    with pytest.raises(MocaraError, match="Cannot start the worker"):
        open_worker(options(tmp_path), python=tmp_path / "python")


def test_a_bad_setting_is_reported_as_such_and_not_as_a_crash(tmp_path, monkeypatch):
    monkeypatch.setenv("MOCARA_MODEL_MANIFEST", str(tmp_path / "absent.json"))
    with pytest.raises(InputError, match="MOCARA_MODEL_MANIFEST"):
        open_worker(options(tmp_path))
