"""A process's memory, on Linux."""

from pathlib import Path


def memory_gb(field: str, pid: int | str = "self") -> float:
    """A field of `/proc/PID/status`, such as `RssAnon`."""
    return int(Path(f"/proc/{pid}/status").read_text("utf-8").split(f"{field}:")[1].split()[0]) * 1024 / 1e9
