import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mocara.retarget import check
from mocara.retarget.profiles import SOMA
from tests.moving_figure import moving_figure

SOURCE = check.landmarks_of(moving_figure(60), SOMA, check.frames_to_sample(60))


def compared(change, source=SOURCE):
    return check.compare(SOMA, source, SOMA, {bone: change(track) for bone, track in source.items()})


@given(st.floats(0.1, 10))
def test_the_same_motion_at_any_size_has_no_differences(size):
    comparison = compared(lambda track: size * track)
    assert comparison.moves and comparison.differences == []
    assert max(comparison.mean_angles_deg.values()) < 1e-3 and comparison.travel_error_m < 1e-9


@pytest.mark.parametrize("frozen", [lambda track: track[[0] * len(track)], np.zeros_like, lambda track: track * np.nan])
def test_a_frozen_collapsed_or_undefined_result_does_not_move(frozen):
    assert not compared(frozen).moves


def test_a_still_source_asks_for_no_motion():
    comparison = compared(lambda track: track, {bone: track[[0, 0]] for bone, track in SOURCE.items()})
    assert comparison.moves and comparison.differences == []


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda track: track[:, [2, 1, 0]] * (1, 1, -1), "the hip line is 90 degrees off"),
        (lambda track: track + np.array([0, 0.5, 0]), "the pelvis is 50 cm off in height"),
        (lambda track: track - SOURCE["Hips"] * (1, 0, 1), "the pelvis strays 440 cm from its path"),
    ],
)
def test_a_turned_floating_or_stationary_result_is_described(change, named):
    assert named in compared(change).differences


@given(st.integers(1, 10_000))
def test_samples_are_few_and_span_the_clip(count):
    frames = check.frames_to_sample(count)
    assert frames == sorted(set(frames)) and (frames[0], frames[-1]) == (0, count - 1) and len(frames) <= 24
