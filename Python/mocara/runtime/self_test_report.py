"""What `Mocara.SelfTest` found, as a file that a user can attach to a bug."""

import getpass
import json
import platform
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from mocara import __version__
from mocara.runtime.files import write_output
from mocara.runtime.paths import PACKAGE_DIR, cache_dir

REPORT_VERSION = 1
_SECRET = re.compile(r"\bhf_\w{8,}|(?<=bearer )\S+|(?<=token=)\S+|\b(?=[\w-]*\d)[A-Za-z0-9-]{32,}\b", re.IGNORECASE)


@dataclass
class Result:
    """It is stored before its check runs, so after a crash the report names the check that caused it."""

    name: str
    claim: str
    status: Literal["passed", "failed", "skipped"] = "failed"
    seen: str = "The editor stopped during this check."
    seconds: float = 0.0
    log: list[str] = field(default_factory=list)  # the editor's warnings and errors meanwhile


@dataclass
class Report:
    project_dir: Path
    engine: str
    unattended: bool
    results: list[Result] = field(default_factory=list)
    finished: bool = False

    @property
    def path(self) -> Path:
        return self.project_dir / "Saved" / "Mocara" / "SelfTest.json"

    @property
    def counts(self) -> dict[str, int]:
        found = Counter(result.status for result in self.results)
        return {"passed": found["passed"], "failed": found["failed"], "skipped": found["skipped"]}

    def write(self) -> None:
        names = _private_names(self.project_dir)
        checks = [
            asdict(result) | {"seen": anonymous(result.seen, names), "log": [anonymous(x, names) for x in result.log]}
            for result in self.results
        ]
        stored = {
            "format": "mocara-self-test",
            "version": REPORT_VERSION,
            "finished": self.finished,
            "mocara": __version__,
            "engine": self.engine,
            "python": platform.python_version(),
            "system": f"{platform.system()} {platform.release()} {platform.machine()}",
            "unattended": self.unattended,
            **self.counts,
            "checks": checks,
        }
        write_output(self.path, json.dumps(stored, indent=2, ensure_ascii=False).encode(errors="replace") + b"\n")


def anonymous(text: str, names: Mapping[str, str]) -> str:
    """Without tokens, and with a label for each of `names`, whichever way its slashes lean."""
    for name in sorted(names, key=len, reverse=True):
        pattern = r"[\\/]+".join(map(re.escape, re.split(r"[\\/]+", name)))
        text = re.sub(rf"(?<![^\W_]){pattern}(?![^\W_])", names[name], text, flags=re.IGNORECASE)
    return _SECRET.sub("<secret>", text)


def _private_names(project_dir: Path) -> dict[str, str]:
    folders = {"<project>": project_dir, "<mocara>": PACKAGE_DIR, "<cache>": cache_dir(), "<home>": Path.home()}
    names = {platform.node(): "<computer>", Path.home().name: "<user>"}
    with suppress(ImportError, KeyError, OSError):  # nothing in the environment names one
        names[getpass.getuser()] = "<user>"
    names |= {str(folder): label for label, folder in folders.items()}
    return {name: label for name, label in names.items() if len(name) > 1}
