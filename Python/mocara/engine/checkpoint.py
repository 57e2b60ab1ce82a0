"""A checkpoint folder in Kimodo's layout: `config.yaml`, `model.safetensors` and `stats/motion/`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import yaml
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from mocara.engine import features
from mocara.engine.denoiser import Denoiser, DenoiserConfig
from mocara.engine.features import Statistics
from mocara.engine.schedule import BASE_STEPS
from mocara.motion.soma import FPS
from mocara.runtime.errors import InputError

_TENSOR_PREFIX = "denoiser.backbone."  # v1.1 has it and v1.2 does not
_DEFAULT_TEXT_ENCODER = "llm2vec"  # NVIDIA's configs name none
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

# What the engine computes. The `_target_` strings are labels to compare, never things to import.
_REQUIRED: dict[str, object] = {
    "num_base_steps": BASE_STEPS,
    "denoiser._target_": "kimodo.model.twostage_denoiser.TwostageDenoiser",
    "denoiser.motion_mask_mode": "concat",
    "denoiser.motion_rep._target_": "kimodo.motion_rep.KimodoMotionRep",
    "denoiser.motion_rep.fps": FPS,
    "denoiser.motion_rep.skeleton._target_": "kimodo.skeleton.SOMASkeleton30",
    "denoiser.activation": "gelu",
    "denoiser.norm_first": False,
    "denoiser.use_text_mask": False,
    "denoiser.input_first_heading_angle": True,
}
_SIZES = {
    "width": "denoiser.latent_dim",
    "feed_forward_width": "denoiser.ff_size",
    "layers": "denoiser.num_layers",
    "heads": "denoiser.num_heads",
    "text_slots": "denoiser.num_text_tokens_override",
}


@dataclass(frozen=True, eq=False)
class Checkpoint:
    denoiser: Denoiser
    text_encoder: str  # the manifest's name for the encoder that it was trained with


def load_checkpoint(folder: Path, device: torch.device) -> Checkpoint:
    """The model in float32 on `device`. It is built without memory and then given the file's tensors."""
    if missing := [name for name in FILES if not (folder / name).is_file()]:
        raise InputError(f"{folder} is not a checkpoint folder: it lacks {', '.join(missing)}.")
    config, text_encoder = _read_config(folder / "config.yaml")
    root, body, local_root = (_read_statistics(folder, part) for part in _STATISTICS_WIDTHS)
    frame = Statistics(np.concatenate([root.mean, body.mean]), np.concatenate([root.std, body.std]))
    with torch.device("meta"):
        denoiser = Denoiser(config, frame, local_root)
    weights = folder / "model.safetensors"
    try:
        tensors = {name.removeprefix(_TENSOR_PREFIX): tensor for name, tensor in load_file(weights).items()}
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
    settings = _REQUIRED | {key: getattr(denoiser.config, field) for field, key in _SIZES.items()}
    settings |= {"denoiser.llm_shape": [1, denoiser.config.text_width], "text_encoder": checkpoint.text_encoder}
    tree: dict[str, Any] = {}
    for key, value in settings.items():
        *sections, leaf = key.split(".")
        node = tree
        for section in sections:
            node = node.setdefault(section, {})
        node[leaf] = value
    frame = denoiser.frame_statistics
    for part, statistics in {
        "global_root": Statistics(frame.mean[features.GLOBAL_ROOT], frame.std[features.GLOBAL_ROOT]),
        "body": Statistics(frame.mean[features.BODY], frame.std[features.BODY]),
        "local_root": denoiser.local_root_statistics,
    }.items():
        (part_folder := folder / "stats" / "motion" / part).mkdir(parents=True, exist_ok=True)
        np.save(part_folder / "mean.npy", statistics.mean.astype(np.float64))
        np.save(part_folder / "std.npy", statistics.std.astype(np.float64))
    (folder / "config.yaml").write_bytes(yaml.safe_dump(tree, sort_keys=False, encoding="utf-8"))
    tensors = {
        _TENSOR_PREFIX + name: value.to("cpu", dtype).contiguous() for name, value in denoiser.state_dict().items()
    }
    save_file(tensors, folder / "model.safetensors")


def _read_config(path: Path) -> tuple[DenoiserConfig, str]:
    try:
        tree = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error

    def setting(key: str) -> Any:
        node = tree
        for section in key.split("."):
            node = node.get(section) if isinstance(node, dict) else None
        return node

    for key, required in _REQUIRED.items():
        if setting(key) != required:
            raise InputError(
                f"{path} describes a model that Mocara cannot run: {key} is {setting(key)}, not {required}. "
                "Use a Kimodo-SOMA-RP checkpoint."
            )
    sizes = {field: setting(key) for field, key in _SIZES.items()}
    match setting("denoiser.llm_shape"):
        case [1, int(text_width)] if all(type(size) is int and size > 0 for size in (text_width, *sizes.values())):
            config = DenoiserConfig(text_width=text_width, **sizes)
            if config.width % config.heads == config.width % 2 == 0:
                return config, str(setting("text_encoder") or _DEFAULT_TEXT_ENCODER)
    raise InputError(f"{path} needs sizes that fit together in denoiser.llm_shape, {', '.join(_SIZES.values())}.")


def _read_statistics(folder: Path, part: str) -> Statistics:
    def read(name: str) -> np.ndarray:
        path = folder / "stats" / "motion" / part / name
        try:
            return np.asarray_chkfinite(np.load(path), dtype=np.float32).reshape(_STATISTICS_WIDTHS[part])
        except (ValueError, EOFError) as error:
            raise InputError(f"{path} should hold {_STATISTICS_WIDTHS[part]} numbers. Download it again.") from error

    return Statistics(read("mean.npy"), read("std.npy"))
