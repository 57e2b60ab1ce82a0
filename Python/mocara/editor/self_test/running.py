"""Running every check, whatever becomes of the others. Only the standard library is needed to get a report."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any

import unreal

from mocara.editor import assets, job_list, log, paths, typed_lines
from mocara.editor.dispatcher import CancelledError, Steps, explained, in_background
from mocara.editor.project import open_project
from mocara.editor.self_test.claims import Claim, SkippedError, comes_true
from mocara.editor.self_test.editor_log import Stretch
from mocara.runtime.errors import InputError
from mocara.runtime.self_test_report import Report, Result

# Each is the module `check_<area>`. All but the first need the packages.
_AREAS = "host", "assets", "retargeting", "tracks", "playback", "rigs", "windows"
_PACKAGES = "The packages that Setup installs load in the editor."
_PUT_BACK = "What was open and selected before can be put back."

_running = False


def self_test() -> Steps[None]:
    """An editor that was started to run a script would quit as the script ends, so it is kept until the report is."""
    global _running
    if _running:
        raise InputError("The self-test is running already.")
    if any(row.status == "running" for row in job_list.rows):
        raise InputError("A take is being made, and the self-test would close its sequence. Try again when it is done.")
    was_kept = unreal.EditorPythonScripting.get_keep_python_script_alive()
    unreal.EditorPythonScripting.set_keep_python_script_alive(True)
    _running = True
    return _run(was_kept)


def _run(was_kept: bool) -> Steps[None]:
    global _running
    try:
        system = unreal.SystemLibrary
        report = Report(paths.project_dir(), system.get_engine_version(), system.is_unattended())
        report.write()
        log.say("The self-test opens scratch sequences for a minute or two. Please leave the editor alone meanwhile.")
        yield from assets.wait_until_usable()
        yield from comes_true(lambda: not typed_lines.is_searching())
        yield from _check_all(report)
        report.finished = True
        report.write()
        counts = ", ".join(f"{count} {status}" for status, count in report.counts.items())
        (log.warn if report.counts["failed"] else log.say)(f"Self-test: {counts}. The report is {report.path}")
    finally:
        _running = False
        unreal.EditorPythonScripting.set_keep_python_script_alive(was_kept)


def _check_all(report: Report) -> Steps[None]:
    first, *others = _AREAS
    yield from _check_area(report, first, None)
    made: list[Any] = []
    if not (yield from _record(report, Result("host.packages", _PACKAGES), partial(_set_up_bench, made))):
        report.results += [Result(area, _whole(area), "skipped", "They need the packages.") for area in others]
        return
    (bench,) = made
    try:
        for area in others:
            yield from _check_area(report, area, bench)
    except Exception:  # the report could not be written
        yield from bench.workspace.put_back()
        raise
    yield from _record(report, Result("host.workspace", _PUT_BACK), bench.workspace.put_back)
    bench.let_go()


def _set_up_bench(made: list[Any]) -> Steps[str]:
    project = yield from open_project()
    yield from in_background(lambda _: import_module("mocara.retarget.trial_figure"))
    from mocara.editor.self_test.bench import Bench

    made.append(Bench(project.folder))
    return ", ".join(f"{name} {import_module(name).__version__}" for name in ("numpy", "scipy"))


def _check_area(report: Report, area: str, given: object) -> Steps[None]:
    try:
        claims: list[Claim] = import_module(f"{__package__}.check_{area}").CLAIMS
    except Exception as error:  # as when this version lacks a class that the module names
        report.results.append(result := Result(area, _whole(area), "failed", explained(error)))
        _announce(result)
        return
    for claim in claims:
        yield from _record(report, Result(f"{area}.{claim.name}", claim.words), partial(claim.tried, given))


def _record(report: Report, result: Result, check: Callable[[], Steps[str]]) -> Steps[bool]:
    """Whether it passed."""
    yield
    report.results.append(result)
    report.write()
    started, stretch = time.monotonic(), Stretch(f"Checking {result.name}")
    try:
        result.seen, result.status = (yield from check()), "passed"
    except (SkippedError, CancelledError) as error:
        result.seen, result.status = str(error), "skipped"
    except Exception as error:  # Unreal raises bare Exceptions
        result.seen = explained(error)
    result.seconds = round(time.monotonic() - started, 2)
    if result.status == "failed":
        with suppress(SkippedError):
            result.log = yield from stretch.troubles()
        _announce(result)
    return result.status == "passed"


def _announce(failed: Result) -> None:
    log.warn(f"Not so here: {failed.claim} {failed.seen.strip().splitlines()[-1] if failed.seen.strip() else ''}")


def _whole(area: str) -> str:
    return f"The checks of {area} can run."
