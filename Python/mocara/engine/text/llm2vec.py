"""LLM2Vec, Kimodo's encoder: a prompt is wrapped as a chat turn, read in both directions and averaged."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer

from mocara.engine.text.batches import Batch, padded_batches
from mocara.engine.text.reading import read_tokenizer, reading
from mocara.runtime.errors import InputError

if TYPE_CHECKING:
    from mocara.engine.text.llama import StreamedLlama

_TURN_START = "<|start_header_id|>user<|end_header_id|>\n\n"
_TURN_END = "<|eot_id|>"
_MOST_TEXT_TOKENS = 400
_MOST_COUNTED_TOKENS = 512  # the reference's count stops here, which decides where a long text is cut
_BATCH_TOKENS = 1024  # bounds the activations inside a layer: about 0.2 GB at the real size
_PASS_TOKENS = 16384  # bounds the states kept between layers: 0.27 GB at the real size, for about 800 prompts


@dataclass(frozen=True)
class Tokens:
    ids: list[int]
    pooled: int  # how many of the last ones are averaged


class Llm2Vec:
    def __init__(
        self,
        base: Path,
        mntp: Path,
        supervised: Path,
        device: torch.device,
        dtype: torch.dtype,
        resident_bytes: int = 0,
    ) -> None:
        self._resident_bytes = resident_bytes
        self.device = device
        self.dtype = dtype
        self._base, self._mntp, self._supervised = base, mntp, supervised
        with reading(base / "config.json") as path:
            config = json.loads(path.read_bytes())
            self.width = int(config["hidden_size"])
            self._vocabulary_size = int(config["vocab_size"])

    def load(self) -> None:
        _ = self._tokenizer, self._llama

    def tokenize(self, text: str) -> Tokens:
        """As in the reference, the spelling of a special token in `text` is that token."""
        turn = self._shortened(text).rstrip() + _TURN_END
        return Tokens(self._tokenizer.encode(_TURN_START + turn).ids, self._count(turn))

    @torch.inference_mode()
    def embed(self, texts: Sequence[str], on_progress: Callable[[float], None]) -> NDArray[np.float32]:
        tokens = [self.tokenize(text) for text in texts]
        # Batching moves a bfloat16 result by a percent or two, so there each text meets each layer alone.
        batch_tokens = _BATCH_TOKENS if self.dtype == torch.float32 else 1
        passes = list(_passes(padded_batches([each.ids for each in tokens], batch_tokens)))
        vectors = np.empty((len(texts), self.width), np.float32)
        done = 0

        def report(fraction: float) -> None:
            on_progress((done + fraction) / len(passes))

        for batches in passes:
            for batch, states in zip(batches, self._llama.run(batches, report), strict=True):
                for row, state in zip(batch.rows, states.cpu(), strict=True):
                    end = len(tokens[row].ids)
                    vectors[row] = state[end - tokens[row].pooled : end].float().mean(0).numpy()
            done += 1
        torch.cuda.empty_cache()  # the editor gets the streamed layer's room back
        return vectors

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        path = self._mntp / "tokenizer.json"
        tokenizer = read_tokenizer(path, self._vocabulary_size)
        with reading(path):
            if tokenizer.token_to_id(_TURN_END) is None:
                raise KeyError(_TURN_END)
        return tokenizer

    @cached_property
    def _llama(self) -> "StreamedLlama":
        from mocara.engine.text.llama import StreamedLlama  # transformers takes seconds to import

        return StreamedLlama(self._base, (self._mntp, self._supervised), self.device, self.dtype, self._resident_bytes)

    def _count(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def _shortened(self, text: str) -> str:
        kept = text
        while (count := min(self._count(kept), _MOST_COUNTED_TOKENS)) > _MOST_TEXT_TOKENS:
            words = kept.split()
            kept = " ".join(words[: int(len(words) * (_MOST_TEXT_TOKENS / count))])
            if not kept:
                raise InputError(
                    f"The prompt {text[:20] + '...'!r} has over {_MOST_TEXT_TOKENS} tokens and no space to cut it at. "
                    "Shorten it."
                )
        return kept


def _passes(batches: Iterator[Batch]) -> Iterator[list[Batch]]:
    """Each pass reads all the weights, so it carries as much as its memory bound allows."""
    group: list[Batch] = []
    tokens = 0
    for batch in batches:
        if group and tokens + batch.ids.numel() > _PASS_TOKENS:
            yield group
            group, tokens = [], 0
        group.append(batch)
        tokens += batch.ids.numel()
    if group:
        yield group
