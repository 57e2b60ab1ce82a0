"""A checkpoint folder in Kimodo's layout: `config.yaml`, `model.safetensors` and `stats/motion/`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from mocara.engine import features
from mocara.engine.config import read_config, write_config
from mocara.engine.denoiser import Denoiser
from mocara.engine.features import Statistics
from mocara.runtime.errors import InputError

_TENSOR_PREFIX = "denoiser.backbone."  # v1.1 has it and v1.2 does not
_STATISTICS_WIDTHS = {
    "global_root": features.GLOBAL_ROOT.stop,
    "body": features.WIDTH - features.GLOBAL_ROOT.stop,
    "local_root": features.LOCAL_ROOT_WIDTH,
}
FILES = (
    "config.yaml",
    "model.safetensors",
    *(f"stats/motion/{part}/{name}.npy" for part in _STATISTICS_WIDTHS for name in ("mean", "std")),
)


@dataclass(frozen=True, eq=False)
class Checkpoint:
    denoiser: Denoiser
    text_encoder: str  # the manifest's name for the encoder that it was trained with


def load_checkpoint(folder: Path, device: torch.device) -> Checkpoint:
    """The model in float32 on `device`. It is built without memory and then given the file's tensors."""
    if missing := [name for name in FILES if not (folder / name).is_file()]:
        raise InputError(f"{folder} is not a checkpoint folder: it lacks {', '.join(missing)}.")
    config, text_encoder = read_config(folder)
    root, body, local_root = (_read_statistics(folder, part) for part in _STATISTICS_WIDTHS)
    frame = Statistics(np.concatenate([root.mean, body.mean]), np.concatenate([root.std, body.std]))
    with torch.device("meta"):
        denoiser = Denoiser(config, frame, local_root)
    weights = folder / "model.safetensors"
    try:
        tensors = {
            name.removeprefix(_TENSOR_PREFIX).replace("in_proj_", "in_proj."): tensor
            for name, tensor in load_file(weights).items()
        }
    except SafetensorError as error:
        raise InputError(f"{weights} is damaged ({error}). Download it again.") from error
    needed = {(name, tensor.shape) for name, tensor in denoiser.state_dict().items()}
    if odd := sorted(needed ^ {(name, tensor.shape) for name, tensor in tensors.items()}):
        raise InputError(
            f"{weights} does not fit its config.yaml: the tensor {odd[0][0]} is missing, extra or resized."
        )
    denoiser.load_state_dict(tensors, assign=True)
    return Checkpoint(denoiser.to(device, torch.float32).eval().requires_grad_(False), text_encoder)


def save_checkpoint(checkpoint: Checkpoint, folder: Path, dtype: torch.dtype = torch.float32) -> None:
    denoiser = checkpoint.denoiser
    frame = denoiser.frame_statistics
    for part, statistics in {
        "global_root": Statistics(frame.mean[features.GLOBAL_ROOT], frame.std[features.GLOBAL_ROOT]),
        "body": Statistics(frame.mean[features.BODY], frame.std[features.BODY]),
        "local_root": denoiser.local_root_statistics,
    }.items():
        (part_folder := folder / "stats" / "motion" / part).mkdir(parents=True, exist_ok=True)
        np.save(part_folder / "mean.npy", statistics.mean.astype(np.float64))
        np.save(part_folder / "std.npy", statistics.std.astype(np.float64))
    write_config(folder, denoiser.config, checkpoint.text_encoder)
    tensors = {
        _TENSOR_PREFIX + name.replace("in_proj.", "in_proj_"): value.to("cpu", dtype).contiguous()
        for name, value in denoiser.state_dict().items()
    }
    save_file(tensors, folder / "model.safetensors")


def _read_statistics(folder: Path, part: str) -> Statistics:
    def read(name: str) -> np.ndarray:
        path = folder / "stats" / "motion" / part / name
        try:
            return np.asarray_chkfinite(np.load(path), dtype=np.float32).reshape(_STATISTICS_WIDTHS[part])
        except (ValueError, EOFError) as error:
            raise InputError(f"{path} should hold {_STATISTICS_WIDTHS[part]} numbers. Download it again.") from error

    return Statistics(read("mean.npy"), read("std.npy"))
