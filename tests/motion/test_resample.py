from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mocara.motion import rotations
from mocara.motion.clip import Clip
from mocara.motion.in_place import in_place, with_travel
from mocara.motion.resample import resample
from mocara.motion.skeleton import Skeleton
from tests.moving_figure import moving_figure

STICK = Skeleton.from_offsets(["Base", "Tip"], [-1, 0], np.array([[0.0, 0, 0], [1, 0, 0]]))


def spinning(seconds, fps):
    """A steady spin of over a turn a second, and steady travel, which any frame rate can hold exactly."""
    turns = rotations.from_rotation_vectors(seconds[:, None, None] * np.array([[0, 8.0, 0], [0, 0, 0]]))
    return Clip.rigid(STICK, fps, turns, np.outer(seconds, (1, 0, 2)))


@given(st.integers(2, 60), st.sampled_from([12, 24, 25, 30000 / 1001, 60, 120]))
def test_each_pose_keeps_its_time(frames, fps):
    length_s = (frames - 1) / 30
    clip = resample(spinning(np.arange(frames) / 30, 30), fps)
    assert clip.fps == fps and (len(clip) == 2 or abs((len(clip) - 1) / fps - length_s) <= 0.5 / fps + 1e-9)
    expected = spinning(np.minimum(np.arange(len(clip)) / fps, length_s), fps)
    np.testing.assert_allclose(clip.positions_m, expected.positions_m, atol=1e-9)


def test_doubling_and_halving_gives_the_clip_back_with_its_contacts_and_path():
    clip = moving_figure(11)
    contacts = np.arange(44).reshape(11, 4) % 3 == 0
    clip = replace(clip, foot_contacts=contacts, smooth_root_m=clip.root_positions_m, heading_cos_sin=np.ones((11, 2)))
    back = resample(resample(clip, 60), 30)
    for name in ("positions_m", "local_rotations", "foot_contacts", "smooth_root_m", "heading_cos_sin"):
        np.testing.assert_allclose(getattr(back, name), getattr(clip, name), atol=1e-9)


@pytest.mark.parametrize(("frames", "fps"), [(1, 24), (5, 30)])
def test_a_lone_pose_or_the_same_rate_changes_no_keys(frames, fps):
    clip = moving_figure(frames)
    assert resample(clip, fps).local_rotations is clip.local_rotations and resample(clip, fps).fps == fps


def test_an_in_place_clip_still_remembers_its_travel():
    clip = moving_figure(31)
    np.testing.assert_allclose(with_travel(resample(in_place(clip), 24)).positions_m, resample(clip, 24).positions_m)
