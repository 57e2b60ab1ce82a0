"""The faster arithmetics, and the verification that admits them."""

import shutil
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import get_args
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from mocara.authoring.request import ArithmeticName
from mocara.authoring.verdict import Trial, Verdict
from mocara.engine import features, verification
from mocara.engine.arithmetic import ARITHMETICS, Arithmetic, FusedEncoder, NarrowLinear, SplitLinear
from mocara.engine.checkpoint import load_checkpoint
from mocara.engine.guidance import Guidance
from mocara.engine.model import MotionModel
from mocara.engine.plan import Plan, Segment
from mocara.engine.sampler import Sampler
from mocara.engine.sequence import sample_features
from mocara.engine.step import overlapped_step
from mocara.engine.store import locate_model
from mocara.engine.text import open_encoder
from tests.data_paths import PARITY
from tests.devices import DEVICES, needs_gpu
from tests.parity_cases import load_arrays

TEXT = load_arrays("text")["embeddings"][0]
PLAN = Plan([Segment(TEXT, 20), Segment(TEXT, 9)], steps=6)


def load_sampler(arithmetic="float32", device="cpu", folder=PARITY / "checkpoint"):
    return Sampler(load_checkpoint(folder, torch.device(device)).denoiser, arithmetic)


def ignore(done):
    pass


@pytest.fixture
def all_faster(monkeypatch):
    """Has every arithmetic judged, in the order of the table, although none is faster on a CPU."""
    order = ["float32", *ARITHMETICS]
    monkeypatch.setattr(verification, "_seconds_per_step", lambda sampler, _: 1 / (1 + order.index(sampler.arithmetic)))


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
def test_a_careful_product_rounds_its_weight_and_keeps_twenty_bits_of_its_input(device):
    torch.manual_seed(0)
    linear, x = torch.nn.Linear(256, 64).requires_grad_(False).to(device), torch.randn(2, 7, 256, device=device)
    exact = torch.nn.functional.linear(x.double(), linear.weight.half().double(), linear.bias.double())
    assert (NarrowLinear(linear, torch.float16)(x) - exact).norm() / exact.norm() < 2**-20


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("name", "limit"), [("bfloat16-split", 1e-4), ("float16-mixed", 3e-3), ("float16", 1e-2)])
def test_each_arithmetic_is_near_float32_and_leaves_it_untouched(device, name, limit, monkeypatch):
    monkeypatch.setenv("MOCARA_DEVICE", device)
    exact, found = (sample_features(load_sampler(each, device), PLAN, seed=1) for each in ("float32", name))
    assert 0 < np.abs(found - exact).max() < limit
    model = MotionModel(locate_model(str(PARITY / "checkpoint")))
    rehearsal = model.rehearse()
    next(rehearsal, None)
    assert model.sample(replace(PLAN, arithmetic=name), 1, ignore)[1] == name
    assert list(rehearsal) == []
    np.testing.assert_array_equal(model.sample(PLAN, 1, ignore)[0].positions_m, features.decode(exact).positions_m)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("name", "steps"), [("float16-mixed", 2), ("float16", 1), ("float16-overlapped", 1)])
def test_the_last_steps_are_the_careful_networks(device, name, steps):
    sampler = load_sampler(name, device)
    exact, fast = (
        sample_features(each, replace(PLAN, steps=steps), 1) for each in (Sampler(sampler.denoiser), sampler)
    )
    np.testing.assert_allclose(fast, exact, rtol=0, atol=1e-6)


@pytest.mark.parametrize("name", ["float16-mixed", "float16"])
def test_the_layers_weights_are_held_once_and_in_half_the_room(name):
    def held_bytes(sampler):
        storages = {}
        for module in (*sampler.denoiser.modules(), *sampler._kinds["fast"].args[0].modules()):
            for value in (*module.parameters(), *vars(module).values(), *getattr(module, "weights", ())):
                if isinstance(value, torch.Tensor) and value.ndim == 2:
                    storages[value.untyped_storage().data_ptr()] = value.nbytes
        return sum(storages.values())

    folder = locate_model("draft").folders["model"]
    assert held_bytes(load_sampler(name, folder=folder)) < 0.65 * held_bytes(load_sampler(folder=folder))


@needs_gpu
def test_a_card_without_bfloat16_still_gets_the_split_product(monkeypatch):
    linear, x = torch.nn.Linear(16, 8).requires_grad_(False).cuda(), torch.randn(2, 7, 16, device="cuda")
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (7, 5))
    monkeypatch.setattr(torch, "mm", lambda *_, **__: pytest.fail("an RTX 20 card refuses this product"))
    torch.testing.assert_close(SplitLinear(linear)(x), linear(x), rtol=0, atol=1e-4)


def test_fusing_the_residuals_changes_nothing_but_rounding(monkeypatch):
    fused = partial(FusedEncoder, dtype=torch.float32)
    monkeypatch.setitem(ARITHMETICS, "float16", Arithmetic(lambda linear: linear, fused, torch.float32))
    exact, found = (sample_features(load_sampler(each), PLAN, seed=1) for each in ("float32", "float16"))
    np.testing.assert_allclose(found, exact, rtol=0, atol=2e-5)


@pytest.mark.parametrize("device", DEVICES)
def test_overlapping_changes_only_what_the_root_sees_of_the_body(device, monkeypatch):
    monkeypatch.setitem(ARITHMETICS, "float16-overlapped", Arithmetic(lambda linear: linear, overlaps=True))

    def gap(steps, root_sees_body):
        samplers = [load_sampler(each, device) for each in ("float32", "float16-overlapped")]
        for sampler in () if root_sees_body else samplers:
            sampler.denoiser.root_model.input_linear.weight[:, features.BODY] = 0
        exact, found = (sample_features(each, replace(PLAN, steps=steps), seed=1) for each in samplers)
        return np.abs(found - exact).max()

    assert gap(100, root_sees_body=False) < 1e-6 < gap(100, root_sees_body=True) < 1e-2
    assert gap(20, root_sees_body=True) == 0


@pytest.mark.parametrize("stage", ["predict_root", "predict_body"])
def test_an_overlapped_step_that_runs_out_of_memory_still_joins_its_streams(stage, monkeypatch):
    """Or the capture that it is in could not end. The streams are stand-ins."""

    class AsIfOnGpu(torch.Tensor):
        is_cuda = True

    sampler, main, beside = load_sampler(), Mock(), Mock()
    state = sampler._blank_state(6, pinned=False)
    monkeypatch.setattr("mocara.engine.step.own_stream", lambda _: beside)
    monkeypatch.setattr(torch.cuda, "current_stream", lambda: main)
    monkeypatch.setattr(torch.cuda, "stream", nullcontext)
    monkeypatch.setattr(sampler.denoiser, stage, Mock(side_effect=torch.OutOfMemoryError))

    with pytest.raises(torch.OutOfMemoryError):
        overlapped_step(sampler.denoiser, state._replace(noisy=state.noisy.as_subclass(AsIfOnGpu)))

    beside.wait_stream.assert_called_once_with(main)
    main.wait_stream.assert_called_once_with(beside)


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
        (False, True),
    ]
    assert MotionModel(overflowing.files).arithmetic_for(Guidance()) == "bfloat16-split"
    assert overflowing.arithmetic_for(Guidance(text_weight=7)) == "float32"
    assert MotionModel(locate_model(str(PARITY / "checkpoint"))).verified_arithmetic == "float32"


@pytest.mark.usefixtures("all_faster")
def test_verification_on_the_draft_model_rejects_plain_bfloat16_and_passes_a_careful_arithmetic(monkeypatch):
    kept, fused = partial(NarrowLinear, dtype=torch.bfloat16), partial(FusedEncoder, dtype=torch.bfloat16)
    monkeypatch.setitem(ARITHMETICS, "float16", Arithmetic(kept, fused, torch.bfloat16))
    monkeypatch.delitem(ARITHMETICS, "float16-overlapped")
    monkeypatch.delitem(ARITHMETICS, "float16-mixed")
    monkeypatch.setattr(verification, "_FRAMES", 40)
    cpu = torch.device("cpu")
    sampler_of = partial(load_sampler, folder=locate_model("draft").folders["model"])
    embeddings = open_encoder("all-MiniLM-L6-v2", cpu).encode(verification.PROMPTS[2:3])
    careful, plain = verification.try_arithmetics(sampler_of, embeddings, ignore, steps=10)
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


@pytest.mark.parametrize(
    ("float16", "expected"),
    [
        ({}, "float16-overlapped"),
        ({"pin_error_change": -0.026}, "float16-mixed"),
        ({"speed": 1, "joints_cm": None}, "float16-overlapped"),
    ],
)
def test_overlapping_is_not_chosen_if_the_float16_of_its_short_takes_failed(float16, expected):
    good = Trial(arithmetic="float16-mixed", speed=2, joints_cm=0.1)
    others = {"arithmetic": "float16", "speed": 3} | float16, {"arithmetic": "float16-overlapped", "speed": 4}
    trials = [good, *(good.model_copy(update=each) for each in others)]
    assert Verdict(model="m", device="d", trials=trials).arithmetic == expected
