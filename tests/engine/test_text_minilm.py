"""The real all-MiniLM-L6-v2, by name. The first run downloads it (91 MB)."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from transformers import BertModel, BertTokenizer

import mocara
from mocara.engine.text import open_encoder
from mocara.runtime.errors import InputError

NAME = "all-MiniLM-L6-v2"
PROMPTS = [
    "A person walks forward.",
    "Someone strolls ahead.",
    "A person sits down and ties their shoe.",
    "Une danseuse élégante tourne 💃 一个人.",
    "A person waves [SEP] and stops [MASK].",
    "A person jumps, then rolls. " * 60,
]


@pytest.fixture
def encoder(tmp_path, monkeypatch):
    monkeypatch.setenv("MOCARA_CACHE_DIR", str(tmp_path / "cache"))
    return open_encoder(NAME, torch.device("cuda"))


def test_it_is_verified_and_stays_on_the_cpu(encoder):
    assert (encoder.files.name, encoder.files.verified) == (NAME, True)
    assert (encoder.width, encoder.precision, encoder.device.type) == (384, "float32", "cpu")


def test_a_batch_matches_transformers_bert_on_each_prompt_alone(encoder):
    folder = encoder.files.folders["encoder"]
    model, tokenizer = BertModel.from_pretrained(folder), BertTokenizer.from_pretrained(folder)
    for prompt, vector in zip(PROMPTS, encoder.encode(PROMPTS), strict=True):
        tokens = tokenizer(prompt, truncation=True, max_length=256, split_special_tokens=True, return_tensors="pt")
        with torch.inference_mode():
            mean = model(**tokens).last_hidden_state[0].mean(0).numpy()
        assert np.linalg.norm(vector - mean / np.linalg.norm(mean)) <= 1e-5


def test_a_paraphrase_is_nearer_than_another_action(encoder):
    walk, stroll, sit = encoder.encode(PROMPTS[:3])
    assert walk @ stroll > walk @ sit + 0.1


def test_a_copy_in_a_folder_is_the_same_encoder_but_unverified(encoder, tmp_path):
    folder = shutil.copytree(encoder.files.folders["encoder"], tmp_path / "copy")
    copy = open_encoder(str(folder), torch.device("cpu"))
    assert (copy.files.verified, copy.files.digest) == (False, encoder.files.digest)
    (folder / "model.safetensors").write_bytes(b"cut")
    with pytest.raises(InputError, match=r"model\.safetensors"):
        open_encoder(str(folder), torch.device("cpu")).warm_up()


def test_first_use_fetches_it_silently_and_never_imports_transformers(tmp_path):
    script = (
        "import sys, torch; from mocara.engine.text import open_encoder;"
        f"assert open_encoder('{NAME}', torch.device('cpu')).encode(['Jump.']).any();"
        "sys.exit('transformers' in sys.modules)"
    )
    environment = os.environ | {"HF_HUB_CACHE": str(tmp_path / "hub"), "MOCARA_CACHE_DIR": str(tmp_path / "cache")}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=Path(mocara.__file__).parents[1], env=environment, capture_output=True
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    fetched = {path.name for path in tmp_path.glob("hub/models--*/snapshots/*/*")}
    assert fetched == {"config.json", "model.safetensors", "tokenizer.json"}
