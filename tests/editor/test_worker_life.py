"""Cancelling, and a worker that crashes under the editor."""

import os
import re
import signal

import pytest

from mocara.runtime.launcher import find_worker, log_file
from tests.editor.test_generate import records, tiny_model  # noqa: F401

pytestmark = pytest.mark.usefixtures("set_up_machine", "tiny_model")


def start_a_long_job(editor):
    """Its id and seed, once it runs."""
    editor.console('py Mocara.Generate("Eine Person\\ntanzt 舞", 300)')
    editor.run_until(lambda: any(re.match(r"Mocara: Generating( \(|$)", line) for line in editor.logged()))
    return re.search(r"Job (\w{12}) has seed (\d+)", "".join(editor.logged())).groups()


def test_cancel_stops_running_and_waiting_jobs_and_imports_nothing(open_editor):
    editor = open_editor()
    job_id, seed = start_a_long_job(editor)
    editor.console('py Mocara.Generate("A person waits", 1)')
    editor.run_until(lambda: sum(line.startswith("Mocara: Job ") for line in editor.logged()) == 2)
    editor.console('py Mocara.Generate("A person has only just asked", 1)')
    editor.console("py Mocara.Cancel()")
    editor.run_until_idle()
    assert sum("Nothing was imported" in line for line in editor.logged()) == 3
    assert editor.logged("error") == []
    assert not editor.unreal.EditorAssetLibrary.list_assets("/Game/Mocara")
    assert job_id not in [record["job_id"] for record in records(editor.project_dir / "Saved" / "Kimodo")]
    kept = (editor.project_dir / "Saved" / "Logs" / "Mocara.log").read_text("utf-8")
    assert kept.splitlines()[0].endswith(f"Job {job_id} has seed {seed}: Eine Person tanzt 舞")


def test_a_crash_is_reported_and_the_worker_comes_back(open_editor):
    editor = open_editor()
    takes = editor.project_dir / "Saved" / "Kimodo"
    job_id, seed = start_a_long_job(editor)
    crashed = find_worker(takes)
    os.kill(crashed.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
    editor.run_until_idle()
    [error] = editor.logged("error")
    assert f"job {job_id} was lost" in error and f"seed {seed}" in error and str(log_file(takes)) in error
    assert find_worker(takes).instance != crashed.instance

    editor.console('py Mocara.Generate("A person bows", 0.2)')
    editor.run_until_idle()
    assert (editor.logged("error"), len(records(takes)), list(takes.glob(".*"))) == ([error], 1, [])
