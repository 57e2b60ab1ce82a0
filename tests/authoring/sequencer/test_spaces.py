"""The maths between a shot and a take."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from mocara.authoring.pins.thinning import MAX_SHOWN_FRAMES, thinned
from mocara.authoring.sequencer.pacing import paced_xz_m
from mocara.authoring.sequencer.stage import Placement, Stage, floor_height_m
from mocara.motion import rotations, soma
from mocara.motion.clip import Clip
from mocara.motion.pins import PathPin, PosePin
from mocara.motion.rigid import transformed
from mocara.retarget.source import SOMA
from mocara.runtime.errors import InputError
from tests.moving_figure import moving_figure

seeds = st.integers(0, 10**6)


def wandering(random, count):
    """Tilted and scaled, and keyed anew on every frame."""
    first = Rotation.random(random_state=random).as_matrix() * random.uniform(0.2, 5)
    return Placement(
        first @ rotations.about_up(np.cumsum(random.normal(0, 0.1, count))),
        np.cumsum(random.normal(0, 0.1, (count, 3)), axis=0),
    )


@given(seeds, st.sampled_from([24, 29.97, 30, 60]))
def test_a_take_plays_in_the_shot_exactly_as_it_was_pinned_even_between_keys(seed, rate):
    random, take = np.random.default_rng(seed), moving_figure(16)
    stage = Stage.of(wandering(random, int(rate / 2)), rate, random.normal(size=3), random.uniform(-3, 3))
    rows = np.array([1, 7])
    shown = stage.from_take(take, rows).poses_at(rows * take.fps / rate)
    wanted = take.poses_at(rows * take.fps / rate)
    assert stage.poses_to_take(shown, rows).positions_m == pytest.approx(wanted.positions_m, abs=1e-6)


def test_a_character_that_changes_size_is_refused():
    growing = Placement(np.eye(3) * np.array([1, 1.1])[:, None, None], np.zeros((2, 3)))
    with pytest.raises(InputError, match="changes size"):
        growing.relative()
    assert Placement(np.diag([1.0, 2, 3])[None].repeat(2, 0), np.zeros((2, 3))).motion() == (False, False)


@pytest.mark.parametrize(("lifts_m", "floor_m"), [([0.01], 0), ([0.8], 0.8), ([0.8, 0], 0), ([0.8, 1.3], 0.8)])
def test_the_floor_is_the_lowest_level_that_is_stood_on(lifts_m, floor_m):
    rest_m = SOMA.hips_offset_m  # SOMA rests with its hips at the origin
    poses = Clip.rigid(soma.SOMA77, 30, np.tile(np.eye(3), (len(lifts_m), 77, 1, 1)), np.outer(lifts_m, (0, 1, 0)))
    assert floor_height_m(poses, SOMA) == pytest.approx(floor_m - rest_m[1], abs=0.003)


def test_a_pose_in_mid_air_is_no_floor():
    standing = Clip.rigid(soma.SOMA77, 30, np.tile(np.eye(3), (1, 77, 1, 1)), np.zeros((1, 3)))
    diving = transformed(standing, Rotation.from_euler("x", 60, degrees=True).as_matrix(), (0, 0.5, 0))
    assert floor_height_m(diving, SOMA) == pytest.approx(-SOMA.hips_offset_m[1])


@given(st.floats(0.5, 20), st.floats(2, 10))
def test_a_path_is_covered_from_rest_to_rest_and_never_at_a_creep(length_m, seconds):
    times_s = np.arange(0, seconds, 1 / 30)
    along_m = paced_xz_m(np.outer(np.linspace(0, length_m, 50), (0, 1)), times_s, 0.9)[:, 1]
    speeds_m_s = 30 * np.diff(along_m)
    assert (along_m[0], along_m[-1]) == pytest.approx((0, length_m))
    assert speeds_m_s.min() > -1e-9 and speeds_m_s.max() > 0.49
    assert max(speeds_m_s[0], speeds_m_s[-1]) < 0.1 * speeds_m_s.max()


def test_a_closed_path_reaches_each_pose_at_its_time():
    angles_rad, times_s = np.linspace(0, 2 * np.pi, 200), np.arange(181) / 30
    circle_m = np.stack([np.sin(angles_rad), 1 - np.cos(angles_rad)], axis=1)
    paced_m = paced_xz_m(circle_m, times_s, 0.9, [(1.5, np.array([0.0, 2.0])), (6.0, np.zeros(2))])
    assert paced_m[[45, 180]] == pytest.approx(np.array([(0, 2), (0, 0)]), abs=0.05)
    assert paced_m[110, 0] < -0.5, "it goes on round"


@given(st.sets(st.integers(0, 299), min_size=1, max_size=120))
def test_thinning_shows_few_frames_in_each_pass_and_keeps_a_lone_pose(held):
    frames = np.array([*sorted(held), 380])
    poses = soma.to_soma30(moving_figure(2)).poses_at(np.zeros(len(frames)))
    path = PathPin(np.arange(400), np.zeros((400, 2)))
    pin, kept = thinned([PosePin(frames, np.stack([frames, frames], 1), poses), path], [150, 250])
    for before, after in [(frames < 150, pin.frames < 150), (frames >= 150, pin.frames >= 150)]:
        assert after.sum() == min(before.sum(), MAX_SHOWN_FRAMES)
    assert kept is path and 380 in pin.frames and (pin.root_xz_m[:, 0] == pin.frames).all()
