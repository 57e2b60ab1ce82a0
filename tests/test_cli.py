import json
import re

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import load_file

from mocara.motion.formats import read_clip
from mocara.runtime.client import WorkerClient
from mocara.runtime.launcher import find_worker
from tests.command_line import mocara, refusal, start_mocara
from tests.data_paths import PARITY, TEXT_PARITY
from tests.parity_cases import assert_within, load_arrays, request_body

CHECKPOINT = PARITY / "checkpoint"


def test_a_typed_prompt_becomes_motion_and_a_picture_with_no_options(tmp_path):
    out = mocara("generate", "A person walks forward", "--seed", 1, "--preview", "gif", cwd=tmp_path)
    bvh, npz, gif, record = (tmp_path / line for line in out.splitlines())
    assert {bvh.parent, record.parent} == {tmp_path / "mocara-takes"}
    provenance = json.loads(record.read_bytes())
    assert (provenance["draft"], provenance["model"]["verified"]) == (True, True)
    assert provenance["request"]["diffusion_steps"] == 60
    assert provenance["text_encoder"]["name"] == "all-MiniLM-L6-v2"
    hips_m = read_clip(npz).root_positions_m
    assert len(hips_m) == 90
    assert hips_m[-1, 2] - hips_m[0, 2] > 1
    assert hips_m[:, 1].min() > 0.8
    assert Image.open(gif).n_frames > 10


def test_a_request_file_with_embeddings_matches_upstream_and_prints_only_the_record(tmp_path):
    expected = load_arrays("three_prompts_constrained")
    (tmp_path / "request.json").write_text(json.dumps(request_body("three_prompts_constrained")))
    np.save(tmp_path / "rows.npy", expected["embeddings"])
    options = [
        "--request",
        "request.json",
        "--model",
        CHECKPOINT,
        "--embeddings",
        "rows.npy",
        "--out",
        "né w",
        "--json",
    ]
    record = json.loads(mocara("generate", *options, cwd=tmp_path))
    clip = read_clip(tmp_path / "né w" / f"mocara_{record['job_id']}_c01.npz")
    assert_within(clip.positions_m, expected["posed_joints"], 5e-4)


def test_embed_writes_float32_rows_for_the_cleaned_prompts(tmp_path):
    cases = json.loads((TEXT_PARITY / "cases.json").read_bytes())
    expected = load_file(TEXT_PARITY / "expected.safetensors")["float32_sanitized"]
    mocara(
        "embed", "--encoder", TEXT_PARITY, "--out", "rows.npy", "--", *(case["text"] for case in cases), cwd=tmp_path
    )
    rows = np.load(tmp_path / "rows.npy")
    assert (rows.dtype, rows.shape) == (np.float32, expected.shape)
    for case, row, target in zip(cases, rows, expected, strict=True):
        if case["sanitized_text"]:
            assert np.linalg.norm(row - target) <= 1e-4 * np.linalg.norm(target)
        else:
            assert not row.any()
    assert [path.name for path in tmp_path.iterdir()] == ["rows.npy"]


def test_convert_replaces_its_output_and_keeps_the_motion(tmp_path):
    (tmp_path / "clip.npz").write_bytes(b"old")
    mocara("convert", PARITY / "cases" / "decode_seed_rest.bvh", "--out", "clip.npz", cwd=tmp_path)
    assert_within(read_clip(tmp_path / "clip.npz").positions_m, load_arrays("decode")["posed_joints_77"], 2e-5)


def test_generate_uses_the_worker_that_serve_keeps_warm(tmp_path):
    with start_mocara("serve", "--port", 0, "--model", "draft", cwd=tmp_path) as serve:
        try:
            assert [serve.stdout.readline() for _ in range(4)][-1].startswith("Ready: draft")
            assert "already runs" in refusal("serve", cwd=tmp_path)
            record = json.loads(mocara("generate", "wave", "bow", "--seconds", 1, "--steps", 2, "--json", cwd=tmp_path))
            found = find_worker(tmp_path / "mocara-takes")
            client = WorkerClient(found.port, found.secret)
            assert client.job(record["job_id"])["provenance"]["cleaned_prompts"] == ["Wave.", "Bow."]
            client.shutdown()
            assert serve.wait(60) == 0
        finally:
            serve.kill()


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["generate"], "prompt"),
        (["generate", "walk", "--seconds", "0"], "duration"),
        (["generate", "walk", "--seconds", "long"], "--seconds"),
        (["generate", "walk", "--sed", "1"], "--sed"),
        (["generate", "walk", "--preview", "mp4"], "preview"),
        (["generate", "--request", "absent.json"], "absent.json"),
        (["generate", "walk", "--embeddings", "kept.bvh"], "embeddings"),
        (["generate", "walk", "--model", "nonesuch"], "nonesuch.*draft"),
        (["generate", "walk", "--model", "Kimodo-SOMA-RP-v1.2"], "mocara setup"),
        (["generate", "walk", "--out", "kept.bvh"], "Cannot write to the folder"),
        (["embed", "walk", "--encoder", "absent", "--out", "rows.npy"], "absent"),
        (["embed", "walk", "--out", "kept.bvh"], r"\.npy"),
        (["convert", "absent.npz", "--out", "kept.bvh"], "absent.npz"),
        (["convert", "kept.bvh"], "--out"),
        (["replay", "absent.json"], "absent.json"),
        (["replay", "kept.bvh"], "not valid JSON"),
        (["dance"], "dance"),
    ],
)
def test_bad_input_exits_with_2_names_the_cause_and_changes_nothing(tmp_path, arguments, named):
    (tmp_path / "kept.bvh").write_bytes(b"the animator's work")
    assert re.search(named, refusal(*arguments, cwd=tmp_path))
    assert [(path.name, path.read_bytes()) for path in tmp_path.rglob("*") if path.is_file()] == [
        ("kept.bvh", b"the animator's work")
    ]
