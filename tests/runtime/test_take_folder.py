"""Each state that a kill or a power cut can leave. tests/worker/test_trials.py kills real workers."""

import os
from pathlib import Path

import pytest

from mocara.runtime import files
from mocara.runtime.take_folder import open_staging, publish, recover, staging_dir

JOB = "0123456789ab"
BVH, NPZ, RECORD = f"mocara_{JOB}_c01.bvh", f"mocara_{JOB}_c01.npz", f"mocara_{JOB}.json"


def names(folder):
    return {path.name for path in folder.iterdir()}


def touch(folder, *file_names):
    folder.mkdir(exist_ok=True)
    for name in file_names:
        (folder / name).touch()


@pytest.mark.parametrize(
    ("staged", "moved", "finished"),
    [
        ([], [], False),
        ([BVH, NPZ, ".0a.partial"], [], False),
        ([BVH, NPZ, RECORD], [], True),
        ([NPZ, RECORD], [BVH], True),
        ([NPZ], [BVH, RECORD], True),
        ([], [BVH, NPZ, RECORD], True),
    ],
)
def test_a_dead_writers_take_is_completed_if_finished_and_else_removed(tmp_path, staged, moved, finished):
    touch(staging_dir(tmp_path, JOB), "lock", "claimed", *staged)
    touch(tmp_path, *moved)
    recover(tmp_path)
    assert names(tmp_path) == ({BVH, NPZ, RECORD} if finished else set())


def test_a_live_writer_is_left_alone(tmp_path):
    with open_staging(tmp_path, JOB) as staging:
        touch(staging, BVH)
        recover(tmp_path)
        assert BVH in names(staging)
    assert not names(tmp_path)


def test_a_folder_that_is_not_locked_yet_is_given_time_and_other_folders_are_kept(tmp_path):
    touch(staging := staging_dir(tmp_path, JOB))
    touch(tmp_path / ".mocara_mine.partial", "claimed")
    recover(tmp_path)
    assert staging.exists()
    os.utime(staging, (0, 0))
    recover(tmp_path)
    assert names(tmp_path) == {".mocara_mine.partial"}


@pytest.fixture
def scanner(monkeypatch):
    """Refuses to rename the NPZ as often as its list is long, as Windows does while a file is open."""
    refusals, replace = [], Path.replace

    def refusing(source, target):
        if source.name == NPZ and refusals:
            raise refusals.pop()
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", refusing)
    monkeypatch.setattr(files.time, "sleep", lambda seconds: None)
    return refusals


def test_a_file_that_is_held_for_a_moment_is_waited_for(tmp_path, scanner):
    scanner += [PermissionError()] * 3
    with open_staging(tmp_path, JOB) as staging:
        touch(staging, BVH, NPZ, RECORD)
        publish(tmp_path, JOB)
    assert (names(tmp_path), scanner) == ({BVH, NPZ, RECORD}, [])


def test_a_finished_take_outlasts_a_file_that_stays_held(tmp_path, scanner):
    scanner += [PermissionError()] * 100
    with pytest.raises(PermissionError), open_staging(tmp_path, JOB) as staging:
        touch(staging, BVH, NPZ, RECORD)
        publish(tmp_path, JOB)
    recover(tmp_path)
    assert RECORD not in names(tmp_path)
    scanner.clear()
    recover(tmp_path)
    assert names(tmp_path) == {BVH, NPZ, RECORD}


def test_a_file_is_whole_on_the_disk_before_it_has_its_name(tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr(os, "fsync", lambda file: seen.append((os.fstat(file).st_size, (tmp_path / "a").exists())))
    files.write_atomically(tmp_path / "a", b"whole", private=True)
    assert (seen, names(tmp_path)) == ([(5, False)], {"a"})
