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

# CUDA releases, as in a build's name. The default is that of a Linux wheel whose version names none.
_LAST_CUDA_FOR_OLD_CARDS, _FIRST_CUDA_FOR_RTX_50, _DEFAULT_CUDA = 126, 128, 130


def find_gpu() -> str:
    """The names of the NVIDIA cards that the driver reports, or "" without any."""
    return ", ".join(_ask_driver("name"))


def compute_capability() -> float | None:
    """Of the newest card, which is the one that CUDA puts first."""
    return max((float(line) for line in _ask_driver("compute_cap") if re.fullmatch(r"\d+\.\d", line)), default=None)


def named_backend() -> str:
    backend = os.environ.get("UV_TORCH_BACKEND", "").strip().lower()
    return "" if backend == "auto" else backend


def torch_backend() -> str:
    """For uv, whose "auto" looks only at the driver, and would give an old card a build without kernels for it."""
    if named_backend() or not find_gpu():
        return named_backend() or "cpu"
    return "auto" if _has_kernels(_DEFAULT_CUDA) else f"cu{_LAST_CUDA_FOR_OLD_CARDS}"


def torch_target() -> str:
    """What the build must suit: the backend that the user named, else the GPU, else "" for any build."""
    return named_backend() or find_gpu()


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
    if backend := named_backend():
        return build == backend or (backend == "cpu" and not has_cuda)
    return has_cuda and _has_kernels(int(found[1]) if (found := re.match(r"cu(\d+)", build)) else _DEFAULT_CUDA)


def install_torch(installer: Installer, requirement: str, target: str, options: Sequence[str]) -> None:
    """Take a suitable build from pip's wheel folder, else from PyTorch's own index, else from pip's indexes."""
    version = _version_on_offer(installer, requirement, "--no-index") if "find-links" in installer.pip_options else ""
    if not suits(version, target) and installer.may_use_indexes:
        backend = torch_backend()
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


def _has_kernels(cuda: int) -> bool:
    if (capability := compute_capability()) is None:
        return True
    if capability < 7.5:  # GTX 10 and older
        return cuda <= _LAST_CUDA_FOR_OLD_CARDS
    return capability < 10 or cuda >= _FIRST_CUDA_FOR_RTX_50


def _ask_driver(field: str) -> list[str]:
    if not (program := shutil.which("nvidia-smi")):
        return []
    result = run_process([program, f"--query-gpu={field}", "--format=csv,noheader"], timeout_s=30)
    return [] if result.returncode else result.stdout.strip().splitlines()


def _version_on_offer(installer: Installer, requirement: str, *sources: str) -> str:
    trial = ["--dry-run", "--reinstall", "--no-deps", "--python", str(worker_python())]
    try:
        plan = installer.uv("look for PyTorch", "pip", "install", *trial, *sources, requirement)
    except InstallError:
        return ""
    return found[1] if (found := re.search(r"\+ torch==(\S+)", plan)) else ""
