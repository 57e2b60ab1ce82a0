"""A large model's layers, one at a time: the next is read while this one is uploaded and used."""

import json
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path

import torch
from torch import Tensor

from mocara.engine.text.reading import reading

_DTYPES = {"F32": torch.float32, "F16": torch.float16, "BF16": torch.bfloat16}
_READERS = 8  # one thread copies out of the page cache far slower than a GPU takes it in
_PIECE_BYTES = 16 * 2**20
_ALIGNMENT = 256


@dataclass(frozen=True)
class Stored:
    """Where a tensor is in a safetensors file."""

    path: Path
    start: int
    size: int
    dtype: torch.dtype
    shape: tuple[int, ...]


def stored_tensors(path: Path) -> dict[str, Stored]:
    """For a file that safetensors has checked. Its own reader maps pages, which is several times slower than this."""
    with reading(path), path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        return {
            name: Stored(path, file.tell() + span[0], span[1] - span[0], _DTYPES[entry["dtype"]], tuple(entry["shape"]))
            for name, entry in header.items()
            if name != "__metadata__" and entry["dtype"] in _DTYPES
            for span in [entry["data_offsets"]]
        }


def read_rows(stored: Stored, rows: Sequence[int]) -> Tensor:
    """`[rows, width]`. A vector is one row."""
    found = torch.empty(len(rows), stored.shape[-1], dtype=stored.dtype)
    with reading(stored.path), stored.path.open("rb") as file:
        for row, into in zip(rows, found.view(torch.uint8), strict=True):
            _fill(into, file, stored.start + row * len(into))
    return found


Groups = Mapping[str, Sequence[Stored]]  # a layer's tensors, in groups that are used together
Layer = dict[str, list[Tensor]]  # the same groups, in their stored types


class WeightStream:
    def __init__(self, layers: Sequence[Groups], device: torch.device, resident_bytes: int = 0) -> None:
        """On a GPU, as many of the first layers as fit in `resident_bytes` stay there once they have been read."""
        self._layers, self._device = layers, device
        self._size = max(sum(_padded(each.size) for group in layer.values() for each in group) for layer in layers)
        self._cuda = device.type == "cuda"
        self._resident_count = resident_bytes // self._size if self._cuda else 0
        self._resident: list[Layer] = []
        self._staging()  # page-locking is slow the first time, and torch keeps the pages for the next

    def layers(self, whole: bool) -> Generator[Layer, None, None]:
        """Each is valid until the next is asked for. Unless resident or `whole`, its user uploads what it needs."""
        staging, first = self._staging(), len(self._resident)
        shared = torch.empty_like(staging[0], device=self._device) if whole and self._cuda else None
        with ThreadPoolExecutor(_READERS) as readers:
            try:
                pending = self._read(first, staging[first % 2], readers)
                yield from self._resident[:first]
                for index in range(first, len(self._layers)):
                    self._finish_uploads()  # so that the other staging buffer is free
                    following = self._read(index + 1, staging[(index + 1) % 2], readers)
                    for piece in pending:
                        piece.result()
                    pending, staged = following, staging[index % 2]
                    if index < self._resident_count:
                        self._resident.append(_unpacked(self._layers[index], staged.to(self._device)))
                        yield self._resident[-1]
                    else:
                        held = staged if shared is None else shared.copy_(staged, non_blocking=True)
                        yield _unpacked(self._layers[index], held)
            finally:
                self._finish_uploads()

    def _finish_uploads(self) -> None:
        if self._cuda:
            torch.cuda.current_stream(self._device).synchronize()

    def _staging(self) -> list[Tensor]:
        return [torch.empty(self._size, dtype=torch.uint8, pin_memory=self._cuda) for _ in range(2)]

    def _read(self, index: int, buffer: Tensor, readers: ThreadPoolExecutor) -> list[Future[None]]:
        if index >= len(self._layers):
            return []
        groups = self._layers[index]
        return [
            readers.submit(_read_piece, stored.path, stored.start + number * _PIECE_BYTES, piece)
            for name, tensors in _unpacked(groups, buffer).items()
            for stored, tensor in zip(groups[name], tensors, strict=True)
            for number, piece in enumerate(tensor.flatten().view(torch.uint8).split(_PIECE_BYTES))
        ]


def _unpacked(groups: Groups, buffer: Tensor) -> Layer:
    layer: Layer = {name: [] for name in groups}
    for name, group in groups.items():
        for stored in group:
            layer[name].append(buffer[: stored.size].view(stored.dtype).view(stored.shape))
            buffer = buffer[_padded(stored.size) :]
    return layer


def _padded(size: int) -> int:
    return size + -size % _ALIGNMENT


def _read_piece(path: Path, start: int, into: Tensor) -> None:
    with reading(path), path.open("rb") as file:
        _fill(into, file, start)


def _fill(into: Tensor, file: BufferedReader, start: int) -> None:
    file.seek(start)
    if file.readinto(into.numpy().data) != len(into):
        raise EOFError("it is cut short")
