"""Installing the PyTorch build that suits this computer."""

import os
import re
import shutil
import sys
from collections.abc import Sequence

from mocara.runtime.environment import worker_packages_dir, worker_python
from mocara.runtime.errors import MocaraError
from mocara.runtime.installer import Installer, InstallError
from mocara.runtime.processes import run_process


def find_gpu() -> str:
    """The names of the NVIDIA cards that the driver reports, or "" without any."""
    if not (program := shutil.which("nvidia-smi")):
        return ""
    result = run_process([program, "--query-gpu=name", "--format=csv,noheader"])
    return "" if result.returncode else ", ".join(result.stdout.strip().splitlines())


def torch_target() -> str:
    """What the build must suit: the backend that the user named, else the GPU, else "" for any build."""
    return _named_backend() or find_gpu()


def installed_torch() -> str:
    """PyTorch's version in the worker's environment, or ""."""
    # From the folder's name, since an interrupted install may have left it empty.
    return next((info.stem.partition("-")[2] for info in worker_packages_dir().glob("torch-*.dist-info")), "")


def suits(version: str, target: str) -> bool:
    build = version.partition("+")[2]
    if not version or not target:
        return bool(version)
    # A release without a build in its version has CUDA on Linux only.
    has_cuda = build.startswith("cu") or (not build and sys.platform == "linux")
    if backend := _named_backend():
        return build == backend or (backend == "cpu" and not has_cuda)
    return has_cuda


def install_torch(installer: Installer, requirement: str, target: str, options: Sequence[str]) -> None:
    """Take a suitable build from pip's wheel folder, else from PyTorch's own index, else from pip's indexes."""
    version = _version_on_offer(installer, requirement, "--no-index") if "find-links" in installer.pip_options else ""
    if not suits(version, target) and installer.may_use_indexes:
        backend = _named_backend() or ("auto" if target else "cpu")
        try:
            installer.uv("install PyTorch", "pip", "install", "--torch-backend", backend, *options, requirement)
        except InstallError:
            installer.on_progress("Could not install from PyTorch's own index; trying pip's indexes")
            version = _version_on_offer(installer, requirement, *installer.sources)
            if not suits(version, target):
                raise
        else:
            if not suits(installed_torch(), target):
                installer.on_progress(f"No PyTorch build suits {target} with its driver; Mocara will use the CPU")
            return
    if not suits(version, target):
        raise MocaraError(
            f"pip may use no index, and its find-links hold no {requirement} for {target or 'the CPU'}. Add that wheel"
            + (", or set UV_TORCH_BACKEND=cpu to work without the GPU." if version else ".")
        )
    installer.install("PyTorch", [f"torch=={version}"], *options)


def _named_backend() -> str:
    backend = os.environ.get("UV_TORCH_BACKEND", "").strip().lower()
    return "" if backend == "auto" else backend


def _version_on_offer(installer: Installer, requirement: str, *sources: str) -> str:
    trial = ["--dry-run", "--reinstall", "--no-deps", "--python", str(worker_python())]
    try:
        plan = installer.uv("look for PyTorch", "pip", "install", *trial, *sources, requirement)
    except InstallError:
        return ""
    return found[1] if (found := re.search(r"\+ torch==(\S+)", plan)) else ""
