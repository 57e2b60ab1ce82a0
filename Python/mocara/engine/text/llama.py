"""Llama with LoRA adapters and no causal mask, with one layer in memory at a time."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional
from transformers.models.llama.configuration_llama import LlamaConfig
from transformers.models.llama.modeling_llama import LlamaDecoderLayer, LlamaRMSNorm, LlamaRotaryEmbedding

from mocara.engine.text.batches import Batch
from mocara.engine.text.reading import Shapes, check_tensors, reading

_EMBEDDINGS = "model.embed_tokens.weight"
_FINAL_NORM = "model.norm.weight"
_LORA_VARIANTS = ("use_rslora", "use_dora", "fan_in_fan_out", "rank_pattern", "alpha_pattern")


class StreamedLlama:
    def __init__(self, base: Path, adapters: Sequence[Path], device: torch.device, dtype: torch.dtype) -> None:
        """Checks every tensor's name and shape, and reads none."""
        self._device, self._dtype = device, dtype
        with reading(base / "config.json") as path:
            settings = json.loads(path.read_bytes())
            if settings["model_type"] != "llama":
                raise ValueError(f"its model_type is {settings['model_type']!r}, not 'llama'")
            self._config = config = LlamaConfig(**settings | {"attn_implementation": "sdpa"})
            layer = self._empty_layer()
            self._rotary = LlamaRotaryEmbedding(config).to(device)
        layers = range(config.num_hidden_layers)
        shapes = {_EMBEDDINGS: (config.vocab_size, config.hidden_size), _FINAL_NORM: (config.hidden_size,)}
        self._shards = _checked_shards(
            base, shapes | {f"model.layers.{i}.{name}": p.shape for i in layers for name, p in layer.named_parameters()}
        )
        projections = {
            f"layers.{index}.{name}": module.weight.shape
            for index in layers
            for name, module in _projections(layer).items()
        }
        self._adapters = [_Adapter(folder, projections) for folder in adapters]

    @torch.inference_mode()
    def run(self, batches: Sequence[Batch], on_progress: Callable[[float], None]) -> list[Tensor]:
        """The final states [rows, tokens, width] of each batch, from one reading of the weights."""
        config = self._config
        states = self._look_up([batch.ids for batch in batches])
        # Without a full mask the layers are causal, so there is one even when nothing is padded.
        masks = [self._padding_mask(batch.real) for batch in batches]
        cos, sin = self._rotary(states[0], torch.arange(max(s.shape[1] for s in states), device=self._device)[None])
        layer = self._empty_layer().to(self._dtype).to_empty(device=self._device)
        for name, projection in _projections(layer).items():
            layer.set_submodule(name, _AdaptedLinear(projection))
        for index in range(config.num_hidden_layers):
            on_progress(index / config.num_hidden_layers)
            self._fill(layer, index)
            for place, mask in enumerate(masks):
                if place:
                    on_progress((index + place / len(masks)) / config.num_hidden_layers)
                tokens = mask.shape[-1]
                states[place] = layer(
                    hidden_states=states[place],
                    attention_mask=mask.expand(-1, -1, tokens, -1),
                    position_embeddings=(cos[:, :tokens], sin[:, :tokens]),
                )
        del layer
        norm = LlamaRMSNorm(config.hidden_size, config.rms_norm_eps).to(self._device, self._dtype)
        norm.weight.copy_(self._read(_FINAL_NORM))
        return [norm(state) for state in states]

    def _empty_layer(self) -> LlamaDecoderLayer:
        with torch.device("meta"):
            return LlamaDecoderLayer(self._config, layer_idx=0).eval().requires_grad_(False)

    def _fill(self, layer: nn.Module, index: int) -> None:
        """Makes `layer` the one at `index`. Its memory is reused, as fresh pages cost more than the copy."""
        for name, parameter in layer.named_parameters():
            parameter.copy_(self._read(f"model.layers.{index}.{name}"))
        adapted = {
            f"layers.{index}.{name}": module
            for name, module in layer.named_modules()
            if isinstance(module, _AdaptedLinear)
        }
        factors = [adapter.read(list(adapted)) for adapter in self._adapters]
        for name, module in adapted.items():
            module.down = torch.cat([each[name][0] for each in factors]).to(self._device)
            module.up = torch.cat([each[name][1] for each in factors], dim=1).to(self._device)

    def _read(self, name: str) -> Tensor:
        """In its stored type, which halves the upload. The shard is closed again so that its pages are let go."""
        with reading(self._shards[name]) as path, safe_open(path, "pt") as file:
            tensor = file.get_tensor(name)
        return tensor.to(self._device)

    def _look_up(self, ids: Sequence[Tensor]) -> list[Tensor]:
        """Reads only the rows that are needed, from a table of 1 GB."""
        needed = torch.cat([each.flatten() for each in ids]).unique()
        with reading(self._shards[_EMBEDDINGS]) as path, safe_open(path, "pt") as file:
            table = file.get_slice(_EMBEDDINGS)
            rows = torch.cat([table[row : row + 1] for row in needed.tolist()])
        return [rows[torch.searchsorted(needed, each)].to(self._device, self._dtype) for each in ids]

    def _padding_mask(self, real: Tensor) -> Tensor:
        mask = torch.zeros(real.shape, dtype=self._dtype).masked_fill(~real, torch.finfo(self._dtype).min)
        return mask[:, None, None].to(self._device)


class _AdaptedLinear(nn.Module):
    """A projection with the adapters beside it in float32. Merging them in costs more than a prompt does."""

    down: Tensor  # [ranks, in]
    up: Tensor  # [out, ranks], scaled

    def __init__(self, projection: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = projection.weight, projection.bias

    def forward(self, x: Tensor) -> Tensor:
        adaptation = functional.linear(functional.linear(x.float(), self.down), self.up)
        return adaptation.add_(functional.linear(x, self.weight, self.bias)).to(x.dtype)


class _Adapter:
    def __init__(self, folder: Path, projections: Shapes) -> None:
        """Refuses a file unless it holds exactly one pair of factors for each projection: none may go unused."""
        with reading(folder / "adapter_config.json") as path:
            config = json.loads(path.read_bytes())
            if variant := next(filter(config.get, _LORA_VARIANTS), None):
                raise ValueError(f"it sets {variant}, and only plain LoRA is supported")
            rank = config["r"]
            self._scale = config["lora_alpha"] / rank
        self._path = folder / "adapter_model.safetensors"
        shapes: dict[str, tuple[int, int]] = {}
        for projection, (outputs, inputs) in projections.items():
            shapes |= {_factor(projection, "A"): (rank, inputs), _factor(projection, "B"): (outputs, rank)}
        check_tensors(self._path, shapes, and_no_others=True)

    def read(self, projections: Sequence[str]) -> dict[str, tuple[Tensor, Tensor]]:
        """A, and B with the scale in it, for each projection."""
        with reading(self._path), safe_open(self._path, "pt") as file:
            return {
                name: (
                    file.get_tensor(_factor(name, "A")).float(),
                    file.get_tensor(_factor(name, "B")).float() * self._scale,
                )
                for name in projections
            }


def _factor(projection: str, letter: str) -> str:
    return f"base_model.model.{projection}.lora_{letter}.weight"


def _projections(layer: nn.Module) -> dict[str, nn.Linear]:
    return {name: module for name, module in layer.named_modules() if isinstance(module, nn.Linear)}


def _checked_shards(base: Path, shapes: Shapes) -> Mapping[str, Path]:
    """The file that holds each tensor. A layer may span two."""
    with reading(base / "model.safetensors.index.json") as path:
        index = json.loads(path.read_bytes())["weight_map"]
        shards = {name: base / index[name] for name in shapes}
        # The bundle's digest covers these files only.
        if strays := [shard for shard in shards.values() if shard.parent != base or shard.suffix != ".safetensors"]:
            raise ValueError(f"{strays[0]} is not a .safetensors file beside it")
        layers = {name for name in index if name.startswith("model.layers.") and name.endswith(".weight")}
        if unused := layers - shapes.keys():
            raise ValueError(f"config.json has no place for {min(unused)}")
    by_shard: defaultdict[Path, dict[str, Sequence[int]]] = defaultdict(dict)
    for name, shard in shards.items():
        by_shard[shard][name] = shapes[name]
    for shard, needed in by_shard.items():
        check_tensors(shard, needed)
    return shards
