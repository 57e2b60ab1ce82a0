from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from devtools.cleanup_report import compare, load_example
from mocara.motion import rotations, soma
from mocara.motion.in_place import in_place, travel_m, with_travel
from mocara.motion.quality.metrics import measure
from mocara.motion.resample import resample
from mocara.motion.rig_files import read_rig
from mocara.retarget.character_pins import CharacterPin, on_character, part_joint
from mocara.retarget.finishing import Finishing, finish, retarget
from mocara.retarget.recognition import recognise
from mocara.retarget.root_motion import heading_rad, ik_bones, with_root_motion
from mocara.retarget.transfer import transfer

SOURCE = recognise(soma.SOMA77)
RIGS = [
    *("ue5_manny", "ue5_quinn", "ue4_mannequin", "metahuman_m_med_nrw", "metahuman_base_skel", "mixamo_xbot"),
    *("vroid", "biped_rocketbox", "character_creator", "rigify_quaternius", "quaternius_male", "cesium_man"),
]
RUN, WALK, KNEEL, REACH, PATH = (
    "01_single_text_prompt",
    "02_multi_text_prompt",
    "03_full_body_keyframes",
    "04_ee_constraint",
    "05_root_path",
)


@pytest.fixture(scope="module")
def rig(shared_data):
    return cache(lambda name: recognise(read_rig(shared_data / "rigs" / f"{name}.json")))


@pytest.fixture(scope="module")
def example(shared_data):
    def load(name):
        clip, pins = load_example(shared_data / "kimodo-examples" / name)
        return soma.to_soma77(clip), pins

    return cache(load)


def skate_cm_s(clip, body, contacts):
    speeds = np.linalg.norm(np.diff(clip.positions_m[:, body.contact_joints], axis=0), axis=-1) * clip.fps
    return 100 * speeds[contacts[:-1]].mean()


@pytest.mark.parametrize("name", [RUN, KNEEL, REACH, PATH])
@pytest.mark.parametrize("rig_name", RIGS)
def test_every_rig_gets_planted_feet_and_its_pins(rig, example, rig_name, name):
    target, (clip, pins) = rig(rig_name), example(name)
    finished = retarget(clip, SOURCE, target, Finishing(on_character(pins, target)))
    raw = transfer(clip, SOURCE, target)
    assert skate_cm_s(finished.clip, target.body, clip.foot_contacts) <= 1
    assert finished.metrics.skate_cm_s == pytest.approx(
        skate_cm_s(finished.clip, target.body, clip.foot_contacts), abs=1e-3
    )
    assert [error.met for error in finished.metrics.pins] == [True] * sum(hasattr(pin, "poses") for pin in pins)
    assert finished.metrics.penetration_cm < 0.3
    assert finished.metrics.jitter_m_s2 <= 1.05 * measure(raw, target.body).jitter_m_s2
    assert compare(raw, finished.clip, target.body).knee_jolt_deg < 3.5
    changed = np.flatnonzero(
        np.abs(finished.clip.local_rotations - target.skeleton.rest_rotations).max(axis=(0, 2, 3)) > 1e-9
    )
    assert set(changed) <= {*target.moving_joints, target.root, *ik_bones(target.body)}


@pytest.mark.parametrize("rig_name", ["ue5_manny", "mixamo_xbot", "cesium_man"])
def test_planted_feet_stand_on_the_floor(rig, example, rig_name):
    target, (clip, _) = rig(rig_name), example(PATH)
    lifts_m = (
        retarget(clip, SOURCE, target).clip.positions_m[:, target.body.contact_joints, 1]
        - target.body.standing_heights_m
    )
    assert np.abs(lifts_m[clip.foot_contacts]).mean() < 0.005


def test_foot_planting_runs_from_the_sources_legs_to_still_feet(rig, example):
    target, (clip, _) = rig("ue5_manny"), example(PATH)
    raw = transfer(clip, SOURCE, target)
    none, half, full = (retarget(clip, SOURCE, target, Finishing(foot_planting=share)) for share in (0, 0.5, 1))
    joints = target.body.main_joints
    assert_allclose(none.clip.positions_m[:, joints], raw.positions_m[:, joints], atol=1e-9)
    assert half.metrics.skate_cm_s == pytest.approx(none.metrics.skate_cm_s / 2, rel=0.1)
    assert full.metrics.skate_cm_s < 0.1 * none.metrics.skate_cm_s


@pytest.mark.parametrize("fps", [30, 24])
@pytest.mark.parametrize("part", ["LeftHand", "RightFoot"])
def test_a_pin_between_keys_is_met_at_its_exact_time(rig, example, part, fps):
    target, clip = rig("metahuman_m_med_nrw"), resample(example(RUN)[0], fps)
    times_s, joint = np.array([0.2501, 1.7183, 2.51]), part_joint(target.body, part)
    poses = transfer(clip, SOURCE, target).poses_at(times_s * fps)
    places_m = poses.positions_m[:, joint] + (0.06, 0.05, -0.04)
    turns = rotations.from_rotation_vectors(np.array([0.2, 0.1, 0])) @ poses.global_rotations[:, joint]
    finished = retarget(clip, SOURCE, target, Finishing([CharacterPin(0, part, times_s, places_m, turns)]))
    played = finished.clip.poses_at(times_s * fps)
    assert np.linalg.norm(played.positions_m[:, joint] - places_m, axis=-1).max() < 0.001
    assert np.degrees(rotations.angle_rad(played.global_rotations[:, joint], turns)).max() < 1
    assert finished.metrics.pins[0].met
    assert finished.metrics.skate_cm_s <= 1


def test_a_short_character_leans_and_stretches_to_a_far_hand_pin(rig, example):
    target, (clip, _) = rig("cesium_man"), example(REACH)
    joint = part_joint(target.body, "LeftHand")
    turn = transfer(clip, SOURCE, target).global_rotations[[28], joint]
    pin = CharacterPin(0, "LeftHand", np.array([28 / 30]), np.array([[0.45, 1.0, 0.45]]), turn)
    metrics = retarget(clip, SOURCE, target, Finishing([pin])).metrics
    assert metrics.pins[0].met
    assert metrics.skate_cm_s <= 1


def test_an_overruled_pin_is_reported(rig, example):
    target, (clip, pins) = rig("ue5_quinn"), example(REACH)
    first = on_character(pins, target)[2]
    second = replace(first, index=9, positions_m=first.positions_m - (0, 0.1, 0))
    earlier, later = retarget(clip, SOURCE, target, Finishing([first, second])).metrics.pins
    assert (earlier.met, later.met, later.index) == (False, True, 9)
    assert earlier.position_cm == pytest.approx(10, abs=0.1)


@pytest.mark.parametrize("rig_name", ["ue5_manny", "vroid", "rigify_quaternius"])
@pytest.mark.parametrize("name", [RUN, PATH])
def test_the_root_glides_on_the_floor_under_the_hips(rig, example, rig_name, name):
    target = rig(rig_name)
    clip = retarget(example(name)[0], SOURCE, target).clip
    root_m, hips_m = clip.positions_m[:, target.root], clip.positions_m[:, target.roles.hips]
    turns = clip.global_rotations[:, target.root] @ target.skeleton.rest_pose[0][target.root].T
    assert_allclose(root_m[:, 1], 0, atol=1e-9)
    assert_allclose(turns[:, 1, 1], 1, atol=1e-6)
    assert np.linalg.norm(root_m - hips_m * (1, 0, 1), axis=-1).max() < 0.15
    assert np.abs(np.diff(root_m, 2, axis=0)).mean() < 0.7 * np.abs(np.diff(hips_m * (1, 0, 1), 2, axis=0)).mean()
    facing_rad = np.arctan2(turns[:, 0, 2], turns[:, 2, 2])
    assert np.degrees(np.abs(rotations.wrap_rad(facing_rad - soma.heading_rad(example(name)[0])))).mean() < 8


def test_a_root_that_the_engine_already_drove_makes_no_difference(rig, example):
    target, (clip, _) = rig("ue5_manny"), example(WALK)
    raw = transfer(clip, SOURCE, target)
    plain, driven = (
        finish(each, target, clip, SOURCE, Finishing()).clip for each in (raw, with_root_motion(raw, target))
    )
    assert_allclose(driven.positions_m, plain.positions_m, atol=1e-6)


def test_the_heading_unwraps_through_turns():
    turned_rad = np.linspace(0, 5 * np.pi, 120)
    assert_allclose(heading_rad(rotations.about_up(turned_rad), 30), turned_rad, atol=1e-6)


@pytest.mark.parametrize("tumble", ["roll", "cartwheel", "log roll", "fall"])
def test_the_heading_holds_through_a_tumble(tumble):
    def ramp(start, end, angle_rad, axis):
        return rotations.from_rotation_vectors(np.interp(np.arange(150), (start, end), (0, angle_rad))[:, None] * axis)

    turns = {
        "roll": ramp(40, 80, 2 * np.pi, (1, 0, 0)),
        "cartwheel": ramp(40, 80, 2 * np.pi, (0, 0, 1)),
        "log roll": ramp(20, 40, 1.57, (1, 0, 0))
        @ ramp(110, 130, -1.57, (1, 0, 0))
        @ ramp(45, 105, 4 * np.pi, (0, 1, 0)),
        "fall": ramp(40, 60, -1.57, (1, 0, 0)),
    }[tumble]
    wobble = rotations.from_rotation_vectors(0.03 * np.random.default_rng(0).normal(size=(150, 3)))
    assert np.degrees(np.abs(heading_rad(rotations.about_up(np.array(2.0)) @ turns @ wobble, 30) - 2)).max() < 8


@pytest.mark.parametrize("rig_name", ["ue5_manny", "mixamo_xbot"])
def test_in_place_keeps_the_sway_and_the_planting(rig, example, rig_name):
    target, (clip, _) = rig(rig_name), example(WALK)
    travelling = retarget(clip, SOURCE, target).clip
    on_the_spot = retarget(clip, SOURCE, target, Finishing(in_place=True)).clip
    hips_m, joints = travelling.positions_m[:, target.roles.hips], target.body.main_joints
    assert_allclose(on_the_spot.positions_m[:, target.roles.hips], hips_m - travel_m(hips_m, 30), atol=1e-9)
    assert 0.008 < on_the_spot.positions_m[:, target.roles.hips, 0].std() < 0.05
    assert_allclose(with_travel(on_the_spot).positions_m[:, joints], travelling.positions_m[:, joints], atol=1e-9)
    assert_allclose(retarget(in_place(clip), SOURCE, target).clip.positions_m, on_the_spot.positions_m, atol=1e-6)
    if target.root is not None:
        assert_array_equal(np.ptp(on_the_spot.positions_m[:, target.root], axis=0), 0)


@pytest.mark.parametrize("rig_name", ["ue5_manny", "ue4_mannequin"])
def test_ik_bones_follow_the_hands_and_feet(rig, example, rig_name):
    target = rig(rig_name)
    clip = retarget(example(RUN)[0], SOURCE, target).clip
    ik = target.skeleton.indices(["ik_foot_l", "ik_foot_r", "ik_hand_l", "ik_hand_r", "ik_hand_gun"])
    real = target.skeleton.indices(["foot_l", "foot_r", "hand_l", "hand_r", "hand_r"])
    assert_allclose(clip.positions_m[:, ik], clip.positions_m[:, real], atol=1e-9)
    assert_allclose(clip.global_rotations[:, ik], clip.global_rotations[:, real], atol=1e-9)
