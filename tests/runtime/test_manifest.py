import hashlib
import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mocara.runtime.errors import InputError
from mocara.runtime.manifest import DRAFT, KIMODO, PinnedFile, bundle_digest, fault_in, load_manifest
from mocara.runtime.paths import resources_dir

PACKAGED = resources_dir() / "manifest.json"


def pin(data):
    return PinnedFile(len(data), hashlib.sha256(data).hexdigest())


@pytest.fixture
def own_manifest(tmp_path, monkeypatch):
    monkeypatch.setenv("MOCARA_MODEL_MANIFEST", str(path := tmp_path / "manifest.json"))
    return path


@pytest.fixture
def hashings(monkeypatch):
    calls, file_digest = [], hashlib.file_digest
    monkeypatch.setattr(hashlib, "file_digest", lambda *arguments: calls.append(1) or file_digest(*arguments))
    return calls


def test_the_packaged_manifest_pairs_each_model_with_its_encoder():
    manifest = load_manifest()
    assert {name: model.encoder for name, model in manifest.models.items()} == {
        DRAFT: "all-MiniLM-L6-v2",
        KIMODO: "llm2vec",
        "Kimodo-SOMA-RP-v1.2": "llm2vec",
    }
    assert round(manifest.encoders["llm2vec"].bytes / 1e9, 1) == 16.4
    assert round(manifest.models[KIMODO].bytes / 1e9, 2) == 1.13


def test_every_source_has_a_licence_and_no_code_or_pickle():
    manifest = load_manifest()
    for bundle in [*manifest.models.values(), *manifest.encoders.values()]:
        for source in bundle.sources.values():
            assert source.licence and source.licence_url.startswith("https://")
            assert all(name.endswith((".json", ".yaml", ".safetensors", ".npy")) for name in source.files)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_another_manifest_is_read_as_windows_saves_it(own_manifest, encoding):
    own_manifest.write_text(PACKAGED.read_text().replace("v1.2", "v9"), encoding, newline="\r\n")
    assert "Kimodo-SOMA-RP-v9" in load_manifest().models


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 2', "version 2"),
        ('"version": 1', '"version": ', "line 2"),
        ('"encoders"', '"coders"', "lacks 'encoders'"),
        ('"encoder": "llm2vec"', '"encoder": "clip"', "an encoder from"),
        ("6c9233af1180b8151e3c4703477104af5dce9dd5", "main", "revision of 40"),
        ('"905664ad', '"zz5664ad', "SHA-256"),
        ('"bytes": 675', '"bytes": "675"', "number of bytes"),
        ('"config.yaml"', '"../config.yaml"', "outside its folder"),
        ('"config.yaml"', '"C:config.yaml"', "outside its folder"),
        ('"licence_url"', '"license_url"', "license_url"),
    ],
)
def test_a_bad_manifest_is_refused_with_its_cause(own_manifest, old, new, cause):
    own_manifest.write_text(PACKAGED.read_text().replace(old, new))
    with pytest.raises(InputError, match=cause) as refusal:
        load_manifest()
    assert str(own_manifest) in str(refusal.value)


@pytest.mark.parametrize("tree", [None, [], {"version": 1, "models": 3, "encoders": {}}])
def test_other_json_is_not_a_manifest(own_manifest, tree):
    own_manifest.write_text(json.dumps(tree))
    with pytest.raises(InputError, match="MOCARA_MODEL_MANIFEST"):
        load_manifest()


def test_a_missing_manifest_does_not_fall_back_to_the_packaged_one(own_manifest):
    with pytest.raises(InputError, match="MOCARA_MODEL_MANIFEST"):
        load_manifest()


def test_a_fault_says_how_the_file_differs(tmp_path):
    path = tmp_path / "weights"
    assert fault_in(path, pin(b"good")) == "is missing"
    path.write_bytes(b"good")
    assert fault_in(path, pin(b"good")) is None
    assert fault_in(path, pin(b"better")) == "has 4 bytes, not 6"
    assert fault_in(path, pin(b"best")) == "has the wrong SHA-256"


def test_an_unchanged_file_is_hashed_once(tmp_path, hashings):
    (path := tmp_path / "weights").write_bytes(b"good")
    assert [fault_in(path, pin(b"good")) for _ in range(3)] == [None] * 3
    assert len(hashings) == 1


def test_a_rewritten_file_is_hashed_again(tmp_path):
    (path := tmp_path / "weights").write_bytes(b"good")
    os.utime(path, (1e9, 1e9))
    assert fault_in(path, pin(b"good")) is None
    path.write_bytes(b"evil")
    assert fault_in(path, pin(b"good")) == "has the wrong SHA-256"


def test_a_file_swapped_for_one_of_the_same_size_and_age_is_hashed_again(tmp_path):
    for name in ("good", "evil"):
        (tmp_path / name).write_text(name)
        os.utime(tmp_path / name, (1e9, 1e9))
    assert fault_in(tmp_path / "good", pin(b"good")) is None
    (tmp_path / "evil").replace(tmp_path / "good")
    assert fault_in(tmp_path / "good", pin(b"good")) == "has the wrong SHA-256"


def test_verifying_survives_a_damaged_or_unwritable_cache(tmp_path, monkeypatch):
    (path := tmp_path / "weights").write_bytes(b"good")
    monkeypatch.setenv("MOCARA_CACHE_DIR", str(tmp_path / "cache"))
    fault_in(path, pin(b"good"))
    (memo,) = (tmp_path / "cache" / "hashes").iterdir()
    memo.write_bytes(memo.read_bytes()[:-5])
    assert fault_in(path, pin(b"good")) is None
    monkeypatch.setenv("MOCARA_CACHE_DIR", str(path))
    assert fault_in(path, pin(b"good")) is None


@given(st.dictionaries(st.text("abc/", min_size=1), st.binary().map(lambda data: pin(data).sha256), min_size=1))
def test_a_bundles_digest_depends_on_every_name_and_hash_but_not_their_order(hashes):
    digest, name = bundle_digest(hashes), next(iter(hashes))
    assert bundle_digest(dict(reversed(hashes.items()))) == digest
    assert bundle_digest(hashes | {name: "0" * 64}) != digest
    assert bundle_digest({key + "x" * (key == name): value for key, value in hashes.items()}) != digest
