import shutil

import numpy as np
import pytest
import torch
import yaml
from safetensors.torch import load_file, save_file

from devtools.random_models import write_random_checkpoint
from mocara.engine.checkpoint import load_checkpoint, save_checkpoint
from mocara.engine.plan import Plan, Segment
from mocara.engine.sampler import Sampler
from mocara.engine.sequence import sample_features
from mocara.runtime.errors import InputError
from tests.data_paths import PARITY

CPU = torch.device("cpu")


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(PARITY / "checkpoint", tmp_path / "ein Modell é")


def take(folder):
    plan = Plan([Segment(np.ones(4096, np.float32), 6)], steps=2)
    return sample_features(Sampler(load_checkpoint(folder, CPU).denoiser), plan, seed=0)


def rewrite_weights(folder, change, **options):
    tensors = change(load_file(PARITY / "checkpoint" / "model.safetensors"))
    save_file(tensors, folder / "model.safetensors", **options)


def edit_config(folder, old, new):
    config = folder / "config.yaml"
    config.write_text(config.read_text().replace(old, new))


def without_prefix(tensors):
    return {name.removeprefix("denoiser.backbone."): tensor for name, tensor in tensors.items()}


def test_the_real_size_loads_and_runs_in_both_published_layouts(tmp_path):
    v11, v12 = tmp_path / "v1.1", tmp_path / "v1.2"
    try:
        write_random_checkpoint(v11)
        shutil.copytree(v11, v12, ignore=shutil.ignore_patterns("*.safetensors"))
        save_file(without_prefix(load_file(v11 / "model.safetensors")), v12 / "model.safetensors", {"format": "pt"})
        # NVIDIA's file sizes to the byte, which takes all 408 names and shapes being right.
        assert (v11 / "model.safetensors").stat().st_size == 1_133_185_036
        assert (v12 / "model.safetensors").stat().st_size == 1_133_177_724
        np.testing.assert_array_equal(take(v11), take(v12))
    finally:
        shutil.rmtree(tmp_path, ignore_errors=True)


def test_key_order_and_windows_line_ends_in_the_config_do_not_matter(folder):
    config = folder / "config.yaml"
    config.write_text(yaml.safe_dump(yaml.safe_load(config.read_text())), encoding="utf-8-sig", newline="\r\n")
    np.testing.assert_array_equal(take(folder), take(PARITY / "checkpoint"))


def test_a_saved_checkpoint_gives_the_same_take(tmp_path):
    save_checkpoint(load_checkpoint(PARITY / "checkpoint", CPU), tmp_path)
    assert load_checkpoint(tmp_path, CPU).text_encoder == "llm2vec"
    np.testing.assert_array_equal(take(tmp_path), take(PARITY / "checkpoint"))


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        (lambda folder: (folder / "stats/motion/body/std.npy").unlink(), "lacks stats/motion/body/std.npy"),
        (lambda folder: np.save(folder / "stats/motion/body/mean.npy", np.zeros(3)), "mean.npy should hold 364"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"version https://git-lfs"), "is damaged"),
        (lambda folder: rewrite_weights(folder, lambda tensors: dict(list(tensors.items())[1:])), "missing"),
        (lambda folder: edit_config(folder, "ff_size: 64", "ff_size: 128"), "linear1"),
        (lambda folder: edit_config(folder, "num_heads: 4", "num_heads: 5"), "num_heads"),
        (lambda folder: edit_config(folder, "KimodoMotionRep", "ArdyMotionRep"), "motion_rep._target_"),
        (lambda folder: edit_config(folder, "SOMASkeleton30", "SMPLXSkeleton22"), "skeleton._target_"),
        (lambda folder: edit_config(folder, "denoiser:", "denoiser: ["), "not valid YAML"),
    ],
)
def test_a_broken_or_foreign_checkpoint_is_refused_by_name(folder, damage, named):
    damage(folder)
    with pytest.raises(InputError, match=named):
        load_checkpoint(folder, CPU)
