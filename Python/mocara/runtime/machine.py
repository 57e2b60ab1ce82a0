"""Free disk space and memory."""

import ctypes
import re
import shutil
import sys
from pathlib import Path


def size_text(size_bytes: float) -> str:
    return f"{size_bytes / 1e9:.2f} GB" if size_bytes >= 1e9 else f"{max(size_bytes / 1e6, 1):.0f} MB"


def nearest_existing(path: Path) -> Path:
    return next((folder for folder in (path, *path.parents) if folder.exists()), path)


def free_disk_bytes(folder: Path) -> int:
    """On the disk that holds, or would hold, the folder."""
    return shutil.disk_usage(nearest_existing(folder)).free


def free_memory_bytes() -> int | None:
    """What a new process could have without swapping. None where the system does not say."""
    if sys.platform == "win32":
        # MEMORYSTATUSEX: its size and the load share the first eight bytes; total and available memory follow.
        status = (ctypes.c_uint64 * 8)(64)
        return status[2] if ctypes.windll.kernel32.GlobalMemoryStatusEx(status) else None
    figures = Path("/proc/meminfo")
    found = re.search(rb"MemAvailable:\s*(\d+) kB", figures.read_bytes()) if figures.exists() else None
    return int(found[1]) * 1024 if found else None
