import json

import numpy as np
import pytest

from devtools.footstep_report import compare, stops
from mocara.motion import soma
from mocara.motion.body import soma_body
from mocara.motion.formats import read_clip, write_clip
from mocara.motion.hands import FINGER_JOINTS, hand_rotations
from tests.command_line import mocara, refusal
from tests.moving_figure import moving_figure


def test_takes_are_ranked_and_carry_their_footsteps_and_hands(draft_takes, tmp_path, shared_data):
    asked = "A person walks forward", "A person walks forward", "--seconds", 1.5, "--seed", 5, "--candidates", 2
    hands = "--left-hand", "open", "--left-hand", "Fist", "--right-hand", "point"
    record = json.loads(mocara("generate", *asked, *hands, "--steps", 12, "--json", cwd=tmp_path))
    assert sorted((each["rank"]["place"], each["rank"]["on"]) for each in record["candidates"]) == [
        (1, "SOMA"),
        (2, "SOMA"),
    ]

    candidate = record["candidates"][0]
    clip = read_clip(path := draft_takes / candidate["files"]["npz"])
    for frame, side, pose in [(5, "Left", "open"), (85, "Left", "fist"), (45, "Right", "point")]:
        assert np.allclose(clip.local_rotations[frame, FINGER_JOINTS[side]], hand_rotations(side, pose), atol=1e-4)
    lags, _ = compare(clip, clip, soma_body(soma.SOMA77), stops)
    assert len(lags) >= 3 and all(abs(lag) <= 1 for lag in lags)

    manny = shared_data / "rigs" / "ue5_manny.json"
    on_manny = json.loads(mocara("gameplay", path, "--character", manny, cwd=tmp_path))
    recorded = [(step["side"][0].upper(), step["frame"]) for step in candidate["footsteps"]]
    assert [(each["name"], each["frame"]) for each in on_manny["sync_markers"]] == recorded

    record_file = draft_takes / f"mocara_{record['job_id']}.json"
    lines = mocara("rank", record_file, "--character", manny, cwd=tmp_path).splitlines()
    stored = {each["rank"]["place"]: each for each in json.loads(record_file.read_bytes())["candidates"]}
    assert lines[0] == "Ranked on ue5_manny:"
    assert stored[1]["files"]["npz"] in lines[1] and stored[2]["rank"]["why"] in lines[2]
    assert "holds something else" in refusal("gameplay", path, "--out", record_file, cwd=tmp_path)


@pytest.mark.parametrize("options", [[], ["--in-place"], ["--loop"]], ids=str)
def test_rank_without_a_character_measures_the_files_as_they_are(draft_takes, tmp_path, options):
    asked = "A person walks forward", "--seconds", 2, "--seed", 5, "--candidates", 2, "--steps", 6, *options
    made = json.loads(mocara("generate", *asked, "--json", cwd=tmp_path))
    again = json.loads(mocara("rank", draft_takes / f"mocara_{made['job_id']}.json", "--json", cwd=tmp_path))
    for before, after in zip(made["candidates"], again["candidates"], strict=True):
        assert (after["rank"]["place"], after["rank"]["on"]) == (before["rank"]["place"], "SOMA")
        assert after["rank"]["figures"] == pytest.approx(before["rank"]["figures"], abs=0.01)


def test_a_take_ends_on_the_pose_of_a_file_at_a_time(draft_takes, tmp_path):
    write_clip(source := moving_figure(20), tmp_path / "me@home.npz")
    asked = "A person waves", "--seconds", 1, "--steps", 2, "--end-pose", "me@home.npz@0,5"
    made = read_clip(draft_takes / mocara("generate", *asked, cwd=tmp_path).splitlines()[1])
    assert np.allclose(made.local_rotations[-1, 1:], source.local_rotations[15, 1:], atol=1e-3)


@pytest.mark.parametrize(
    ("options", "words"),
    [(["--left-hand", "claw"], "relaxed, fist, open"), (["--right-hand", "fist"] * 2, "2 times for 1 prompts")],
)
def test_a_wrong_hand_is_refused(tmp_path, options, words):
    assert words in refusal("generate", "A person waves", *options, cwd=tmp_path)
