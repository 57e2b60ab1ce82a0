import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from mocara.authoring.history import MAX_RECORD_BYTES, read_history
from mocara.runtime.paths import PACKAGE_DIR, cache_dir
from mocara.runtime.settings import output_dir
from mocara.runtime.take_folder import folder_key
from tests.command_line import mocara, refusal
from tests.sample_records import add_take


@pytest.fixture
def indexed(tmp_path):
    """Twelve takes, which the index holds."""
    records = [add_take(tmp_path, number, job_id="\0\n") for number in range(12)]
    time.sleep(0.06)
    read_history(tmp_path)
    assert b"take 11" in index_of(tmp_path).read_bytes()
    return records


def index_of(folder):
    return next((cache_dir() / "history").glob(f"{folder_key(folder)}*"))


def prompts(folder, **options):
    return [take["prompt"] for take in read_history(folder, **options)["takes"]]


def test_pages_reach_every_take_newest_first_whatever_the_files_own_times(tmp_path):
    for number in reversed(range(7)):
        add_take(tmp_path, number)
    add_take(tmp_path, 7, created_utc="2026-01-01T02:03:30+02:00")
    listed, offset = [], 0
    while offset is not None:
        page = read_history(tmp_path, offset=offset, limit=3)
        listed, offset = listed + [take["prompt"] for take in page["takes"]], page["next_offset"]
    assert listed == [f"take {number}" for number in (6, 5, 4, 7, 3, 2, 1, 0)]
    assert (page["total"], page["skipped"]) == (8, 0)


def test_a_search_needs_every_word_in_any_case(tmp_path):
    add_take(tmp_path, 1, prompt="Über die STRASSE\ngehen")
    add_take(tmp_path, 2, prompt="über den Zaun")
    assert prompts(tmp_path, search="straße U\u0308BER") == ["Über die STRASSE\ngehen"]
    assert prompts(tmp_path, search="000000000002") == ["über den Zaun"]
    assert read_history(tmp_path, search="npz")["total"] == 0


def test_bad_records_are_skipped_and_counted_by_reason(tmp_path):
    folder = tmp_path / "takes"
    good = add_take(folder, 0)
    add_take(folder, 1).write_bytes(good.read_bytes()[:-9])
    add_take(folder, 2, prompt=None)
    add_take(folder, 3).write_text('{"schema_version": 2, "all": "else has changed"}')
    os.truncate(add_take(folder, 4), MAX_RECORD_BYTES + 1)
    next(folder.glob(f"{add_take(folder, 5).stem}_c02.npz")).unlink()
    (tmp_path / "outside.bvh").touch()
    add_take(folder, 6, candidates=[{"files": {"bvh": "../outside.bvh"}}])
    (folder / "mocara_folder.json").mkdir()
    (folder / "notes.json").write_text("not a record")
    page = read_history(folder)
    assert [take["record"] for take in page["takes"]] == [good.name]
    assert page["skipped_by_reason"] == {"damaged": 3, "newer": 1, "oversized": 1, "incomplete": 2}
    assert page["skipped"] == 7


@pytest.mark.skipif(os.name == "nt", reason="symbolic links need a privilege")
def test_symbolic_links_are_not_followed(tmp_path):
    good = add_take(tmp_path, 0)
    (tmp_path / "mocara_link.json").symlink_to(good)
    (bvh := tmp_path / f"{add_take(tmp_path, 1).stem}_c01.bvh").unlink()
    bvh.symlink_to(good)
    assert read_history(tmp_path)["skipped_by_reason"] == {"linked": 1, "incomplete": 1}


def test_the_index_follows_files_that_are_added_removed_and_edited(tmp_path, indexed):
    add_take(tmp_path, 12)
    indexed[11].unlink()
    (tmp_path / f"{indexed[10].stem}_c01.bvh").unlink()
    before = indexed[9].stat()
    indexed[9].write_bytes(indexed[9].read_bytes().replace(b"take 9", b"edit 9"))
    if os.name != "nt":  # where the time of a change cannot be set back
        os.utime(indexed[9], ns=(before.st_atime_ns, before.st_mtime_ns))
    assert prompts(tmp_path, limit=3) == ["take 12", "edit 9", "take 8"]
    assert b"take 11" not in index_of(tmp_path).read_bytes()


def test_a_copied_folder_and_a_damaged_index_give_the_same_history(tmp_path, tmp_path_factory, indexed):
    page = read_history(tmp_path)
    copy = shutil.copytree(tmp_path, tmp_path_factory.mktemp("copy") / "takes", copy_function=shutil.copyfile)
    index_of(tmp_path).write_bytes(index_of(tmp_path).read_bytes().replace(b"take 11", b"junk 11"))
    assert read_history(copy) == read_history(tmp_path) == page


def test_the_command_prints_a_line_for_each_take_or_json(tmp_path):
    assert mocara("history", cwd=tmp_path) == ""
    assert not list(tmp_path.iterdir())
    add_take(tmp_path / "mocara-takes", 1, prompt="舞 [red]\x1b[2J\nnext")
    add_take(tmp_path / "mocara-takes", 2)
    newest, oldest = mocara("history", cwd=tmp_path).splitlines()
    assert newest.endswith("checkpoint  take 2") and "seed 7" in newest and "mocara_000000000002.json" in newest
    assert oldest.endswith("舞 [red] [2J next")
    page = json.loads(mocara("history", "--json", "--out", "mocara-takes", "--offset", 1, cwd=tmp_path))
    assert page == read_history(tmp_path / "mocara-takes", offset=1)
    assert "--limit" in refusal("history", "--limit", "0", cwd=tmp_path)
    assert "absent" in refusal("history", "--out", "absent", cwd=tmp_path)


def test_the_command_needs_only_the_standard_library(tmp_path):
    add_take(tmp_path, 1)
    command = [sys.executable, "-S", "-m", "mocara", "history", "--out", tmp_path]
    assert b"take 1" in subprocess.check_output(command, cwd=PACKAGE_DIR.parent)


@pytest.mark.parametrize("variable", ["", "elsewhere"])
def test_the_command_looks_where_takes_go(tmp_path, monkeypatch, variable):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MOCARA_OUTPUT_DIR", variable)
    record = add_take(output_dir(None), 1)
    [take] = json.loads(mocara("history", "--json", cwd=tmp_path))["takes"]
    assert {take["record"], *take["files"]} == {path.name for path in record.parent.iterdir()}
