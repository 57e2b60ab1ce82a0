"""`Mocara.Doctor`."""

from mocara.editor import log, paths
from mocara.editor.dispatcher import Steps, in_background
from mocara.runtime.doctor import run_doctor, summary
from mocara.runtime.host import Host


def editor_host() -> Host:
    return Host(paths.interpreter(), paths.project_dir())


def diagnose(model: str | None = None) -> Steps[None]:
    host = editor_host()
    log.say("Checking this computer")
    checks = yield from in_background(lambda _: run_doctor(host, model))
    for check in checks:
        (log.warn if check.is_problem else log.say)(str(check))
    log.say(summary(checks))
