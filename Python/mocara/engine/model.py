"""A motion model, loaded on this machine's best device and ready to sample."""

import os
from collections.abc import Callable

import torch

from mocara.engine import features
from mocara.engine.checkpoint import load_checkpoint
from mocara.engine.plan import Plan
from mocara.engine.sampler import Sampler
from mocara.engine.sequence import sample_features
from mocara.engine.store import DRAFT, ModelFiles
from mocara.motion.clip import Clip
from mocara.runtime.errors import InputError
from mocara.runtime.manifest import load_manifest


class MotionModel:
    def __init__(self, files: ModelFiles) -> None:
        self.files = files
        self.device = chosen_device()
        self._sampler = Sampler(load_checkpoint(files.folders["model"], self.device).denoiser)
        self.text_width = self._sampler.denoiser.config.text_width
        draft = load_manifest().models.get(DRAFT)
        self.draft = draft is not None and draft.digest == files.digest  # by content, so a copy is still called one
        cuda = self.device.type == "cuda"
        self.backend = "cuda-graph" if cuda else "cpu"
        self.device_name = torch.cuda.get_device_name(self.device) if cuda else "CPU"

    def sample(self, plan: Plan, seed: int, on_step: Callable[[float], None]) -> Clip:
        """The network's raw take, on SOMA30."""
        return features.decode(sample_features(self._sampler, plan, seed, on_step))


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
