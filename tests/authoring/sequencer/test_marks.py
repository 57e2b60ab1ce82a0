import pytest
from hypothesis import given
from hypothesis import strategies as st

from mocara.authoring.sequencer.marks import LABELS, ShotPin, read_marks, shot_pins, with_pin, without_pins
from mocara.runtime.errors import InputError

pins = st.builds(
    lambda part, first, length: ShotPin(part, first, first + length),
    st.sampled_from(["LeftHand", "Root"]),
    st.integers(0, 20),
    st.integers(0, 6),
)


def pinned_frames(marks):
    found, notes = read_marks(marks, 99)
    assert notes == []
    return {(pin.part, frame) for pin in found for frame in pin.frames}


@given(st.lists(pins, max_size=6), st.integers(0, 26))
def test_adding_pins_never_loses_one_and_removing_clears_the_frame(added, cleared):
    marks = {}
    for pin in added:
        marks = with_pin(marks, pin)
    assert pinned_frames(marks) == {(pin.part, frame) for pin in added for frame in pin.frames}
    assert cleared not in {frame for _, frame in pinned_frames(without_pins(marks, cleared))}


def test_a_rig_key_is_a_full_body_pin_unless_the_track_names_parts():
    found, notes = shot_pins({10: "LeftHand RightFoot", 20: "Hold:Root", 40: "Release:Root"}, [0, 10, 30], 0, 50)
    assert notes == [] and set(found) == {
        *(("FullBody", 0, 0), ("FullBody", 30, 30)),
        *(("LeftHand", 10, 10), ("RightFoot", 10, 10), ("Root", 20, 40)),
    }


def test_a_pose_is_either_placed_or_not():
    assert with_pin({5: "FullBody LeftHand"}, ShotPin("PoseOnly", 5, 5)) == {5: "LeftHand PoseOnly"}


@pytest.mark.parametrize("text", ["left hand, right_foot", "LEFTHAND;RightFoot ", "Left-Hand\tRight Foot LeftHand"])
def test_keys_can_be_typed_by_hand(text):
    assert set(read_marks({3: text}, 9)[0]) == {("LeftHand", 3, 3), ("RightFoot", 3, 3)}


def test_whatever_is_not_used_is_said():
    marks = {2: "Release:LeftFoot", 10: "Hold:FullBody", 20: "Release:FullBody", 30: "Hold:RightHand"}
    found, notes = shot_pins(marks, [-5, 15], 0, 40)
    assert found == [("FullBody", 10, 20), ("RightHand", 30, 40)]
    for expected, note in zip(["frame 2 has no", "lasts to the end", "frame -5", "frame 15"], notes, strict=True):
        assert expected in note
    with pytest.raises(InputError, match=f"frame 7 says 'Elbow'.*{', '.join(LABELS)}"):
        shot_pins({7: "Elbow"}, [], 0, 40)
