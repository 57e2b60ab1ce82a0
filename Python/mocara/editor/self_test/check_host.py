"""The editor's Python, its ticks and its console. These need only the standard library."""

import re
import sys
import time
from pathlib import Path

import unreal

from mocara.editor import job_list, menus, paths, typed_lines
from mocara.editor.dispatcher import Steps, in_background
from mocara.editor.self_test.between_ticks import between_ticks, console_command
from mocara.editor.self_test.claims import Claims, SkippedError, comes_true, expect
from mocara.editor.self_test.editor_log import Stretch
from mocara.runtime.errors import MocaraError
from mocara.runtime.processes import run_process

CLAIMS = Claims[None]()


@CLAIMS.that("The editor has every class and function that Mocara names.")
def names(_: None) -> Steps[str]:
    def used(_say: object) -> set[str]:
        code = "".join(path.read_text("utf-8") for path in Path(__file__).parents[1].rglob("*.py"))
        optional = re.findall(r'(?:hasattr|getattr)\(unreal, "(\w+)"', code)
        return set(re.findall(r"\bunreal\.([A-Za-z]\w*)", code)).difference(optional)

    wanted = yield from in_background(used)
    missing = sorted(name for name in wanted if not hasattr(unreal, name))
    expect(not missing, f"It lacks {', '.join(missing)}. A plugin that Mocara depends on may be off.")
    return f"It has all {len(wanted)}."


@CLAIMS.that("The editor's Python is 3.11, and its interpreter can be started to install packages.")
def interpreter(_: None) -> Steps[str]:
    command: list[str | Path] = [paths.interpreter(), "-c", "import sys; print(*sys.version_info[:2], sep='.')"]
    ran = yield from in_background(lambda _: run_process(command, timeout_s=60))
    inside, outside = "{}.{}".format(*sys.version_info), ran.stdout.strip()
    return expect(inside == outside == "3.11", f"It is {inside} in the editor, and the interpreter said: {outside}")


@CLAIMS.that("Threads make progress between the editor's ticks, and the frame count rises with those.")
def threads(_: None) -> Steps[str]:
    def nap(_say: object) -> None:
        for _ in range(50):
            time.sleep(0.001)

    first, started = unreal.SystemLibrary.get_frame_count(), time.monotonic()
    yield from in_background(nap)
    ticks, seconds = unreal.SystemLibrary.get_frame_count() - first, time.monotonic() - started
    return expect(ticks > 0 and seconds < 5, f"50 sleeps of 1 ms took {seconds:.2f} s and {ticks} frames.")


@CLAIMS.that("A deferred console command runs. Only the self-test relies on this.")
def deferring(_: None) -> Steps[str]:
    try:
        return (yield from between_ticks(lambda: "It ran."))
    except SkippedError as error:
        raise MocaraError("It never ran.") from error


@CLAIMS.that("A command works without py before it, since the editor logs what is typed.")
def bare_command(_: None) -> Steps[str]:
    if job_list.generating():
        raise SkippedError("It would cancel a take.")
    if typed_lines.log_path() is None:
        raise SkippedError("This editor's log file was not found, so commands need py.")
    stretch = Stretch("Typing Mocara.Cancel")
    console_command("Mocara.Cancel")
    ran = yield from comes_true(lambda: stretch.has("Nothing is being generated"))
    return expect(ran, f"The line was logged: {stretch.has('Cmd: Mocara.Cancel')}. The command ran: {ran}.")


@CLAIMS.that("The menus that Mocara extends exist under the names that it uses.")
def menu_names(_: None) -> str:
    if not all(unreal.ToolMenus.get().is_menu_registered(unreal.Name(each.menu)) for each in menus.SURFACES):
        raise SkippedError(f"A script cannot open a menu. {menus.report()}")
    return menus.report()
