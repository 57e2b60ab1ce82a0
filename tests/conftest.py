import os
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings

# The test models are tiny, and threads that wait for a busy core only slow them down.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile("mocara", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("mocara")

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def shared_data():
    """Third-party data, which is never committed."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        reason = f"third-party test data is not in {folder}"
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason)
    return folder


@pytest.fixture
def hub(tmp_path, monkeypatch):
    from tests.stand_in_hub import new_user_of_a_hub  # loads NumPy, which must see OMP_NUM_THREADS

    with new_user_of_a_hub(tmp_path, monkeypatch) as server:
        yield server


@pytest.fixture(scope="session")
def _draft_worker(_own_cache_folder, tmp_path_factory):
    from mocara.runtime.launcher import WorkerOptions, open_worker

    folder = tmp_path_factory.mktemp("takes")
    variables = {"MOCARA_OUTPUT_DIR": str(folder), "MOCARA_PIDFILE": str(folder / "worker.pid")}
    with ExitStack() as running:
        with mock.patch.dict(os.environ, variables):
            running.enter_context(open_worker(WorkerOptions(folder, model="draft", port=0)))
        yield folder, variables


@pytest.fixture
def draft_takes(_draft_worker, monkeypatch):
    """The folder of a worker that is already running, so that tests share one start. It holds their takes too."""
    folder, variables = _draft_worker
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    return folder


@pytest.fixture(scope="session", autouse=True)
def _own_cache_folder(tmp_path_factory):
    """Keeps tests out of the user's cache, and the user's settings out of tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("MOCARA_", "TEXT_ENCODER_", "VENV"))]:
            patch.delenv(name)
        patch.setenv("MOCARA_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield
