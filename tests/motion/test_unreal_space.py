import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from mocara.motion import rotations, soma, unreal_space
from tests.moving_figure import moving_figure


def test_a_figure_that_faces_z_faces_y_with_its_left_on_x():
    left_up_forward = unreal_space.positions_to_unreal_cm(np.eye(3))
    np.testing.assert_array_equal(left_up_forward, [(100, 0, 0), (0, 0, 100), (0, 100, 0)])


@given(st.integers(0, 2**32 - 1))
def test_turning_then_converting_is_converting_then_turning_and_both_come_back(seed):
    matrices, points_m = Rotation.random(5, seed).as_matrix(), np.random.default_rng(seed).normal(size=(5, 3))
    xyzw, points_cm = unreal_space.rotations_to_unreal_xyzw(matrices), unreal_space.positions_to_unreal_cm(points_m)
    turned_cm = unreal_space.positions_to_unreal_cm(rotations.rotate(matrices, points_m))
    np.testing.assert_allclose(Rotation.from_quat(xyzw).apply(points_cm), turned_cm, atol=1e-9)
    np.testing.assert_allclose(unreal_space.rotations_from_unreal(xyzw), matrices, atol=1e-12)
    np.testing.assert_allclose(unreal_space.positions_from_unreal_m(points_cm), points_m, atol=1e-12)


def test_quaternions_keep_their_sign_through_several_turns():
    spin = rotations.from_rotation_vectors(np.outer(np.linspace(0, 20, 200), (0, 1, 0)))
    xyzw = unreal_space.rotations_to_unreal_xyzw(spin)
    assert np.sum(xyzw[1:] * xyzw[:-1], axis=-1).min() > 0.99


def test_only_what_changes_has_a_row_for_each_frame():
    tracks = {track.bone: track for track in unreal_space.tracks_to_unreal(moving_figure(9), range(77))}
    assert tuple(tracks) == soma.SOMA77.joint_names
    rows = {bone: (len(track.translations_cm), len(track.rotations_xyzw)) for bone, track in tracks.items()}
    assert (rows["Hips"], rows["LeftArm"], rows["Jaw"]) == ((9, 9), (1, 9), (1, 1))
