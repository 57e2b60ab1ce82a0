from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mocara.authoring.posing.bones import LIMB_LABELS, TRUNK_LABELS, posable_bones
from mocara.authoring.posing.edits import Edits
from mocara.authoring.posing.handle import from_rotator, handle_of, to_rotator_deg
from mocara.authoring.posing.keys import PoseKey, with_key
from mocara.motion import rotations
from mocara.motion.unreal_space import positions_from_unreal_m
from mocara.retarget.source import SOMA
from tests.posed_takes import made_up_take, rig

FRAME = 30
seeds = st.integers(0, 2**32 - 1)


@pytest.fixture(scope="module", params=["ue5_manny", "mixamo_xbot", "rigify_quaternius"])
def take(request, shared_data):
    return made_up_take(Path(), rig(shared_data, request.param))


def bone_of(take, label):
    return next(bone for bone in take.bones.values() if bone.label == label)


def shown(take, edits, bone):
    handle = handle_of(take, edits, bone.name, FRAME)
    return handle, handle.pose.global_rotations[0, bone.joint], handle.pose.positions_m[0, bone.joint]


def busy_edits(take, random):
    """Keys that ease across the frame on the trunk and a hand, some of which the clip has met."""
    keys = ()
    for label, frame in (("Hips", 27), ("Chest", 33), ("Left Hand", 26), ("Left Hand", 35), ("Head", 28)):
        bone, turn = bone_of(take, label), rotations.from_rotation_vectors(random.normal(0, 0.2, 3))
        move_m = tuple(random.normal(0, 0.01, 3).tolist()) if bone.part else (0, 0, 0)
        keys = with_key(keys, PoseKey(bone.name, frame, tuple(rotations.to_xyzw(turn).tolist()), move_m))
    return Edits(keys, met_keys=keys[:2])


def test_soma_has_all_24_main_bones_and_only_hands_feet_and_hips_move():
    bones = {bone.label: bone for bone in posable_bones(SOMA).values()}
    main = [*TRUNK_LABELS, *(f"{side} {part}" for side in ("Left", "Right") for part in LIMB_LABELS)]

    assert len(set(main) & set(bones)) == 24
    assert bones["Left Upper Arm"].name == "LeftArm"
    movable = {"Hips", "Left Hand", "Right Hand", "Left Foot", "Right Foot"}
    assert {label for label, bone in bones.items() if bone.part} == movable


def test_a_mannequins_helper_bones_cannot_be_picked_and_a_bone_with_no_friendly_name_shows_its_own(shared_data):
    bones = posable_bones(rig(shared_data, "ue5_manny"))

    assert not {"root", "interaction", "center_of_mass"} & set(bones)
    assert not [name for name in bones if name.startswith("ik_") or "twist" in name]
    assert [bones[f"spine_0{number}"].label for number in range(1, 6)] == [
        "Lower Spine",
        "spine_02",
        "Mid Spine",
        "spine_04",
        "Chest",
    ]


@pytest.mark.parametrize(
    ("angles_deg", "start", "end"),
    [
        ((90, 0, 0), (1, 0, 0), (0, 0, 1)),  # pitch lifts the nose
        ((0, 90, 0), (1, 0, 0), (0, 1, 0)),  # yaw turns it right
        ((0, 0, 90), (0, 1, 0), (0, 0, -1)),  # roll drops the right wing
        ((45, 90, 70), (1, 0, 0), (0, 0.5**0.5, 0.5**0.5)),  # roll first, then pitch, then yaw
    ],
)
def test_pitch_yaw_and_roll_turn_as_they_do_in_unreal(angles_deg, start, end):
    start_m, end_m = positions_from_unreal_m(np.array([start, end], dtype=float))

    assert from_rotator(np.array(angles_deg)) @ start_m == pytest.approx(end_m)


@given(st.floats(-180, 180) | st.sampled_from([-90, 90]), st.floats(-180, 180), st.floats(-180, 180))
def test_angles_read_back_as_the_same_turn(pitch, yaw, roll):
    turn = from_rotator(np.array([pitch, yaw, roll]))

    assert from_rotator(to_rotator_deg(turn)) == pytest.approx(turn, abs=1e-5)


@given(label=st.sampled_from(["Hips", "Chest", "Left Hand", "Right Forearm", "Head"]), seed=seeds)
def test_a_gizmo_turn_turns_the_bone_by_just_that_in_the_world(take, label, seed):
    random, bone = np.random.default_rng(seed), bone_of(take, label)
    edits, turn = busy_edits(take, random), rotations.from_rotation_vectors(random.normal(0, 1, 3))
    handle, before, before_m = shown(take, edits, bone)

    _, after, after_m = shown(take, replace(edits, keys=with_key(edits.keys, handle.turned(turn))), bone)

    assert after == pytest.approx(turn @ before, abs=1e-6)
    assert after_m == pytest.approx(before_m, abs=1e-6)


@given(label=st.sampled_from(["Hips", "Left Hand", "Left Foot"]), ik=st.booleans(), seed=seeds)
def test_a_gizmo_move_puts_the_bone_just_there_and_keeps_its_orientation(take, label, ik, seed):
    random, bone = np.random.default_rng(seed), bone_of(take, label)
    edits = busy_edits(take, random)
    handle, before, before_m = shown(take, edits, bone)
    inwards_m = take.posed(edits, np.array([FRAME])).positions_m[0, bone.limb.upper] - before_m if bone.limb else 0
    move_m = 0.3 * inwards_m + random.uniform(-0.05, 0.05, 3)

    keys = with_key(edits.keys, replace(handle.moved(move_m), two_bone_ik=ik))
    _, after, after_m = shown(take, replace(edits, keys=keys), bone)

    assert after_m == pytest.approx(before_m + move_m, abs=1e-6)
    assert after == pytest.approx(before, abs=1e-6)


@given(local=st.booleans(), seed=seeds)
def test_numbers_read_back_as_they_were_typed(take, local, seed):
    random, hand = np.random.default_rng(seed), bone_of(take, "Left Hand")
    edits, angles_deg, move_cm = busy_edits(take, random), random.uniform(-85, 85, 3), random.uniform(-200, 200, 3)

    for edit in (lambda it: it.with_move_cm(move_cm, local), lambda it: it.with_pitch_yaw_roll(angles_deg, local)):
        edits = replace(edits, keys=with_key(edits.keys, edit(shown(take, edits, hand)[0])))

    handle = shown(take, edits, hand)[0]
    assert handle.pitch_yaw_roll_deg(local) == pytest.approx(angles_deg)
    assert handle.move_cm(local) == pytest.approx(move_cm)


def test_world_z_is_up_and_local_numbers_follow_the_bone(take):
    hips = bone_of(take, "Hips")
    handle, axes, before_m = shown(take, Edits(), hips)

    world, local = (handle.with_move_cm(np.array([0, 0, 10.0]), each) for each in (False, True))

    assert shown(take, Edits((world,)), hips)[2] - before_m == pytest.approx([0, 0.1, 0])
    assert shown(take, Edits((local,)), hips)[2] - before_m == pytest.approx(0.1 * axes[:, 1])


def test_a_hand_out_of_reach_stretches_no_bone_and_answers_the_next_drag_at_once(take):
    hand = bone_of(take, "Left Hand")
    edits = Edits((PoseKey(hand.name, FRAME, move_m=(0, 3, 0)),))
    handle, _, reached_m = shown(take, edits, hand)

    assert np.array_equal(take.posed(edits, np.arange(60)).local_translations_m, take.clip.local_translations_m)
    assert np.linalg.norm(handle.short_m) > 2
    lowered = Edits((handle.moved(np.array([0, -0.1, 0])),))
    assert shown(take, lowered, hand)[2] == pytest.approx(reached_m - (0, 0.1, 0), abs=1e-6)
