"""`doctor` and `setup` in a terminal. They print for themselves and return the exit status."""

import json
import sys
from dataclasses import asdict

from mocara.runtime import stages
from mocara.runtime.doctor import Check, run_doctor, summary
from mocara.runtime.errors import MocaraError
from mocara.runtime.host import Host

_PIP_INSTALLED = Host()


def doctor(as_json: bool, host: Host = _PIP_INSTALLED) -> int:
    checks = run_doctor(host)
    if as_json:
        ready = not any(check.is_problem for check in checks)
        print(json.dumps({"version": 1, "ready": ready, "checks": list(map(asdict, checks))}, indent=1))
        return int(not ready)
    return _report(checks)


def setup(model: str | None, yes: bool, host: Host = _PIP_INSTALLED) -> int:
    large = stages.large_model(model)
    wanted = large.name if large else None
    if terms := stages.terms_to_accept(large):
        print(*terms, sep="\n")
        if not (yes or _confirm("Accept these licences and download? [y/N] ")):
            raise MocaraError("Stopped without a yes, so nothing was changed. Answer y, or give --yes.")
    try:
        stages.run_stages(host, model, _say)
    except MocaraError as error:
        if not isinstance(error, stages.AlreadyRunningError):
            _report(run_doctor(host, wanted))
        raise
    return 0 if stages.only_detects() else _report(run_doctor(host, wanted))


def _confirm(question: str) -> bool:
    print(question, end="", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _report(checks: list[Check]) -> int:
    print(*checks, summary(checks), sep="\n", flush=True)
    return int(any(check.is_problem for check in checks))


def _say(line: str) -> None:
    print(line, flush=True)
