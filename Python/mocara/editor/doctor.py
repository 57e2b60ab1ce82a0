"""`Mocara.Doctor`."""

from mocara.editor import hotkey, log, menus, paths, typed_lines
from mocara.editor.dispatcher import Steps, in_background
from mocara.runtime.doctor import Check, run_doctor, summary
from mocara.runtime.host import Host


def editor_host() -> Host:
    return Host(paths.interpreter(), paths.project_dir())


def diagnose(model: str | None = None) -> Steps[None]:
    host = editor_host()
    log.say("Checking this computer")
    checks = yield from in_background(lambda _: run_doctor(host, model))
    for check in (*checks, *_surfaces()):
        (log.warn if check.is_problem else log.say)(str(check))
    log.say(summary(checks))


def _surfaces() -> list[Check]:
    """Each has another way to the same commands, so none is ever a problem."""
    bare = typed_lines.log_path() is not None
    console = "Commands work with or without py before them." if bare else "Commands need py before them."
    return [
        Check("Menus", "OK", menus.report()),
        Check("Hotkey", "OK" if hotkey.is_bound else "SKIP", hotkey.status),
        Check("Console", "OK" if bare else "SKIP", console),
    ]
