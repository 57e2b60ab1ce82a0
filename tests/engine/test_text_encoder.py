"""What every encoder shares: the cache, progress and settings."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch

import mocara
from mocara.engine.text import open_encoder
from mocara.engine.text.cache import EmbeddingCache
from mocara.engine.text.llm2vec import Llm2Vec
from mocara.runtime.errors import InputError
from tests.data_paths import TEXT_PARITY


def tiny(folder=TEXT_PARITY, device="cpu"):
    return open_encoder(str(folder), torch.device(device))


@pytest.fixture(autouse=True)
def entries(tmp_path, monkeypatch):
    monkeypatch.setenv("MOCARA_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache" / "embeddings"


@pytest.fixture
def passes(monkeypatch):
    """The texts of each call that reached the network."""
    calls, embed = [], Llm2Vec.embed
    monkeypatch.setattr(Llm2Vec, "embed", lambda self, texts, report: calls.append(texts) or embed(self, texts, report))
    return calls


def test_only_new_prompts_are_encoded_once_each_and_together(passes):
    first = tiny().encode(["Jump.", "", "Run.", "Jump."])
    second = tiny().encode(["Sit.", "Run.", "Wave.", "Jump."])
    assert passes == [["Jump.", "Run."], ["Sit.", "Wave."]]
    np.testing.assert_array_equal(first[[3, 2, 0]], second[[3, 1, 3]])


def test_no_text_needs_no_network(passes):
    assert tiny().encode([]).shape == (0, 64)
    np.testing.assert_array_equal(tiny().encode(["", ""]), np.zeros((2, 64)))
    assert passes == []


def test_the_cache_tells_precisions_and_weights_apart(passes, tmp_path, monkeypatch):
    folder = shutil.copytree(TEXT_PARITY, tmp_path / "copy", copy_function=shutil.copyfile)
    original = tiny().encode(["Jump."])
    tiny(folder).encode(["Jump."])
    assert len(passes) == 1
    (folder / "mntp/adapter_model.safetensors").unlink()
    shutil.copy(folder / "supervised/adapter_model.safetensors", folder / "mntp")
    assert not np.allclose(tiny(folder).encode(["Jump."]), original)
    monkeypatch.setenv("TEXT_ENCODER_FP32", "0")
    assert not np.array_equal(tiny().encode(["Jump."]), original)


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-4], lambda data: data[:-4] + b"oops"])
def test_a_damaged_entry_is_computed_again_and_mended(entries, passes, damage):
    expected = tiny().encode(["Jump."])
    (entry,) = entries.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    for _ in range(2):
        np.testing.assert_array_equal(tiny().encode(["Jump."]), expected)
    assert len(passes) == 2


def test_a_cache_that_cannot_be_written_does_not_stop_encoding(entries):
    entries.parent.write_text("a file in the way")
    assert tiny().encode(["Jump."]).any()


def test_a_reader_never_sees_half_of_a_rewritten_entry():
    def write_then_read(value):
        cache = EmbeddingCache("digest", "float32")
        cache.put("Jump.", np.full(4096, value, np.float32))
        return cache.get("Jump.")

    with ThreadPoolExecutor(4) as pool:
        seen = [vector for vector in pool.map(write_then_read, range(100)) if vector is not None]
    assert seen and all(vector.shape == (4096,) and np.ptp(vector) == 0 for vector in seen)


def test_another_process_reads_the_cache_without_importing_transformers():
    expected = tiny().encode(["Jump."])
    script = (
        "import sys, torch; from mocara.engine.text import open_encoder;"
        "print(open_encoder(sys.argv[1], torch.device('cpu')).encode(['Jump.']).tobytes().hex());"
        "sys.exit('transformers' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", script, TEXT_PARITY], cwd=Path(mocara.__file__).parents[1])
    assert output.decode().strip() == expected.tobytes().hex()


def test_progress_can_cancel_and_the_encoder_still_works(entries):
    def cancel_half_way(fraction):
        if fraction >= 0.5:
            raise TimeoutError

    encoder, progress = tiny(), []
    with pytest.raises(TimeoutError):
        encoder.encode(["Jump."], cancel_half_way)
    assert not entries.exists()
    assert encoder.encode(["Jump."], progress.append).any()
    assert progress == [0, 0.25, 0.5, 0.75, 1]


def test_half_of_a_surrogate_pair_is_refused():
    with pytest.raises(InputError, match="broken character"):
        tiny().encode(["Dance \ud83d."])


@pytest.mark.parametrize(
    ("value", "precision"),
    [*((off, "bfloat16") for off in ("0", "false", "No", "OFF ")), *((on, "float32") for on in ("", "1", "yes"))],
)
def test_the_precision_is_float32_unless_turned_off(monkeypatch, value, precision):
    monkeypatch.setenv("TEXT_ENCODER_FP32", value)
    assert tiny().precision == precision


def test_the_environment_can_move_the_encoder_off_the_gpu(monkeypatch):
    monkeypatch.setenv("TEXT_ENCODER_DEVICE", "CPU")
    encoder = tiny(device="cuda")
    assert encoder.device.type == "cpu" and encoder.encode(["Jump."]).any()


@pytest.mark.parametrize("name", ["gpu", "cuda:99"])
def test_a_device_that_is_not_there_is_refused(monkeypatch, name):
    monkeypatch.setenv("TEXT_ENCODER_DEVICE", name)
    with pytest.raises(InputError, match=r"TEXT_ENCODER_DEVICE .* choose from cpu"):
        tiny()
