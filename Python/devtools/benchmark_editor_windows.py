"""What start-up, menus and windows cost the editor's game thread, in the simulated editor.

Times are that thread's CPU time unless they say wall. They include the simulation's own, slower, editor calls.
"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

PLUGIN = Path(__file__).resolve().parents[2]
BARE_IMPORTS = """
import sys, time
class Unreal:
    uclass = ufunction = staticmethod(lambda **_: lambda decorated: decorated)
    __getattr__ = lambda self, name: type(name, (), {})
    __spec__ = None
sys.modules["unreal"], started = Unreal(), time.thread_time()
import pathlib, threading, typing
between = time.thread_time()
import mocara.editor.start_up, mocara.editor.menus
print(1000 * (between - started), 1000 * (time.thread_time() - between))
"""


def simulation(module: str) -> Any:
    """Untyped, so not for mypy."""
    return import_module(f"tests.{module}")


def cpu_ms(work: Callable[[], object]) -> float:
    started = time.thread_time()
    work()
    return 1000 * (time.thread_time() - started)


def ticking(editor: Any, label: str, seconds: float = 2, each_tick: Callable[[], object] = int) -> None:
    """At 60 ticks a second."""
    editor.tick_seconds.clear()
    editor.calls.clear()
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        each_tick()
        editor.tick()
        time.sleep(1 / 60)
    ms = [1000 * tick for tick in editor.tick_seconds]
    calls = editor.calls.total() / len(ms)
    print(f"{label}: median {statistics.median(ms):.3f} ms, worst {max(ms):.2f} ms, {calls:.1f} editor calls a tick")


def opening(editor: Any, label: str, line: str, window_class: str) -> Any:
    user = simulation("editor.user")
    editor.tick_seconds.clear()
    started = time.perf_counter()
    editor.console(line)
    editor.run_until(lambda: user.windows(window_class), 60)
    editor.tick()
    wall_s, worst_ms = time.perf_counter() - started, 1000 * max(editor.tick_seconds)
    print(f"{label}: {wall_s:.2f} s wall to the first paint, longest tick {worst_ms:.0f} ms")
    return user.windows(window_class)[0]


def start_up(editor: Any) -> None:
    """The imports are timed in an interpreter that has loaded nothing, so the standard library's are counted."""
    sys.path.insert(0, str(PLUGIN / "Python"))
    start = import_module("mocara.editor.start_up").start
    import_module("mocara.editor.menus")
    bare = [editor.interpreter, "-S", "-E", "-c", BARE_IMPORTS]
    runs = [subprocess.check_output(bare, cwd=PLUGIN / "Python").split() for _ in range(9)]
    standard_ms, own_ms = (statistics.median(map(float, column)) for column in zip(*runs, strict=True))
    start_ms = cpu_ms(lambda: editor.console_globals.update(Mocara=start()))
    print(
        f"Start-up: {standard_ms + own_ms + start_ms:.1f} ms, of which {standard_ms:.1f} for typing, pathlib and "
        f"threading, {own_ms:.1f} for other imports, and {start_ms:.1f} for {editor.calls.total()} editor calls"
    )
    editor.calls.clear()
    ticks_ms = [cpu_ms(editor.tick) for _ in range(len(sys.modules["mocara.editor.menus"].SURFACES) + 1)]
    print(
        f"The menus, over the next {len(ticks_ms)} frames: {sum(ticks_ms):.1f} ms and {editor.calls.total()} editor "
        f"calls, worst frame {max(ticks_ms):.1f} ms"
    )


def menus(editor: Any, mesh: Any) -> None:
    user, shot = simulation("editor.user"), simulation("simulated_editor.animator").new_shot()
    shot.select(shot.add_character(mesh, kind="metahuman"))
    editor.console("py Mocara.AddTrack()")
    user.settle(editor)
    user.menu(editor)
    user.settle(editor)
    editor.calls.clear()
    entries = len(user.menu(editor))
    calls = editor.calls.total() - editor.calls["is_visible"]
    print(f"A frame with the menu and all its sub-menus open: {entries} entries, {calls} editor calls")


def monitor(editor: Any) -> None:
    from mocara.authoring.forms.job_row import JobRow

    rows = import_module("mocara.editor.job_list").rows
    rows += [JobRow("Manny", "A person waves", "done", seed=seed, can_cancel=False, ended_s=1) for seed in range(199)]
    rows.append(JobRow("Manny", "A person runs", stage="Sampling", progress=0.5))
    window = opening(editor, "Monitor, which also loads Qt", "py Mocara.Monitor()", "Monitor")
    ticking(editor, "Monitor open with 200 jobs, one running")
    window.close()


def lab(editor: Any, folder: Path) -> None:
    from mocara.motion.formats import write_clip

    opening(editor, "Lab, first time", "py Mocara.OpenTab()", "LabWindow").close()
    editor.tick()
    window = opening(editor, "Lab, again", "py Mocara.OpenTab()", "LabWindow")
    write_clip(simulation("moving_figure").moving_figure(300), folder / "take.npz")
    window.open_clip(folder / "take.npz")
    editor.run_until(lambda: window.is_settled and not window.banner.working, 120)
    simulation("editor.user").settle(editor)
    ticking(editor, "Lab open and paused")
    frames, host = iter(range(1, 300)), import_module("mocara.editor.lab.host").host
    ticking(editor, "The level preview alone, a new frame each tick", each_tick=lambda: host.seek(next(frames)))


def main(folder: Path) -> None:
    os.environ.update(MOCARA_CACHE_DIR=str(folder / "cache"), HF_HUB_OFFLINE="1")
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    sys.path.append(str(PLUGIN))
    with simulation("simulated_editor.editor").SimulatedEditor(folder, writes_log=True) as editor:
        dict(simulation("simulated_editor.api").members())  # so that loading the simulation is not timed
        start_up(editor)
        ticking(editor, "Idle, watching the log")

        from mocara.runtime import environment, requirements

        environment.Receipt(requirements.editor_requirements()).write(environment.editor_packages_dir())
        characters = simulation("simulated_editor.characters")
        menus(editor, characters.add_character("/Game/SKM_Manny", characters.stand_in_mannequin()))
        monitor(editor)
        lab(editor, folder)


if __name__ == "__main__":
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        main(Path(scratch))
