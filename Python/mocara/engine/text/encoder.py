"""An encoder network behind the embedding cache, and the settings that choose how it runs."""

import os
import threading
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray

from mocara.engine.store import ModelFiles, locate_encoder
from mocara.engine.text.cache import EmbeddingCache
from mocara.engine.text.llm2vec import Llm2Vec
from mocara.engine.text.minilm import MiniLm
from mocara.runtime.errors import InputError


class Network(Protocol):
    """Cheap to make. Whatever is slow waits for `load`, which `embed` calls."""

    width: int
    device: torch.device
    dtype: torch.dtype

    def load(self) -> None: ...

    def embed(self, texts: Sequence[str], on_progress: Callable[[float], None]) -> NDArray[np.float32]: ...


class TextEncoder:
    def __init__(self, files: ModelFiles, network: Network) -> None:
        self.files = files
        self.width = network.width
        self.device = network.device
        self.precision = str(network.dtype).removeprefix("torch.")
        self._network = network
        self._cache = EmbeddingCache(files.digest, self.precision)
        self._network_lock = threading.Lock()

    def warm_up(self) -> None:
        """Import and load ahead of the first prompt. The 8B model's layers are checked, but stay on disk."""
        with self._network_lock:
            self._network.load()

    def encode(
        self, prompts: Sequence[str], on_progress: Callable[[float], None] = lambda fraction: None
    ) -> NDArray[np.float32]:
        """[prompts, width] for prompts that are already cleaned. An empty one gives zeros.

        `on_progress` gets the fraction done, and may raise to cancel.
        """
        vectors = {"": np.zeros(self.width, np.float32)}
        pending = []
        for prompt in dict.fromkeys(filter(None, prompts)):
            _require_unicode(prompt)
            if (cached := self._cache.get(prompt)) is None:
                pending.append(prompt)
            else:
                vectors[prompt] = cached
        if pending:
            with self._network_lock:
                fresh = self._network.embed(pending, on_progress)
            if not np.isfinite(fresh).all():
                raise InputError(f"The text encoder {self.files.name} gave numbers that are not finite. Replace it.")
            for prompt, vector in zip(pending, fresh, strict=True):
                vectors[prompt] = vector
                self._cache.put(prompt, vector)
        on_progress(1.0)
        return np.array([vectors[prompt] for prompt in prompts], np.float32).reshape(len(prompts), self.width)


def open_encoder(name_or_folder: str, device: torch.device, resident_bytes: int = 0) -> TextEncoder:
    """LLM2Vec runs on `device`. MiniLM stays on the CPU, where a prompt means the same on every machine.

    `TEXT_ENCODER_DEVICE` overrides both. On a GPU, `resident_bytes` of LLM2Vec's layers stay there between prompts.
    """
    chosen = _chosen_device()
    files = locate_encoder(name_or_folder)
    match files.folders:
        case {"encoder": folder}:
            return TextEncoder(files, MiniLm(folder, chosen or torch.device("cpu")))
        case {"base": base, "mntp": mntp, "supervised": supervised}:
            reduced = os.environ.get("TEXT_ENCODER_FP32", "").strip().lower() in {"0", "false", "no", "off"}
            dtype = torch.bfloat16 if reduced else torch.float32
            return TextEncoder(files, Llm2Vec(base, mntp, supervised, chosen or device, dtype, resident_bytes))
    raise InputError(f"In the manifest, {files.name} needs the source 'encoder', or 'base', 'mntp' and 'supervised'.")


def _chosen_device() -> torch.device | None:
    name = os.environ.get("TEXT_ENCODER_DEVICE", "").strip().lower()
    if name in {"", "auto"}:
        return None
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    available = ["cpu", "cuda", *gpus] if gpus else ["cpu"]
    if name not in available:
        raise InputError(f"TEXT_ENCODER_DEVICE is {name!r}. Unset it, or choose from {', '.join(available)}.")
    return torch.device(name)


def _require_unicode(prompt: str) -> None:
    try:
        prompt.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"The prompt {prompt[:40]!a} has a broken character. Type it again.") from error
