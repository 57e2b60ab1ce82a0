import pytest

from mocara.lab import setup_banner
from mocara.lab.file_host import FileHost
from mocara.lab.window import LabWindow
from tests.lab.window.animator import Animator, EditorStandIn


@pytest.fixture
def open_lab(qtbot, monkeypatch, tmp_path):
    """Opens a window on a computer where Doctor finds nothing wrong."""
    monkeypatch.setattr(setup_banner, "run_doctor", lambda *_: [])
    monkeypatch.setattr(setup_banner, "_found_well", set())
    monkeypatch.chdir(tmp_path)
    windows = []

    def open_lab(host):
        windows.append(window := LabWindow(host))
        window.resize(1366, 736)
        window.show()
        animator = Animator(qtbot, window)
        animator.come_back()
        animator.settle()
        return animator

    yield open_lab
    for window in windows:
        window.jobs.cancel()
        window.close()
        window.context.host.worker.close()
        window.deleteLater()


@pytest.fixture
def lab(open_lab, draft_takes):
    return open_lab(FileHost(draft_takes))


@pytest.fixture
def editor(draft_takes, tmp_path):
    return EditorStandIn(draft_takes, tmp_path)


@pytest.fixture
def no_worker(tmp_path):
    """A host whose settings forbid it to start one."""
    (config := tmp_path / "Config").mkdir()
    (config / "Mocara.json").write_text('{"bAutoStartSidecar": false}')
    return EditorStandIn(tmp_path / "takes", tmp_path)
