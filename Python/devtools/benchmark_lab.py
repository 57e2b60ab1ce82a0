"""How soon the Lab opens, how long its thread is ever kept from painting, and its peak memory.

python -m devtools.benchmark_lab [RIG]

It needs Linux, and uses the draft model and a new takes folder. Without a desktop, set QT_QPA_PLATFORM=offscreen.
"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PySide6.QtWidgets import QApplication

from devtools.benchmark_history import add_copy
from devtools.process_memory import memory_gb
from mocara.authoring.character_files import open_character
from mocara.authoring.forms.brief import BriefBeat
from mocara.lab.application import application
from mocara.lab.file_host import FileHost
from mocara.lab.window import LabWindow
from mocara.motion.formats import write_clip
from mocara.runtime.take_folder import record_name

_REPEATS = 7
_RECORDS = 10_000
# The real command, which reports its CPU time and ends as soon as the viewport has been painted.
_COMMAND = """
import os, sys, time
from mocara.cli import main

def leave():
    print(time.thread_time(), flush=True)
    os._exit(0)

def watch(event, arguments):
    if event == "import" and arguments[0] == "mocara.lab.worker_badge":  # the viewport is loaded by then
        viewport = sys.modules["mocara.lab.viewport.widget"].Viewport
        viewport.paintEvent = lambda self, event, paint=viewport.paintEvent: (paint(self, event), leave())

sys.addaudithook(watch)
main()
"""


def main(rig: Path | None) -> None:
    application()
    print(f"{'':<58}{'wall':>8}{'CPU':>8}{'longest turn':>14}{'peak MB':>10}")
    print("Times are in ms. CPU is the window's thread alone, and memory is its process's, without the worker.")
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        os.environ["MOCARA_MODEL"] = "draft"
        folder = Path(scratch).resolve()
        _show("mocara lab, from a new process to its first picture", [_command(folder) for _ in range(_REPEATS)])
        host = FileHost(folder, open_character(rig) if rig else None)
        with closing(host.worker):
            _work_in(_opened(host), folder)


def _command(folder: Path) -> tuple[float, float]:
    started_s = time.perf_counter()
    line = [sys.executable, "-c", _COMMAND, "lab", "--out", str(folder)]
    cpu_s = float(subprocess.run(line, check=True, capture_output=True).stdout)
    return time.perf_counter() - started_s, cpu_s


def _opened(host: FileHost) -> LabWindow:
    windows: list[LabWindow] = []

    def open_window() -> None:
        windows.append(LabWindow(host))
        windows[-1].show()
        windows[-1].grab()

    _show("The first window, with packages loaded as in the editor", [_timed(open_window, lambda: True)])
    window = windows[0]
    _timed(lambda: None, lambda: window.badge.state == "ready" and not window.banner.working)
    return window


def _work_in(window: LabWindow, folder: Path) -> None:
    briefing, takes, history = window.briefing, window.takes, window.history_panel

    def settled() -> bool:
        return window.jobs.current is None and window.is_settled

    def preview(number: int) -> tuple[float, ...]:
        prompt = f"A person walks forward {'very ' * number}slowly"
        return _timed(
            lambda: briefing.edit("", lambda brief: brief.with_beat(0, prompt=prompt)),
            lambda: bool(takes.chosen and takes.chosen.ref.record and takes.chosen.ref.record.prompt == prompt),
        )

    def generate_and_compare(seconds: float) -> None:
        briefing.edit("", lambda brief: brief.with_beat(0, seconds=seconds))
        _show(f"Generate three takes of {seconds} s", [_timed(window.generate, settled)])
        _show("Compare them", [_timed(lambda: takes.compare(True), settled)])
        takes.compare(False)

    generate_and_compare(3)
    assert takes.chosen and takes.chosen.ref.record
    record = (folder / record_name(takes.chosen.ref.record.job_id)).read_text("utf-8")
    window.generating.set_live(True)
    _show("Live preview of a new prompt, with the pause for typing", [preview(number) for number in range(_REPEATS)])
    window.generating.set_live(False)

    walk = takes.chosen.pose.soma_clip
    generate_and_compare(30)
    write_clip(walk.poses_at(np.linspace(0, len(walk) - 1, 1800)), long_file := folder / "long.npz")
    _show("Open a clip of 60 s", [_timed(lambda: window.open_clip(long_file), settled)])
    editors = window.prompt_panel.beats
    many = replace(briefing.brief, beats=(BriefBeat("A person waves", 1),) * 64)
    _show("Put back 64 beats", [_timed(lambda: briefing.restore("", many), lambda: len(editors) == 64)])
    field = editors[0].prompt
    _show("A keystroke among them", [_timed(lambda: field.insertPlainText("a"), settled) for _ in range(_REPEATS)])

    for number in range(1, _RECORDS):
        add_copy(record.replace("_c02.", "_c01.").replace("_c03.", "_c01."), folder, number)
    _timed(lambda: window.tabs.setCurrentWidget(history), lambda: history.is_current)
    refreshes = [_timed(history.refresh, lambda: history.is_current) for _ in range(_REPEATS)]
    _show(f"Refresh a history of {_RECORDS:,}", refreshes)
    window.close()


def _timed(start: Callable[[], object], done: Callable[[], bool]) -> tuple[float, ...]:
    """Wall time, CPU time, the most CPU time that one turn of the event loop took, and peak gigabytes."""
    Path("/proc/self/clear_refs").write_text("5")  # starts the peak anew
    started_s, turns_s, turn = time.perf_counter(), list[float](), start
    while len(turns_s) < 2 or not done():
        before_s = time.thread_time()
        turn()
        turns_s.append(time.thread_time() - before_s)
        turn = QApplication.processEvents
        time.sleep(0.002)
    return time.perf_counter() - started_s, sum(turns_s), max(turns_s), memory_gb("VmHWM")


def _show(name: str, runs: Sequence[Sequence[float]]) -> None:
    medians = (1000 * statistics.median(column) for column in zip(*runs, strict=True))
    print(
        f"{name:<58}" + "".join(f"{value:{width}.0f}" for value, width in zip(medians, (8, 8, 14, 10), strict=False)),
        flush=True,
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
