"""What a take from Sequencer costs the game thread and its memory. Not a test: name this file to pytest, with -s."""

import gc
import time
from collections import defaultdict
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from devtools.process_memory import memory_gb
from tests.editor import user
from tests.editor.sequencer.shots import ARM_UP

FRAME_S = 1 / 60


class Tick(NamedTuple):
    ms: float
    own_ms: float  # the thread's CPU time outside editor calls and garbage collection
    calls: int
    dearest: str


@pytest.fixture
def collecting():
    """The seconds that garbage collection has taken. Most of the objects are the simulation's structs."""
    total_s = [0.0]

    def count(phase, _):
        total_s[0] += time.thread_time() * (-1 if phase == "start" else 1)

    gc.callbacks.append(count)
    yield lambda: total_s[0]
    gc.callbacks.remove(count)


@pytest.mark.parametrize(("rig", "seconds", "poses"), [("ue5_manny", 5, 3), ("metahuman_m_med_nrw", 50, 30)])
def test_ticks_calls_and_memory(draft_takes, start, collecting, rig, seconds, poses):
    animator = start(rig=rig)
    editor, phases = animator.editor, defaultdict(list)
    animator.add_sections((0, 30 * seconds, "A person waves"))
    for frame in np.linspace(0, 30 * seconds, poses).astype(int).tolist():
        animator.hero.key_pose(frame, ARM_UP if frame % 2 else {})
    rows, callbacks = import_module("mocara.editor.job_list").rows, editor.tick_callbacks

    def tick(phase):
        editor.call_seconds.clear()
        before, collected_s, started = editor.calls.total(), collecting(), time.perf_counter()
        editor.tick()
        spent_s = time.perf_counter() - started
        own_s = editor.tick_seconds[-1] - editor.call_seconds.total() - (collecting() - collected_s)
        dearest = "".join(f"{1000 * each_s:.0f} ms in {name}" for name, each_s in editor.call_seconds.most_common(1))
        phases[phase].append(Tick(1000 * spent_s, 1000 * max(own_s, 0), editor.calls.total() - before, dearest))
        time.sleep(max(FRAME_S - spent_s, 0))

    for _ in range(120):
        tick("idle")
    print(f"\n{rig}, {seconds} s, {poses} poses; {len(callbacks)} tick callbacks when idle")
    animator.select()
    Path("/proc/self/clear_refs").write_text("5")  # the peak starts from here
    before_mb = 1000 * memory_gb("VmRSS")
    user.click(editor, "Generate with Kimodo")
    while not rows or rows[0].status == "running":
        at_worker = rows and rows[0].seed is not None and rows[0].can_cancel and rows[0].record is None
        tick("polling" if at_worker else "placing" if rows and rows[0].record else "reading")
    print(f"Memory, with the simulation's: {before_mb:.0f} MB before, and a peak of {1000 * memory_gb('VmHWM'):.0f} MB")
    for _ in range(120):
        tick("idle, Monitor open")
    animator.menu()
    before, started = editor.calls.total(), time.perf_counter()
    animator.menu()
    print(f"An open menu: {1000 * (time.perf_counter() - started):.1f} ms and {editor.calls.total() - before} calls")
    for phase, ticks in phases.items():
        middle, high, worst = np.percentile([each.ms for each in ticks], (50, 99, 100))
        print(
            f"{phase:<20}{len(ticks):6} ticks  median {middle:6.2f}  99% {high:7.2f}  worst {worst:7.1f} ms"
            f"  Mocara's worst {max(each.own_ms for each in ticks):5.1f} ms"
            f"{sum(each.calls for each in ticks):8} calls  {max(ticks).dearest}"
        )
    assert rows[0].status == "done" and animator.problems == []
