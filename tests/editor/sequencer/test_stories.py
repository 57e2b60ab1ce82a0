"""Whole stories, with the real worker and the draft model. What the viewport shows is worked out by the simulation."""

import gc
from fractions import Fraction
from importlib import import_module

import numpy as np
import pytest

from tests.editor import user
from tests.editor.sequencer.shots import ARM_UP, MESHES
from tests.editor.stories import SCRATCH, retargeted_by
from tests.editor.wizard_user import run_wizard
from tests.simulated_editor.animator import add_spline, select_actors
from tests.simulated_editor.api.control_rig import FKControlRig, add_rig_track
from tests.simulated_editor.process import VERSIONS

pytestmark = pytest.mark.usefixtures("draft_takes")
NTSC = Fraction(30000, 1001)
ENDS = ("hand_l", "hand_r", "foot_l", "foot_r", "pelvis")
WALK, WAVE = "A person walks forward", "A person waves"


def takes(animator):
    return animator.sections_of("MovieSceneSkeletalAnimationTrack")


def pin_a_raised_hand(animator, frame, turns=ARM_UP, **key):
    animator.hero.key_pose(frame, turns, **key)
    animator.choose("Pin at Playhead/Left Hand", at=frame)


def meets_its_pins(animator, frames, bones=("hand_l",), moving="hand_l"):
    """Generates, and gives the worst miss in centimetres."""
    wanted_cm, between = animator.hero.world_cm(frames), animator.hero.world_cm(frames[-1] - 9)
    animator.generate()
    assert animator.problems == []
    assert animator.miss_cm(between, frames[-1] - 9, [moving]) > 0.5, "the take is not what is showing"
    return animator.miss_cm(wanted_cm, frames, bones)


@pytest.mark.parametrize("version", VERSIONS)
def test_a_metahuman_at_29_97_fps_with_a_late_start(start, version):
    animator = start(version, rig="metahuman_m_med_nrw", kind="metahuman", rate=NTSC, first=1003, location=(80, 5, 0))
    animator.add_sections((1003, 1036, WAVE))
    animator.hero.key_pose(1003)
    pin_a_raised_hand(animator, 1027)
    assert meets_its_pins(animator, [1003, 1027]) < 1
    (take,) = takes(animator)
    assert take.get_typed_outer(animator.editor.unreal.MovieSceneTrack) in animator.hero.mesh_binding.get_tracks()
    assert (round(take.get_start_frame_seconds() * NTSC), round(take.get_end_frame_seconds() * NTSC)) == (1003, 1036)
    assert animator.editor.content.is_saved(take.params.animation)
    assert retargeted_by(animator.editor, take.params.animation) == "IK Retargeter"
    assert [each["type"] for each in animator.record["request"]["constraints"]] == ["fullbody", "left-hand"]
    assert animator.job.worst_pin_cm < 0.1 and (animator.job.seed, animator.job.draft) == (24, True)


@pytest.mark.parametrize("version", VERSIONS)
def test_a_mixamo_character_through_the_wizard(start, version):
    animator = start(version, rig="mixamo_xbot", rate=24, first=12, yaw=70)
    assert "no Forward or Reverse Retargeter" in str(animator.hero.tracks()[0].get_display_name())
    run_wizard(animator.editor, MESHES["mixamo_xbot"])
    animator.choose("Re-Detect Retargeters")
    assert animator.track.settings().reverse_retargeter.startswith("/Game/Mocara/Retarget/XBot/")
    animator.editor.log.clear()

    bones = {name.rpartition(":")[2].rpartition("_")[2]: name for name in animator.hero.world_cm(12)}
    animator.add_sections((12, 40, WAVE))
    pin_a_raised_hand(animator, 31, {bones["LeftArm"]: (0, 30, -40)})
    assert meets_its_pins(animator, [31], [bones["LeftHand"]], bones["LeftHand"]) < 1


@pytest.mark.parametrize("version", VERSIONS)
def test_an_actor_that_is_moved_turned_and_scaled_walks_from_where_it_stands(start, version):
    placement = {"kind": "character", "location": (500, -300, 335), "yaw": 130, "scale": 1.5}
    animator = start(version, rate=24, first=-10, project_rate=24, **placement)
    animator.add_sections((-10, 26, WALK))
    animator.hero.key_pose(-10)
    pin_a_raised_hand(animator, 19, moves={"pelvis": (0, 90, -3)})
    stood_cm = animator.hero.world_cm(-10)
    assert meets_its_pins(animator, [-10, 19]) < 1
    assert animator.miss_cm(stood_cm, -10, ENDS) < 1
    toes_cm = np.minimum(*(animator.hero.world_cm(list(range(-10, 26)))[toe][:, 2] for toe in ("ball_l", "ball_r")))
    assert abs(np.median(toes_cm) - stood_cm["ball_l"][2]) < 2, "the floor is where it stands"


@pytest.mark.parametrize("version", VERSIONS)
def test_an_actor_whose_transform_is_keyed_follows_it_with_planted_feet(start, version):
    animator = start(version, rate=24, first=5)
    animator.add_sections((5, 53, WALK))
    for frame, location, yaw in [(5, (0, 0, 0), 0), (38, (10, 150, 0), 0), (53, (60, 190, 0), -60)]:
        animator.hero.key_transform(frame, location, yaw)  # a corner, between two of the asset's keys
    pin_a_raised_hand(animator, 38)
    frames = list(range(5, 53))
    blocked_cm = animator.hero.world_cm(frames)["pelvis"]
    assert meets_its_pins(animator, [38]) < 1
    now_cm = animator.hero.world_cm(frames)
    assert np.linalg.norm(now_cm["pelvis"] - blocked_cm, axis=1).max() < 30
    steps_cm = [np.linalg.norm(np.diff(now_cm[toe], axis=0), axis=1) for toe in ("ball_l", "ball_r")]
    assert np.median(np.minimum(*steps_cm)) < 0.3, "the actor covers 4.5 cm a frame, and one foot should stay"


@pytest.mark.parametrize("version", VERSIONS)
def test_a_sub_sequence_whose_parent_places_the_actor(start, version):
    outer = start(version, track=False)
    outer.hero.key_transform(0, (-200, 400, 50), yaw=-45)
    inner = outer.shot.add_sub_sequence("/Game/Inner", at=(40, 75), rate=24, start=200).open()
    animator = outer.on(inner.possess(outer.hero))
    untouched = outer.shot.snapshot()
    animator.choose("Add Mocara Track")
    animator.add_sections((200, 228, WAVE))
    pin_a_raised_hand(animator, 220)
    assert meets_its_pins(animator, [220]) < 1
    assert outer.shot.snapshot() == untouched


@pytest.mark.parametrize("version", VERSIONS)
def test_two_characters_with_a_gap_generate_one_after_another(start, version):
    first = start(version, rate=24)
    second = first.on(first.shot.add_character(first.editor.content.find(MESHES[None]), "Other", location=(200, 0, 0)))
    second.choose("Add Mocara Track")
    first.add_sections((0, 14, WAVE), (24, 40, "A person bows"))
    second.add_sections((10, 34, WAVE))
    wanted_cm = []
    for animator in (first, second):
        pin_a_raised_hand(animator, 19)
        wanted_cm.append(animator.hero.world_cm(19))
    for animator in (first, second):
        animator.select()
        user.click(first.editor, "Generate with Kimodo")
    user.settle(first.editor)
    assert first.problems == []
    for animator, wanted in zip((first, second), wanted_cm, strict=True):
        assert len(takes(animator)) == 1 and animator.miss_cm(wanted, 19, ["hand_l"]) < 1
    (monitor,) = user.windows("Monitor")
    assert monitor.isVisible()


@pytest.mark.parametrize("version", VERSIONS)
def test_each_step_is_one_undo_and_the_animators_keys_never_change(start, version):
    animator = start(version, track=False)
    animator.hero.key_pose(0)
    animator.hero.key_pose(20, ARM_UP)
    wanted_cm, rig = animator.hero.world_cm([0, 20]), animator.sections_of("MovieSceneControlRigParameterTrack")[0]
    keyed_cm, history, states = animator.hero.world_cm(11), animator.editor.history, []
    steps = [
        ("Add Mocara Track",),
        ("Add Section",),
        ("Edit Prompt…", WAVE),
        ("Hold over Range/Right Foot",),
        ("Track Settings…", {"fixed_seed": 5}),
        ("Generate with Kimodo",),
        ("Show Poses",),
        ("Show Result",),
        ("Bake to Control Rig",),
        ("Generate with Kimodo",),
    ]
    for label, *answers in steps:
        states.append((animator.shot.snapshot(), len(history)))
        animator.choose(label, *answers, at=2)
        assert len(history) == states[-1][1] + 1, label
        if label == "Add Section":
            animator.editor.sequencer.selection[0].set_range(0, 24)
            states.append((None, len(history)))
        if label in ("Generate with Kimodo", "Show Result", "Bake to Control Rig"):
            assert animator.miss_cm(wanted_cm, [0, 20], ["hand_l"]) < 1, label
            assert animator.miss_cm(keyed_cm, 11, ["hand_l"]) > 0.5 and not rig.is_active(), label
        if label == "Show Poses":
            assert animator.miss_cm(keyed_cm, 11, ENDS) < 1e-3
    assert animator.problems == []
    assert [take.is_active() for take in takes(animator)] == [False, True]
    full_body = next(each for each in animator.record["request"]["constraints"] if each["type"] == "fullbody")
    assert full_body["frame_indices"] == [0, 20], "baked keys are not pins"

    for state, _ in reversed([each for each in states if each[0]]):
        history.undo()
        assert animator.shot.snapshot() == state


def test_a_key_on_the_last_frame_of_a_rigs_section_and_of_the_take_is_seen(start):
    animator = start(rate=24, project_rate=24)
    animator.add_sections((0, 12, WAVE))
    animator.hero.key_pose(12, ARM_UP)
    wanted_cm = animator.hero.world_cm(12)
    animator.sections_of("MovieSceneControlRigParameterTrack")[0].set_range(0, 12)
    animator.generate()
    assert animator.problems == [] and animator.miss_cm(wanted_cm, 12, ENDS) < 1


def swing_up_to(animator, frame):
    """The hand moves several centimetres in the last frame."""
    animator.hero.key_pose(frame - 4)
    animator.hero.key_pose(frame, ARM_UP)
    animator.hero.key_pose(frame + 4, {"upperarm_l": (0, 110, -70)})
    wanted_cm = animator.hero.world_cm(frame)
    assert animator.miss_cm(wanted_cm, frame - 1, ["hand_l"]) > 5
    return wanted_cm


@pytest.mark.parametrize(("rate", "placement"), [(24, {}), (NTSC, {"yaw": 40, "scale": 1.5, "location": (90, 0, 7)})])
def test_a_moving_pose_on_the_end_of_a_rigs_section_is_that_of_its_own_frame(start, rate, placement):
    animator = start(rate=rate, **placement)
    animator.add_sections((0, 22, WAVE))
    wanted_cm = swing_up_to(animator, 17)
    animator.sections_of("MovieSceneControlRigParameterTrack")[0].set_range(0, 17)
    animator.generate()
    assert animator.problems == [] and animator.miss_cm(wanted_cm, 17, ENDS) < 0.2


def test_a_moving_pose_on_the_end_of_a_sub_sequence_is_that_of_its_own_frame(start):
    outer = start(track=False)
    inner = outer.shot.add_sub_sequence("/Game/Inner", at=(40, 100), rate=24, start=200).open()
    animator = outer.on(inner.possess(outer.hero))
    animator.choose("Add Mocara Track")
    animator.add_sections((200, 224, WAVE))
    wanted_cm, (played,) = swing_up_to(animator, 224), animator.editor.sequencer.sub_sections
    played.set_range(40, 70)
    animator.generate()
    played.set_range(40, 100)
    assert all("outside the sections" in each for each in animator.problems)
    assert animator.miss_cm(wanted_cm, 224, ENDS) < 0.2


def test_an_editor_that_misreads_bones_gives_the_frame_before_a_sections_end_and_says_so(start):
    animator = start()
    animator.add_sections((0, 22, WAVE))
    swing_up_to(animator, 17)
    before_cm = animator.hero.world_cm(16)
    animator.sections_of("MovieSceneControlRigParameterTrack")[0].set_range(0, 17)
    animator.editor.broken["make_relative"] = animator.editor.unreal.Transform
    animator.generate()
    (warning,) = animator.problems
    assert "frame 17 is read a frame early" in warning and animator.miss_cm(before_cm, 17, ENDS) < 1


def test_sampled_poses_leave_nothing_for_the_editor_to_offer_to_save(start):
    animator = start()
    animator.add_sections((0, 8, WAVE))
    animator.hero.key_pose(4, ARM_UP)
    for _ in range(2):
        animator.generate()
        scratch = animator.editor.content.under(SCRATCH)
        assert scratch and animator.editor.content.dirty.isdisjoint(scratch)


def test_keys_that_a_deleted_settings_section_leaves_switched_off_are_not_dropped_silently(start):
    animator = start()
    animator.add_sections((0, 8, WAVE))
    animator.hero.key_pose(4, ARM_UP)
    animator.generate()
    animator.hero.tracks()[0].remove_section(animator.sections_of("MovieSceneCVarTrack")[0])
    animator.generate()
    (warning,) = animator.problems
    assert "switched off, so its keys are not pins" in warning and animator.track.settings().empty_slots == []


def test_a_rig_that_is_added_on_a_new_binding_during_the_job_does_not_hide_the_take(start):
    animator = start()
    animator.add_sections((0, 8, WAVE))
    animator.select()
    user.click(animator.editor, "Generate with Kimodo")
    animator.editor.run_until(lambda: "has seed" in "".join(animator.editor.logged()))
    component = animator.hero.component
    rig = add_rig_track(animator.shot.sequence.add_possessable(component), component._mesh, FKControlRig, False)
    user.settle(animator.editor)
    assert takes(animator)[0].is_active() and not rig.get_sections()[0].is_active()


def test_a_held_hand_stays_put_while_the_body_moves_and_is_thinned_for_the_model(start):
    animator = start(rate=24)
    animator.add_sections((0, 44, "A person stands"))
    animator.hero.key_pose(4, {"lowerarm_l": (40, 0, 0)})
    animator.hero.key_pose(36, {"lowerarm_l": (40, 0, 0)}, {"pelvis": (6, 8, -2)})
    animator.shot.set_selection_range(4, 40)
    animator.choose("Hold over Range/Left Hand")
    held_cm, keyed_cm = animator.hero.world_cm(4), animator.hero.world_cm(36)
    animator.generate()
    assert animator.problems == []
    assert animator.miss_cm(held_cm, list(range(4, 41)), ["hand_l"]) < 1
    assert animator.miss_cm(keyed_cm, 36, ["pelvis", "hand_r"]) < 1
    assert animator.record["request"]["thin_pins"]


def test_a_pose_only_pin_leaves_the_travel_to_the_prompt(start, draft_takes):
    animator = start(yaw=90)
    animator.add_sections((0, 60, WALK))
    animator.hero.key_pose(55, ARM_UP)
    animator.choose("Pin at Playhead/Pose Only", at=55)
    keyed_cm, records = animator.hero.world_cm(55), len(list(draft_takes.glob("*.json")))
    animator.generate()
    now_cm = animator.hero.world_cm(55)
    assert animator.problems == []
    assert now_cm["pelvis"][0] < -80, "the actor faces -X"
    for first, second in [("hand_l", "foot_r"), ("hand_l", "hand_r"), ("hand_l", "pelvis")]:
        spans_cm = [np.linalg.norm(pose[first] - pose[second]) for pose in (keyed_cm, now_cm)]
        assert spans_cm[0] == pytest.approx(spans_cm[1], abs=1)
    assert now_cm["hand_l"][2] == pytest.approx(keyed_cm["hand_l"][2], abs=1)
    assert len(list(draft_takes.glob("*.json"))) == records + 1, "the rough take is in no history"


def test_a_far_pin_early_in_a_section_is_walked_to_and_not_lunged_at(start):
    animator = start()
    animator.add_sections((0, 75, WALK), (75, 110, WAVE))
    animator.hero.key_pose(0)
    animator.hero.key_pose(87, ARM_UP, {"pelvis": (250, 100, 0)})
    assert meets_its_pins(animator, [87]) < 1
    hips_cm = animator.hero.world_cm(list(range(110)))["pelvis"][:, :2]
    assert 30 * np.linalg.norm(np.diff(hips_cm, axis=0), axis=1).max() < 250, "in cm/s, which is a jog"


def test_a_spline_is_followed_from_rest_to_rest(start):
    animator = start(location=(0, 0, 40))
    animator.add_sections((0, 90, WALK))
    animator.shot.select()
    select_actors(add_spline([(0, 0, 0), (150, 0, 0), (250, 100, 0)], location=(100, 100, 40)))
    animator.editor.tick()
    user.click(animator.editor, "Use Spline as Root Path")
    user.settle(animator.editor)
    animator.generate()
    assert animator.problems == []
    hips_cm = animator.hero.world_cm(list(range(90)))["pelvis"][:, :2]
    assert np.linalg.norm(hips_cm[[0, -1]] - [(100, 100), (350, 200)], axis=1).max() < 8
    assert np.linalg.norm(hips_cm - (250, 100), axis=1).min() < 8
    speeds_cm_s = 30 * np.linalg.norm(hips_cm[5:] - hips_cm[:-5], axis=1) / 5
    assert max(speeds_cm_s[0], speeds_cm_s[-1]) < 60 and 90 < np.median(speeds_cm_s) < 140


def test_a_character_that_its_rig_lifts_onto_a_platform_stays_on_it(start):
    animator = start()
    animator.add_sections((0, 30, WAVE))
    animator.hero.key_pose(0, moves={"pelvis": (0, 0, 120)})
    animator.generate()
    assert animator.problems == []
    assert np.abs(animator.hero.world_cm(list(range(30)))["ball_l"][:, 2] - 121).max() < 3


def test_keyed_fingers_are_kept_and_the_other_hand_takes_its_sections_pose(start):
    animator = start(rig="ue5_manny")
    animator.add_sections((0, 24, WAVE))
    animator.choose("Both Hands/Fist", at=3)
    animator.hero.key_pose(0)
    animator.hero.key_pose(20, {"index_01_l": (0, -50, 0)})

    def spans_cm(side):
        now_cm = animator.hero.world_cm([0, 11, 20])
        return np.linalg.norm(now_cm[f"index_03_{side}"] - now_cm[f"hand_{side}"], axis=1)

    left_cm, right_cm = spans_cm("l"), spans_cm("r")
    animator.generate()
    assert np.ptp(left_cm) > 0.3 and spans_cm("l") == pytest.approx(left_cm, abs=0.05)
    assert (spans_cm("r") < right_cm - 2).all()


def test_with_control_rig_constraints_off_only_text_and_ranges_count(start):
    animator = start()
    animator.add_sections((0, 20, WAVE))
    animator.set_options(use_control_rig=False)
    animator.generate()
    plain_cm = animator.hero.world_cm(10)
    animator.hero.key_pose(10, ARM_UP, {"pelvis": (100, 0, 50)})
    animator.generate()
    assert animator.record["request"]["constraints"] == [] and not animator.editor.calls["get_time"]
    assert animator.miss_cm(plain_cm, 10, ENDS) < 1e-3


def test_without_a_rig_a_pin_keeps_what_the_last_take_did_there(start):
    animator = start()
    animator.add_sections((0, 20, WAVE))
    animator.generate()
    animator.choose("Pin at Playhead/Left Hand", at=15)
    animator.set_options(fixed_seed=3)
    assert meets_its_pins(animator, [15]) < 1


def test_baking_makes_an_fk_rig_if_need_be_and_never_takes_over_a_layered_one(start):
    animator = start()
    animator.add_sections((0, 20, WAVE))
    animator.generate()
    taken_cm = animator.hero.world_cm(frames := list(range(20)))
    animator.choose("Bake to Control Rig")
    (baked,) = animator.sections_of("MovieSceneControlRigParameterTrack")
    assert animator.problems == [] and not takes(animator)[0].is_active()
    assert animator.miss_cm(taken_cm, frames, ENDS) < 1
    assert np.mean([len(channel.get_keys()) for channel in baked.get_all_channels()]) < len(frames) / 2

    animator.editor.history.undo()
    animator.hero.add_rig(layered=True)
    animator.hero.key_pose(5, ARM_UP)
    before = animator.shot.snapshot()
    animator.choose("Bake to Control Rig")
    assert animator.shot.snapshot() == before and "only a layered FK rig" in animator.problems[0]


def test_a_random_seed_is_reported_and_repeats_its_take_once_it_is_fixed(start):
    animator = start()
    animator.add_sections((0, 12, WAVE))
    animator.set_options(random_seed=True)
    animator.generate()
    job, taken_cm = animator.job, animator.hero.world_cm(8)
    assert animator.track.settings().fixed_seed == 24 != job.seed
    assert f"seed {job.seed}" in (animator.editor.project_dir / "Saved/Logs/Mocara.log").read_text("utf-8")
    job.use_seed()
    user.settle(animator.editor)
    animator.generate()
    assert animator.job.seed == job.seed and animator.miss_cm(taken_cm, 8, ENDS) < 1e-3


def test_nothing_keeps_hold_of_a_sequence_which_would_stop_its_deletion(start):
    animator = start()
    animator.add_sections((0, 12, WAVE))
    animator.generate()
    assert "Bake to Control Rig" in animator.menu()
    animator.editor.tick()
    body = import_module("mocara.editor.sequencer.body").Body
    assert [each for each in gc.get_objects() if type(each) is body] == []
    animator.hero.delete()
    animator.job.use_seed()
    user.settle(animator.editor)
    assert animator.problems == ["Mocara: The character is no longer in /Game/Shot, or that was moved or deleted."]


@pytest.mark.parametrize("mishap", ["deleted", "closed", "locked", "sequence deleted"])
def test_nothing_is_lost_if_the_sequence_changes_while_a_job_runs(start, mishap):
    animator = start()
    animator.add_sections((0, 12, WAVE))
    animator.select()
    user.click(animator.editor, "Generate with Kimodo")
    animator.editor.run_until(lambda: "has seed" in "".join(animator.editor.logged()))
    if mishap == "sequence deleted":
        animator.shot.close()
        animator.editor.content.remove(sequence := animator.shot.sequence)
        sequence._deleted = True
    else:
        {"deleted": animator.hero.delete, "closed": animator.shot.close, "locked": animator.shot.lock}[mishap]()
    user.settle(animator.editor)
    assert animator.job.status == "done" and animator.job.record.is_file()
    assert any("Saved /Game/Mocara/Generated/AS_Kimodo" in line for line in animator.editor.logged())
    if mishap == "closed":
        assert animator.problems == [] and len(takes(animator)) == 1
    else:
        (warning,) = animator.problems
        assert "Not placed" in warning and "in the history" in warning
