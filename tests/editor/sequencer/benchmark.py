"""What a take from Sequencer costs the game thread. Not a test: name this file to pytest, with -s."""

import time
from collections import defaultdict
from importlib import import_module

import numpy as np
import pytest

from tests.editor import user
from tests.editor.sequencer.shots import ARM_UP

FRAME_S = 1 / 60


@pytest.mark.parametrize(("rig", "seconds", "poses"), [("ue5_manny", 5, 3), ("metahuman_m_med_nrw", 50, 30)])
def test_ticks_and_calls(draft_takes, start, rig, seconds, poses):
    animator = start(rig=rig)
    editor, ticks_ms, calls = animator.editor, defaultdict(list), defaultdict(int)
    animator.add_sections((0, 30 * seconds, "A person waves"))
    for frame in np.linspace(0, 30 * seconds, poses).astype(int).tolist():
        animator.hero.key_pose(frame, ARM_UP if frame % 2 else {})
    rows, callbacks = import_module("mocara.editor.job_list").rows, editor.tick_callbacks

    def tick(phase):
        before, started = editor.calls.total(), time.perf_counter()
        editor.tick()
        ticks_ms[phase].append(1000 * (spent_s := time.perf_counter() - started))
        calls[phase] += editor.calls.total() - before
        time.sleep(max(FRAME_S - spent_s, 0))

    for _ in range(120):
        tick("idle")
    print(f"\n{rig}, {seconds} s, {poses} poses; {len(callbacks)} tick callbacks when idle")
    animator.select()
    user.click(editor, "Generate with Kimodo")
    while not rows or rows[0].status == "running":
        at_worker = rows and rows[0].seed is not None and rows[0].can_cancel and rows[0].record is None
        tick("polling" if at_worker else "placing" if rows and rows[0].record else "reading")
    for _ in range(120):
        tick("idle, Monitor open")
    before, started = editor.calls.total(), time.perf_counter()
    animator.menu()
    print(f"An open menu: {1000 * (time.perf_counter() - started):.1f} ms and {editor.calls.total() - before} calls")
    for phase, spent_ms in ticks_ms.items():
        middle, high, worst = np.percentile(spent_ms, (50, 99, 100))
        print(
            f"{phase:<20}{len(spent_ms):6} ticks  median {middle:6.2f}  99% {high:7.2f}  worst {worst:7.1f} ms"
            f"{calls[phase]:8} calls"
        )
    assert rows[0].status == "done" and animator.problems == []
