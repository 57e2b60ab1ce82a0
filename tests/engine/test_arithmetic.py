"""The faster arithmetics, and the verification that admits them."""

import shutil
from dataclasses import replace
from functools import partial
from typing import get_args

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from mocara.authoring.request import ArithmeticName
from mocara.authoring.verdict import Trial, Verdict
from mocara.engine import verification
from mocara.engine.arithmetic import ARITHMETICS, Arithmetic, FusedEncoder, SplitLinear, converted
from mocara.engine.checkpoint import load_checkpoint
from mocara.engine.guidance import Guidance
from mocara.engine.model import MotionModel
from mocara.engine.plan import Plan, Segment
from mocara.engine.sampler import Sampler
from mocara.engine.sequence import sample_features
from mocara.engine.store import locate_model
from mocara.engine.text import open_encoder
from tests.data_paths import PARITY
from tests.devices import DEVICES
from tests.parity_cases import load_arrays

TEXT = load_arrays("text")["embeddings"][0]
PLAN = Plan([Segment(TEXT, 20), Segment(TEXT, 9)], steps=6)


def ignore(done):
    pass


@pytest.fixture
def all_faster(monkeypatch):
    """Has every arithmetic judged, in the order of the table, although none is faster on a CPU."""
    order = ["float32", *ARITHMETICS]
    monkeypatch.setattr(verification, "_seconds_per_step", lambda _, plan: 1 / (1 + order.index(plan.arithmetic)))


@pytest.fixture
def overflowing(tmp_path):
    """Weights whose feed-forward layers pass float16's range, as the real ones may."""
    folder = shutil.copytree(PARITY / "checkpoint", tmp_path / "model")
    tensors = load_file(PARITY / "checkpoint" / "model.safetensors")
    save_file({name: x * 1e6 if "linear1" in name else x for name, x in tensors.items()}, folder / "model.safetensors")
    return MotionModel(locate_model(str(folder)))


def test_requests_can_name_exactly_the_arithmetics_that_exist():
    assert list(get_args(ArithmeticName)) == ["float32", *ARITHMETICS]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("scale", [1.0, 1e20])
def test_split_products_have_sixteen_bits_at_any_size(device, scale):
    torch.manual_seed(0)
    linear, x = torch.nn.Linear(256, 64).requires_grad_(False).to(device), scale * torch.randn(2, 7, 256, device=device)
    exact = torch.nn.functional.linear(x.double(), linear.weight.double(), linear.bias.double())
    assert (SplitLinear(linear)(x) - exact).norm() / exact.norm() < 2**-16


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("name", "limit"), [("bfloat16-split", 1e-4), ("float16-mixed", 3e-3), ("float16", 1e-2)])
def test_each_arithmetic_is_near_float32_and_leaves_it_untouched(device, name, limit):
    sampler = Sampler(load_checkpoint(PARITY / "checkpoint", torch.device(device)).denoiser)
    exact = sample_features(sampler, PLAN, seed=1)
    assert 0 < np.abs(sample_features(sampler, replace(PLAN, arithmetic=name), seed=1) - exact).max() < limit
    np.testing.assert_array_equal(sample_features(sampler, PLAN, seed=1), exact)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("name", "steps"), [("bfloat16-split", 2), ("float16-mixed", 2), ("float16", 1)])
def test_the_last_steps_are_float32(device, name, steps):
    sampler = Sampler(load_checkpoint(PARITY / "checkpoint", torch.device(device)).denoiser)
    exact, fast = (
        sample_features(sampler, replace(PLAN, steps=steps, arithmetic=each), 1) for each in ("float32", name)
    )
    np.testing.assert_allclose(fast, exact, rtol=0, atol=1e-6)


def test_fusing_the_residuals_changes_nothing_but_rounding():
    denoiser = load_checkpoint(PARITY / "checkpoint", torch.device("cpu")).denoiser
    fused = converted(denoiser, Arithmetic(partial(FusedEncoder, dtype=torch.float32), torch.float32, float32_steps=0))
    exact, found = (sample_features(Sampler(each), PLAN, seed=1) for each in (denoiser, fused))
    np.testing.assert_allclose(found, exact, rtol=0, atol=2e-5)


def test_a_take_that_overflows_is_made_again_in_float32(overflowing):
    clip, used = overflowing.sample(replace(PLAN, arithmetic="float16"), 1, ignore)
    assert used == "float32"
    np.testing.assert_array_equal(clip.positions_m, overflowing.sample(PLAN, 1, ignore)[0].positions_m)


@pytest.mark.usefixtures("all_faster")
def test_float32_is_used_until_a_verdict_and_overflowing_weights_get_the_careful_arithmetic(overflowing, monkeypatch):
    monkeypatch.setattr("mocara.engine.model.try_arithmetics", partial(verification.try_arithmetics, steps=4))
    assert overflowing.verified_arithmetic == "float32"
    verdict = overflowing.verify(np.array([TEXT, -TEXT, 2 * TEXT]), ignore)
    assert [(trial.passed, trial.overflowed) for trial in verdict.trials] == [
        (True, False),
        (False, True),
        (False, True),
    ]
    assert MotionModel(overflowing.files).arithmetic_for(Guidance()) == "bfloat16-split"
    assert overflowing.arithmetic_for(Guidance(text_weight=7)) == "float32"
    assert MotionModel(locate_model(str(PARITY / "checkpoint"))).verified_arithmetic == "float32"


@pytest.mark.usefixtures("all_faster")
def test_verification_on_the_draft_model_rejects_plain_bfloat16_and_passes_a_careful_arithmetic(monkeypatch):
    bfloat16 = Arithmetic(partial(FusedEncoder, dtype=torch.bfloat16), torch.bfloat16, float32_steps=0)
    monkeypatch.setitem(ARITHMETICS, "float16", bfloat16)
    monkeypatch.delitem(ARITHMETICS, "float16-mixed")
    monkeypatch.setattr(verification, "_FRAMES", 40)
    cpu = torch.device("cpu")
    sampler = Sampler(load_checkpoint(locate_model("draft").folders["model"], cpu).denoiser)
    embeddings = open_encoder("all-MiniLM-L6-v2", cpu).encode(verification.PROMPTS[2:3])
    careful, plain = verification.try_arithmetics(sampler, embeddings, ignore, steps=10)
    assert careful.passed
    assert not plain.passed
    assert min(plain.skate_change, plain.jitter_change) > 0.1


@pytest.mark.parametrize(
    "fault",
    [
        {"joints_cm": 2.1},
        {"joints_cm": None},
        {"skate_change": 0.021},
        {"jitter_change": -0.021},
        {"pin_error_change": 0.03},
    ],
)
def test_the_fastest_arithmetic_within_every_limit_is_chosen(fault):
    def chosen(**last):
        good = Trial(arithmetic="float16-mixed", speed=2, joints_cm=1.9, skate_change=0.019)
        trials = [good, good.model_copy(update={"arithmetic": "float16", "speed": 3} | last)]
        return Verdict(model="m", device="d", trials=trials).arithmetic

    assert (chosen(), chosen(**fault)) == ("float16", "float16-mixed")
