"""Reading an encoder's files, so that a broken one is named."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from safetensors import safe_open
from tokenizers import Tokenizer

from mocara.runtime.errors import InputError

Shapes = Mapping[str, Sequence[int]]


@contextmanager
def reading(path: Path) -> Iterator[Path]:
    """Blames `path` for whatever goes wrong inside."""
    try:
        yield path
    except Exception as error:  # tokenizers raises plain Exception
        cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
        raise InputError(f"The text encoder cannot use {path}: {cause}. Replace that file.") from error


def read_tokenizer(path: Path, vocabulary_size: int) -> Tokenizer:
    with reading(path):
        tokenizer = Tokenizer.from_buffer(path.read_bytes())
        if tokenizer.get_vocab_size() > vocabulary_size:
            raise ValueError(f"it has more than the model's {vocabulary_size} tokens")
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def check_tensors(path: Path, needed: Shapes, *, and_no_others: bool = False) -> None:
    """Reads only the header. Windows would set aside memory for all 5 GB of a shard that is mapped."""
    with reading(path), safe_open(path, "pt", backend="pread") as file:
        names = set(file.keys())
        for name, shape in needed.items():
            if name not in names:
                raise KeyError(name)
            tensor = file.get_slice(name)
            if tensor.get_shape() != list(shape):
                raise ValueError(f"{name} has the shape {tensor.get_shape()}, where its config gives {list(shape)}")
            if tensor.get_dtype() not in {"F32", "F16", "BF16"}:
                raise ValueError(f"{name} is stored as {tensor.get_dtype()}, and quantised weights are not supported")
        if and_no_others and (unused := names - needed.keys()):
            raise ValueError(f"{min(unused)} would go unused")
