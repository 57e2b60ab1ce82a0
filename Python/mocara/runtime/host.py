"""Where Doctor and Setup were started from, which decides whose packages they look after."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mocara.runtime import environment
from mocara.runtime.errors import InputError, MocaraError
from mocara.runtime.manifest import DRAFT
from mocara.runtime.processes import module_command, run_process


@dataclass(frozen=True)
class Host:
    """`Host()` is a pip-installed Mocara, which runs the worker on its own interpreter and installs no packages."""

    base_python: Path | None = None  # the editor's or run.py's, from which Setup makes the worker's environment
    project_dir: Path | None = None  # in the editor

    @property
    def worker_python(self) -> Path | None:
        """As `open_worker` takes it: None is this interpreter."""
        return environment.worker_python() if self.base_python else None

    def setup_command(self, model: str = DRAFT, *, yes: bool = False) -> str:
        """What this user types to run Setup."""
        if self.project_dir:
            return "py Mocara.Setup" + (f'("{model}"{", yes=True" * yes})' if model != DRAFT else "")
        program = "python run.py" if self.base_python else "mocara"
        return f"`{program} setup" + (f" --model {model}{' --yes' * yes}`" if model != DRAFT else "`")

    def run_module(
        self, module: str, *arguments: str, on_report: Callable[[Any], None], timeout_s: float | None = None
    ) -> None:
        """Run a module with the worker's packages. It reports in lines of JSON, and an "error" in one is raised."""

        def on_line(line: str) -> None:
            report = None
            with suppress(ValueError):  # libraries print warnings too
                report = json.loads(line)
            if isinstance(report, dict):
                if "error" in report:
                    raise (InputError if report.get("bad_input") else MocaraError)(report["error"])
                on_report(report)

        command, variables = module_command(module, self.worker_python)
        result = run_process([*command, *arguments], on_line, extra_environment=variables, timeout_s=timeout_s)
        if result.returncode:
            last_words = result.stdout.strip().rpartition("\n")[2] if result.returncode == 1 else ""
            cause = last_words[:300].rstrip(".") or f"exit status {result.returncode}"
            fix = f"Run {self.setup_command()}." if self.base_python else "Check its packages, and try again."
            raise MocaraError(f"The worker's Python stopped ({cause}). {fix}")
