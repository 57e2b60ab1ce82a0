from itertools import permutations

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mocara.motion import euler, rotations


@pytest.mark.parametrize("axes", ["".join(order) for count in (1, 2, 3) for order in permutations("XYZ", count)])
def test_every_order_agrees_with_scipy(axes):
    angles = np.random.default_rng(0).uniform(-7, 7, (20, len(axes)))
    assert euler.from_euler(axes, angles) == pytest.approx(Rotation.from_euler(axes, angles).as_matrix())


def test_angles_give_their_rotation_back_also_in_gimbal_lock():
    angles = np.random.default_rng(0).uniform(-3, 3, (50, 5, 3))
    angles[::2, :4, 1] = np.pi / 2, -np.pi / 2, np.pi / 2 - 1e-7, np.pi / 2 - 1e-5
    matrices = euler.from_euler("ZYX", angles)
    assert np.abs(euler.from_euler("ZYX", euler.to_continuous_zyx_rad(matrices)) - matrices).max() < 1e-6


@pytest.mark.parametrize("axis", np.eye(3))
def test_whole_turns_make_a_track_without_jumps(axis):
    vectors = np.radians(np.arange(0, 800, 10))[:, None, None] * axis
    assert np.degrees(euler.to_continuous_zyx_rad(rotations.from_rotation_vectors(vectors))) == pytest.approx(
        np.degrees(vectors[..., ::-1]), abs=1e-6
    )
