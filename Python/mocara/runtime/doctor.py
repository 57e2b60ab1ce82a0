"""Doctor: what Mocara needs, and what this computer has. It installs nothing, and returns plain values."""

import importlib.metadata
import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from mocara.runtime import environment, hub_cache, machine, torch_build
from mocara.runtime.errors import InputError, MocaraError
from mocara.runtime.host import Host
from mocara.runtime.hub_access import TOKEN_FIX, check_access, find_token
from mocara.runtime.installer import installed_uv, uv_version
from mocara.runtime.machine import size_text
from mocara.runtime.manifest import DRAFT, KIMODO, Bundle, load_manifest
from mocara.runtime.model_files import PlacedFile, default_model, faults_in, files_of, files_with_encoder, named
from mocara.runtime.processes import run_process
from mocara.runtime.requirements import package_name, worker_requirements
from mocara.runtime.settings import load_settings

Status = Literal["OK", "SKIP", "MISSING", "FAIL"]
_Finding = tuple[Status, str, str]  # with its detail and its fix

_GPU_TIMEOUT_S = 180.0  # a first import of a CUDA build, under a virus scanner
_CPU_PACKAGES_BYTES, _CUDA_PACKAGES_BYTES, _SPARE_BYTES = 1.5e9, 8e9, 1e8
_EDITOR_PACKAGES_BYTES = 1e9  # with uv's copy of them
_DRAFT_MEMORY_BYTES, _KIMODO_MEMORY_BYTES = 1e9, 3e9


@dataclass(frozen=True)
class Check:
    name: str
    status: Status
    detail: str
    fix: str = ""

    @property
    def is_problem(self) -> bool:
        return self.status in ("MISSING", "FAIL")

    def __str__(self) -> str:
        return f"{self.status:<8}{self.name:<17}{self.detail} {self.fix}".rstrip()


def run_doctor(host: Host, model: str | None = None) -> list[Check]:
    """Every check, for `model` or else the default one. Blocks, so call it off the game thread."""
    doctor = _Doctor(host, model)
    checks = {
        "Installer": doctor.installer,
        "Environment": doctor.worker_packages,
        "Editor packages": doctor.editor_packages,
        "Settings": doctor.settings,
        "GPU": doctor.gpu,
        "Disk": doctor.disk,
        "Memory": doctor.memory,
        "Model files": doctor.model_files,
        "Token": doctor.token,
        "Gated access": doctor.gated_access,
    }
    with ThreadPoolExecutor() as pool:
        return list(pool.map(_run, checks, checks.values()))


def summary(checks: Sequence[Check]) -> str:
    problems = [check.name for check in checks if check.is_problem]
    return f"Needs attention: {', '.join(problems)}." if problems else "Mocara is ready."


def _run(name: str, check: Callable[[], _Finding]) -> Check:
    try:
        return Check(name, *check())
    except MocaraError as error:
        return Check(name, "FAIL", str(error))
    except Exception as error:  # the other checks must still run
        return Check(name, "FAIL", f"The check stopped ({type(error).__name__}: {error}).", "Put that right and retry.")


@dataclass(frozen=True)
class _Doctor:
    host: Host
    model: str | None

    def installer(self) -> _Finding:
        if (python := self.host.base_python) is None:
            return "SKIP", "Mocara was installed with pip, so Setup installs no packages.", ""
        version, pip = uv_version(), run_process([python, "-m", "pip", "--version"], timeout_s=60)
        if pip.returncode:
            return "MISSING", f"{python} has no pip.", f'Install it, for example with "{python}" -m ensurepip'
        uv = f"uv {version}" if installed_uv() else f"uv {version}, which Setup installs when it needs it"
        return "OK", f"{pip.stdout.strip().splitlines()[-1].partition(' from ')[0]} and {uv}.", ""

    def worker_packages(self) -> _Finding:
        if self.host.base_python is None:
            if absent := _absent_from_this_python():
                return "MISSING", f"{sys.executable} lacks {', '.join(absent)}.", "Install Mocara again with pip."
            return "OK", f"The worker runs on {sys.executable}.", ""
        return self._packages(environment.venv_dir(), environment.worker_packages_dir(), environment.worker_is_ready())

    def editor_packages(self) -> _Finding:
        if self.host.project_dir is None:
            return "SKIP", "Checked only in the editor.", ""
        folder = environment.editor_packages_dir()
        return self._packages(folder, folder, environment.editor_is_ready())

    def settings(self) -> _Finding:
        load_settings(self.host.project_dir)
        return "OK", "Valid.", ""

    def gpu(self) -> _Finding:
        card = torch_build.find_gpu()
        if not self._has_packages():
            return "SKIP", f"{card or 'No NVIDIA GPU'} was found. It is tried once PyTorch is installed.", ""
        seen: dict[str, Any] = {}
        self.host.run_module("mocara.engine.gpu_check", on_report=seen.update, timeout_s=_GPU_TIMEOUT_S)
        torch = f"PyTorch {seen['torch']}"
        if seen["device"] == "cpu" and not seen["failure"]:
            by_choice = torch_build.named_backend() == "cpu" or os.environ.get("MOCARA_DEVICE", "").strip()
            if not card or by_choice or os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
                return "SKIP", f"{'The GPU is off' if card else 'No NVIDIA GPU'}: {torch} runs on the CPU.", ""
            return "FAIL", f"{torch} does not see {card}, so it runs on the CPU.", self._gpu_fix()
        if seen["no_kernels"]:
            builds = f"it was built for {' '.join(seen['built_for'])}"
            detail = f"{torch} has no kernels for {seen['device']} ({seen['architecture']}): {builds}."
            return "FAIL", detail, self._gpu_fix()
        if seen["failure"]:
            fix = "Close other programs that use the GPU, update its driver, or set MOCARA_DEVICE=cpu."
            return "FAIL", f"{torch} cannot compute on {seen['device']}: {seen['failure']}.", fix
        memory = f"{size_text(seen['free_bytes'])} of {size_text(seen['total_bytes'])} free"
        return "OK", f"{torch} ran a kernel on {seen['device']} ({seen['architecture']}), {memory}.", ""

    def disk(self) -> _Finding:
        cuda = torch_build.torch_backend() != "cpu"
        packages = 0 if self._has_packages() else _CUDA_PACKAGES_BYTES if cuda else _CPU_PACKAGES_BYTES
        if self.host.project_dir and not environment.editor_is_ready():
            packages += _EDITOR_PACKAGES_BYTES
        models = sum(file.bytes_to_fetch() for file in self._absent(self._wanted()))
        needs = {environment.venv_dir(): packages, hub_cache.hub_dir(): models}
        disks = {folder: machine.nearest_existing(folder).stat().st_dev for folder in needs}
        free = {folder: machine.free_disk_bytes(folder) for folder in needs}
        for folder in needs:
            need = _SPARE_BYTES + sum(needs[other] for other in needs if disks[other] == disks[folder])
            if free[folder] < need:
                detail = f"{size_text(free[folder])} is free for {folder}, and {size_text(need)} is needed."
                return "FAIL", detail, "Free some space, or set MOCARA_CACHE_DIR and HF_HUB_CACHE to another disk."
        return "OK", "{} free for packages, {} for models.".format(*map(size_text, free.values())), ""

    def memory(self) -> _Finding:
        if (free := machine.free_memory_bytes()) is None:
            return "SKIP", "This system does not say how much is free.", ""
        wanted = self._wanted()
        need = _DRAFT_MEMORY_BYTES if wanted and wanted.name == DRAFT else _KIMODO_MEMORY_BYTES
        if free < need:
            return "FAIL", f"{size_text(free)} is free, and about {size_text(need)} is needed.", "Close other programs."
        return "OK", f"{size_text(free)} free.", ""

    def model_files(self) -> _Finding:
        if (model := self._wanted()) is None:
            name, known = self.model or default_model(), ", ".join(load_manifest().models)
            if Path(name).expanduser().is_dir():
                return "SKIP", f"{name} is a folder, which the manifest does not pin.", ""
            return "FAIL", f"MOCARA_MODEL is {name!r}.", f"Set it to a folder or one of {known}, or unset it."
        command, files = self.host.setup_command(model.name), files_with_encoder(model)
        if not files_of(model):
            return "MISSING", f"The manifest lists no files for {model.name}.", "Install Mocara again."
        if not (faults := faults_in(files)):
            more = f" For better motion: {self.host.setup_command(KIMODO)}" if model.name == DRAFT else ""
            return "OK", f"{model.name} and its text encoder match their hashes.{more}", ""
        if damaged := [(file, fault) for file, fault in faults if file.path.is_file() or not file.source.repo]:
            return "FAIL", " ".join(f"{file.path} {fault}." for file, fault in damaged), damaged[0][0].fix(command)
        if self.host.base_python is None and load_manifest().encoders[model.encoder].fetch_on_first_use:
            return "SKIP", f"{model.encoder} is fetched on first use, or by {command}.", ""
        size = size_text(sum(file.bytes_to_fetch() for file, _ in faults))
        which = ", ".join(file.name for file, _ in faults) if len(faults) <= 3 else f"{len(faults)} files"
        return "MISSING", f"{model.name} and its text encoder lack {which} ({size}).", f"Run {command}."

    def token(self) -> _Finding:
        token, needed = find_token(), self._gated_file(self._wanted()) is not None
        if token and not token.fault:
            return "OK", f"Found in {token.origin}.", ""
        if not needed:
            return "SKIP", "Needed only to download Kimodo's text encoder.", ""
        if token:
            return "FAIL", str(token.fault), TOKEN_FIX
        return "MISSING", "No Hugging Face token was found.", TOKEN_FIX

    def gated_access(self) -> _Finding:
        needed = self._gated_file(self._wanted())
        # With a token, someone who thinks of Kimodo learns now whether it would download.
        if not (file := needed or (find_token() and self._gated_file(load_manifest().models.get(KIMODO)))):
            return "SKIP", "Needed only to download Kimodo's text encoder.", ""
        try:
            check_access(file.source.repo, file.source.revision, file.name)
        except MocaraError as error:
            if needed:
                raise
            reason = "is not open to this token" if isinstance(error, InputError) else "was not reached"
            return "SKIP", f"{file.source.repo} {reason}. Only Kimodo needs it.", ""
        return "OK", f"{file.source.repo} can be downloaded.", ""

    def _wanted(self) -> Bundle | None:
        return named(self.model or default_model(), load_manifest().models)

    def _absent(self, model: Bundle | None) -> list[PlacedFile]:
        """What Setup would fetch, as far as sizes tell: hashing is left to the one check that is about it."""
        files = [file for file in files_with_encoder(model) if file.source.repo] if model else []
        return [file for file in files if not (file.path.is_file() and file.path.stat().st_size == file.pinned.bytes)]

    def _gated_file(self, model: Bundle | None) -> PlacedFile | None:
        return next((file for file in self._absent(model) if file.source.gated), None)

    def _has_packages(self) -> bool:
        return environment.worker_is_ready() if self.host.base_python else "torch" not in _absent_from_this_python()

    def _packages(self, folder: Path, packages_dir: Path, ready: bool) -> _Finding:
        fix = f"Run {self.host.setup_command()}."
        if not ready:
            return "MISSING", f"The packages are not installed in {folder}.", fix
        if damaged := environment.damaged_packages(packages_dir, environment.Receipt.read(folder)):
            return "FAIL", f"Files are lost from {', '.join(sorted(info.stem for info in damaged))} in {folder}.", fix
        return "OK", f"Installed in {folder}.", ""

    def _gpu_fix(self) -> str:
        if self.host.base_python:
            unset = ", unset UV_TORCH_BACKEND" if torch_build.named_backend() else ""
            return f"Update the NVIDIA driver{unset}, then run {self.host.setup_command()}."
        return "Update the NVIDIA driver, and install PyTorch for CUDA 12.8 or newer, or for 12.6 on a GTX 10 card."


def _absent_from_this_python() -> list[str]:
    names = map(package_name, worker_requirements())
    return [name for name in names if not any(importlib.metadata.distributions(name=name))]
