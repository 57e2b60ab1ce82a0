"""The worker's life, with real processes."""

import json
import os
import socket
import subprocess
import sys
import time

import pytest

from mocara.runtime.client import WorkerUnreachableError
from mocara.runtime.errors import InputError, MocaraError
from mocara.runtime.launcher import WorkerOptions, find_worker, open_worker, pid_file
from mocara.runtime.paths import PACKAGE_DIR
from mocara.runtime.settings import DEFAULT_PORT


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


def test_the_worker_ends_when_its_client_crashes(tmp_path):
    client = (
        "import os, pathlib, sys; from mocara.runtime.launcher import *;"
        "worker = open_worker(WorkerOptions(pathlib.Path(sys.argv[1]), 'absent', port=0));"
        "print(worker.client.health()['model'], flush=True); os._exit(1)"
    )
    crashed = subprocess.run([sys.executable, "-c", client, tmp_path], cwd=PACKAGE_DIR.parent, capture_output=True)
    assert crashed.stdout.strip() == b"absent"
    deadline = time.monotonic() + 60
    while pid_file(tmp_path).exists():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_chosen_port_that_is_taken_is_reported(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="Cannot listen on port"):
        open_worker(options(tmp_path, port=taken.getsockname()[1]))


def test_a_missing_interpreter_is_reported(tmp_path):
    with pytest.raises(MocaraError, match="Cannot start the worker"):
        open_worker(options(tmp_path), python=tmp_path / "python")
