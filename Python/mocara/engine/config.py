"""A checkpoint's `config.yaml`. Reading it needs no torch, so requests can be checked while the model loads."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from mocara.engine.schedule import BASE_STEPS
from mocara.motion.soma import FPS
from mocara.runtime.errors import InputError
from mocara.runtime.files import read_limited

_DEFAULT_TEXT_ENCODER = "llm2vec"  # NVIDIA's configs name none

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


@dataclass(frozen=True)
class DenoiserConfig:
    width: int
    feed_forward_width: int
    layers: int  # in each stage
    heads: int
    text_width: int
    text_slots: int  # the prompt fills the first; the others are attended to all the same


def read_config(folder: Path) -> tuple[DenoiserConfig, str]:
    """The network's sizes, and the name of its text encoder."""
    path = folder / "config.yaml"
    try:
        tree = yaml.safe_load(read_limited(path, 2**20))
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


def write_config(folder: Path, config: DenoiserConfig, text_encoder: str) -> None:
    settings = _REQUIRED | {key: getattr(config, field) for field, key in _SIZES.items()}
    settings |= {"denoiser.llm_shape": [1, config.text_width], "text_encoder": text_encoder}
    tree: dict[str, Any] = {}
    for key, value in settings.items():
        *sections, leaf = key.split(".")
        node = tree
        for section in sections:
            node = node.setdefault(section, {})
        node[leaf] = value
    (folder / "config.yaml").write_bytes(yaml.safe_dump(tree, sort_keys=False, encoding="utf-8"))
