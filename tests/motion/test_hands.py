import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mocara.authoring.character_files import open_character
from mocara.motion import rotations
from mocara.motion.hand_poses import HAND_POSES
from mocara.motion.hands import FINGER_JOINTS, HandSpan, hand_rotations, with_hands
from mocara.retarget.source import SOMA
from mocara.retarget.transfer import transfer
from tests.moving_figure import moving_figure

POSES = st.sampled_from(HAND_POSES)
SPANS = st.lists(st.builds(HandSpan, st.integers(6, 25), POSES, POSES), min_size=1, max_size=4)


def reaches(clip, humanoid, side):
    """For each finger, how far its last joint is from the wrist, as a share of the way along its bones."""
    hand, places_m = humanoid.roles.sides[side], clip.positions_m[0]
    chains_m = {name: places_m[[hand.arm.end, *joints]] for name, joints in hand.fingers.items() if name != "Thumb"}
    return {
        name: np.linalg.norm(chain[-1] - chain[0]) / np.linalg.norm(np.diff(chain, axis=0), axis=-1).sum()
        for name, chain in chains_m.items()
    }


@pytest.mark.parametrize("rig", ["soma", "ue5_manny", "metahuman_m_med_nrw", "mixamo_xbot"])
def test_each_pose_reaches_a_characters_fingers(rig, request):
    humanoid = SOMA
    if rig != "soma":
        humanoid = open_character(request.getfixturevalue("shared_data") / "rigs" / f"{rig}.json").humanoid
    posed = {
        pose: transfer(with_hands(moving_figure(2), [HandSpan(2, pose, pose)]), SOMA, humanoid) for pose in HAND_POSES
    }
    for side in (0, 1):
        reach = {pose: reaches(clip, humanoid, side) for pose, clip in posed.items()}
        for finger in ("Index", "Middle", "Ring", "Pinky"):
            assert reach["fist"][finger] + 0.1 < reach["grip"][finger] < reach["relaxed"][finger] - 0.05
            assert reach["open"][finger] > 0.98
            assert reach["point"][finger] == pytest.approx(reach["open" if finger == "Index" else "fist"][finger], 0.02)


@given(SPANS, st.booleans())
def test_every_pose_is_met_without_a_pop_and_the_body_is_left_alone(spans, loop):
    clip = moving_figure(sum(span.frames for span in spans))
    posed = with_hands(clip, spans, loop)
    body = np.setdiff1d(range(77), [*FINGER_JOINTS["Left"], *FINGER_JOINTS["Right"]])
    assert np.array_equal(posed.local_rotations[:, body], clip.local_rotations[:, body])
    for side in ("Left", "Right"):
        track, start = posed.local_rotations[:, FINGER_JOINTS[side]], 0
        for span in spans:
            wanted = hand_rotations(side, getattr(span, side.lower()))
            assert np.degrees(rotations.angle_rad(track[start : start + span.frames], wanted).max(axis=1).min()) < 10
            start += span.frames
        most_deg = 20 if min(span.frames for span in spans) >= 20 else 60
        assert np.degrees(rotations.angle_rad(track[1:], track[:-1]).max()) < most_deg
        assert not loop or np.array_equal(track[0], track[-1])


def test_a_hand_changes_only_around_the_start_of_its_beat():
    posed = with_hands(moving_figure(60), [HandSpan(30, "open", "fist"), HandSpan(30, "fist", "fist")])
    moved = (np.diff(posed.local_rotations, axis=0) != 0).any(axis=(2, 3))
    assert np.flatnonzero(moved[:, FINGER_JOINTS["Left"]].any(axis=1)).tolist() == list(range(25, 34))
    assert not moved[:, FINGER_JOINTS["Right"]].any()
