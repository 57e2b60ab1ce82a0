import json
import subprocess
import sys

import pytest

from mocara.engine.hub import download
from mocara.runtime import environment, machine, torch_build
from mocara.runtime.doctor import run_doctor
from mocara.runtime.host import Host
from mocara.runtime.manifest import DRAFT, KIMODO, load_manifest
from mocara.runtime.model_files import files_of
from mocara.runtime.paths import PACKAGE_DIR, cache_dir
from tests.stand_in_hub import LLAMA, TOKEN, WEIGHTS

ON_CPU = {"torch": "2.13.0+cpu", "device": "cpu", "failure": "", "no_kernels": False}
ON_GPU = ON_CPU | {"torch": "2.11.0+cu126", "device": "RTX 5090", "architecture": "sm_120", "built_for": ["sm_90"]}


@pytest.fixture
def examine(hub, monkeypatch):
    """Doctor, with PyTorch's answer given, since importing it takes seconds."""

    def run(model=None, card="", seen=ON_CPU, host=None):
        monkeypatch.setattr(torch_build, "_ask_driver", lambda field: [card] if card else [])
        monkeypatch.setattr(Host, "run_module", lambda *_, on_report, **__: on_report(seen))
        checks = run_doctor(host or Host(), model)
        assert "hf_" not in str(checks).replace(str(cache_dir().parent), "")
        return {check.name: check for check in checks}

    return run


def problems(checks):
    return {name: check.status for name, check in checks.items() if check.is_problem}


def test_before_anything_is_installed_it_needs_no_package_and_writes_nothing(hub, tmp_path):
    before = set(tmp_path.rglob("*"))
    command = [sys._base_executable, "-S", "-I", "-B", PACKAGE_DIR.parents[1] / "run.py", "doctor", "--json"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    report = json.loads(done.stdout)
    assert (done.returncode, done.stderr, report["ready"]) == (1, "", False)
    missing = {check["name"]: check["fix"] for check in report["checks"] if check["status"] in ("MISSING", "FAIL")}
    assert missing == dict.fromkeys(["Environment", "Model files"], "Run `python run.py setup`.")
    hashes = cache_dir() / "hashes"
    assert all(hashes.is_relative_to(path) or path.parent == hashes for path in set(tmp_path.rglob("*")) - before)


@pytest.mark.parametrize("token", ["", "hf_expiredLongAgo", "hf_in two", TOKEN])
def test_someone_content_with_the_draft_hears_of_no_problem(hub, examine, monkeypatch, token):
    monkeypatch.setenv("HF_TOKEN", token)
    hub.refusals[LLAMA] = 403
    assert problems(examine()) == {}
    download(DRAFT)
    checks = examine()
    assert problems(checks) == {} and checks["Model files"].status == "OK"


def test_someone_who_wants_kimodo_hears_what_stands_in_the_way(hub, examine, monkeypatch):
    assert problems(examine(KIMODO)) == {"Model files": "MISSING"}
    hub.refusals[LLAMA] = 403
    assert f"https://huggingface.co/{LLAMA}" in examine(KIMODO)["Gated access"].detail
    monkeypatch.delenv("HF_TOKEN")
    monkeypatch.setenv("MOCARA_MODEL", KIMODO)
    assert problems(examine()) == {"Model files": "MISSING", "Token": "MISSING", "Gated access": "FAIL"}
    assert hub.downloads() == []


def test_an_installed_kimodo_needs_no_token_or_network_and_a_damaged_file_is_named(hub, examine, monkeypatch):
    download(KIMODO)
    hub.requests.clear()
    assert problems(examine()) == {} and hub.requests == []
    monkeypatch.delenv("HF_TOKEN")
    weights = next(file.path for file in files_of(load_manifest().models[KIMODO]) if file.name == WEIGHTS)
    weights.write_bytes(b"")
    checks = examine()
    assert problems(checks) == {"Model files": "FAIL"}
    assert str(weights) in checks["Model files"].detail and f"--model {KIMODO}" in checks["Model files"].fix


@pytest.mark.parametrize(
    ("card", "seen", "status", "words"),
    [
        ("", ON_CPU, "SKIP", "runs on the CPU"),
        ("RTX 5090", ON_CPU, "FAIL", "does not see RTX 5090"),
        (
            "RTX 5090",
            ON_GPU | {"failure": "CUDA error", "no_kernels": True},
            "FAIL",
            "no kernels for RTX 5090 (sm_120)",
        ),
        ("RTX 5090", ON_GPU | {"failure": "out of memory"}, "FAIL", "out of memory"),
        ("RTX 5090", ON_GPU | {"free_bytes": 3e10, "total_bytes": 3.2e10}, "OK", "30.00 GB of 32.00 GB free"),
    ],
)
def test_the_gpu(examine, monkeypatch, card, seen, status, words):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    check = examine(card=card, seen=seen)["GPU"]
    assert (check.status, bool(check.fix)) == (status, status == "FAIL") and words in check.detail


def test_every_check_runs_although_others_fail(examine, monkeypatch, tmp_path):
    monkeypatch.setattr(machine, "free_disk_bytes", lambda folder: 1e6)
    monkeypatch.setattr(machine, "free_memory_bytes", lambda: 1e8)
    monkeypatch.setenv("MOCARA_MODEL", "Kimono")
    monkeypatch.setenv("MOCARA_PORT", "eighty")
    checks = examine(host=Host(tmp_path / "no python", tmp_path))
    assert problems(checks) == {
        **dict.fromkeys(["Installer", "Settings", "Disk", "Memory", "Model files"], "FAIL"),
        **dict.fromkeys(["Environment", "Editor packages"], "MISSING"),
    }
    assert checks["Token"].status == checks["Gated access"].status == "OK"


def test_the_editors_packages_need_room_too(examine, monkeypatch, tmp_path):
    monkeypatch.setattr(machine, "free_disk_bytes", lambda folder: 5e8)
    assert examine(host=Host())["Disk"].status == "OK"
    assert examine(host=Host(None, tmp_path))["Disk"].status == "FAIL"


def test_a_package_that_lost_files_is_named(examine, tmp_path):
    environment.Receipt(environment.editor_requirements(), ["numpy-2.0.dist-info"]).write(
        environment.editor_packages_dir()
    )
    check = examine(host=Host(None, tmp_path))["Editor packages"]
    assert (check.status, check.fix) == ("FAIL", "Run py Mocara.Setup.") and "numpy-2.0" in check.detail
