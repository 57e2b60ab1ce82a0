"""all-MiniLM-L6-v2, the draft model's encoder.

It is a six-layer BERT, run on torch's own functions: importing transformers takes longer than a draft take.
"""

import json
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from mocara.engine.text.batches import padded_batches
from mocara.engine.text.reading import Shapes, check_tensors, read_tokenizer, reading

_MOST_PROMPT_TOKENS = 256  # sentence-transformers drops the rest too
_BATCH_TOKENS = 1024


class MiniLm:
    dtype = torch.float32

    def __init__(self, folder: Path, device: torch.device) -> None:
        self.device = device
        self._folder = folder
        with reading(folder / "config.json") as path:
            config = json.loads(path.read_bytes())
            if (config["model_type"], config["hidden_act"]) != ("bert", "gelu"):
                raise ValueError("it is not all-MiniLM-L6-v2's, and an LLM2Vec folder has base/, mntp/ and supervised/")
            self.width = int(config["hidden_size"])
            self._layers = int(config["num_hidden_layers"])
            self._heads = int(config["num_attention_heads"])
            self._epsilon = float(config["layer_norm_eps"])
            self._vocabulary_size = int(config["vocab_size"])
            if self.width % self._heads:
                raise ValueError("num_attention_heads does not divide hidden_size")
            self._shapes = _tensor_shapes(config)

    def load(self) -> None:
        _ = self._tokenizer, self._weights

    @torch.inference_mode()
    def embed(self, texts: Sequence[str], on_progress: Callable[[float], None]) -> NDArray[np.float32]:
        """The mean of each text's tokens, at unit length."""
        sequences = [self._tokenizer.encode(text).ids for text in texts]
        vectors = np.empty((len(texts), self.width), np.float32)
        done = 0
        for batch in padded_batches(sequences, _BATCH_TOKENS):
            on_progress(done / len(texts))
            real = batch.real.to(self.device)
            hidden = self._run(batch.ids.to(self.device), real)
            vectors[batch.rows] = functional.normalize((hidden * real[..., None]).sum(1)).cpu().numpy()
            done += len(batch.rows)
        return vectors

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = read_tokenizer(self._folder / "tokenizer.json", self._vocabulary_size)
        tokenizer.enable_truncation(_MOST_PROMPT_TOKENS)
        tokenizer.encode_special_tokens = True  # a typed "[SEP]" stays text
        return tokenizer

    @cached_property
    def _weights(self) -> dict[str, Tensor]:
        check_tensors(path := self._folder / "model.safetensors", self._shapes)
        return {name: tensor.to(self.device, self.dtype) for name, tensor in load_file(path).items()}

    def _run(self, ids: Tensor, real: Tensor) -> Tensor:
        weights = self._weights

        def linear(name: str, x: Tensor) -> Tensor:
            return functional.linear(x, weights[f"{name}.weight"], weights[f"{name}.bias"])

        def norm(name: str, x: Tensor) -> Tensor:
            scale, shift = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]
            return functional.layer_norm(x, (self.width,), scale, shift, self._epsilon)

        words, kinds, positions = (
            weights[f"embeddings.{table}_embeddings.weight"] for table in ("word", "token_type", "position")
        )
        hidden = norm("embeddings", words[ids] + kinds[0] + positions[: ids.shape[1]])
        for layer in (f"encoder.layer.{index}" for index in range(self._layers)):
            query, key, value = (
                linear(f"{layer}.attention.self.{part}", hidden).unflatten(2, (self._heads, -1)).transpose(1, 2)
                for part in ("query", "key", "value")
            )
            mixed = functional.scaled_dot_product_attention(query, key, value, real[:, None, None])
            attended = linear(f"{layer}.attention.output.dense", mixed.transpose(1, 2).flatten(2))
            hidden = norm(f"{layer}.attention.output", hidden + attended)
            widened = functional.gelu(linear(f"{layer}.intermediate.dense", hidden))
            hidden = norm(f"{layer}.output", hidden + linear(f"{layer}.output.dense", widened))
        return hidden


def _tensor_shapes(config: dict[str, int]) -> Shapes:
    width, inner = config["hidden_size"], config["intermediate_size"]
    square = ("self.query", "self.key", "self.value", "output.dense")
    layer: dict[str, tuple[int, ...]] = {f"attention.{part}": (width, width) for part in square}
    layer |= {"intermediate.dense": (inner, width), "output.dense": (width, inner)}
    layer |= {"attention.output.LayerNorm": (width,), "output.LayerNorm": (width,)}
    modules = {f"encoder.layer.{i}.{part}": layer[part] for i in range(config["num_hidden_layers"]) for part in layer}
    modules["embeddings.LayerNorm"] = (width,)
    tables = {"word": "vocab_size", "token_type": "type_vocab_size", "position": "max_position_embeddings"}
    return {
        **{f"embeddings.{table}_embeddings.weight": (config[rows], width) for table, rows in tables.items()},
        **{f"{name}.weight": shape for name, shape in modules.items()},
        **{f"{name}.bias": shape[:1] for name, shape in modules.items()},
    }
