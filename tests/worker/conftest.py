import pytest

from mocara.runtime.launcher import WorkerOptions, open_worker
from tests.data_paths import PARITY


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    return tmp_path_factory.mktemp("takes") / "Meine Tänze 舞"


@pytest.fixture(scope="module")
def worker(takes):
    """A real worker process on the parity checkpoint, whose encoder is not installed."""
    with open_worker(WorkerOptions(takes, model=str(PARITY / "checkpoint"), port=0)) as started:
        yield started
