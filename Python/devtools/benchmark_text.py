"""Time and memory of the text encoders. Linux only, as it reads the process's memory from /proc.

    python -m devtools.benchmark_text [--layers 2] [--device cpu]

LLM2Vec is measured on generated layers of the real size, with random weights. Each row is a fresh process.
"""

import argparse
import multiprocessing
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from devtools.process_memory import memory_gb
from devtools.random_models import write_random_encoder
from mocara.engine.store import locate_encoder

_PROMPT = "A person walks forward."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--layers", type=int, default=2)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    minilm = locate_encoder("all-MiniLM-L6-v2").folders["encoder"]
    ours, theirs = _in_new_process(_minilm_cold_start, minilm), _in_new_process(_transformers_cold_start, minilm)
    print(f"MiniLM, first vector after importing torch: {ours:.2f} s, {theirs / ours:.0f}x faster than transformers")
    with tempfile.TemporaryDirectory() as folder:
        _in_new_process(write_random_encoder, Path(folder), options.layers)
        for dtype, prompts in ((torch.float32, 1), (torch.float32, 12), (torch.float32, 100), (torch.bfloat16, 1)):
            figures = _in_new_process(_stream, Path(folder), options.device, dtype, prompts)
            print(f"LLM2Vec, {options.layers} layers, {dtype}, {prompts} prompts: {figures}")


def _in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


def _minilm_cold_start(folder: Path) -> float:
    start = time.perf_counter()
    from mocara.engine.text.minilm import MiniLm

    MiniLm(folder, torch.device("cpu")).embed([_PROMPT], lambda _: None)
    return time.perf_counter() - start


def _transformers_cold_start(folder: Path) -> float:
    start = time.perf_counter()
    from tokenizers import Tokenizer
    from transformers import BertModel
    from transformers.utils.logging import disable_progress_bar, set_verbosity_error

    disable_progress_bar()
    set_verbosity_error()
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    with torch.inference_mode():
        BertModel.from_pretrained(folder)(torch.tensor([tokenizer.encode(_PROMPT).ids]))
    return time.perf_counter() - start


def _stream(folder: Path, device: str, dtype: torch.dtype, prompts: int) -> str:
    from mocara.engine.text.llm2vec import Llm2Vec

    network = Llm2Vec(folder / "base", folder / "mntp", folder / "supervised", torch.device(device), dtype)
    network.load()
    peak_private_gb = 0.0

    def watch() -> None:
        nonlocal peak_private_gb
        while True:
            peak_private_gb = max(peak_private_gb, memory_gb("RssAnon"))
            time.sleep(0.005)

    threading.Thread(target=watch, daemon=True).start()
    start, cpu_start = time.perf_counter(), time.process_time()
    network.embed([_PROMPT] * prompts, lambda _: None)
    figures = f"{time.perf_counter() - start:.2f} s ({time.process_time() - cpu_start:.2f} s of CPU)"
    figures += f", peak {peak_private_gb:.2f} GB private, {memory_gb('VmHWM'):.2f} GB with mapped files"
    if network.device.type == "cuda":
        figures += f", {torch.cuda.max_memory_reserved(network.device) / 1e9:.2f} GB reserved on the GPU"
    return figures


if __name__ == "__main__":
    main()
