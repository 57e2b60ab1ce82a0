"""From marks and sampled poses to a request, on SOMA itself."""

from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest

from mocara.authoring.sequencer.blocking import Blocking
from mocara.authoring.sequencer.samples import Samples, rows_to_sample
from mocara.authoring.sequencer.sections import Section
from mocara.authoring.sequencer.settings import TrackSettings
from mocara.authoring.sequencer.shot import plan_shot
from mocara.authoring.sequencer.stage import Placement
from mocara.motion.frames import cut, moved
from mocara.retarget.engine_result import rest_clip
from mocara.retarget.source import SOMA
from mocara.runtime.errors import InputError
from tests.moving_figure import moving_figure

STANDS, WALKS_AND_SITS = [Section(0, 150, "Stands")], [Section(0, 90, "Walks"), Section(90, 150, "Sits")]


def request_for(marks, spline_m=None):
    shot = plan_shot([Section(0, 40, "Walks")], marks, [], TrackSettings(), Fraction(30))
    placement = Placement(np.tile(np.eye(3), (41, 1, 1)), np.zeros((41, 3)))
    rows = rows_to_sample(shot, placement)
    blocking = Blocking(shot, SOMA, Samples(placement, rows, cut(moving_figure(41), rows), spline_m))
    return blocking.request(blocking.pinned())


def test_a_hold_that_starts_inside_a_full_body_hold_agrees_with_it():
    marks = {5: "Hold:FullBody", 15: "Hold:LeftHand", 20: "Release:FullBody", 30: "Release:LeftHand"}
    whole, hand = (pin for pin in request_for(marks)["character_pins"]["pins"] if pin["part"] == "LeftHand")
    assert np.ptp(whole["positions_m"] + hand["positions_m"], axis=0).max() < 1e-4


def test_a_spline_says_where_the_take_starts_even_just_before_a_pose():
    path = request_for({10: "FullBody"}, np.linspace((0, 0, 0), (0, 0, 2), 20))["constraints"][0]
    assert path["frame_indices"][:2] == [0, 26] and path["smooth_root_2d"][0] == [0, 0]


@pytest.mark.parametrize("sections", [[], [Section(0, 9, "Walks"), Section(9, 20)]])
def test_an_undo_while_the_track_is_read_is_refused(sections):
    with pytest.raises(InputError, match="taken away"):
        plan_shot(sections, {}, [], TrackSettings(), Fraction(30))


def standing_at(places_m, marks, keys=(), only_rigs=True, sections=STANDS):
    """One pose, which is keyed to these places by frame."""
    shot = plan_shot(sections, marks, keys, TrackSettings(), Fraction(30))
    placement = Placement(np.tile(np.eye(3), (151, 1, 1)), np.zeros((151, 3)))
    rows = rows_to_sample(shot, placement)
    shifts_m = np.stack([np.interp(rows, list(places_m), axis) for axis in np.transpose(list(places_m.values()))], 1)
    poses = moved(cut(rest_clip(SOMA, 30), [0] * len(rows)), shifts_m)
    return Blocking(shot, SOMA, Samples(placement, rows, poses, only_rigs=only_rigs))


def floor_m(blocking):
    return SOMA.hips_offset_m[1] - blocking.stage.shifts_m[0, 1]  # SOMA rests with its hips at the origin


def test_a_rough_crouch_for_a_hand_pin_does_not_sink_the_take():
    blocking = standing_at({0: (0, 0, 0), 60: (0, -0.25, 1)}, {60: "RightHand"}, [0, 60])
    assert floor_m(blocking) == pytest.approx(0, abs=0.01) and blocking.notes == []


def test_a_character_that_the_rig_keeps_in_a_pit_stands_there():
    blocking = standing_at({0: (0, -0.5, 0)}, {60: "RightHand"}, [60])
    assert floor_m(blocking) == pytest.approx(-0.5, abs=0.01) and blocking.notes == []


def test_a_whole_pose_that_lowers_the_floor_is_named():
    blocking = standing_at({0: (0, 0, 0), 60: (0, -0.25, 1), 90: (0, 0, 1)}, {}, [0, 60, 90])
    assert floor_m(blocking) == pytest.approx(-0.25, abs=0.01)
    assert "Full Body pin at frame 60 stands 25 cm below" in blocking.notes[0]


@pytest.mark.parametrize(
    ("keys", "only_rigs", "travel_m"),
    [([10, 150], True, 0), ([10, 20, 150], True, 0.05), ([10, 50], True, 0.15), ([10, 150], False, 0.15)],
    ids=["the next key is far off", "a key in the hold", "the next key is near", "a clip plays"],
)
def test_the_body_does_not_drift_from_a_held_hand_towards_a_far_key(keys, only_rigs, travel_m):
    marks = {10: "Hold:LeftHand", 40: "Release:LeftHand"}
    blocking = standing_at({10: (0, 0, 0), 150: (0.7, 0, 0)}, marks, keys, only_rigs)
    assert np.ptp(blocking.pinned()[-1].poses.root_positions_m[:, 0]) == pytest.approx(travel_m, abs=0.005)


def test_the_body_does_not_jump_when_the_shorter_of_two_holds_ends():
    marks = {10: "Hold:LeftHand Hold:RightHand", 40: "Release:LeftHand", 100: "Release:RightHand"}
    blocking = standing_at({10: (0, 0, 0), 80: (0.2, 0, 0)}, marks, [10, 80])
    assert np.abs(np.diff(blocking.pinned()[-1].poses.root_positions_m[:, 0])).max() < 0.01


@pytest.mark.parametrize(("key", "first_length"), [(80, 90), (90, 91), (94, 95), (110, 90)])
def test_a_key_on_or_just_after_a_join_is_shown_to_the_prompt_that_must_arrive_at_it(key, first_length):
    shot = plan_shot(WALKS_AND_SITS, {}, [key], TrackSettings(), Fraction(30))
    assert (round(30 * shot.request["segments"][0]["duration"]), shot.frame_count) == (first_length, 152)


@pytest.mark.parametrize("rate", [12, 24, 25, Fraction(30000, 1001), 60, 120])
def test_each_section_between_keys_holds_the_key_that_ends_it(rate):
    keys = [0, 61, 122, 183, 244]
    shot = plan_shot([Section(*ends, "Walks") for ends in pairwise(keys)], {}, keys, TrackSettings(), Fraction(rate))
    lengths = [round(30 * segment["duration"]) for segment in shot.request["segments"]]
    assert (np.cumsum(lengths)[:-1] > np.rint(np.array(keys[1:-1]) / float(rate) * 30)).all()
    assert np.searchsorted(shot.join_rows, keys, side="right").tolist() == [0, 0, 1, 2, 3]


def waypoints_m(blocking):
    """How far ahead, by frame."""
    paths = [each for each in blocking.request(blocking.pinned())["constraints"] if each["type"] == "root2d"]
    return {
        frame: xz[1] for each in paths for frame, xz in zip(each["frame_indices"], each["smooth_root_2d"], strict=True)
    }


@pytest.mark.parametrize(
    ("keys", "far_m", "wanted_m", "is_told"),
    [
        ([0, 110], 3, {89: 3 * 89 / 110}, False),
        ([0, 100], 0, {89: 0}, False),
        ([0, 140], 3.5, {}, True),
        ([0, 140], 1, {}, False),
        ([0, 90, 110], 3, {}, False),
    ],
    ids=["too far to run", "too soon to come back from anywhere", "a run", "a walk", "the join is keyed"],
)
def test_a_section_heads_for_a_pin_that_the_next_could_not_reach(keys, far_m, wanted_m, is_told):
    blocking = standing_at({0: (0, 0, 0), 90: (0, 0, far_m)}, {}, keys, sections=WALKS_AND_SITS)
    assert waypoints_m(blocking) == pytest.approx(wanted_m, abs=0.01)
    assert sum("only from frame 90" in hint for hint in blocking.hints) == is_told
    assert sum("led towards it by frame 90" in hint for hint in blocking.hints) == len(wanted_m)


def test_an_approach_starts_as_many_sections_back_as_it_needs():
    sections = [Section(0, 70, "Walks"), Section(70, 90, "Walks on"), Section(90, 150, "Sits")]
    blocking = standing_at({0: (0, 0, 0), 100: (0, 0, 4)}, {}, [0, 100], sections=sections)
    assert waypoints_m(blocking) == pytest.approx({69: 2.76, 89: 3.56}, abs=0.01)


def test_a_section_too_long_for_the_model_has_joins_of_its_own():
    assert plan_shot([Section(0, 598, "Walks")], {}, [], TrackSettings(), Fraction(30)).join_rows == [200, 400]
