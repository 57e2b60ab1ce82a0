import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from mocara.engine import features
from mocara.motion import rotations, soma
from mocara.motion.clip import Clip
from mocara.motion.in_place import in_place
from mocara.motion.smooth_root import MARGIN_M, smooth_root_m
from mocara.runtime.errors import InputError

generators = st.integers(0, 2**32).map(np.random.default_rng)


def random_rotations(generator, *shape):
    return rotations.from_xyzw(generator.normal(size=(*shape, 4)))


def random_clip(generator, frames=4):
    return Clip.rigid(soma.SOMA30, 30, random_rotations(generator, frames, 30), generator.normal(size=(frames, 3)))


def swaying_walk(frames=120):
    seconds = np.arange(frames) / 30
    hips_m = np.stack([0.03 * np.sin(6 * seconds), 1 + 0.02 * np.sin(12 * seconds), 1.2 * seconds], axis=-1)
    return Clip.rigid(soma.SOMA30, 30, np.tile(np.eye(3), (frames, 30, 1, 1)), hips_m)


@given(generators)
def test_every_form_of_a_rotation_round_trips(generator):
    matrices = random_rotations(generator, 3, 5)
    assert_allclose(rotations.from_xyzw(rotations.to_xyzw(matrices)), matrices, atol=1e-12)
    assert_allclose(rotations.from_rotation_vectors(rotations.to_rotation_vectors(matrices)), matrices, atol=1e-12)
    assert_allclose(rotations.from_6d(3 * rotations.to_6d(matrices)), matrices, atol=1e-12)


@given(generators)
def test_quaternion_tracks_never_flip_sign(generator):
    matrices = random_rotations(generator, 20, 2)
    quaternions = rotations.to_continuous_xyzw(matrices)
    assert (np.sum(quaternions[1:] * quaternions[:-1], axis=-1) >= 0).all()
    assert_allclose(rotations.from_xyzw(quaternions), matrices, atol=1e-12)


@given(generators)
def test_posing_keeps_bone_lengths_and_can_be_undone(generator):
    clip = random_clip(generator)
    bones_m = clip.positions_m[:, 1:] - clip.positions_m[:, list(soma.SOMA30.parents[1:])]
    assert_allclose(
        np.linalg.norm(bones_m, axis=-1) - np.linalg.norm(soma.SOMA30.rest_offsets_m[1:], axis=-1), 0, atol=1e-12
    )
    assert_allclose(soma.SOMA30.to_local_rotations(clip.global_rotations), clip.local_rotations, atol=1e-12)


@given(generators)
def test_features_round_trip(generator):
    clip = random_clip(generator)
    assert_allclose(features.decode(features.encode(clip)).positions_m, clip.positions_m, atol=1e-9)


@given(generators)
def test_body_joints_stay_put_between_the_two_soma_skeletons(generator):
    clip = random_clip(generator)
    body = [name for name in soma.SOMA30.joint_names if not name.endswith("End")]
    full = soma.to_soma77(clip)
    assert_allclose(
        full.positions_m[:, soma.SOMA77.indices(body)], clip.positions_m[:, soma.SOMA30.indices(body)], atol=1e-9
    )
    assert_allclose(soma.to_soma30(full).positions_m, clip.positions_m, atol=1e-12)


def test_the_skeleton_reproduces_real_kimodo_output(shared_data):
    with np.load(shared_data / "kimodo-examples" / "01_single_text_prompt" / "motion.npz") as real:
        local_rotations = soma.SOMA30.to_local_rotations(real["global_rot_mats"].astype(float))
        clip = Clip.rigid(soma.SOMA30, 30, local_rotations, real["posed_joints"][:, 0])
        assert_allclose(clip.positions_m, real["posed_joints"], atol=1e-5)


def test_the_smooth_root_of_a_swaying_walk_is_straight_and_near():
    hips_m = swaying_walk().root_positions_m
    smooth_m = smooth_root_m(hips_m)
    assert np.abs(np.diff(smooth_m[:-2, ::2], 2, axis=0)).max() < 1e-4
    assert np.linalg.norm(smooth_m - hips_m, axis=-1).max() < MARGIN_M + 0.6 / 30


def test_in_place_removes_travel_and_keeps_sway_and_height():
    walk = swaying_walk()
    hips_m = in_place(walk).root_positions_m
    assert np.abs(hips_m[:, 2]).max() < 1e-6
    assert hips_m[:, 0].std() == pytest.approx(walk.root_positions_m[:, 0].std(), rel=0.1)
    assert_allclose(hips_m[:, 1], walk.root_positions_m[:, 1])


def test_an_unknown_joint_lists_the_joints_that_exist():
    with pytest.raises(InputError, match=r"'pelvis'.*Hips, Spine1"):
        soma.SOMA30.index("pelvis")


@given(st.integers(0, 2**32), st.sampled_from([0, 1e-9, 1e-3, 1, 3, np.pi - 1e-7]))
def test_rotation_vectors_and_products_match_the_plain_ways(seed, angle_rad):
    vectors_rad = angle_rad * rotations.unit(np.random.default_rng(seed).normal(size=(2, 4, 5, 3)))
    first, second = turns = rotations.from_rotation_vectors(vectors_rad)
    assert rotations.to_rotation_vectors(turns) == pytest.approx(vectors_rad, abs=1e-12)
    assert rotations.compose(first, second, rotations.inverse(first)) == pytest.approx(
        first @ second @ rotations.inverse(first)
    )


def test_a_part_of_a_clip_is_posed_alike_whether_or_not_the_whole_was():
    turns = rotations.from_rotation_vectors(np.random.default_rng(0).normal(size=(3, 77, 3)))
    clip, joints = Clip.rigid(soma.SOMA77, 30, turns, np.ones((3, 3))), [70, 5, 31]
    alone_m, (part, kept) = clip.positions_of_m(joints), clip.of_joints(joints)

    assert clip.positions_m[:, joints] == pytest.approx(alone_m)
    assert clip.positions_of_m(joints) == pytest.approx(alone_m)
    assert clip.of_joints(joints)[0].global_rotations == pytest.approx(part.global_rotations)
    marked = clip.with_tracks(foot_contacts=np.ones((3, 4), dtype=bool))
    assert marked.foot_contacts.all() and clip.foot_contacts is None
    assert marked.positions_m[:, kept] == pytest.approx(part.positions_m)
