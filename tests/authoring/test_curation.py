import json

import pytest

from mocara.authoring.history import read_history
from mocara.authoring.record import read_record
from mocara.authoring.records import curation
from mocara.authoring.records.replay import chosen_candidates, replay_of
from mocara.runtime.errors import InputError
from tests.sample_records import add_take

JOB = f"{1:012x}"


@pytest.fixture
def record(tmp_path):
    """Of three candidates, beside another generation."""
    add_take(tmp_path, 2)
    stored = json.loads((path := add_take(tmp_path, 1)).read_bytes())
    for name in tmp_path.glob(f"mocara_{JOB}_c*"):
        name.unlink()
    names = [f"mocara_{JOB}_c{index + 1:02}.npz" for index in range(3)]
    first = stored["candidates"][0]
    stored["candidates"] = [first | {"index": i, "seed": 7 + i, "files": {"npz": name}} for i, name in enumerate(names)]
    path.write_text(json.dumps(stored))
    for name in names:
        (tmp_path / name).touch()
    return path


def test_stars_are_stored_with_a_version_and_leave_no_file_once_removed(record, tmp_path):
    for index in (2, 0):
        curation.set_star(tmp_path, JOB, index, True)
    assert json.loads(record.with_suffix(".stars").read_bytes()) == {"version": 1, "starred": [0, 2]}
    assert curation.starred_jobs(tmp_path) == {JOB} and read_history(tmp_path)["skipped"] == 0
    curation.set_star(tmp_path, JOB, 0, False)
    curation.delete_take(tmp_path, JOB, 2)
    assert curation.starred_jobs(tmp_path) == set()


def test_stars_of_a_newer_mocara_are_not_overwritten(record, tmp_path):
    (path := record.with_suffix(".stars")).write_text(text := '{"version": 2, "starred": [1]}')
    assert curation.read_stars(tmp_path, JOB) == frozenset()
    with pytest.raises(InputError, match="newer"):
        curation.set_star(tmp_path, JOB, 0, True)
    assert path.read_text() == text


def test_what_is_left_after_a_deletion_is_listed_and_replays_with_its_own_seed(record, tmp_path):
    curation.delete_take(tmp_path, JOB, 1)
    left = read_record(record)
    assert read_history(tmp_path, JOB)["takes"][0]["files"] == [f"mocara_{JOB}_c01.npz", f"mocara_{JOB}_c03.npz"]
    assert replay_of(left, chosen_candidates(left, 3)).request.seed == 9
    for number in (None, 2):
        with pytest.raises(InputError, match="one of 1, 3"):
            chosen_candidates(left, number)


def test_the_last_take_goes_with_its_generation_and_nothing_else(record, tmp_path):
    record.with_suffix(".hero.keys").touch()
    (tmp_path / f"mocara_{JOB}_c01 edited.bvh").touch()
    for index in range(3):
        curation.delete_take(tmp_path, JOB, index)
    assert [path.name for path in tmp_path.glob(f"*{JOB}*")] == [f"mocara_{JOB}_c01 edited.bvh"]
    assert read_history(tmp_path)["total"] == 1
