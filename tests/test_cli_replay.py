import json
import shutil

import numpy as np
import pytest

from mocara.runtime.launcher import WorkerOptions, open_worker
from tests.command_line import refusal, start_mocara
from tests.data_paths import PARITY
from tests.parity_cases import load_arrays, request_body

CHECKPOINT = PARITY / "checkpoint"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """The record of two cleaned candidates with three prompts and pins, made by a worker that has since ended."""
    folder = tmp_path_factory.mktemp("Tänze 舞")
    body = request_body("three_prompts_constrained") | {"candidate_count": 2, "diffusion_steps": 3, "cleanup": True}
    with open_worker(WorkerOptions(folder, str(CHECKPOINT), shared=False)) as worker:
        job = worker.run(
            "/generate", body | {"embeddings": load_arrays("three_prompts_constrained")["embeddings"].tolist()}
        )
    return folder / f"mocara_{job['job_id']}.json"


def replay(*arguments, cwd):
    process = start_mocara("replay", *arguments, "--json", cwd=cwd)
    out, err = process.communicate()
    assert process.returncode == 0, err
    return json.loads(out), err


def test_a_replay_is_a_new_take_with_the_same_bits(original, tmp_path):
    before = {path: path.read_bytes() for path in original.parent.iterdir()}
    again, said = replay(original, "--out", original.parent, cwd=tmp_path)
    assert {path: path.read_bytes() for path in before} == before
    assert original.name == f"mocara_{again['replay_of']}.json" != f"mocara_{again['job_id']}.json"
    for path in set(before) - {original}:
        assert path.with_name(path.name.replace(again["replay_of"], again["job_id"])).read_bytes() == before[path]
    assert said.count("bit for bit") == 4 and "differs" not in said.lower()


def test_one_candidate_is_repeated_from_the_record_alone(original, tmp_path):
    again, said = replay(shutil.copy(original, tmp_path), "--candidate", 2, cwd=tmp_path)
    [candidate] = again["candidates"]
    made = tmp_path / "mocara-takes" / candidate["files"]["npz"]
    assert made.read_bytes() == original.with_name(f"{original.stem}_c02.npz").read_bytes()
    assert said.count("not compared") == 2
    assert "from 1 to 2" in refusal("replay", original, "--candidate", 3, cwd=tmp_path)


def test_another_model_is_named_and_so_is_the_distance(original, tmp_path):
    mean = shutil.copytree(CHECKPOINT, tmp_path / "tuned") / "stats" / "motion" / "global_root" / "mean.npy"
    np.save(mean, np.load(mean) + 0.01)
    _, said = replay(original, "--model", "tuned", "--candidate", 1, cwd=tmp_path)
    assert "The model differs: it was checkpoint" in said and "is now tuned" in said
    assert "_c01.npz DIFFERS from its replay: joints are up to" in said
