"""Downloads, from a stand-in that fails in each way that the hub and a network do."""

import logging
import os
import shutil
import socket
import subprocess
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from huggingface_hub import constants, hf_hub_download, scan_cache_dir

from mocara.engine import store, transfer
from mocara.engine.hub import download
from mocara.runtime import hub_cache, machine
from mocara.runtime.errors import InputError, MocaraError
from mocara.runtime.hub_access import check_access
from mocara.runtime.manifest import KIMODO, load_manifest
from mocara.runtime.model_files import faults_in, files_with_encoder
from tests.stand_in_hub import LLAMA, TOKEN, WEIGHTS, StandInHub, point_at


@pytest.fixture
def hub(hub, monkeypatch):
    monkeypatch.setattr(transfer, "RETRY_PAUSES_S", (0, 0))
    return hub


def all_files():
    return files_with_encoder(load_manifest().models[KIMODO])


@pytest.fixture
def weights(hub):
    return next(file for file in all_files() if file.name == WEIGHTS)


def assert_whole_and_tidy():
    assert faults_in(all_files()) == []
    assert list(hub_cache.hub_dir().rglob("*.incomplete")) == []
    assert scan_cache_dir(hub_cache.hub_dir()).warnings == []


def test_only_the_listed_files_are_fetched_and_only_once(hub, weights, capfd):
    progress = []
    download(KIMODO, lambda done, total: progress.append(done / total))
    download(KIMODO)
    listed = [("GET", file.source.repo, file.source.revision, file.name) for file in all_files()]
    assert sorted(request for request in hub.requests if request[0] == "GET") == sorted(listed)
    assert progress == sorted(progress) and progress[-1] == 1
    assert capfd.readouterr() == ("", "")
    assert_whole_and_tidy()
    options = {"revision": weights.source.revision, "cache_dir": hub_cache.hub_dir(), "local_files_only": True}
    assert Path(hf_hub_download(weights.source.repo, WEIGHTS, **options)) == weights.path


@pytest.mark.parametrize(
    ("faults", "starts"),
    [
        (["cut"] * 4, [0, 1 / 2, 3 / 4, 7 / 8, 15 / 16]),
        (["stall"], [0, 1 / 2]),
        (["cut", 503], [0, 1 / 2, 1 / 2]),
        (["cut", "no range"], [0, 1 / 2]),
    ],
)
def test_a_broken_transfer_goes_on_where_it_stopped(hub, weights, monkeypatch, faults, starts):
    monkeypatch.setattr(constants, "HF_HUB_DOWNLOAD_TIMEOUT", 1)
    hub.faults[WEIGHTS] = list(faults)
    download(KIMODO)
    assert hub.starts[WEIGHTS] == pytest.approx([share * weights.pinned.bytes for share in starts], abs=2)
    assert_whole_and_tidy()


@pytest.mark.parametrize("spoiled", [False, True])
def test_the_next_run_resumes_and_starts_again_only_if_the_part_was_spoiled(hub, weights, spoiled):
    hub.faults[WEIGHTS] = ["cut", 503, 503]
    with pytest.raises(MocaraError, match=r"HTTP 503 for model\.safetensors"):
        download(KIMODO)
    assert not weights.path.exists() and store.default_model() == "draft"
    half = weights.pinned.bytes // 2
    if spoiled:
        weights.partial.write_bytes(bytes(half))
    hub.starts.clear()
    download(KIMODO)
    assert hub.starts[WEIGHTS] == ([half, 0] if spoiled else [half])
    assert_whole_and_tidy()


@pytest.mark.parametrize("change", [lambda data: data[::-1], lambda data: b"<html>Log in", lambda data: data * 2])
def test_a_download_with_the_wrong_hash_is_not_kept(hub, weights, change):
    key = hub.key("v1.1", WEIGHTS)
    good, hub.files[key] = hub.files[key], change(hub.files[key])
    with pytest.raises(MocaraError, match=r"model\.safetensors from nvidia/.* has the wrong SHA-256"):
        download(KIMODO)
    assert not weights.path.exists() and not weights.partial.exists()
    hub.files[key] = good
    download(KIMODO)
    assert_whole_and_tidy()


@pytest.mark.parametrize(
    ("token", "status", "advice"),
    [
        (TOKEN, 403, f"has no access yet. Ask for access at https://huggingface.co/{LLAMA}"),
        ("hf_expiredLongAgo", None, "The token in HF_TOKEN is wrong or has expired"),
        ("hf_cut\nin two é", None, "stray characters"),
        ("", None, "No token was found"),
    ],
)
def test_a_refusal_is_explained_before_any_download_and_without_the_token(
    hub, monkeypatch, capfd, caplog, token, status, advice
):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("HF_TOKEN", token)
    if status:
        hub.refusals[LLAMA] = status
    with pytest.raises(InputError, match=advice) as refusal:
        download(KIMODO)
    assert hub.downloads() == []
    assert "hf_" not in "".join([*traceback.format_exception_only(refusal.value), *capfd.readouterr(), caplog.text])
    assert refusal.value.__suppress_context__


@pytest.mark.parametrize("token", ["hf_expiredLongAgo", "hf_cut\nin two é"])
def test_a_bad_token_does_not_keep_the_draft_from_its_encoder(hub, monkeypatch, token):
    monkeypatch.setenv("HF_TOKEN", token)
    assert store.locate_encoder("all-MiniLM-L6-v2").verified


def test_the_token_does_not_follow_a_redirect_but_the_range_does(hub, weights):
    with StandInHub() as cdn:
        hub.redirect_to, cdn.gated, cdn.faults[WEIGHTS] = cdn.url, set(), ["cut"]
        check_access(*hub.key("Instruct", "config.json"))
        assert cdn.requests == []
        download(KIMODO)
        cdn.shutdown()
    assert (hub.tokens, cdn.tokens) == ({TOKEN}, {""})
    assert cdn.starts[WEIGHTS] == [0, weights.pinned.bytes // 2]


def test_no_network_is_explained(hub, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        point_at(monkeypatch, f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(MocaraError, match="Check the network connection"):
            download(KIMODO)


def test_too_little_disk_is_found_before_any_download(hub, monkeypatch):
    monkeypatch.setattr(machine, "free_disk_bytes", lambda folder: 5_000_000)
    with pytest.raises(MocaraError, match=r"needs \d+ MB, and 5 MB is free .* HF_HUB_CACHE"):
        download(KIMODO)
    assert hub.downloads() == []


@pytest.mark.skipif(sys.platform != "linux", reason="needs the device that is always full")
def test_a_disk_that_fills_up_meanwhile_is_explained(hub, weights):
    weights.partial.parent.mkdir(parents=True)
    weights.partial.symlink_to("/dev/full")
    with pytest.raises(MocaraError, match=r"the disk is full.*HF_HUB_CACHE"):
        download(KIMODO)
    weights.partial.unlink()
    download(KIMODO)
    assert_whole_and_tidy()


def test_a_cache_that_cannot_be_written_is_explained(hub):
    hub_cache.hub_dir().write_text("a file in the way")
    with pytest.raises(MocaraError, match=r"Cannot store .* HF_HUB_CACHE"):
        download(KIMODO)


def test_progress_can_cancel_a_download(hub, weights, monkeypatch):
    def cancel(done_bytes, total_bytes):
        hub.closing.set()
        raise KeyboardInterrupt

    hub.faults[WEIGHTS] = ["stall"] * 99
    monkeypatch.setattr(transfer, "RETRY_PAUSES_S", (60,))
    with pytest.raises(KeyboardInterrupt):
        download(KIMODO, cancel)
    assert not weights.path.exists()


def test_two_downloads_at_once_fetch_each_file_once(hub):
    with ThreadPoolExecutor() as pool:
        list(pool.map(download, [KIMODO] * 2))
    assert len(hub.downloads()) == len(all_files())
    assert_whole_and_tidy()


def fill_cache_with_the_library():
    for file in all_files():
        hf_hub_download(file.source.repo, file.name, revision=file.source.revision, cache_dir=hub_cache.hub_dir())


def test_files_that_another_program_fetched_at_another_revision_need_no_network(hub):
    fill_cache_with_the_library()
    for snapshot in list(hub_cache.hub_dir().glob("*/snapshots/*")):
        snapshot.rename(snapshot.with_name("b" * 40))
    hub.requests.clear()
    download(KIMODO)
    assert hub.requests == []
    assert_whole_and_tidy()


def test_a_damaged_blob_of_the_library_is_named_and_mended_in_place(hub, weights):
    fill_cache_with_the_library()
    blob, notes = weights.path.resolve(), []
    blob.chmod(0o644)
    blob.write_bytes(b"spoiled")
    download(KIMODO, on_note=notes.append)
    assert notes == [f"Repairing {weights.path}, which has 7 bytes, not {weights.pinned.bytes:,}"]
    assert weights.path.resolve() == blob
    assert_whole_and_tidy()


@pytest.mark.parametrize("variable", ["", "XDG_CACHE_HOME", "HF_HOME", "HUGGINGFACE_HUB_CACHE"])
def test_the_cache_is_where_the_library_has_it(hub, monkeypatch, variable):
    monkeypatch.delenv("HF_HUB_CACHE")
    if variable:
        monkeypatch.setenv(variable, "~/else where")
    code = "from huggingface_hub.constants import HF_HUB_CACHE as c; print(ascii(c))"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.strip() == ascii(str(hub_cache.hub_dir()))


def test_the_real_hub_resumes_a_part(tmp_path, monkeypatch):
    name, receive, starts = "all-MiniLM-L6-v2", transfer._chunks, []
    whole = store.locate_encoder(name).folders["encoder"] / WEIGHTS
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    files = files_with_encoder(load_manifest().encoders[name])
    file = next(file for file in files if file.name == WEIGHTS)
    file.partial.parent.mkdir(parents=True)
    os.truncate(shutil.copyfile(whole, file.partial), 90_000_000)
    monkeypatch.setattr(transfer, "_chunks", lambda *given: starts.append(given[2]) or receive(*given))
    download(name)
    assert faults_in(files) == [] and sorted(starts) == [0, 0, 90_000_000]
