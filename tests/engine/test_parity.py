"""Against upstream Kimodo's outputs on a tiny random checkpoint. The tolerances are the data's own."""

import json

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

from mocara.authoring.prompts import clean_prompt
from mocara.engine import features, schedule
from mocara.engine.checkpoint import load_checkpoint
from mocara.engine.plan import plan_of
from mocara.engine.sampler import Sampler
from mocara.engine.sequence import sample_features
from mocara.motion import soma
from mocara.motion.clip import Clip
from mocara.motion.smooth_root import smooth_root_m
from tests.data_paths import PARITY
from tests.devices import DEVICES
from tests.parity_cases import SAMPLE_CASES, assert_within, load_arrays, load_request


class RecordingSampler(Sampler):
    def states(self, noise, conditions, plan):
        self.seen.append((noise.numpy(), conditions, states := []))
        for state in super().states(noise, conditions, plan):
            states.append(state.cpu().numpy().copy())
            yield state


@pytest.fixture(scope="module", params=DEVICES)
def sampler(request):
    return RecordingSampler(load_checkpoint(PARITY / "checkpoint", torch.device(request.param)).denoiser)


def test_all_sample_cases_are_present():
    assert len(SAMPLE_CASES) == 19


@pytest.mark.parametrize("name", SAMPLE_CASES)
def test_sampling_matches_upstream(name, sampler):
    request, expected = load_request(name), load_arrays(name)
    sampler.seen = []
    sampled = sample_features(sampler, plan_of(request, expected["embeddings"]), request.seed)

    assert len(sampler.seen) == len(expected["headings"])
    for index, (noise, conditions, _) in enumerate(sampler.seen):
        assert_within(noise, expected[f"noise_{index}"], 1e-6)
        assert_array_equal(~np.isnan(conditions.observed), expected[f"mask_{index}"])
        assert_within(np.nan_to_num(conditions.observed), expected[f"observed_{index}"], 2e-4)
        assert_within(conditions.first_heading_rad, expected["headings"][index], 2e-4)
    for key in (key for key in expected if key.startswith("x_after_")):
        assert_within(sampler.seen[0][2][int(key.split("_")[2]) - 1], expected[key], 5e-4)
    assert_within(sampled, expected["features"], 5e-4)

    clip = soma.to_soma77(features.decode(sampled))
    assert_within(clip.root_positions_m, expected["root_positions"], 5e-4)
    assert_within(clip.positions_m, expected["posed_joints"], 5e-4)
    decided = np.abs(expected["features"][:, features.CONTACTS] - 0.5) > 5e-4
    assert_array_equal(clip.foot_contacts[decided], expected["foot_contacts"][:, [0, 1, 3, 4]][decided])


def test_denoiser_matches_upstream_on_a_padded_batch(sampler):
    expected = load_arrays("denoiser")
    given = {name: torch.from_numpy(array).to(sampler.device) for name, array in expected.items()}
    inputs = [given["x"], given["observed"], given["mask"].bool(), given["embeddings"], given["timesteps"]]
    output = sampler.denoiser(*inputs, given["headings"], given["lengths"])
    local_root = sampler.denoiser.local_root(output[..., features.GLOBAL_ROOT], given["lengths"])
    for row, length in enumerate(expected["lengths"]):
        assert_within(output[row, :length].cpu(), expected["output"][row, :length], 5e-5)
        assert_within(local_root[row, :length].cpu(), expected["local_root"][row, :length], 1e-3)


@pytest.mark.parametrize("steps", json.loads((PARITY / "cases" / "schedule.json").read_bytes())["steps"])
def test_schedule_matches_upstream(steps):
    expected = load_arrays("schedule")
    assert_array_equal(schedule.timesteps(steps), expected[f"timesteps_{steps}"])
    assert_within(schedule.alpha_bars()[schedule.timesteps(steps)], expected[f"alpha_bar_{steps}"], 1e-6)


def test_encoding_matches_upstream():
    expected = load_arrays("encode")
    clip = Clip.rigid(soma.SOMA30, soma.FPS, expected["local_rot_mats"], expected["root_positions"])
    assert_within(features.encode(clip), expected["features"], 1e-4)


def test_smooth_root_matches_upstream():
    expected = load_arrays("smooth_root")
    lengths = [key.removeprefix("root_") for key in expected if key.startswith("root_")]
    assert lengths
    for length in lengths:
        assert_within(smooth_root_m(expected[f"root_{length}"]), expected[f"smooth_{length}"], 1e-4)


def test_decoding_matches_upstream_on_both_skeletons(sampler):
    expected = load_arrays("decode")
    clip = features.decode(sampler.denoiser.frame_statistics.unnormalise(expected["features_normalized"]))
    for suffix, posed in {"": clip, "_77": soma.to_soma77(clip)}.items():
        assert_within(posed.local_rotations, expected[f"local_rot_mats{suffix}"], 2e-5)
        assert_within(posed.global_rotations, expected[f"global_rot_mats{suffix}"], 2e-5)
        assert_within(posed.positions_m, expected[f"posed_joints{suffix}"], 2e-5)
    assert_within(clip.root_positions_m, expected["root_positions"], 2e-5)
    assert_within(clip.smooth_root_m, expected["smooth_root_pos"], 2e-5)
    assert_within(clip.heading_cos_sin, expected["global_root_heading"], 2e-5)
    assert_array_equal(clip.foot_contacts, expected["foot_contacts"])


@pytest.mark.parametrize(
    "case", json.loads((PARITY / "sanitize.json").read_bytes()), ids=lambda case: ascii(case["text"])
)
def test_prompt_cleaning_matches_upstream(case):
    assert clean_prompt(case["text"]) == case["sanitized"]
