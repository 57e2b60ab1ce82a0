"""Running uv, which set-up installs with pip and points at the package sources that pip is configured with."""

import ast
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from mocara.runtime.environment import Receipt
from mocara.runtime.errors import InputError, MocaraError
from mocara.runtime.paths import cache_dir
from mocara.runtime.processes import run_process
from mocara.runtime.requirements import pinned_uv_version

# What a failure's output holds, and what the user can do about it.
_FIXES = {
    r"no module named pip": "Install pip for this Python",
    r"no space left|not enough space|quota exceeded": "Free some disk space, or move it with MOCARA_CACHE_DIR",
    r"access is denied|used by another process": "Close other editors that use Mocara, and restart this one",
    r"certificate": "Give pip your network's certificate (pip config set global.cert FILE)",
}
_USUAL_FIX = "Check the connection and pip's package sources"


class InstallError(MocaraError):
    """pip or uv failed."""


def log_path() -> Path:
    """All that pip and uv printed during the latest set-up that installed something."""
    return cache_dir() / "logs" / "setup.log"


def uv_version() -> str:
    version = os.environ.get("UV_VERSION", "").strip() or pinned_uv_version()
    if not re.fullmatch(r"[0-9]+\.[0-9]+\.[0-9]+", version):
        raise InputError(f"UV_VERSION must be a release such as {pinned_uv_version()}, not {version!r}.")
    return version


def installed_uv() -> bool:
    return _uv_program().is_file() and Receipt.read(_uv_program().parents[1]).covers([f"uv=={uv_version()}"])


def _uv_program() -> Path:
    return cache_dir() / "uv" / uv_version() / "bin" / ("uv.exe" if sys.platform == "win32" else "uv")


def parse_pip_options(listing: str) -> dict[str, str]:
    """The options that `pip install` would use, from the output of `pip config list`."""
    return {
        name: ast.literal_eval(value)
        for section in ("global", "install", ":env:")
        for name, value in re.findall(rf"""^{section}\.([\w-]+)=(['"].*)$""", listing, re.MULTILINE)
    }


def uv_variables(pip_options: Mapping[str, str]) -> dict[str, str]:
    """pip's options as uv's variables, which keep a mirror's password off the command line."""

    def locations(option: str) -> list[str]:
        # pip passes over a folder that is not there, where uv would stop.
        paths = {word: Path(word).expanduser() for word in pip_options.get(option, "").split()}
        return [w if "://" in w else p.resolve().as_uri() for w, p in paths.items() if "://" in w or p.exists()]

    def file(option: str) -> str:
        return str(Path(name).expanduser().resolve()) if (name := pip_options.get(option)) else ""

    variables = {
        "UV_DEFAULT_INDEX": " ".join(locations("index-url")),
        "UV_INDEX": " ".join(locations("extra-index-url")),
        "UV_FIND_LINKS": ",".join(locations("find-links")),
        "UV_INSECURE_HOST": " ".join(pip_options.get("trusted-host", "").split()),
        "UV_HTTP_TIMEOUT": pip_options.get("timeout", pip_options.get("default-timeout", "")).partition(".")[0],
        "SSL_CERT_FILE": file("cert"),
        "SSL_CLIENT_CERT": file("client-cert"),
        "HTTP_PROXY": pip_options.get("proxy", ""),
        "HTTPS_PROXY": pip_options.get("proxy", ""),
    }
    return {name: value for name, value in variables.items() if value}


class Installer:
    """Runs uv for one set-up. Nothing is started or fetched until the first command."""

    def __init__(self, base_python: Path, on_progress: Callable[[str], None]) -> None:
        self.base_python = base_python
        self.on_progress = on_progress
        self._log_mode = "w"

    @cached_property
    def pip_options(self) -> dict[str, str]:
        # Not logged, since a mirror's address may hold a password.
        listing = run_process([self.base_python, "-m", "pip", "config", "list"])
        if listing.returncode:
            raise InstallError(_explain(f"run pip with {self.base_python}", listing.stdout))
        return parse_pip_options(listing.stdout)

    @property
    def may_use_indexes(self) -> bool:
        return self.pip_options.get("no-index", "").lower() not in ("1", "true", "t", "yes", "y", "on")

    @property
    def sources(self) -> list[str]:
        """uv's options for taking the best version among pip's sources, as pip does."""
        return ["--index-strategy", "unsafe-best-match"] if self.may_use_indexes else ["--no-index"]

    def install(self, what: str, requirements: Sequence[str], *options: str) -> None:
        self.uv(f"install {what}", "pip", "install", "--only-binary", ":all:", *self.sources, *options, *requirements)

    def uv(self, goal: str, *arguments: str | Path) -> str:
        """Run uv and return its output. `goal` completes "Could not ..."."""
        variables: dict[str, str | None] = {
            "UV_CACHE_DIR": str(cache_dir() / "uv-cache"),  # On the environment's disk, so files are linked.
            **uv_variables(self.pip_options),
            **{name: value for name, value in os.environ.items() if name.startswith("UV_")},
            "UV_TORCH_BACKEND": None,  # Passed as an option, to the one command that it is meant for.
        }
        return self._run(goal, [self._uv_path, "--color", "never", *arguments], variables)

    @cached_property
    def _uv_path(self) -> Path:
        if not installed_uv():
            version, folder = uv_version(), _uv_program().parents[1]
            requirement = f"uv=={version}"
            self.on_progress(f"Installing uv {version}")
            shutil.rmtree(folder, ignore_errors=True)
            arguments = ["-m", "pip", "install", "--no-input", "--only-binary=:all:", f"--target={folder}", requirement]
            # pip refuses --target when it is configured with either of these.
            self._run("install uv", [self.base_python, *arguments], {"PIP_USER": "0", "PIP_REQUIRE_VIRTUALENV": "0"})
            Receipt([requirement]).write(folder)
        return _uv_program()

    def _run(self, goal: str, arguments: Sequence[str | Path], variables: Mapping[str, str | None]) -> str:
        log_path().parent.mkdir(parents=True, exist_ok=True)
        with log_path().open(self._log_mode, encoding="utf-8") as log:
            self._log_mode = "a"

            def on_line(line: str) -> None:
                print(line, file=log, flush=True)
                if line.startswith("Downloading "):
                    self.on_progress(line)

            on_line("> " + subprocess.list2cmdline(arguments))
            # Away from the user's folder, whose own project files uv would read.
            result = run_process(arguments, on_line, extra_environment={**variables, "HF_TOKEN": None}, cwd=cache_dir())
        if result.returncode:
            raise InstallError(f"{_explain(goal, result.stdout)} Details: {log_path()}")
        return result.stdout


def _explain(goal: str, output: str) -> str:
    """One line out of a failed command's output."""
    errors = re.search(r"^\s*(?:error:|\N{MULTIPLICATION SIGN})(.*)", output, re.IGNORECASE | re.MULTILINE | re.DOTALL)
    words = (errors[1] if errors else output.strip().rpartition("\n")[2]).encode("ascii", "ignore").decode()
    cause = " ".join(words.split())[:300].rstrip(".") or "it stopped without a message"
    fix = next((fix for sign, fix in _FIXES.items() if re.search(sign, output, re.IGNORECASE)), _USUAL_FIX)
    return f"Could not {goal}: {cause}. {fix}, then run set-up again."
