import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mocara.authoring.posing import blocks, waypoints
from mocara.authoring.posing.blending import blend, influence
from mocara.authoring.posing.keys import PoseKey, with_key
from mocara.authoring.posing.waypoints import Waypoint
from mocara.authoring.sequencer.sections import Section
from mocara.motion import rotations
from mocara.runtime.errors import InputError

FRAMES = np.arange(100)


def yaw(degrees):
    return tuple(rotations.to_xyzw(rotations.about_up(np.radians(degrees))).tolist())


@st.composite
def any_key(draw):
    metres, ease = st.floats(-1, 1), st.integers(0, 30)
    return PoseKey(
        draw(st.sampled_from("ab")),
        draw(st.integers(0, 99)),
        yaw(draw(st.floats(-180, 180))),
        draw(st.tuples(metres, metres, metres)),
        draw(ease),
        draw(st.integers(1, 10)),
        draw(ease),
    )


@st.composite
def any_keys(draw):
    keys = ()
    for key in draw(st.lists(any_key(), min_size=1, max_size=8)):
        keys = with_key(keys, key)
    return keys


def test_a_default_key_touches_15_frames_and_is_at_half_strength_4_frames_either_side():
    [weights] = influence([PoseKey("a", 50)], FRAMES)

    assert np.flatnonzero(weights).tolist() == list(range(43, 58))
    assert weights[[46, 50, 54]].tolist() == [0.5, 1, 0.5]
    assert weights[48] == pytest.approx(0.84375)  # the smoothstep of 0.75


def test_an_ease_of_zero_is_a_hard_switch():
    [weights] = influence([PoseKey("a", 50, ease_in=0, hold=3, ease_out=0)], FRAMES)

    assert weights.tolist() == [0] * 50 + [1] * 3 + [0] * 47


@given(any_key())
def test_influence_is_full_on_the_held_frames_and_zero_outside_the_touched(key):
    frames = np.arange(-50, 150)
    [weights] = influence([key], frames)

    assert frames[weights == 1].tolist() == list(key.held)
    assert frames[weights > 0].tolist() == list(key.touched)


@given(any_keys())
def test_every_key_has_exactly_its_own_offset_on_its_own_frame(keys):
    offsets = blend(keys, FRAMES)

    for key in keys:
        cell = offsets.bones.index(key.bone), key.frame
        assert offsets.moves_m[cell] == pytest.approx(key.move_m)
        assert offsets.turns[cell] == pytest.approx(rotations.from_xyzw(np.array(key.turn_xyzw)))


@given(any_keys())
def test_overlapping_keys_never_add_up_to_more_than_the_largest(keys):
    assert np.abs(blend(keys, FRAMES).moves_m).max() <= np.abs([key.move_m for key in keys]).max() + 1e-12


@given(any_keys(), any_keys(), st.integers(0, 99))
def test_one_frame_blends_as_it_does_among_all(keys, met, frame):
    whole, one = blend(keys, FRAMES, met), blend(keys, np.array([frame]), met)

    for row, bone in enumerate(whole.bones):
        own = one.bones.index(bone) if bone in one.bones else None
        assert whole.moves_m[row, frame] == pytest.approx(np.zeros(3) if own is None else one.moves_m[own, 0])
        assert whole.turns[row, frame] == pytest.approx(np.eye(3) if own is None else one.turns[own, 0])


@given(any_keys())
def test_keys_that_a_clip_has_met_add_nothing_to_it(keys):
    offsets = blend(keys, FRAMES, met=keys)

    assert np.abs(offsets.moves_m).max() < 1e-9
    assert np.abs(offsets.turns - np.eye(3)).max() < 1e-9


def test_of_two_held_keys_the_later_wins_and_a_held_key_beats_an_easing_one():
    first, second = PoseKey("a", 10, move_m=(1, 0, 0), hold=20), PoseKey("a", 20, move_m=(0, 1, 0), hold=2)

    moves_m = blend((first, second), FRAMES).moves_m[0]

    assert moves_m[[19, 20, 21, 22]].tolist() == [[1, 0, 0], [0, 1, 0], [0, 1, 0], [1, 0, 0]]


def test_easing_keys_are_averaged_by_weight_and_their_turns_the_shorter_way():
    keys = PoseKey("a", 10, yaw(170), (1, 0, 0)), PoseKey("a", 16, yaw(-170), (0, 1, 0))

    offsets = blend(keys, np.array([13, 20]))

    assert offsets.moves_m[0] == pytest.approx(np.array([(0.5, 0.5, 0), (0, 0.5, 0)]))
    assert offsets.turns[0] == pytest.approx(rotations.about_up(np.radians([180, -85])))


def test_a_key_put_on_another_of_its_bone_replaces_it_and_leaves_other_bones_alone():
    moved, covered, other = PoseKey("a", 5, hold=2), PoseKey("a", 9), PoseKey("b", 9)

    assert with_key((moved, covered, other), moved.at(9, 60), instead_of=moved) == (PoseKey("a", 9, hold=2), other)


def test_frames_and_lengths_stay_within_their_limits():
    key = PoseKey("a", 5)

    assert [key.at(frame, 60).frame for frame in (-3, 99)] == [0, 59]
    assert [key.lengthened("hold", by).hold for by in (-9, 999)] == [1, 300]
    assert [key.lengthened("ease_in", by).ease_in for by in (-9, 999)] == [0, 300]


def test_a_waypoint_goes_to_the_playhead_or_else_a_walk_after_the_last():
    path = waypoints.placed((), [(0, 1.2)], 0, 90)
    path = waypoints.placed(path, [(0, 1.2), (0.5, 0.5)], 10, 90)
    path = waypoints.placed(path, [(0.5, 0.5), (0, 1.2), (0, 99)], 10, 90)

    assert path == (Waypoint(10, (0.5, 0.5)), Waypoint(30, (0, 1.2)), Waypoint(89, (0, 99)))
    with pytest.raises(InputError, match="already ends on the last frame"):
        waypoints.placed(path, [*(each.xz_m for each in path), (1, 1)], 0, 90)


def test_waypoints_keep_their_frames_when_another_is_moved_or_removed_and_never_pass_each_other():
    path = tuple(Waypoint(10 * step, (step, 0)) for step in (1, 2, 3))

    assert waypoints.placed(path, [(1, 0), (3, 0)], 0, 90) == path[::2]
    assert waypoints.placed(path, [(1, 0), (2, 0)], 0, 90) == path[:2]
    assert waypoints.placed(path, [(1, 0), (2, 5), (3, 0)], 0, 90)[1] == Waypoint(20, (2, 5))
    assert [waypoints.retimed(path, 1, frame, 90)[1].frame for frame in (-5, 25, 99)] == [11, 25, 29]


@given(st.integers(0, 2), st.sampled_from(["start", "end", "body"]), st.integers(-200, 200))
def test_dragged_sections_never_overlap_or_vanish(index, region, frames):
    before = Section(-10, 20, "a"), Section(20, 50, "b"), Section(70, 71, "c")

    after, place = blocks.dragged_sections(before, index, region, frames)

    edges = [frame for section in after for frame in section[:2]]
    assert edges == sorted(edges)
    assert all(section.end > section.start for section in after)
    assert (place, [section.prompt for section in after]) == (index, ["a", "b", "c"])


def test_a_beat_is_no_shorter_and_a_clip_no_longer_than_a_request_allows():
    beats = blocks.end_to_end([("a", 30), ("b", 60)])

    assert blocks.dragged_beats(beats, 0, "end", -99)[0] == blocks.end_to_end([("a", 6), ("b", 60)])
    assert blocks.dragged_beats(beats, 0, "end", 99_999)[0][-1].end == 9000
