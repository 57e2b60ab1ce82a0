"""Llama with LoRA adapters and no causal mask, with one layer in memory at a time."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.models.llama.configuration_llama import LlamaConfig
from transformers.models.llama.modeling_llama import LlamaDecoderLayer, LlamaRMSNorm, LlamaRotaryEmbedding

from mocara.engine.text.batches import Batch
from mocara.engine.text.reading import Shapes, check_tensors, reading
from mocara.engine.text.weight_stream import Groups, Layer, Stored, WeightStream, read_rows, stored_tensors

_EMBEDDINGS = "model.embed_tokens.weight"
_FINAL_NORM = "model.norm.weight"
_CONVERTED_NUMBERS = {"cuda": 2**24, "cpu": 2**21}  # on the CPU, few enough to stay in its cache
_MOST_UPLOADS = 2  # of one layer. For more batches than this, it is worth its 0.45 GB on the GPU
_LORA_VARIANTS = ("use_rslora", "use_dora", "fan_in_fan_out", "rank_pattern", "alpha_pattern")


class StreamedLlama:
    def __init__(
        self, base: Path, adapters: Sequence[Path], device: torch.device, dtype: torch.dtype, resident_bytes: int
    ) -> None:
        """Checks every tensor's name and shape, and reads none."""
        self._device, self._dtype = device, dtype
        with reading(base / "config.json") as path:
            settings = json.loads(path.read_bytes())
            if settings["model_type"] != "llama":
                raise ValueError(f"its model_type is {settings['model_type']!r}, not 'llama'")
            if settings.get("attention_bias") or settings.get("mlp_bias"):
                raise ValueError("it has biases, which Llama 3 does not")
            self._config = config = LlamaConfig(**settings | {"attn_implementation": "sdpa"})
            layer = self._empty_layer()
            self._rotary = LlamaRotaryEmbedding(config).to(device)
        layers = range(config.num_hidden_layers)
        shapes = {_EMBEDDINGS: (config.vocab_size, config.hidden_size), _FINAL_NORM: (config.hidden_size,)}
        shards = _checked_shards(
            base, shapes | {f"model.layers.{i}.{name}": p.shape for i in layers for name, p in layer.named_parameters()}
        )
        projections = {
            f"layers.{index}.{name}": module.weight.shape
            for index in layers
            for name, module in _projections(layer).items()
        }
        checked = [_Adapter(folder, projections) for folder in adapters]
        files = {path: stored_tensors(path) for path in set(shards.values())}
        self._embeddings, self._final_norm = (files[shards[name]][name] for name in (_EMBEDDINGS, _FINAL_NORM))

        def groups(index: int) -> Groups:
            """Each norm's weight, and then each projection's weight with its adapters' factors."""
            weights = {name: f"model.layers.{index}.{name}.weight" for name in (*_norms(layer), *_projections(layer))}
            found = {name: [files[shards[key]][key]] for name, key in weights.items()}
            for name in _projections(layer):
                found[name] += [factor for adapter in checked for factor in adapter.factors(f"layers.{index}.{name}")]
            return found

        self._scales = [adapter.scale for adapter in checked]
        self._weights = WeightStream([groups(index) for index in layers], device, resident_bytes)

    @torch.inference_mode()
    def run(self, batches: Sequence[Batch], on_progress: Callable[[float], None]) -> list[Tensor]:
        """The final states [rows, tokens, width] of each batch, from one reading of the weights."""
        config = self._config
        states = self._look_up([batch.ids for batch in batches])
        # Without a full mask the layers are causal, so there is one even when nothing is padded.
        masks = [self._padding_mask(batch.real) for batch in batches]
        cos, sin = self._rotary(states[0], torch.arange(max(s.shape[1] for s in states), device=self._device)[None])
        layer = self._empty_layer()
        linears = {name: _AdaptedLinear(name, self._scales) for name in _projections(layer)}
        for name, linear in linears.items():
            layer.set_submodule(name, linear)
        with closing(self._weights.layers(whole=len(batches) > _MOST_UPLOADS)) as stream:
            for index, weights in enumerate(stream):
                for linear in linears.values():
                    linear.layer = weights
                for name, norm in _norms(layer).items():
                    norm.weight = nn.Parameter(weights[name][0].to(self._device, self._dtype), requires_grad=False)
                for place, mask in enumerate(masks):
                    on_progress((index + place / len(masks)) / config.num_hidden_layers)
                    tokens = mask.shape[-1]
                    states[place] = layer(
                        hidden_states=states[place],
                        attention_mask=mask.expand(-1, -1, tokens, -1),
                        position_embeddings=(cos[:, :tokens], sin[:, :tokens]),
                    )
        norm = LlamaRMSNorm(config.hidden_size, config.rms_norm_eps).to(self._device, self._dtype)
        norm.weight.copy_(read_rows(self._final_norm, [0])[0])
        return [norm(state) for state in states]

    def _empty_layer(self) -> LlamaDecoderLayer:
        with torch.device("meta"):
            return LlamaDecoderLayer(self._config, layer_idx=0).eval().requires_grad_(False)

    def _look_up(self, ids: Sequence[Tensor]) -> list[Tensor]:
        """Reads only the rows that are needed, from a table of 1 GB."""
        needed = torch.cat([each.flatten() for each in ids]).unique()
        rows = read_rows(self._embeddings, needed.tolist())
        return [rows[torch.searchsorted(needed, each)].to(self._device, self._dtype) for each in ids]

    def _padding_mask(self, real: Tensor) -> Tensor:
        mask = torch.zeros(real.shape, dtype=self._dtype).masked_fill(~real, torch.finfo(self._dtype).min)
        return mask[:, None, None].to(self._device)


class _AdaptedLinear(nn.Module):
    """A projection with the adapters beside it in float32. Merging them in costs more than a prompt does."""

    layer: Layer

    def __init__(self, name: str, scales: Sequence[float]) -> None:
        super().__init__()
        self._name, self._scales = name, scales

    def forward(self, x: Tensor) -> Tensor:
        def here(tensor: Tensor, dtype: torch.dtype) -> Tensor:
            return tensor.to(x.device, non_blocking=True).to(dtype)

        weight, *factors = self.layer[self._name]
        # A few rows at a time, so that the GPU never holds a whole weight, let alone one in float32.
        pieces = weight.split(max(_CONVERTED_NUMBERS[x.device.type] // weight.shape[1], 1))
        result = torch.cat([functional.linear(x, here(piece, x.dtype)) for piece in pieces], dim=-1).float()
        factors = [here(factor, torch.float32) for factor in factors]
        for scale, down, up in zip(self._scales, factors[::2], factors[1::2], strict=True):
            result.flatten(0, -2).addmm_(x.flatten(0, -2).float() @ down.T, up.T, alpha=scale)
        return result.to(x.dtype)


class _Adapter:
    def __init__(self, folder: Path, projections: Shapes) -> None:
        """Refuses a file unless it holds exactly one pair of factors for each projection: none may go unused."""
        with reading(folder / "adapter_config.json") as path:
            config = json.loads(path.read_bytes())
            if variant := next(filter(config.get, _LORA_VARIANTS), None):
                raise ValueError(f"it sets {variant}, and only plain LoRA is supported")
            rank = config["r"]
            self.scale = config["lora_alpha"] / rank
        self._path = folder / "adapter_model.safetensors"
        shapes: dict[str, tuple[int, int]] = {}
        for projection, (outputs, inputs) in projections.items():
            shapes |= {_factor(projection, "A"): (rank, inputs), _factor(projection, "B"): (outputs, rank)}
        check_tensors(self._path, shapes, and_no_others=True)
        self._stored = stored_tensors(self._path)

    def factors(self, projection: str) -> list[Stored]:
        """A, then B."""
        return [self._stored[_factor(projection, letter)] for letter in "AB"]


def _factor(projection: str, letter: str) -> str:
    return f"base_model.model.{projection}.lora_{letter}.weight"


def _projections(layer: nn.Module) -> dict[str, nn.Linear]:
    return {name: module for name, module in layer.named_modules() if isinstance(module, nn.Linear)}


def _norms(layer: nn.Module) -> dict[str, LlamaRMSNorm]:
    return {name: module for name, module in layer.named_modules() if isinstance(module, LlamaRMSNorm)}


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
