import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mocara.authoring.pins.pinning import first_heading_rad, to_pin
from mocara.authoring.prompts import clean_prompt
from mocara.authoring.request import FRAMES_PER_SECOND, candidate_seed, parse_request
from mocara.authoring.request_file import assemble_request, read_embeddings
from mocara.motion import soma
from mocara.runtime.errors import InputError

BEAT = {"prompt": "walk", "duration": 2}


def path(**changes):
    return {"type": "root2d", "frame_indices": [0], "smooth_root_2d": [[0, 0]], **changes}


def pose(turn_rad=0.0, **changes):
    joints = [[0, turn_rad, 0]] + [[0, 0, 0]] * 29
    return {
        "type": "fullbody",
        "frame_indices": [0],
        "local_joints_rot": [joints],
        "root_positions": [[0, 1, 0]],
        **changes,
    }


def pinned(*constraints):
    return {"prompt": "walk", "constraints": list(constraints)}


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({}, "prompt"),
        ({"prompt": " \n"}, "prompt"),
        ({"prompt": "x" * 1001}, "prompt"),
        ({"prompt": "a\ud800"}, "prompt"),
        ({"prompt": "walk", "seconds": 2}, "seconds: unknown field"),
        ({"prompt": "walk", "duration": 0.19}, "duration"),
        ({"prompt": "walk", "duration": 301}, "duration"),
        ({"prompt": "walk", "duration": math.nan}, "duration"),
        ({"prompt": "walk", "duration": True}, "duration"),
        ({"prompt": "walk", "seed": 2**31}, "seed"),
        ({"prompt": "walk", "seed": 1.5}, "seed"),
        ({"prompt": "walk", "candidate_count": 17}, "candidate_count"),
        ({"prompt": "walk", "diffusion_steps": 1}, "diffusion_steps"),
        ({"prompt": "walk", "transition_frames": 61}, "transition_frames"),
        ({"prompt": "walk", "guidance": "nocfg"}, "guidance.*'none'"),
        ({"prompt": "walk", "text_guidance": -1}, "text_guidance"),
        ({"prompt": "walk", "embeddings": [[1.0], [1.0]]}, "embeddings: 2 rows"),
        ({"prompt": "walk", "segments": [BEAT]}, "segments"),
        ({"duration": 2, "segments": [BEAT]}, "segments"),
        ({"segments": []}, "segments"),
        ({"segments": [BEAT] * 65}, "segments"),
        ({"segments": [BEAT | {"duration": 151}] * 2}, "segments.*302 s"),
        ({"segments": [BEAT, {"prompt": "run"}]}, r"segments\[1\].duration"),
        (pinned(*[path()] * 257), "constraints"),
        (pinned(path(type="left_hand")), r"constraints\[0\].*'left-hand'"),
        (pinned(path(frame_indices=[-1])), "frame_indices"),
        (pinned(path(), path(frame_indices=[90])), r"constraints\[1\].frame_indices: frame 90 .* 89"),
        (pinned(path(frame_indices=[3, 3], smooth_root_2d=[[0, 0], [1, 1]])), "frame 3 is listed twice"),
        (pinned(path(frame_indices=[0, 1])), "smooth_root_2d has 1 rows for 2"),
        (pinned(path(smooth_root_2d=[[0, 1, 0]])), "smooth_root_2d"),
        (pinned(path(global_root_heading=[[0, 0]])), "global_root_heading"),
        (pinned(pose(local_joints_rot=[[[0, 0, 0]] * 22])), "local_joints_rot.*30 or 77"),
        (pinned(pose(root_positions=[[0, 95, 0]])), "root_positions.*metres"),
        (pinned(pose(type="end-effector")), "joint_names"),
        (pinned(pose(type="end-effector", joint_names=["left_hand"])), "joint_names.*'LeftHand'"),
    ],
)
def test_a_bad_request_is_refused_in_one_line_that_names_the_field(body, named):
    with pytest.raises(InputError, match=named) as refusal:
        parse_request(body)
    assert "\n" not in str(refusal.value)


def test_an_empty_prompt_is_allowed_with_pins_or_as_a_gap():
    assert parse_request({"prompt": "", "constraints": [path()]}).frame_count == 90
    assert parse_request({"segments": [BEAT, BEAT | {"prompt": ""}]}).frame_count == 120


@given(st.integers(6, 9000), st.floats(0, 0.49))
def test_durations_round_to_the_nearest_frame(frames, off):
    assert FRAMES_PER_SECOND == soma.FPS
    for exact in (max(6, frames - off), min(9000, frames + off)):
        assert parse_request({"prompt": "walk", "duration": exact / 30}).frame_count == frames


def test_candidate_seeds_wrap():
    assert [candidate_seed(2**31 - 2, index) for index in range(3)] == [2**31 - 2, 2**31 - 1, 0]


@pytest.mark.parametrize(
    ("constraints", "expected_rad"),
    [
        ([path()], 0),
        ([pose(1.0, frame_indices=[1])], 0),
        ([pose(1.0), path()], 1.0),
        ([pose(1.0), path(global_root_heading=[[0, -1]])], -math.pi / 2),
    ],
)
def test_the_first_heading_follows_the_pin_that_wins_frame_zero(constraints, expected_rad):
    pins = [to_pin(constraint) for constraint in parse_request(pinned(*constraints)).constraints]
    assert first_heading_rad(pins) == pytest.approx(expected_rad, abs=0.005)


def test_kimodos_own_constraint_files_are_accepted(shared_data):
    files = list((shared_data / "kimodo-examples").glob("*/constraints.json"))
    assert len(files) == 4
    for file in files:
        stored = json.loads(file.read_bytes())
        request = parse_request({"prompt": "", "duration": 10, "constraints": stored})
        assert [to_pin(each).frames.tolist() for each in request.constraints] == [c["frame_indices"] for c in stored]


@given(st.text(max_size=40))
def test_any_text_cleans_to_a_sentence_or_to_nothing(text):
    cleaned = clean_prompt(text)
    assert cleaned[-1] in ".!?" if text.split() else cleaned == ""


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from([*BEAT, *pose()]), inner, max_size=4),
    max_leaves=8,
)


@given(st.sampled_from(["segments", "constraints", "embeddings", "seed", "duration", "model"]), json_values)
def test_any_value_in_any_field_is_accepted_or_refused_by_name(field, value):
    try:
        assert parse_request({"prompt": "walk", field: value}).frame_count >= 6
    except InputError as error:
        assert field in str(error)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_request_file_reads_the_same_however_windows_saved_it(tmp_path, encoding):
    (file := tmp_path / "request.json").write_text('{\n"prompt": "walk to the café"\n}', encoding, newline="\r\n")
    assert assemble_request(file, [], [], {}).prompt == "walk to the café"


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b'{"prompt": "walk",\n"seed": }', "line 2"),
        (b'{"prompt": "caf\xe9"}', "UTF-8"),
        (b'{"prompt": "walk", "constraints": [], "constraints": []}', "'constraints' twice"),
        (b"[]", "one JSON object"),
        (b"[" * 100_000, "not valid JSON"),
    ],
    ids=["syntax", "code page", "repeated key", "array", "deep"],
)
def test_a_bad_request_file_names_the_cause(tmp_path, content, named):
    (file := tmp_path / "request.json").write_bytes(content)
    with pytest.raises(InputError, match=named):
        assemble_request(file, [], [], {})


def test_the_command_line_wins_over_the_file_and_keeps_its_pins(tmp_path):
    (file := tmp_path / "request.json").write_text(json.dumps(pinned(path()) | {"seed": 1, "duration": 5}))
    request = assemble_request(file, ["run", "sit"], [1, 2], {"seed": 9})
    assert [(beat.prompt, beat.duration) for beat in request.beats] == [("run", 1), ("sit", 2)]
    assert (request.seed, len(request.constraints)) == (9, 1)
    assert assemble_request(file, ["run"], [], {}).frame_count == 150
    with pytest.raises(InputError, match="--seconds was given 3 times for 2"):
        assemble_request(file, ["run", "sit"], [1, 2, 3], {})


def test_embeddings_need_no_prompts():
    request = assemble_request(None, [], [2], {"embeddings": [[1.0], [2.0]]})
    assert [(beat.prompt, beat.duration) for beat in request.beats] == [("Embedding 1", 2), ("Embedding 2", 2)]


@pytest.mark.parametrize(("shape", "rows"), [((4,), 1), ((2, 4), 2), ((2, 1, 4), 2)])
def test_embeddings_are_read_in_the_shapes_that_tools_write(tmp_path, shape, rows):
    np.save(file := tmp_path / "rows.npy", np.ones(shape, np.float16))
    assert read_embeddings(file) == [[1.0] * 4] * rows


@pytest.mark.parametrize("array", [np.array([{}]), np.array(["a"]), np.ones((2, 2, 4)), np.ones((0, 4)), np.array(1.0)])
def test_embeddings_that_are_no_rows_of_numbers_are_refused(tmp_path, array):
    np.save(file := tmp_path / "rows.npy", array)
    with pytest.raises(InputError, match="embeddings"):
        read_embeddings(file)
