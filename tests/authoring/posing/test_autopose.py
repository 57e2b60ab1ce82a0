from dataclasses import replace

import numpy as np
import pytest

from mocara.authoring import clip_edits
from mocara.authoring.game.originals import Original
from mocara.authoring.history import read_history
from mocara.authoring.posing.autopose import autopose, save_autopose
from mocara.authoring.posing.edits import Edits
from mocara.authoring.posing.keys import PoseKey
from mocara.authoring.record import read_record
from mocara.authoring.records.replay import replay_of
from mocara.authoring.records.source_motion import read_source_motion
from mocara.authoring.request import Travel
from mocara.motion import rotations
from mocara.motion.formats import read_clip
from mocara.motion.resample import resample
from mocara.retarget.source import SOMA
from mocara.runtime.errors import InputError
from tests.posed_takes import made_up_take, rig

ROLL = (0.5, 0, 0, 0.75**0.5)  # 60 degrees about a mannequin's bone
EDITS = Edits((PoseKey("hand_r", 20, ROLL, (0.05, 0.2, 0.1), hold=3), PoseKey("pelvis", 50, move_m=(0, -0.1, 0))))
UNTOUCHED = [*range(13), *range(30, 43), 58, 59]


@pytest.fixture
def manny(shared_data):
    return rig(shared_data, "ue5_manny")


def reopened(record_path, character):
    record = read_record(record_path)
    return read_source_motion(record_path.with_name(record.candidates[0].files["npz"])).on(character).clip


def test_the_baked_clip_is_what_was_shown_and_other_frames_are_unchanged(tmp_path, manny):
    take = made_up_take(tmp_path, manny)

    baked = autopose(take, EDITS)

    for frame in (15, 21, 50):
        shown_m = take.posed(EDITS, np.array([frame])).positions_m[0, manny.body.solid_joints]
        assert baked.positions_m[frame, manny.body.main_joints] == pytest.approx(
            shown_m[np.searchsorted(manny.body.solid_joints, manny.body.main_joints)]
        )
    hand = manny.skeleton.index("hand_r")
    assert baked.positions_m[22, hand] - take.clip.positions_m[22, hand] == pytest.approx([0.05, 0.2, 0.1])
    assert np.array_equal(baked.local_rotations[UNTOUCHED], take.clip.local_rotations[UNTOUCHED])
    assert np.array_equal(baked.local_translations_m[UNTOUCHED], take.clip.local_translations_m[UNTOUCHED])
    assert np.array_equal(autopose(take, EDITS).local_rotations, baked.local_rotations)


def test_ik_bones_follow_and_twist_bones_share_a_roll(tmp_path, manny):
    take, index = made_up_take(tmp_path, manny), manny.skeleton.index

    baked, rolled = autopose(take, EDITS), autopose(take, Edits((PoseKey("hand_r", 20, ROLL),)))

    for follower, leader in (("ik_hand_r", "hand_r"), ("ik_hand_gun", "hand_r"), ("ik_foot_l", "foot_l")):
        assert baked.positions_m[:, index(follower)] == pytest.approx(baked.positions_m[:, index(leader)])
    near_wrist = 20, index("lowerarm_twist_01_r")
    turned_rad = rotations.angle_rad(rolled.local_rotations[near_wrist], take.clip.local_rotations[near_wrist])
    assert np.degrees(turned_rad) == pytest.approx(40, abs=3)  # two thirds of the way along the forearm


@pytest.mark.parametrize("in_place", [False, True])
def test_it_is_a_new_take_in_the_history_that_opens_exactly_as_it_was_baked(tmp_path, manny, in_place):
    take = made_up_take(tmp_path, manny, in_place=in_place)

    path = save_autopose(take, EDITS, tmp_path)

    [listed] = read_history(tmp_path, "autopose")["takes"]
    assert (listed["record"], read_record(path).autopose_of) == (path.name, take.record.job_id)
    again = reopened(path, manny)
    assert np.abs(again.positions_m - autopose(take, EDITS).positions_m).max() < 1e-5
    assert (again.removed_travel_m is not None) == in_place
    with pytest.raises(InputError, match="AutoPose"):
        replay_of(read_record(path), read_record(path).candidates)


def test_soma_and_other_characters_get_the_same_change(tmp_path, shared_data, manny):
    take, xbot = made_up_take(tmp_path, manny), rig(shared_data, "mixamo_xbot")

    path = save_autopose(take, EDITS, tmp_path)

    on_soma = read_clip(next(tmp_path.glob("*_c01.npz")))
    assert np.abs(on_soma.positions_m - take.soma_clip.positions_m)[UNTOUCHED].max() < 1e-5
    hand = 21, xbot.body.arms[1].end
    moved_m = reopened(path, xbot).positions_m[hand] - made_up_take(tmp_path, xbot).clip.positions_m[hand]
    assert moved_m == pytest.approx([0.05, 0.2, 0.1], abs=0.04)


def test_a_clip_from_a_file_at_another_rate_can_be_posed_and_kept(tmp_path, manny):
    take = made_up_take(tmp_path, manny)
    take = replace(take, clip=resample(take.clip, 60), soma_clip=resample(take.soma_clip, 60), record=None)

    path = save_autopose(take, EDITS, tmp_path)

    assert read_history(tmp_path)["total"] == 1
    assert np.abs(reopened(path, manny).positions_m - autopose(take, EDITS).positions_m).max() < 1e-5


def test_a_locomotion_loop_and_the_kept_frames_of_an_edit_can_be_posed(tmp_path):
    redone = clip_edits.redo(Original(made_up_take(tmp_path).clip, SOMA, "A take"), 1.5, 1.8, prompt="walk")
    locomotion = {"loop": True, "travel": Travel(speed=1.0)}
    for fields in (locomotion, {name: getattr(redone, name) for name in ("prompt", "duration", "segments", "edit")}):
        take, edits = made_up_take(tmp_path, **fields), Edits((PoseKey("Head", 20, (0, 0.6, 0, 0.8)),))

        path = save_autopose(take, edits, tmp_path)

        assert np.abs(reopened(path, SOMA).positions_m - autopose(take, edits).positions_m).max() < 1e-5


def test_without_a_key_nothing_is_written(tmp_path):
    with pytest.raises(InputError, match="Key a pose first"):
        save_autopose(made_up_take(tmp_path), Edits(), tmp_path)
    assert not list(tmp_path.iterdir())
