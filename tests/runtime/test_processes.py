import subprocess
import sys

import pytest

from mocara.runtime.processes import child_environment, run_process, start_process


def test_the_editors_python_variables_do_not_reach_a_child(monkeypatch):
    for name in ("PYTHONHOME", "PYTHONPATH", "PYTHONEXECUTABLE"):
        monkeypatch.setenv(name, "/engine/python")
    monkeypatch.setenv("KEPT", "yes")
    result = run_process([sys.executable, "-c", "import os; print('/engine' in str(os.environ), os.environ['KEPT'])"])
    assert result.stdout == "False yes\n"


def test_extra_variables_are_set_or_unset(monkeypatch):
    monkeypatch.setenv("UNWANTED", "1")
    variables = child_environment({"PYTHONPATH": "plugin", "UNWANTED": None})
    assert variables["PYTHONPATH"] == "plugin"
    assert "UNWANTED" not in variables


def test_text_passes_unchanged_whatever_the_locale(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    text = 'é 走る "a b" $HOME & %PATH%'
    code = "import sys; print(sys.argv[1], input())"
    with start_process([sys.executable, "-c", code, text], stdin=subprocess.PIPE) as child:
        assert child.communicate(text)[0] == f"{text} {text}\n"


def test_both_outputs_and_the_exit_status_come_back():
    lines = []
    code = "import os; os.write(1, b'out\\n'); os.write(2, b'\\xff\\n'); raise SystemExit(3)"
    assert run_process([sys.executable, "-c", code], lines.append).returncode == 3
    assert lines == ["out", "\N{REPLACEMENT CHARACTER}"]


def test_a_child_that_hangs_is_killed_at_the_timeout():
    assert run_process([sys.executable, "-c", "import time; time.sleep(20)"], timeout_s=0.1).returncode != 0


def test_an_interruption_kills_the_child(tmp_path):
    def interrupt(line):
        raise RuntimeError(line)

    code = "import time; print('started', flush=True); time.sleep(20); open('survived', 'w')"
    with pytest.raises(RuntimeError, match="started"):
        run_process([sys.executable, "-c", code], interrupt, cwd=tmp_path)
    assert not (tmp_path / "survived").exists()
