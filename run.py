"""Run Mocara from this folder, after installing whatever it needs.

python run.py generate "A person waves" --preview gif    or any other mocara command
python run.py lab [--character RIG]                      the Animation Lab's window
python run.py test [PYTEST ARGUMENTS]                    the tests
python run.py dev TOOL [ARGUMENTS]                       python, uv, ruff, mypy or lint-imports, with the test packages
python run.py doctor [--json]                            check this computer, and install nothing
python run.py setup [--model NAME] [--yes]               install or repair; with a name, fetch that model too
"""

from __future__ import annotations

import io
import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
INTERRUPTED = 130
_EXTRAS = {"test": ["dev"], "dev": ["dev"], "lab": ["lab"]}


def main(arguments: list[str]) -> int:
    if not arguments or arguments == ["dev"]:
        print(__doc__, file=sys.stderr)
        return 2
    if sys.version_info < (3, 11):  # noqa: UP036 (nothing has checked the version yet)
        print(f"Mocara needs Python 3.11 or newer, and this is {sys.version.split()[0]}.", file=sys.stderr)
        return 1
    sys.path.insert(0, str(ROOT / "Python"))
    from mocara.runtime.errors import InputError, MocaraError

    try:
        return _doctor_or_setup(arguments) if arguments[0] in ("doctor", "setup") else _set_up_and_run(arguments)
    except MocaraError as error:
        _report(str(error))
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        _report("Set-up was interrupted. The same command takes it up again.")
        return INTERRUPTED


def _doctor_or_setup(arguments: list[str]) -> int:
    """Run here, since the `mocara` command needs the packages that these two look after."""
    from argparse import ArgumentParser

    from mocara.runtime import commands
    from mocara.runtime.host import Host

    parser = ArgumentParser(prog="python run.py")
    verbs = parser.add_subparsers(dest="verb")
    verbs.add_parser("doctor").add_argument("--json", action="store_true", help="Print the checks as JSON.")
    setup = verbs.add_parser("setup")
    setup.add_argument("--model", metavar="NAME", help="Also fetch this model, such as Kimodo-SOMA-RP-v1.1.")
    setup.add_argument("--yes", action="store_true", help="Accept the licences without being asked.")
    given, host = parser.parse_args(arguments), Host(Path(sys.executable))
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows pipe would otherwise refuse some folder names
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    return commands.doctor(given.json, host) if given.verb == "doctor" else commands.setup(given.model, given.yes, host)


def _set_up_and_run(arguments: list[str]) -> int:
    from mocara.runtime.environment import worker_is_ready, worker_python
    from mocara.runtime.errors import InputError
    from mocara.runtime.processes import child_environment

    verb, *rest = arguments
    extras = _EXTRAS.get(verb, [])
    if not worker_is_ready(extras):
        if verb in ("-h", "--help"):  # no reason to download gigabytes
            print(__doc__)
            return 0
        from mocara.runtime.setup import run_setup
        from mocara.runtime.stages import detection

        if detected := detection():
            raise InputError(detected)
        run_setup(sys.executable, _report, extras=extras)
        _report("Set-up is complete")

    python = worker_python()
    if verb == "test":
        os.chdir(ROOT)
        command = [str(python), "-m", "pytest", *rest]
    elif verb == "dev":
        tool = python.with_stem(Path(rest[0]).stem or "?")
        if not tool.is_file():
            raise InputError(f"There is no tool {rest[0]!r}. Use python, uv, ruff, mypy or lint-imports.")
        command = [str(tool), *rest[1:]]
    else:
        # -P: a file in the user's folder, such as random.py, must not be imported in place of a module.
        command = [str(python), "-P", "-m", "mocara", *arguments]
    return _hand_over(command, child_environment({"PYTHONPATH": str(ROOT / "Python")}))


def _hand_over(command: list[str], variables: dict[str, str]) -> int:
    """Give the terminal to `command`, whose exit status and handling of Ctrl+C become ours."""
    if sys.platform != "win32":
        os.execve(command[0], command, variables)
    # Windows cannot replace a process. Its console sends Ctrl+C to the child as well, so only wait.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command, env=variables)


def _report(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
