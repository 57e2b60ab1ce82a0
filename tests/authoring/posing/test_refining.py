from dataclasses import replace

import numpy as np
import pytest

from devtools.posing_report import generate, key_miss, spacing_miss_cm
from mocara.authoring.character_poses import PinnedPoses, pin_fields
from mocara.authoring.pins.pinning import TakePins, to_pin
from mocara.authoring.posing import refining
from mocara.authoring.posing.autopose import autopose
from mocara.authoring.posing.edits import Edits
from mocara.authoring.posing.keys import PoseKey
from mocara.authoring.posing.waypoints import Waypoint
from mocara.authoring.records.source_motion import SourceMotion
from mocara.authoring.request import parse_request
from mocara.motion import rotations, soma
from mocara.motion.clip import Clip
from mocara.motion.in_place import with_travel
from mocara.retarget.character_pins import pin_errors
from mocara.retarget.grip import grip_of
from mocara.retarget.source import SOMA
from mocara.runtime.errors import InputError
from mocara.runtime.launcher import WorkerOptions, open_worker
from tests.posed_takes import made_by, made_up_take, rig

HAND = PoseKey("RightHand", 20, move_m=(0.05, 0.2, 0.1), hold=3)
BODY = {"prompt": "A person walks forward.", "duration": 2, "seed": 5, "quality": "preview"}


@pytest.fixture
def take(tmp_path):
    return made_up_take(tmp_path)


def pinned_frames(refinement):
    return [(each["type"], each["frame_indices"]) for each in refinement.fields["constraints"]]


def with_pins(take, frames, parts):
    """As a take of the Sequencer or the command line has them."""
    frames = np.array(frames)
    fields = pin_fields([PinnedPoses(frames / 30, take.clip.poses_at(frames), parts)], SOMA, 60)
    return made_by(take, refining.Refinement(fields, Edits()), job=2)


def test_each_key_pins_its_part_on_the_frames_that_it_holds_and_all_but_the_hips_pin_the_body_too(take):
    keys = PoseKey("Hips", 5), HAND, PoseKey("Chest", 40, hold=2), PoseKey("LeftFoot", 58, hold=9)

    asked = refining.regeneration(take, Edits(keys), 60)

    assert pinned_frames(asked) == [
        ("fullbody", [20, 21, 22, 40, 41, 58, 59]),
        ("end-effector", [5]),
        ("right-hand", [20, 21, 22]),
        ("left-foot", [58, 59]),
    ]
    assert made_by(take, asked, job=2).record.request.thin_pins
    assert asked.notes == ()


@pytest.mark.parametrize("ik", [True, False])
def test_a_moved_hand_reaches_the_model_as_joint_rotations(take, ik):
    asked = refining.regeneration(take, Edits((replace(HAND, two_bone_ik=ik),)), 60)

    _, pin = map(to_pin, made_by(take, asked, job=2).record.request.constraints)
    wanted_m = take.clip.positions_m[20:23, soma.SOMA77.index("RightHand")] + HAND.move_m
    assert pin.poses.positions_m[:, soma.SOMA30.index("RightHand")] == pytest.approx(wanted_m, abs=1e-3)


def test_a_body_whose_hips_are_lowered_is_pinned_with_its_feet_on_the_floor(take):
    keys = PoseKey("Hips", 20, move_m=(0, -0.4, 0)), HAND

    body, *_ = made_by(take, refining.regeneration(take, Edits(keys), 60), job=2).record.request.constraints

    poses = to_pin(body).poses
    assert poses.root_positions_m[0] == pytest.approx(take.clip.root_positions_m[20] - (0, 0.4, 0), abs=1e-3)
    ankles_m = poses.positions_m[0, soma.SOMA30.indices(("LeftFoot", "RightFoot")), 1]
    assert ankles_m == pytest.approx(SOMA.body.ankle_height_m, abs=1e-3)


def test_keys_that_cannot_be_sent_are_named_and_with_no_other_nothing_is_sent(take):
    finger, late = PoseKey("LeftHandIndex2", 5), PoseKey("Head", 50)

    asked = refining.regeneration(take, Edits((finger, HAND, late)), 30)

    assert (asked.edits.keys, asked.edits.met_keys) == ((finger, HAND, late), (HAND,))
    assert ["fingers" in asked.notes[0], "past the end" in asked.notes[1]] == [True, True]
    with pytest.raises(InputError, match=r"nothing was sent.*past the end"):
        refining.regeneration(take, Edits((late,)), 30)
    assert pinned_frames(refining.regeneration(take, Edits((late,)), 45)) == [("fullbody", [44])]


def test_a_clip_from_a_file_is_not_regenerated_and_a_waypoint_past_the_end_is_not_dropped(take):
    for refine in (refining.regeneration, refining.grip):
        with pytest.raises(InputError, match="came from a file"):
            refine(replace(take, record=None), Edits((HAND,)), 60)
    with pytest.raises(InputError, match="waypoint is on frame 59"):
        refining.fresh(Edits(waypoints=(Waypoint(59, (0, 1)),)), SOMA, 30)


@pytest.mark.parametrize(("frame", "lengths"), [(44, [45, 30]), (45, [46, 29]), (48, [49, 26]), (70, [45, 30])])
def test_a_beat_runs_on_to_a_waypoint_just_after_its_end(frame, lengths):
    segments = [{"prompt": "walk", "duration": 1.5}, {"prompt": "wave", "duration": 1}]

    moved = refining.arriving_at((Waypoint(frame, (1, 1)),), parse_request({"segments": segments}), segments)

    assert [beat.frame_count for beat in parse_request({"segments": moved}).beats] == lengths


def test_a_waypoint_that_a_key_stands_in_the_way_of_is_pointed_out(take):
    x, _, z = take.clip.root_positions_m[24].tolist()

    near, far = (Edits((HAND,), (Waypoint(24, (x + off_m, z)),)) for off_m in (0.1, 2))

    assert refining.regeneration(take, near, 60).notes == ()
    assert refining.regeneration(take, far, 60).notes[0].startswith("Waypoint 1 is too far")


def test_pins_that_the_take_had_stay_and_those_of_a_deleted_key_go(take):
    take = with_pins(take, [5, 50], ("LeftFoot",))

    first = refining.regeneration(take, Edits((HAND,)), 60)
    again = made_by(take, first, job=3)
    second = refining.regeneration(again, replace(first.edits, keys=(PoseKey("LeftHand", 30),)), 60)

    assert pinned_frames(first) == [("left-foot", [5, 50]), ("fullbody", [20, 21, 22]), ("right-hand", [20, 21, 22])]
    assert pinned_frames(second) == [("left-foot", [5, 50]), ("fullbody", [30]), ("left-hand", [30])]
    times_s = {time_s for pin in second.fields["character_pins"]["pins"] for time_s in pin["times_s"]}
    assert sorted(times_s) == pytest.approx([5 / 30, 1, 50 / 30])


@pytest.mark.parametrize("parts", [("RightHand",), None])
def test_an_earlier_pin_beside_a_key_follows_it_and_the_user_is_told(take, parts):
    take, edits = with_pins(take, [18, 50], parts), Edits((HAND,))

    asked = refining.regeneration(take, edits, 60)

    pins = TakePins([], made_by(take, asked, job=3).record.request.character_pins).on(SOMA)
    winners = {
        round(time_s * 30): place_m
        for pin in pins
        if pin.part == "RightHand"
        for time_s, place_m in zip(pin.times_s, pin.positions_m, strict=True)
    }
    shown_m = take.posed(edits, np.arange(60)).positions_m[:, soma.SOMA77.index("RightHand")]
    assert sorted(winners) == [18, 20, 21, 22, 50]
    assert np.array(list(winners.values())) == pytest.approx(shown_m[list(winners)], abs=1e-4)
    assert "follow the keys" in asked.notes[0]


def test_a_grip_keeps_the_midpoint_and_turns_with_the_right_hand(take):
    body, hands = SOMA.body, [arm.end for arm in SOMA.body.arms]
    close = grip_of(take.clip, body).held(take.clip, body)  # a clip whose hands can already do it

    left_m, right_m = (held := grip_of(close, body)).positions_m
    left, right = held.rotations

    assert (left_m + right_m) / 2 == pytest.approx(close.positions_m[:, hands].mean(axis=1), abs=1e-3)
    assert right == pytest.approx(take.clip.global_rotations[:, hands[1]])
    assert np.ptp(rotations.rotate(rotations.inverse(right), left_m - right_m), axis=0).max() < 1e-9
    assert np.ptp(rotations.inverse(right) @ left, axis=0).max() < 1e-9
    assert spacing_miss_cm(take.clip, close, body) < 0.1


def test_hands_in_one_place_are_held_a_centimetre_apart():
    rest = Clip.rigid(soma.SOMA77, 30, np.tile(np.eye(3), (2, 77, 1, 1)), np.zeros((2, 3)))
    together = replace(grip_of(rest, SOMA.body), positions_m=np.tile([0, 0.3, 0.3], (2, 2, 1))).held(rest, SOMA.body)

    left_m, right_m = grip_of(together, SOMA.body).positions_m

    assert np.linalg.norm(left_m - right_m, axis=-1) == pytest.approx(0.01)


def test_a_flick_of_the_leading_wrist_is_pointed_out(take):
    flick = Edits((PoseKey("RightHand", 30, (0, 0, 0.6, 0.8), ease_in=0, hold=30),))
    flicked = replace(take, clip=take.posed(flick, np.arange(60)))

    assert refining.grip(take, Edits(), 60).notes == ()
    assert "so fast at frame 30" in refining.grip(flicked, Edits(), 60).notes[0]


def finished_at(take, refinement, fps):
    """As if the model had paid no heed to the request."""
    request = made_by(take, refinement, job=2).record.request
    return SourceMotion(take.soma_clip, TakePins([], request.character_pins)).at_rate(fps).on(take.humanoid)


@pytest.mark.parametrize("fps", [24, 60])
def test_a_grip_holds_on_every_key_at_another_rate_though_the_wrist_whips(take, fps):
    flick = Edits((PoseKey("RightHand", 31, (0, 0, 0.6, 0.8), ease_in=2, hold=30),))
    flicked = replace(take, clip=take.posed(flick, np.arange(60)))

    made = finished_at(take, refining.grip(flicked, Edits(), 60), fps)

    assert spacing_miss_cm(take.clip, made.clip, SOMA.body) < 1


def test_a_grip_that_ends_before_a_lengthened_clip_says_so(take):
    assert "ends on frame 59" in refining.grip(take, Edits(), 90).notes[0]


def test_keys_on_frames_that_an_edit_keeps_are_named_and_a_grip_starts_after_a_start_pose(take):
    asked = refining.regeneration(take, Edits((PoseKey("Head", 5), HAND)), 60, range(15, 40))

    assert asked.edits.met_keys == (HAND,) and "Only frames 15 to 39" in asked.notes[0]
    assert {frames[0] for _, frames in pinned_frames(refining.grip(take, Edits(), 60, range(1, 60)))} == {1}
    with pytest.raises(InputError, match="before you edit"):
        refining.grip(take, Edits(), 60, range(15, 40))


def test_a_grip_needs_both_hands(take):
    asked = refining.grip(take, Edits(), 60)
    del asked.fields["character_pins"]["pins"][1]

    with pytest.raises(ValueError, match="followed by a RightHand"):
        made_by(take, asked, job=2)


@pytest.mark.parametrize("fps", [24, 30])
def test_a_rolled_forearm_and_a_turned_spine_bone_are_met_on_the_character(tmp_path, shared_data, fps):
    take = made_up_take(tmp_path, rig(shared_data, "ue5_manny"))
    keys = PoseKey("lowerarm_l", 20, (0.6, 0, 0, 0.8)), PoseKey("spine_02", 40, (0, 0.28, 0, 0.96))

    made = finished_at(take, refining.regeneration(take, Edits(keys), 60), fps)

    for key in keys:
        wanted, joint = autopose(take, Edits(keys)).local_rotations[key.frame], take.bones[key.bone].joint
        off_deg = np.degrees(rotations.angle_rad(made.clip.local_rotations[key.frame * fps // 30], wanted))
        assert off_deg[[joint, take.humanoid.skeleton.index("lowerarm_twist_01_l")]].max() < 1
    assert all(pin.met for pin in made.metrics.pins)


def test_a_pinned_bone_that_is_not_met_is_reported(take):
    rolled = Edits((PoseKey("LeftForeArm", 20, (0.6, 0, 0, 0.8)),))
    request = made_by(take, refining.regeneration(take, rolled, 60), job=2).record.request
    hips = [pin for pin in TakePins([], request.character_pins).on(SOMA) if pin.part == "Hips"]

    (error,) = pin_errors(hips, take.clip, SOMA.body)

    assert (error.met, error.frame, round(error.rotation_deg)) == (False, 20, 74)


def test_a_grip_leaves_unapplied_keys_out_and_outlasts_a_later_regeneration(take):
    gripped = refining.grip(take, Edits((HAND,)), 60)

    later = refining.regeneration(made_by(take, gripped, job=2), gripped.edits, 60)

    assert gripped.fields == refining.grip(take, Edits(), 60).fields
    assert (gripped.edits.keys, gripped.edits.met_keys) == ((HAND,), ())
    assert later.fields["constraints"][:5] == gripped.fields["constraints"]
    assert later.fields["constraint_preset"] == "two-handed-grip"


@pytest.mark.parametrize(
    ("name", "in_place"), [("ue5_manny", False), ("metahuman_m_med_nrw", True), ("mixamo_xbot", False)]
)
def test_on_the_character_moved_limbs_end_where_they_were_put_and_a_grip_holds(
    draft_takes, shared_data, name, in_place
):
    character, body = rig(shared_data, name), BODY | {"in_place": in_place}
    with open_worker(WorkerOptions(draft_takes, "draft", port=0)) as worker:
        take = generate(worker, draft_takes, character, body)
        names = {bone.part: name for name, bone in take.bones.items()}
        keys = replace(HAND, bone=names["RightHand"]), PoseKey(names["LeftFoot"], 45, move_m=(0.05, 0.2, 0))
        asked = refining.regeneration(take, Edits(keys), 60)
        again = generate(worker, draft_takes, character, body | asked.fields)
        gripped = generate(worker, draft_takes, character, body | refining.grip(take, Edits(), 60).fields)

    off_cm, off_deg = key_miss(take, Edits(keys), again)
    assert off_cm < 0.1
    assert off_deg < 1
    assert np.abs(again.posed(asked.edits, np.arange(60)).positions_m - again.clip.positions_m).max() < 1e-6
    assert spacing_miss_cm(take.clip, gripped.clip, character.body) < 1
    assert spacing_miss_cm(take.soma_clip, gripped.soma_clip, SOMA.body) < 1
    assert gripped.record.request.constraint_preset == "two-handed-grip"
    hips_m = [with_travel(each.clip).positions_m[:, character.roles.hips] for each in (take, gripped)]
    assert np.linalg.norm(hips_m[0] - hips_m[1], axis=-1).max() < 0.15


def test_the_character_passes_its_waypoints(draft_takes, shared_data):
    manny, path = rig(shared_data, "ue5_manny"), (Waypoint(30, (0.4, 0.8)), Waypoint(59, (1.4, 1.2)))
    with open_worker(WorkerOptions(draft_takes, "draft", port=0)) as worker:
        take = generate(worker, draft_takes, manny, BODY | refining.fresh(Edits(waypoints=path), manny, 60).fields)

    for waypoint in path:
        assert np.linalg.norm(take.clip.positions_m[waypoint.frame, manny.roles.hips, ::2] - waypoint.xz_m) < 0.08
