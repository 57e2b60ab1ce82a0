"""From a typed prompt to a saved animation, through the real worker."""

import json

import numpy as np
import pytest

from mocara.motion.formats import read_clip
from mocara.runtime.client import WorkerClient, WorkerUnreachableError
from mocara.runtime.launcher import find_worker, pid_file
from tests.editor.stories import GENERATED, MANNY, direction_errors_deg, problems
from tests.simulated_editor.characters import played
from tests.simulated_editor.process import VERSIONS


@pytest.fixture
def tiny_model(tmp_path, monkeypatch):
    """An untrained network, which is quick and is not the draft."""
    import torch

    from mocara.engine.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
    from mocara.engine.config import DenoiserConfig
    from mocara.engine.denoiser import Denoiser
    from tests.data_paths import PARITY

    parity = load_checkpoint(PARITY / "checkpoint", torch.device("cpu")).denoiser
    config = DenoiserConfig(width=16, feed_forward_width=16, layers=1, heads=2, text_width=384, text_slots=2)
    denoiser = Denoiser(config, parity.frame_statistics, parity.local_root_statistics)
    for parameter in denoiser.parameters():
        torch.nn.init.normal_(parameter, std=0.2, generator=torch.Generator().manual_seed(parameter.numel()))
    save_checkpoint(Checkpoint(denoiser, "all-MiniLM-L6-v2"), tmp_path / "tiny")
    monkeypatch.setenv("MOCARA_MODEL", str(tmp_path / "tiny"))


def records(folder):
    return [json.loads(path.read_bytes()) for path in folder.glob("mocara_*.json")]


def test_the_editor_starts_one_worker_and_stops_it_when_it_closes(set_up_machine, tiny_model, open_editor):
    editor = open_editor()
    editor.console('py Mocara.Generate("Eine Person winkt, 舞 {0} 100%", seconds=0.4, seed=7)')
    editor.console('py Mocara.Generate("A person bows", 0.2, in_place=True)')
    editor.run_until_idle()
    assert editor.logged("error") == []
    assert editor.logged().count("Mocara: Starting the worker") == 1

    takes = editor.project_dir / "Saved" / "Kimodo"
    bow, wave = sorted(records(takes), key=lambda record: record["frame_count"])
    assert (wave["prompt"], wave["request"]["seed"]) == ("Eine Person winkt, 舞 {0} 100%", 7)
    for record, keys in [(bow, 6), (wave, 12)]:
        result = editor.content.find(f"{GENERATED}/AS_Kimodo_{record['job_id']}_C01_SKM_Manny")
        assert editor.content.is_saved(result) and editor.unreal.AnimationLibrary.get_num_keys(result) == keys
        assert editor.unreal.EditorAssetLibrary.get_metadata_tag(result, "Mocara.Prompt") == record["prompt"]
        assert record["request"]["in_place"] == (record is bow) != result.get_editor_property("enable_root_motion")
        assert f"with seed {record['request']['seed']} and the model tiny." in "".join(editor.logged())

    worker = find_worker(takes)
    editor.restart()
    assert not pid_file(takes).exists()
    with pytest.raises(WorkerUnreachableError):
        WorkerClient(worker.port, worker.secret).health()


@pytest.mark.parametrize("version", VERSIONS)
def test_a_prompt_becomes_a_mannequin_that_walks(draft_takes, set_up_machine, open_editor, version):
    editor, seed = open_editor(version), VERSIONS.index(version)
    editor.console(f'py Mocara.Generate("A person walks forward", seed={seed})')
    editor.run_until_idle()
    assert problems(editor) == []
    assert any(f"seed {seed} and the built-in draft model" in line for line in editor.logged())

    editor.restart()
    assert find_worker(draft_takes), "a worker that the editor did not start keeps running"
    job = max(records(draft_takes), key=lambda record: record["created_utc"])["job_id"]
    result, mesh = editor.content.find(f"{GENERATED}/AS_Kimodo_{job}_C01_SKM_Manny"), editor.content.find(MANNY)
    assert max(direction_errors_deg(read_clip(draft_takes / f"mocara_{job}_c01.bvh"), result, mesh).values()) < 8
    positions_cm = played(result, mesh)
    assert positions_cm["root"][-1, 1] > 100, "the mannequin faces +Y"
    assert np.all(positions_cm["head"][:, 2] > 130)
