"""`mocara setup`, with real processes and a stand-in hub."""

import io
import json
import os
import subprocess
import sys
import time

import pytest

from mocara.engine import store
from mocara.engine.hub import download
from mocara.runtime import commands, stages
from mocara.runtime.errors import InputError, MocaraError
from mocara.runtime.manifest import DRAFT, KIMODO, load_manifest
from mocara.runtime.model_files import default_model, files_of
from mocara.runtime.paths import PACKAGE_DIR, cache_dir
from tests.command_line import mocara, refusal, start_mocara
from tests.data_paths import TEXT_PARITY
from tests.stand_in_hub import LLAMA, TOKEN, WEIGHTS

# Loaded by every Python process: notes each address that it looks up or connects to.
NETWORK_WATCH = """
import os, sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        address = arguments[1] if event in ("socket.connect", "socket.sendto") else arguments
        with open(os.path.join(os.path.dirname(__file__), "addresses"), "a") as file:
            print(address[0], file=file)
with open(os.path.join(os.path.dirname(__file__), "processes"), "a") as file:
    print(ascii(sys.orig_argv), file=file)
sys.addaudithook(watch)
"""


@pytest.fixture
def without_torch(monkeypatch):
    """Leaves out the two steps that import it."""
    examined = []
    monkeypatch.setattr(commands, "run_doctor", lambda host, model: examined.append(model) or [])
    monkeypatch.setattr(stages, "_verify", lambda host, model, say: say("Verified"))
    return examined


def weights():
    return next(file for file in files_of(load_manifest().models[KIMODO]) if file.name == WEIGHTS)


def test_a_killed_setup_resumes_and_verifies_and_then_generating_needs_no_network(hub, tmp_path, monkeypatch):
    hub.fit_kimodo_to_the_encoder(tmp_path)
    (watch := tmp_path / "watch").mkdir()
    (watch / "sitecustomize.py").write_text(NETWORK_WATCH)
    monkeypatch.setenv("PYTHONPATH", str(watch), prepend=os.pathsep)
    hub.faults[WEIGHTS], half = ["stall"], weights().pinned.bytes // 2
    with start_mocara("setup", "--model", KIMODO, "--yes", cwd=tmp_path) as first:
        assert hub.stalled.wait(60)
        while weights().partial.stat().st_size < half:
            time.sleep(0.01)
        with pytest.raises(MocaraError, match="already running"):
            commands.setup(None, yes=False)
        first.kill()
    assert default_model() == DRAFT

    printed = mocara("setup", "--model", KIMODO, "--yes", cwd=tmp_path)
    assert hub.starts[WEIGHTS] == [0, half]
    steps = ["Meta Llama 3 Community License", "Downloading: 100%", f"{KIMODO} is verified", "Mocara is ready."]
    assert sorted(steps, key=printed.index) == steps

    hub.requests.clear()
    (watch / "addresses").unlink()
    record = json.loads(mocara("generate", "Jump", "--seconds", 0.5, "--steps", 2, "--json", cwd=tmp_path))
    assert record["model"]["name"] == KIMODO and not record["draft"]
    assert hub.requests == [] and set((watch / "addresses").read_text().split()) == {"127.0.0.1"}
    assert all(name in (watch / "processes").read_text() for name in ("'mocara.worker'", "mocara.worker.install"))
    written = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert TOKEN in hub.tokens and TOKEN.encode() not in written + printed.encode()


@pytest.mark.parametrize("typed", ["", "\n", "no\n"])
def test_without_a_yes_the_sizes_and_licences_are_shown_and_nothing_is_fetched(hub, monkeypatch, capsys, typed):
    monkeypatch.delenv("MOCARA_MODEL_MANIFEST")
    monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
    with pytest.raises(MocaraError, match="--yes"):
        commands.setup(KIMODO, yes=False)
    printed = capsys.readouterr().out
    assert "1.13 GB, NVIDIA Open Model License" in printed and f"{LLAMA}: 16.06 GB, Meta Llama 3" in printed
    assert hub.requests == []


def test_a_refusal_leaves_the_draft_usable_and_doctor_still_runs(hub, without_torch, monkeypatch):
    hub.refusals[LLAMA] = 403
    monkeypatch.setattr(sys, "stdin", io.StringIO("Y\n"))
    with pytest.raises(InputError, match="HTTP 403"):
        commands.setup(KIMODO, yes=False)
    assert without_torch == [KIMODO] and default_model() == DRAFT
    assert store.is_installed("all-MiniLM-L6-v2") and WEIGHTS not in hub.downloads()


def test_plain_setup_fetches_no_kimodo_unasked_and_repairs_one_that_is_there(hub, without_torch, monkeypatch, capsys):
    download(DRAFT)
    hub.requests.clear()
    with monkeypatch.context() as patch:
        patch.setenv("MOCARA_MODEL", KIMODO)
        commands.setup(None, yes=True)
    assert hub.requests == []
    download(KIMODO)
    weights().path.write_bytes(b"spoiled")
    assert commands.setup(None, yes=False) == 0
    printed = capsys.readouterr().out
    assert f"Repairing {weights().path}" in printed and "Verified" in printed and not weights().fault()


def test_losing_the_variable_that_points_at_llama_does_not_bring_the_draft_back(hub, without_torch, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("MOCARA_LLAMA_SOURCE", str(TEXT_PARITY / "base"))
        for name in (DRAFT, KIMODO):
            download(name)
        commands.setup(KIMODO, yes=True)
    assert default_model() == KIMODO


@pytest.mark.parametrize(("arguments", "status"), [(["setup"], 0), (["generate", "Jump"], 2)])
def test_detect_only_reports_and_installs_nothing(hub, monkeypatch, arguments, status):
    monkeypatch.setenv("MOCARA_DETECT_ONLY", "1")
    monkeypatch.setenv("UV_TORCH_BACKEND", "cu128")
    done = subprocess.run([sys.executable, "-S", PACKAGE_DIR.parents[1] / "run.py", *arguments], capture_output=True)
    assert done.returncode == status and b"PyTorch: the cu128 build" in done.stdout + done.stderr
    assert not cache_dir().exists() and hub.requests == []


def test_an_unknown_model_is_refused_with_the_known_ones(tmp_path):
    assert f"draft, {KIMODO}" in refusal("setup", "--model", "nonesuch", cwd=tmp_path)
