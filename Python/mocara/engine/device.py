"""Which device computes, and its memory."""

import gc
import os
import re

import torch

from mocara.runtime.errors import InputError

# Only the allocator's own failure has a type. The driver, cuBLAS and the CPU say it in words.
_OUT_OF_MEMORY = re.compile("out of memory|ALLOC_FAILED|DefaultCPUAllocator")


def chosen_device() -> torch.device:
    match os.environ.get("MOCARA_DEVICE", "").strip().lower():
        case "":
            return torch.device("cuda" if torch.cuda.is_available() else "cpu")
        case "cuda" if not torch.cuda.is_available():
            raise InputError("MOCARA_DEVICE is cuda, but PyTorch finds no NVIDIA GPU. Unset it to use the CPU.")
        case "cpu" | "cuda" as name:
            return torch.device(name)
        case other:
            raise InputError(f"MOCARA_DEVICE must be cpu or cuda, not {other!r}.")


def is_out_of_memory(error: Exception) -> bool:
    said = isinstance(error, RuntimeError) and _OUT_OF_MEMORY.search(str(error)) is not None
    return said or isinstance(error, torch.OutOfMemoryError | MemoryError)


def is_device_lost(error: Exception) -> bool:
    """After a driver reset or a faulty kernel, every later CUDA call of the process fails too."""
    return "CUDA error" in str(error)


def give_back_memory() -> None:
    """Return to the driver, and so to the editor, whatever nothing refers to any more."""
    gc.collect()
    torch.cuda.empty_cache()
