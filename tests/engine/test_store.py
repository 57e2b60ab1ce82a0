import json
import os
import shutil
import socket
import subprocess
import sys
import time
import traceback
from pathlib import Path

import numpy as np
import pytest
import torch
from huggingface_hub import constants
from safetensors.numpy import load_file

import mocara
from mocara.engine import store
from mocara.engine.checkpoint import load_checkpoint
from mocara.engine.text import open_encoder
from mocara.runtime.errors import InputError, MocaraError
from mocara.runtime.manifest import DRAFT, KIMODO, load_manifest
from tests.data_paths import PARITY, TEXT_PARITY
from tests.stand_in_hub import StandInHub

LLAMA = "meta-llama/Meta-Llama-3-8B-Instruct"
TOKEN = "hf_madeUpForThisTest"


def point_at(monkeypatch, url):
    """The library reads its environment on import."""
    monkeypatch.setattr(constants, "ENDPOINT", url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with StandInHub() as server:
        draft = server.manifest["models"][DRAFT]["sources"]["model"]
        draft["files"] = server.manifest["models"][KIMODO]["sources"]["model"]["files"]
        draft["packaged"] = str(shutil.copytree(PARITY / "checkpoint", tmp_path / "packaged"))
        (tmp_path / "manifest.json").write_text(json.dumps(server.manifest))
        monkeypatch.setenv("MOCARA_MODEL_MANIFEST", str(tmp_path / "manifest.json"))
        monkeypatch.setenv("MOCARA_CACHE_DIR", str(tmp_path / "cache"))
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub é"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        point_at(monkeypatch, server.url)
        yield server
        server.shutdown()


@pytest.fixture
def weights(hub):
    """Kimodo is installed, and this is its largest file."""
    store.download(KIMODO)
    hub.requests.clear()
    return store.locate_model(KIMODO).folders["model"] / "model.safetensors"


def flip_last_byte(path):
    data = path.read_bytes()
    path.chmod(0o644)
    path.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    os.utime(path, (1e9, 1e9))  # the clock may not have ticked since it was hashed


@pytest.mark.parametrize("name", [KIMODO, f"nvidia/{KIMODO}", "kimodo-soma-rp-v1.2"])
def test_a_downloaded_model_and_its_encoder_load_by_name_without_the_network(hub, name):
    assert not store.is_installed(name)
    store.download(name)
    hub.requests.clear()
    files = store.locate_model(name)
    assert store.is_installed(name) and files.verified
    assert files.digest == load_manifest().models[files.name].digest
    checkpoint = load_checkpoint(files.folders["model"], torch.device("cpu"))
    encoder = open_encoder(checkpoint.text_encoder, torch.device("cpu"))
    assert encoder.files.verified and encoder.files.name == "llm2vec"
    expected = load_file(TEXT_PARITY / "expected.safetensors")["float32"][0]
    assert np.linalg.norm(encoder.encode(["Jump."])[0] - expected) <= 1e-4 * np.linalg.norm(expected)
    assert hub.requests == []


def test_only_the_listed_files_are_fetched_and_only_once(hub, capfd):
    progress = []
    store.download(KIMODO, progress.append)
    store.download(KIMODO)
    manifest = load_manifest()
    sources = [*manifest.models[KIMODO].sources.values(), *manifest.encoders["llm2vec"].sources.values()]
    listed = [("GET", source.repo, source.revision, name) for source in sources for name in source.files]
    assert sorted(request for request in hub.requests if request[0] == "GET") == sorted(listed)
    assert progress == sorted(progress) and progress[-1] == 1 and len(progress) > len(listed)
    assert capfd.readouterr() == ("", "")


def test_a_model_that_is_not_installed_says_how_to_get_it(hub):
    for locate, name in ((store.locate_model, KIMODO), (store.locate_encoder, "llm2vec")):
        with pytest.raises(InputError, match=f"not installed. Run `mocara setup --model {KIMODO}`"):
            locate(name)
    assert hub.requests == []


@pytest.mark.parametrize("name", ["Kimodo", "", "~nobody-at-all/model", "x" * 5000, "a\0b"], ids=range(5))
def test_an_unknown_name_lists_the_known_ones(hub, name):
    for action in (store.locate_model, store.download):
        with pytest.raises(InputError, match=f"draft, {KIMODO}"):
            action(name)
    with pytest.raises(InputError, match="all-MiniLM-L6-v2, llm2vec"):
        store.locate_encoder(name)
    assert not store.is_installed(name)


def test_a_folder_is_unverified_and_has_the_digest_of_its_files(hub, tmp_path):
    folder = shutil.copytree(PARITY / "checkpoint", tmp_path / "my [best] modèle")
    files = store.locate_model(f"{folder}{os.sep}")
    assert (files.name, files.verified, files.folders) == (folder.name, False, {"model": folder.resolve()})
    assert files.digest == load_manifest().models[KIMODO].digest
    assert store.locate_encoder(str(TEXT_PARITY)).digest == load_manifest().encoders["llm2vec"].digest
    flip_last_byte(folder / "stats/motion/body/std.npy")
    assert store.locate_model(str(folder)).digest != files.digest


def test_a_folder_that_is_not_a_model_names_what_it_lacks(tmp_path):
    with pytest.raises(InputError, match=r"config\.yaml is missing"):
        store.locate_model(str(tmp_path))


def test_the_draft_is_verified_too(hub):
    files = store.locate_model(DRAFT)
    assert files.verified and store.is_installed(DRAFT)
    flip_last_byte(files.folders["model"] / "model.safetensors")
    with pytest.raises(InputError, match=r"wrong SHA-256\. Install Mocara again"):
        store.locate_model(DRAFT)


def test_the_default_is_the_draft_until_kimodo_and_its_encoder_are_both_there(hub, monkeypatch):
    assert store.default_model() == DRAFT
    last_shard = next(key for key in hub.files if key[2].startswith("model-00001"))
    held_back = hub.files.pop(last_shard)
    with pytest.raises(InputError, match="has no model-00001"):
        store.download(KIMODO)
    assert store.default_model() == DRAFT
    hub.files[last_shard] = held_back
    store.download(KIMODO)
    assert store.default_model() == KIMODO
    monkeypatch.setenv("MOCARA_MODEL", DRAFT)
    assert store.default_model() == DRAFT


@pytest.mark.parametrize("damage", [flip_last_byte, lambda path: path.write_bytes(b""), Path.unlink])
def test_a_damaged_kimodo_stays_the_default_is_named_and_is_repaired(hub, weights, damage):
    damage(weights)
    assert store.default_model() == KIMODO
    with pytest.raises(InputError, match=rf"model\.safetensors .* `mocara setup --model {KIMODO}`"):
        store.locate_model(KIMODO)
    store.download(KIMODO)
    assert store.locate_model(KIMODO).verified
    assert set(hub.downloads()) <= {"model.safetensors"}


def test_removing_kimodo_altogether_brings_the_draft_back(weights):
    shutil.rmtree(weights.parents[2])
    assert store.default_model() == DRAFT


@pytest.mark.parametrize("status", [401, 403])
def test_gated_access_is_explained_before_any_weights_come_and_without_the_token(hub, status, capfd, caplog):
    hub.refusals[LLAMA] = status
    with pytest.raises(InputError, match=f"access at https://huggingface.co/{LLAMA}, then set HF_TOKEN") as refusal:
        store.download(KIMODO)
    assert not any(name.endswith(".safetensors") for name in hub.downloads())
    assert TOKEN not in "".join([*traceback.format_exception(refusal.value), *capfd.readouterr(), caplog.text])


def test_no_network_is_explained(hub, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        point_at(monkeypatch, f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(MocaraError, match="Check the network connection"):
            store.download(KIMODO)


def test_a_cache_that_cannot_be_written_is_explained(hub):
    Path(constants.HF_HUB_CACHE).write_text("a file in the way")
    with pytest.raises(MocaraError, match=r"Cannot store .* HF_HUB_CACHE"):
        store.download(KIMODO)


def test_a_download_with_the_wrong_hash_is_not_kept(hub):
    key = next(key for key in hub.files if key[0].endswith("v1.1") and key[2] == "model.safetensors")
    good, hub.files[key] = hub.files[key], hub.files[key][::-1]
    with pytest.raises(MocaraError, match=r"model\.safetensors from nvidia/.* has the wrong SHA-256"):
        store.download(KIMODO)
    assert not store.is_installed(KIMODO)
    hub.files[key] = good
    store.download(KIMODO)
    assert store.locate_model(KIMODO).verified


def test_progress_can_cancel_a_download(hub):
    class CancelledError(Exception):
        pass

    def cancel(fraction):
        raise CancelledError

    with pytest.raises(CancelledError):
        store.download(KIMODO, cancel)
    assert len(hub.downloads()) == 1


def test_llama_may_come_from_another_repository(hub, monkeypatch):
    hub.refusals[LLAMA] = 403
    hub.files |= {("mirror/llama", "main", key[2]): data for key, data in hub.files.items() if key[0] == LLAMA}
    monkeypatch.setenv("MOCARA_LLAMA_SOURCE", "mirror/llama")
    store.download(KIMODO)
    assert store.locate_encoder("llm2vec").verified and store.default_model() == KIMODO


def test_llama_may_come_from_a_folder_with_the_same_hashes(hub, tmp_path, monkeypatch):
    hub.refusals[LLAMA] = 403
    monkeypatch.setenv("MOCARA_LLAMA_SOURCE", str(tmp_path / "llama"))
    with pytest.raises(InputError, match="Set it to a folder or OWNER/REPO"):
        store.download(KIMODO)
    folder = shutil.copytree(TEXT_PARITY / "base", tmp_path / "llama")
    store.download(KIMODO)
    assert store.locate_encoder("llm2vec").folders["base"] == folder.resolve()
    flip_last_byte(folder / "config.json")
    with pytest.raises(InputError, match=r"config\.json has the wrong SHA-256.*MOCARA_LLAMA_SOURCE"):
        store.download(KIMODO)
    assert (folder / "config.json").exists()


def test_the_store_does_not_import_torch():
    script = "import sys; from mocara.engine import store; store.default_model(); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=Path(mocara.__file__).parents[1]).returncode == 0
