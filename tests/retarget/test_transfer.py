from dataclasses import replace

import numpy as np
import pytest

from devtools.retarget_report import limb_errors_deg, sole_heights_m
from mocara.motion import rotations, soma
from mocara.motion.clip import Clip
from mocara.motion.formats import read_clip
from mocara.motion.rotations import length
from mocara.retarget.alignment import back_m
from mocara.retarget.figure import Figure, angle_deg
from mocara.retarget.recognition import recognise
from mocara.retarget.transfer import size_ratio, transfer
from mocara.retarget.twist import roll_rad
from tests.retarget import rig_variants as variants
from tests.retarget.rig_variants import ANATOMY, FORM, RIGS

SOMA = recognise(soma.SOMA77)


@pytest.fixture(scope="module")
def motion(shared_data):
    """Every fifth frame of all of Kimodo's examples."""
    clips = [soma.to_soma77(read_clip(path)) for path in sorted(shared_data.glob("kimodo-examples/*/motion.npz"))]
    tracks = ("local_rotations", "local_translations_m", "foot_contacts")
    return Clip(soma.SOMA77, 30, *(np.concatenate([getattr(clip, track)[::5] for clip in clips]) for track in tracks))


def posed(**vectors_rad):
    """SOMA standing on the floor, with these joints turned in each frame."""
    local_rotations = np.tile(np.eye(3), (max(map(len, vectors_rad.values()), default=1), 77, 1, 1))
    for name, vectors in vectors_rad.items():
        local_rotations[:, soma.SOMA77.index(name)] = rotations.from_rotation_vectors(np.array(vectors, dtype=float))
    hips_m = np.tile(SOMA.aligned.positions_m[0], (len(local_rotations), 1))
    return Clip.rigid(soma.SOMA77, 30, local_rotations, hips_m)


def span(clip, humanoid, start, end):
    return clip.positions_m[:, humanoid.roles.joints[end]] - clip.positions_m[:, humanoid.roles.joints[start]]


@pytest.mark.parametrize("name", RIGS)
def test_a_real_rig_moves_like_the_source_and_gives_it_back(name, shared_data, motion):
    target = recognise(variants.load(name, shared_data).skeleton())
    result = transfer(motion, SOMA, target)
    assert limb_errors_deg(motion, SOMA, result, target).max() < 0.1
    assert np.abs(sole_heights_m(result, target) - sole_heights_m(motion, SOMA))[motion.foot_contacts].mean() < 0.005
    assert result.foot_contacts is motion.foot_contacts
    can_shrug = target.roles.sides[0].clavicle is not None
    for part in ("Thigh", "UpperArm") if can_shrug else ("Thigh",):
        lines_m = (span(*each, f"Right{part}", f"Left{part}") for each in ((result, target), (motion, SOMA)))
        assert angle_deg(*lines_m).mean() < 3

    back = transfer(result, target, SOMA)
    errors_m = length(back.positions_m - motion.positions_m)
    assert errors_m.mean() < 0.02
    if can_shrug:
        assert errors_m.mean(axis=0).max() < 0.02

    still = np.setdiff1d(np.arange(len(target.skeleton)), target.moving_joints)
    assert (result.local_rotations[:, still] == target.skeleton.rest_rotations[still]).all()
    moved = (result.local_translations_m != target.skeleton.rest_offsets_m).any(axis=(0, 2))
    assert np.flatnonzero(moved).tolist() == [target.body.hips]


@pytest.mark.parametrize("name", [name for name in RIGS if name != "cesium_man"])
def test_palms_and_fingers_point_as_the_sources_do(name, shared_data, motion):
    target = recognise(variants.load(name, shared_data).skeleton())
    result = transfer(motion, SOMA, target)
    for side in ("Left", "Right"):
        for start, end, most_deg in (
            ("Thumb2", "Thumb3", 0.1),
            ("Ring1", "Ring2", 0.1),
            ("Pinky1", "Index1", 25),
            ("Hand", "Middle1", 8),
        ):
            ours, theirs = (span(*each, side + start, side + end) for each in ((result, target), (motion, SOMA)))
            assert angle_deg(ours, theirs).max() < most_deg, (side, start)


@pytest.mark.parametrize("name", RIGS)
def test_changed_rigs_move_like_the_source(name, shared_data, motion):
    rig = variants.load(name, shared_data)
    for change in ANATOMY:
        random = np.random.default_rng(3)
        target = recognise(
            variants.facing_elsewhere(variants.random_axes(change(rig, random), random), random).skeleton()
        )
        result = transfer(motion, SOMA, target)
        assert limb_errors_deg(motion, SOMA, result, target).max() < 0.1, change.__name__
        assert length(transfer(result, target, SOMA).positions_m - motion.positions_m).mean() < 0.02, change.__name__


@pytest.mark.parametrize("change", FORM)
def test_the_form_of_a_rig_does_not_change_its_motion(change):
    random = np.random.default_rng(4)
    clip = posed(**{name: random.normal(size=(6, 3)) * 0.4 for name in soma.SOMA30.joint_names[:14]})
    rig = variants.with_twist_bones(variants.load("soma", None), random)
    plain, changed = recognise(rig.skeleton()), recognise(change(rig, random).skeleton())
    roles = list(plain.roles.joints)
    expected_m, found_m = (
        transfer(clip, SOMA, target).positions_m[:, [target.roles.joints[role] for role in roles]]
        / size_ratio(SOMA, target)
        for target in (plain, changed)
    )
    np.testing.assert_allclose(found_m, expected_m, atol=2e-3)


def test_soma_to_soma_changes_nothing(motion):
    np.testing.assert_allclose(transfer(motion, SOMA, SOMA).positions_m, motion.positions_m, atol=1e-5)


def test_soma30_gives_the_relaxed_hands_that_soma77_does(shared_data, motion):
    target = recognise(variants.load("ue5_manny", shared_data).skeleton())
    short = transfer(soma.to_soma30(motion), recognise(soma.SOMA30), target)
    np.testing.assert_allclose(short.positions_m, transfer(motion, SOMA, target).positions_m, atol=1e-5)


def test_travel_is_scaled_by_leg_length():
    rig = variants.load("soma", None)
    giant = recognise(rig.each(lambda bone: replace(bone, position=3 * bone.position)).skeleton())
    clip = posed(Hips=[(0, 1, 0)] * 2)
    clip = Clip.rigid(soma.SOMA77, 30, clip.local_rotations, clip.root_positions_m + np.array([(0, 0, 0), (1, 0.5, 2)]))
    assert size_ratio(SOMA, giant) == pytest.approx(3)
    np.testing.assert_allclose(
        np.diff(transfer(clip, SOMA, giant).positions_m[:, 1:], axis=0)[0], [(3, 1.5, 6)] * 77, atol=1e-6
    )


@pytest.mark.parametrize("name", RIGS)
def test_a_bent_back_leans_as_far_on_any_spine(name, shared_data):
    target = recognise(variants.load(name, shared_data).skeleton())
    clip = posed(**dict.fromkeys(("Spine1", "Spine2", "Chest"), ((0, 0, 0), (0.3, 0, 0), (0, 0, 0.2))))
    leans_deg = []
    for each, humanoid in ((clip, SOMA), (transfer(clip, SOMA, target), target)):
        frames = zip(each.local_rotations, each.local_translations_m, strict=True)
        backs_m = np.array([back_m(Figure(each.skeleton, *frame), humanoid.roles) for frame in frames])
        leans_deg.append(angle_deg(backs_m[0], backs_m[1:]))
    np.testing.assert_allclose(*leans_deg, atol=8)


def _rolls_deg(result, bones):
    """About +X, from the first frame to the last."""
    turns = result.global_rotations[-1] @ rotations.inverse(result.global_rotations[0])
    return np.degrees(roll_rad(np.eye(3), turns[result.skeleton.indices(bones)], np.eye(3)[0])[0])


def test_twist_bones_share_out_the_roll(shared_data):
    manny, mixamo = (recognise(variants.load(name, shared_data).skeleton()) for name in ("ue5_manny", "mixamo_xbot"))
    roll = [(0, 0, 0), (-np.pi / 2, 0, 0)]
    forearm = ["lowerarm_l", "lowerarm_twist_02_l", "lowerarm_twist_01_l", "hand_l"]
    for joint in ("LeftHand", "LeftForeArm"):
        np.testing.assert_allclose(
            _rolls_deg(transfer(posed(**{joint: roll}), SOMA, manny), forearm), [0, -30, -60, -90], atol=1
        )
    upper_arm = ["clavicle_l", "upperarm_twist_01_l", "upperarm_twist_02_l", "lowerarm_l"]
    np.testing.assert_allclose(
        _rolls_deg(transfer(posed(LeftArm=roll), SOMA, manny), upper_arm), [0, -30, -60, -90], atol=1
    )
    bare = ["LeftArm", "LeftForeArm", "LeftHand"]
    np.testing.assert_allclose(_rolls_deg(transfer(posed(LeftHand=roll), SOMA, mixamo), bare), [0, -45, -90], atol=1)


def test_twist_bones_never_jump_even_in_a_full_turn():
    target = recognise(variants.with_twist_bones(variants.load("soma", None), np.random.default_rng(5)).skeleton())
    angles_rad = np.linspace(0, 2 * np.pi, 361)[:, None]
    for clip in (posed(LeftHand=angles_rad * (1, 0, 0)), posed(LeftArm=angles_rad * (0, 0, 1))):
        turns = transfer(clip, SOMA, target).global_rotations
        assert np.degrees(rotations.angle_rad(turns[1:], turns[:-1])).max() < 6


def test_a_clip_on_another_skeleton_is_refused():
    with pytest.raises(ValueError, match="source's skeleton"):
        transfer(soma.to_soma30(posed()), SOMA, SOMA)
