import json

import numpy as np
import pytest

from mocara.authoring.history import read_history
from mocara.authoring.pins.constraints import MAX_CONSTRAINT_BYTES
from mocara.authoring.record import Candidate, read_record, record_of
from mocara.authoring.records.replay import (
    chosen_candidates,
    compare,
    differences,
    model_of,
    remember_model_folder,
    replay_of,
)
from mocara.authoring.request import parse_request
from mocara.motion import soma
from mocara.motion.clip import Clip
from mocara.motion.formats import write_clip
from mocara.runtime.errors import InputError
from tests.sample_records import SAMPLE_RECORD, add_take


def test_the_first_stored_form_keeps_opening_and_loses_nothing():
    record, stored = read_record(SAMPLE_RECORD), json.loads(SAMPLE_RECORD.read_bytes())
    written = json.loads(record.to_bytes())
    assert {name: written[name] for name in ("embeddings", "model", "created_utc")}.items() <= stored.items()
    replay = replay_of(record, chosen_candidates(record, 2))
    assert (replay.request.seed, replay.request.candidate_count, replay.arithmetics) == (8, 1, ["float32"])
    assert replay.request.embeddings == [[0.5] * 4096, [-0.25] * 4096]
    assert replay.request.constraints[0].smooth_root_2d == [(0, 0.25)]
    assert replay.request.beats[1].prompt == "Eine Person tanzt 舞"


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"schema_version": 2, "novelty": 1}, "version is 2.*Update Mocara"),
        ({"fps": "many"}, "damaged.*fps"),
        ({"job_id": "../x"}, "damaged.*job_id"),
        ({"candidates": []}, "damaged.*candidates"),
    ],
)
def test_a_newer_record_is_told_from_a_damaged_one(tmp_path, changes, named):
    with pytest.raises(InputError, match=named):
        read_record(add_take(tmp_path, 1, **changes))


def test_a_record_cannot_name_a_file_or_a_model_elsewhere(tmp_path):
    path = add_take(tmp_path, 1, model={"name": str(tmp_path), "verified": True, "digest": "../unknown"})
    with pytest.raises(InputError, match="Give --model"):
        model_of(read_record(path))
    remember_model_folder("../unknown", tmp_path.parent)
    assert model_of(read_record(path)) == str(tmp_path.parent)
    path.write_text(path.read_text().replace('"bvh": "', '"bvh": "../'))
    with pytest.raises(InputError, match=r"candidates\[0\].files.bvh"):
        read_record(path)


def test_each_change_in_the_making_is_named():
    old = read_record(SAMPLE_RECORD)
    assert differences(old, old.candidates, old.model_copy(update={"job_id": "0" * 12})) == []
    changes = {
        "model": old.model.model_copy(update={"digest": "other"}),
        "candidates": [old.candidates[0], old.candidates[1].model_copy(update={"arithmetic": "float16"})],
        "device": "A GPU",
        "mocara_version": "9.0",
        "libraries": "torch 9",
    }
    lines = differences(old, old.candidates, old.model_copy(update=changes))
    expected = ["(other)", "candidate 2 differs: it was float32, and is now float16", "A GPU", "9.0", "torch 9"]
    assert [part in line for part, line in zip(expected, lines, strict=True)] == [True] * 5


def test_the_most_pins_that_a_request_may_have_make_a_record_that_is_listed_and_opens(tmp_path):
    def request(frames):
        poses = {
            "local_joints_rot": [[[-0.12345678901234567] * 3] * 77] * frames,
            "root_positions": [[0, 1, 0]] * frames,
        }
        pin = {"type": "fullbody", "frame_indices": list(range(frames)), **poses}
        return parse_request({"prompt": "", "duration": 300, "seed": 1, "constraints": [pin]})

    with pytest.raises(InputError, match=r"constraints: .* the limit is 16 MiB"):
        request(3400)
    path = add_take(tmp_path, 1)
    path.write_bytes(read_record(path).model_copy(update={"request": request(3330)}).to_bytes())
    assert path.stat().st_size > 0.98 * MAX_CONSTRAINT_BYTES
    assert read_history(tmp_path)["total"] == 1
    assert len(read_record(path).request.constraints[0].frame_indices) == 3330


@pytest.mark.parametrize(("shot", "is_found"), [({"name": "Walk"}, True), (None, False)])
def test_a_shots_record_is_found_however_it_is_indented(tmp_path, shot, is_found):
    (path := tmp_path / "Walk.json").write_text(json.dumps({"job_id": "0" * 12, "shot": shot}, indent="\t"))
    assert record_of(tmp_path / "Walk.npz") == (path if is_found else None)


@pytest.mark.parametrize(
    ("frames", "shift_m", "expected"),
    [(4, 1e-7, "within 0.001 cm"), (4, 0.02, "up to 2 cm apart"), (6, 0, "has 4 frames, and the replay 6")],
)
def test_a_replay_tells_rounding_from_other_motion_and_another_length(tmp_path, frames, shift_m, expected):
    for name, count, x_m in (("old.npz", 4, 0), ("new.npz", frames, shift_m)):
        rest = np.tile(np.eye(3), (count, len(soma.SOMA30), 1, 1))
        write_clip(Clip.rigid(soma.SOMA30, soma.FPS, rest, np.tile([x_m, 1.0, 0], (count, 1))), tmp_path / name)
    old, new = (Candidate.model_construct(files={"npz": name}) for name in ("old.npz", "new.npz"))
    assert expected in compare(old, tmp_path, new, tmp_path)[0]
