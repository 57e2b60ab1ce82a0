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


Groups = Mapping[str, Sequence[Stored]]  # a layer's tensors, in groups that are used together, in their order of use


class LoadedLayer:
    """A layer's tensors in their stored types, packed in one buffer."""

    def __init__(self, groups: Groups, buffer: Tensor) -> None:
        self.spans: dict[str, slice] = {}
        self.arrived: dict[str, torch.cuda.Event] = {}
        self.bytes: dict[str, list[Tensor]] = {}
        self._groups, end = groups, 0
        for name, group in groups.items():
            start, self.bytes[name] = end, []
            for stored in group:
                self.bytes[name].append(buffer[end : end + stored.size])
                end += _padded(stored.size)
            self.spans[name] = slice(start, end)

    def __getitem__(self, name: str) -> list[Tensor]:
        """A group's tensors. Work on them waits, on the GPU, until they have arrived."""
        if event := self.arrived.pop(name, None):
            event.wait(torch.cuda.current_stream(self.bytes[name][0].device))
        return [
            data.view(each.dtype).view(each.shape)
            for data, each in zip(self.bytes[name], self._groups[name], strict=True)
        ]


class WeightStream:
    def __init__(self, layers: Sequence[Groups], device: torch.device, resident_bytes: int = 0) -> None:
        """On a GPU, as many of the first layers as fit in `resident_bytes` stay there once they have been read."""
        self._layers, self._device = layers, device
        self._size = max(sum(_padded(each.size) for group in layer.values() for each in group) for layer in layers)
        self._cuda = device.type == "cuda"
        self._resident_count = resident_bytes // self._size if self._cuda else 0
        self._resident: list[LoadedLayer] = []
        self._staging()  # page-locking is slow the first time, and torch keeps the pages for the next

    def layers(self) -> Generator[LoadedLayer, None, None]:
        """Each layer is valid until the next is asked for."""
        staging, first = self._staging(), len(self._resident)
        uploads = torch.cuda.Stream(self._device) if self._cuda else None
        shared: Tensor | None = None
        with ThreadPoolExecutor(_READERS) as readers:
            try:
                pending = self._read(first, staging[first % 2], readers)
                yield from self._resident[:first]
                for index in range(first, len(self._layers)):
                    if uploads:
                        uploads.synchronize()  # the other staging buffer has been sent, and is free
                    following = self._read(index + 1, staging[(index + 1) % 2], readers)
                    for piece in pending:
                        piece.result()
                    pending = following
                    if uploads is None:
                        yield LoadedLayer(self._layers[index], staging[index % 2])
                        continue
                    if shared is None or index <= self._resident_count:
                        shared = torch.empty(self._size, dtype=torch.uint8, device=self._device)
                    layer = self._upload(index, staging[index % 2], shared, uploads)
                    if index < self._resident_count:
                        self._resident.append(layer)
                    yield layer
            finally:
                if uploads:
                    uploads.synchronize()

    def _staging(self) -> list[Tensor]:
        return [torch.empty(self._size, dtype=torch.uint8, pin_memory=self._cuda) for _ in range(2)]

    def _read(self, index: int, buffer: Tensor, readers: ThreadPoolExecutor) -> list[Future[None]]:
        if index >= len(self._layers):
            return []
        groups = self._layers[index]
        places = LoadedLayer(groups, buffer).bytes
        return [
            readers.submit(_read_piece, stored.path, stored.start + offset, data[offset : offset + _PIECE_BYTES])
            for name, group in groups.items()
            for stored, data in zip(group, places[name], strict=True)
            for offset in range(0, stored.size, _PIECE_BYTES)
        ]

    def _upload(self, index: int, staged: Tensor, buffer: Tensor, uploads: torch.cuda.Stream) -> LoadedLayer:
        """Group by group, so that arithmetic on the first overlaps the upload of the rest."""
        layer = LoadedLayer(self._layers[index], buffer)
        uploads.wait_stream(torch.cuda.current_stream(self._device))  # the layer before has finished with the buffer
        with torch.cuda.stream(uploads):
            for name, span in layer.spans.items():
                buffer[span].copy_(staged[span], non_blocking=True)
                layer.arrived[name] = uploads.record_event()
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
