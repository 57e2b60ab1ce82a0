import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

import mocara
from mocara.engine import store
from mocara.engine.checkpoint import load_checkpoint
from mocara.engine.hub import download
from mocara.engine.text import open_encoder
from mocara.runtime.errors import InputError
from mocara.runtime.manifest import DRAFT, KIMODO, load_manifest
from mocara.runtime.model_files import mark_set_up
from tests.data_paths import PARITY, TEXT_PARITY
from tests.stand_in_hub import LLAMA, MIRROR_COMMIT


@pytest.fixture
def weights(hub):
    """Kimodo is installed, and this is its largest file."""
    download(KIMODO)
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
    download(name)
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


def test_a_model_that_is_not_installed_says_how_to_get_it(hub):
    for locate, name in ((store.locate_model, KIMODO), (store.locate_encoder, "llm2vec")):
        with pytest.raises(InputError, match=f"not installed. Run `mocara setup --model {KIMODO}`"):
            locate(name)
    assert hub.requests == []


@pytest.mark.parametrize("name", ["Kimodo", "", "~nobody-at-all/model", "x" * 5000, "a\0b"], ids=range(5))
def test_an_unknown_name_lists_the_known_ones(hub, name):
    for action in (store.locate_model, download):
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
        download(KIMODO)
    assert store.default_model() == DRAFT
    hub.files[last_shard] = held_back
    download(KIMODO)
    assert store.default_model() == KIMODO
    monkeypatch.setenv("MOCARA_MODEL", DRAFT)
    assert store.default_model() == DRAFT


@pytest.mark.parametrize("damage", [flip_last_byte, lambda path: path.write_bytes(b""), Path.unlink])
def test_a_damaged_kimodo_stays_the_default_is_named_and_is_repaired(hub, weights, damage):
    damage(weights)
    assert store.default_model() == KIMODO
    with pytest.raises(InputError, match=rf"model\.safetensors .* `mocara setup --model {KIMODO}`"):
        store.locate_model(KIMODO)
    download(KIMODO)
    assert store.locate_model(KIMODO).verified
    assert set(hub.downloads()) <= {"model.safetensors"}


def test_a_later_kimodo_is_the_default_when_it_is_the_only_one(hub):
    download("Kimodo-SOMA-RP-v1.2")
    assert store.default_model() == "Kimodo-SOMA-RP-v1.2"


def test_a_kimodo_that_setup_installed_stays_the_default_when_its_disk_is_gone(weights):
    mark_set_up(load_manifest().models[KIMODO])
    shutil.rmtree(weights.parents[2])
    assert store.default_model() == KIMODO
    with pytest.raises(InputError, match="not installed"):
        store.locate_model(KIMODO)


def test_removing_kimodo_altogether_brings_the_draft_back(weights):
    shutil.rmtree(weights.parents[2])
    assert store.default_model() == DRAFT


def test_llama_may_come_from_another_repository(hub, monkeypatch):
    hub.refusals[LLAMA] = 403
    hub.files |= {("mirror/llama", MIRROR_COMMIT, key[2]): data for key, data in hub.files.items() if key[0] == LLAMA}
    monkeypatch.setenv("MOCARA_LLAMA_SOURCE", "mirror/llama")
    download(KIMODO)
    assert store.locate_encoder("llm2vec").verified and store.default_model() == KIMODO


def test_llama_may_come_from_a_folder_with_the_same_hashes(hub, tmp_path, monkeypatch):
    hub.refusals[LLAMA] = 403
    monkeypatch.setenv("MOCARA_LLAMA_SOURCE", str(tmp_path / "llama"))
    with pytest.raises(InputError, match="Set it to a folder or OWNER/REPO"):
        download(KIMODO)
    folder = shutil.copytree(TEXT_PARITY / "base", tmp_path / "llama")
    download(KIMODO)
    assert store.locate_encoder("llm2vec").folders["base"] == folder.resolve()
    flip_last_byte(folder / "config.json")
    with pytest.raises(InputError, match=r"config\.json has the wrong SHA-256.*MOCARA_LLAMA_SOURCE"):
        download(KIMODO)
    assert (folder / "config.json").exists()


def test_the_store_does_not_import_torch():
    script = "import sys; from mocara.engine import store; store.default_model(); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=Path(mocara.__file__).parents[1]).returncode == 0
