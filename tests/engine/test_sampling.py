from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mocara.authoring.passes import MAX_SEGMENT_FRAMES
from mocara.engine import features
from mocara.engine.checkpoint import load_checkpoint
from mocara.engine.graphs import StepGraphs
from mocara.engine.guidance import Guidance
from mocara.engine.plan import Plan, Segment, plan_of
from mocara.engine.sampler import Sampler
from mocara.engine.schedule import preview_timesteps, timesteps
from mocara.engine.sequence import sample_features
from mocara.motion.pins import PathPin
from mocara.runtime.errors import MocaraError
from tests.data_paths import PARITY
from tests.devices import needs_gpu
from tests.parity_cases import assert_within, load_arrays, load_request

TEXT = load_arrays("text")["embeddings"][0]
weights = st.floats(0, 10) | st.sampled_from([0.0, 0.5, 1.0, 2.0])


def load_sampler(device="cpu", kind=Sampler, arithmetic="float32"):
    return kind(load_checkpoint(PARITY / "checkpoint", torch.device(device)).denoiser, arithmetic)


@pytest.fixture(scope="module")
def sampler():
    return load_sampler()


@given(st.sampled_from(["separated", "regular", "none"]), weights, weights, st.booleans(), st.booleans())
def test_merged_rows_give_the_full_guidance_formula(mode, text_weight, pin_weight, has_text, has_pins):
    def denoise(text, pins):
        return [[0.3, -1.1], [1.7, 2.9]][text and has_text][pins and has_pins]

    free = denoise(False, False)
    expected = {
        "separated": free + text_weight * (denoise(True, False) - free) + pin_weight * (denoise(False, True) - free),
        "regular": free + text_weight * (denoise(True, True) - free),
        "none": denoise(True, True),
    }[mode]
    rows = Guidance(mode, text_weight, pin_weight).rows(has_text, has_pins)
    assert sum(row.weight * denoise(row.sees_text, row.sees_pins) for row in rows) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("guidance", "has_text", "has_pins", "count"),
    [
        (Guidance(), True, True, 3),
        (Guidance(), True, False, 2),
        (Guidance(), False, True, 2),
        (Guidance(), False, False, 1),
        (Guidance(text_weight=1), True, False, 1),
        (Guidance(constraint_weight=0), True, True, 2),
        (Guidance("regular", 1), True, True, 1),
    ],
)
def test_redundant_rows_are_not_computed(guidance, has_text, has_pins, count):
    assert len(guidance.rows(has_text, has_pins)) == count


@given(st.integers(6, 9000), st.integers(0, 60))
def test_a_long_prompt_is_split_into_even_parts_that_the_model_was_trained_for(frame_count, transition):
    parts = [part.frame_count for part in Plan([Segment(TEXT, frame_count)], transition_frames=transition).passes()]
    assert sum(parts) == frame_count
    if frame_count <= MAX_SEGMENT_FRAMES:
        assert parts == [frame_count]
    else:
        assert max(parts) + max(1, transition) <= MAX_SEGMENT_FRAMES
        assert max(parts) - min(parts) <= 1


def test_a_long_prompt_equals_its_parts_given_one_by_one(sampler):
    whole = sample_features(sampler, Plan([Segment(TEXT, 320)], steps=2), seed=1)
    parts = sample_features(sampler, Plan([Segment(TEXT, 160)] * 2, steps=2), seed=1)
    np.testing.assert_array_equal(whole, parts)


@pytest.mark.parametrize(("asked", "used"), [(0, 1), (60, 6)])
def test_a_transition_is_held_between_one_frame_and_the_previous_segment(sampler, asked, used):
    def take(transition_frames):
        plan = Plan([Segment(TEXT, 6), Segment(TEXT, 9)], steps=2, transition_frames=transition_frames)
        return sample_features(sampler, plan, seed=1)

    assert take(asked).shape == (15, features.WIDTH)
    np.testing.assert_array_equal(take(asked), take(used))


def test_padding_to_a_bucket_does_not_change_the_take():
    class Padding(Sampler):
        def padded_frame_count(self, frame_count):
            return frame_count + 7

    request, expected = load_request("two_prompts_constrained"), load_arrays("two_prompts_constrained")
    sampled = sample_features(load_sampler(kind=Padding), plan_of(request, expected["embeddings"]), request.seed)
    assert_within(sampled, expected["features"], 5e-4)


def test_progress_rises_to_one_over_all_segments(sampler):
    shares = []
    sample_features(sampler, Plan([Segment(TEXT, 10), Segment(TEXT, 30)], steps=2), 1, shares.append)
    assert shares == [0.125, 0.25, 0.625, 1.0]


def test_a_take_that_is_not_finite_is_refused(sampler):
    with pytest.raises(MocaraError, match="not finite"):
        sample_features(sampler, Plan([Segment(np.full_like(TEXT, np.nan), 6)], steps=2), seed=1)


@needs_gpu
def test_cuda_replays_one_graph_for_nearby_lengths_without_running_the_network_again():
    sampler, calls = load_sampler("cuda"), []
    plans = [Plan([Segment(TEXT, frames)], steps=10) for frames in (40, 33, 44)]
    first = sample_features(sampler, plans[0], seed=1)
    sampler.denoiser.root_model.register_forward_hook(lambda *_: calls.append(1))
    for plan in plans[1:]:
        assert_within(sample_features(sampler, plan, seed=2), sample_features(load_sampler(), plan, seed=2), 5e-4)
    np.testing.assert_array_equal(sample_features(sampler, plans[0], seed=1), first)
    assert not calls


def test_editing_a_late_beat_computes_only_from_there_on_and_gives_the_same_take(sampler):
    beats, remembered, shares = [Segment(TEXT * beat, 10) for beat in range(1, 13)], {}, []
    sample_features(sampler, Plan(beats, steps=2), 1, remembered=remembered)
    edited = Plan([*beats[:8], Segment(-TEXT, 10), *beats[9:]], steps=2)
    take = sample_features(sampler, edited, 1, shares.append, remembered)
    assert (len(shares), shares[0]) == (4 * 2, 8.5 / 12)
    np.testing.assert_array_equal(take, sample_features(sampler, edited, 1))


@pytest.mark.parametrize(
    "change",
    [
        {"steps": 4},
        {"preview_of": 60},
        {"guidance": Guidance(text_weight=3)},
        {"first_heading_rad": 1.0},
        {"pins": [PathPin(np.array([3]), np.ones((1, 2)))]},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_remembered_segment_never_answers_another_request(sampler, change):
    plan, remembered = Plan([Segment(TEXT, 6)], steps=3), {}
    for each, seed in ((plan, 1), (plan, 2), (replace(plan, **change), 1)):
        sample_features(sampler, each, seed, remembered=remembered)
    assert len(remembered) == 3


def test_a_remembered_segment_never_answers_for_another_arithmetic():
    remembered = {}
    for name in ("float32", "float16"):
        sample_features(load_sampler(arithmetic=name), Plan([Segment(TEXT, 6)], steps=3), 1, remembered=remembered)
    assert len(remembered) == 2


@needs_gpu
@pytest.mark.parametrize(("arithmetic", "steps"), [("float32", 2), ("float16-overlapped", 100)])
def test_after_rehearsal_no_length_needs_a_capture_or_more_memory(monkeypatch, arithmetic, steps):
    sampler = load_sampler("cuda", arithmetic=arithmetic)
    list(sampler.rehearse())
    monkeypatch.setattr(StepGraphs, "_run_and_capture", lambda *_: pytest.fail("a graph was captured"))
    allocated = torch.cuda.memory_allocated()
    for frames in range(6, 301, 7):
        sample_features(sampler, Plan([Segment(TEXT, frames)] * 2, steps=steps, transition_frames=60), seed=1)
    assert torch.cuda.memory_allocated() == allocated


@given(steps=st.integers(2, 120), full_steps=st.integers(0, 500))
def test_a_preview_visits_only_the_full_takes_steps_from_its_first_to_its_last(steps, full_steps):
    visited, full = preview_timesteps(steps, full_steps), timesteps(max(steps, full_steps))
    assert len(visited) == steps
    assert (np.diff(visited) > 0).all()
    assert {full[0], full[-1]} <= set(visited) <= set(full)
