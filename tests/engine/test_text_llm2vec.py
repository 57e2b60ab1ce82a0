import json
import shutil

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file

from mocara.authoring.prompts import clean_prompt
from mocara.engine.text import llama, llm2vec, open_encoder, weight_stream
from mocara.engine.text.batches import padded_batches
from mocara.runtime.errors import InputError
from tests.data_paths import TEXT_PARITY
from tests.devices import DEVICES, needs_gpu

CASES = json.loads((TEXT_PARITY / "cases.json").read_bytes())
TEXTS = [case["text"] for case in CASES]
EXPECTED = {name: tensor.numpy() for name, tensor in load_file(TEXT_PARITY / "expected.safetensors").items()}
CPU = torch.device("cpu")
ADAPTER = "supervised/adapter_model.safetensors"
FACTOR = "base_model.model.layers.3.mlp.up_proj.lora_B.weight"


@pytest.fixture(params=DEVICES)
def device(request):
    return torch.device(request.param)


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MOCARA_CACHE_DIR", str(tmp_path / "cache"))


def network(device=CPU, dtype=torch.float32):
    return llm2vec.Llm2Vec(TEXT_PARITY / "base", TEXT_PARITY / "mntp", TEXT_PARITY / "supervised", device, dtype)


def embed(texts, *settings):
    return network(*settings).embed(texts, lambda fraction: None)


def record_reads(monkeypatch):
    pieces, read = [], weight_stream._read_piece
    monkeypatch.setattr(weight_stream, "_read_piece", lambda *piece: pieces.append(piece[:2]) or read(*piece))
    return pieces


def worst_error(got, expected):
    return np.max(np.linalg.norm(got - expected, axis=-1) / np.linalg.norm(expected, axis=-1))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_tokens_match_the_reference(case):
    assert network().tokenize(case["text"]) == llm2vec.Tokens(case["input_ids"], case["pooled_tokens"])


@pytest.mark.parametrize("row", range(len(CASES)), ids=[case["name"] for case in CASES])
def test_one_text_matches_the_reference(row, device):
    assert worst_error(embed([TEXTS[row]], device), EXPECTED["float32"][row]) <= 1e-4


def test_a_padded_batch_matches_the_reference(device):
    assert worst_error(embed(TEXTS, device), EXPECTED["float32"]) <= 1e-4


def test_cleaned_prompts_match_the_reference_and_an_empty_one_is_zeros(device):
    encoder = open_encoder(str(TEXT_PARITY), device)
    vectors = encoder.encode([clean_prompt(text) for text in TEXTS])
    assert (encoder.width, encoder.precision, encoder.device, vectors.dtype) == (64, "float32", device, np.float32)
    assert worst_error(vectors[:-1], EXPECTED["float32_sanitized"][:-1]) <= 1e-4
    assert TEXTS[-1] == "" and not vectors[-1].any()


def test_bfloat16_is_near_the_reference_and_does_not_depend_on_the_batch(device):
    together = embed(TEXTS, device, torch.bfloat16)
    assert 1e-4 < worst_error(together, EXPECTED["float32"]) <= 5e-2
    np.testing.assert_array_equal(together, [embed([text], device, torch.bfloat16)[0] for text in TEXTS])


def test_no_file_is_mapped_as_storage_which_windows_counts_as_memory_in_use(monkeypatch):
    monkeypatch.setattr(torch.UntypedStorage, "from_file", lambda *_, **__: pytest.fail("a file was mapped"))
    assert np.isfinite(embed(["A person waves"])).all()


def test_each_weight_is_read_once_for_all_prompts(monkeypatch):
    pieces = record_reads(monkeypatch)
    embed(TEXTS * 5)
    assert len(pieces) == len(set(pieces)) == 4 * (9 + 7 * 2 * 2)


def test_small_pieces_of_reading_and_converting_give_the_same_vectors(monkeypatch, device):
    monkeypatch.setattr(weight_stream, "_PIECE_BYTES", 1000)
    monkeypatch.setitem(llama._CONVERTED_NUMBERS, device.type, 1000)
    assert worst_error(embed(TEXTS, device), EXPECTED["float32"]) <= 1e-4


@needs_gpu
@pytest.mark.parametrize(("resident_bytes", "layers_read"), [(250_000, 2), (10**9, 0)])
def test_resident_layers_are_not_read_again_and_change_nothing(monkeypatch, resident_bytes, layers_read):
    cuda, roles = torch.device("cuda"), (TEXT_PARITY / role for role in ("base", "mntp", "supervised"))
    streamed, keeping = embed(TEXTS, cuda), llm2vec.Llm2Vec(*roles, cuda, torch.float32, resident_bytes)
    np.testing.assert_array_equal(keeping.embed(TEXTS, lambda _: None), streamed)
    pieces = record_reads(monkeypatch)
    np.testing.assert_array_equal(keeping.embed(TEXTS, lambda _: None), streamed)
    assert len(pieces) == layers_read * (9 + 7 * 2 * 2)


def test_more_text_than_one_pass_holds_gives_the_same_vectors(monkeypatch):
    monkeypatch.setattr(llm2vec, "_PASS_TOKENS", 200)
    progress = []
    assert worst_error(network().embed(TEXTS, progress.append), EXPECTED["float32"]) <= 1e-4
    assert progress == sorted(progress) and progress[0] == 0 and 0.9 < progress[-1] < 1


@given(st.lists(st.lists(st.integers(0, 9), min_size=1, max_size=12), max_size=12), st.integers(1, 40))
def test_batches_hold_every_sequence_once_within_their_bound(sequences, most_tokens):
    found = []
    for batch in padded_batches(sequences, most_tokens):
        assert batch.ids.numel() <= most_tokens or len(batch.rows) == 1
        found += [(row, ids[real].tolist()) for row, ids, real in zip(batch.rows, batch.ids, batch.real, strict=True)]
    assert sorted(found) == list(enumerate(sequences))


def test_text_that_would_be_shortened_to_nothing_is_refused():
    with pytest.raises(InputError, match="over 400 tokens"):
        embed(["一个人向前走" * 600])


def edit_json(**changes):
    return lambda path: path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


def edit_tensors(change):
    return lambda path: save_file(change({name: tensor.clone() for name, tensor in load_file(path).items()}), path)


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-40])


@pytest.fixture
def own_copy(tmp_path):
    return shutil.copytree(TEXT_PARITY, tmp_path / "encoder é", copy_function=shutil.copyfile)


@pytest.mark.parametrize(
    "name",
    [
        "base/config.json",
        "base/model.safetensors.index.json",
        "base/model-00003-of-00004.safetensors",
        "mntp/tokenizer.json",
        "mntp/adapter_config.json",
        ADAPTER,
    ],
)
@pytest.mark.parametrize("damage", [cut_short, lambda path: path.unlink()], ids=["cut", "missing"])
def test_a_broken_file_is_named(own_copy, name, damage):
    damage(own_copy / name)
    with pytest.raises(InputError) as refusal:
        open_encoder(str(own_copy), CPU).warm_up()
    assert str(own_copy / name) in str(refusal.value) and "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        (ADAPTER, edit_tensors(lambda all_: {k: v for k, v in all_.items() if k != FACTOR}), f"lacks '{FACTOR}'"),
        (ADAPTER, edit_tensors(lambda all_: all_ | {"lm_head.lora_A": torch.ones(1)}), "would go unused"),
        (ADAPTER, edit_tensors(lambda all_: {f"model.{k}": v for k, v in all_.items()}), "lacks"),
        (ADAPTER, edit_tensors(lambda all_: all_ | {FACTOR: all_[FACTOR].to(torch.int8)}), "quantised"),
        (ADAPTER, edit_tensors(lambda all_: all_ | {FACTOR: all_[FACTOR] * torch.nan}), "not finite"),
        ("mntp/adapter_config.json", edit_json(r=8), "shape"),
        ("mntp/adapter_config.json", edit_json(use_rslora=True), "plain LoRA"),
        ("base/config.json", edit_json(num_hidden_layers=3), "no place for model.layers.3"),
        ("base/config.json", edit_json(model_type="mistral"), "not 'llama'"),
        ("base/config.json", edit_json(vocab_size=100), "more than the model's 100 tokens"),
    ],
)
def test_files_that_would_give_a_wrong_vector_are_refused(own_copy, name, damage, cause):
    damage(own_copy / name)
    with pytest.raises(InputError, match=cause):
        open_encoder(str(own_copy), CPU).encode(["Jump."])
