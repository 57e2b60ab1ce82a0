"""Starting NVIDIA's driver ahead of torch. Importing this does not import torch."""

import ctypes
import os
import sys
from contextlib import suppress


def wake_driver() -> None:
    """Takes up to a second without holding the interpreter, so a thread can do it while torch is imported."""
    if os.environ.get("MOCARA_DEVICE", "").strip().lower() != "cpu":
        with suppress(OSError):  # no driver, so torch will use the CPU
            ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1").cuInit(0)
