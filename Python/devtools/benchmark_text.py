"""Time and memory of the text encoders. Linux only, as it reads the process's memory from /proc.

    python -m devtools.benchmark_text [--layers 2] [--device cpu]

LLM2Vec is measured on generated layers of the real size, with random weights. Each row is a fresh process.
"""

import argparse
import json
import multiprocessing
import shutil
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file

from devtools.llm2vec_oracle import PARITY
from mocara.engine.store import locate_encoder

_WIDTH, _INNER, _KEYS, _VOCABULARY, _RANK = 4096, 14336, 1024, 128256, 16
_PROJECTIONS = {
    "self_attn.q_proj": (_WIDTH, _WIDTH),
    "self_attn.k_proj": (_KEYS, _WIDTH),
    "self_attn.v_proj": (_KEYS, _WIDTH),
    "self_attn.o_proj": (_WIDTH, _WIDTH),
    "mlp.gate_proj": (_INNER, _WIDTH),
    "mlp.up_proj": (_INNER, _WIDTH),
    "mlp.down_proj": (_WIDTH, _INNER),
}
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
        _in_new_process(write_full_size_encoder, Path(folder), options.layers)
        for dtype, prompts in ((torch.float32, 1), (torch.float32, 12), (torch.float32, 100), (torch.bfloat16, 1)):
            figures = _in_new_process(_stream, Path(folder), options.device, dtype, prompts)
            print(f"LLM2Vec, {options.layers} layers, {dtype}, {prompts} prompts: {figures}")


def write_full_size_encoder(folder: Path, layers: int) -> None:
    def noise(*shape: int) -> torch.Tensor:
        return torch.randn(shape) * 0.02

    def edit(path: Path, **changes: int) -> None:
        path.write_text(json.dumps(json.loads(path.read_bytes()) | changes), "utf-8")

    for role in ("base", "mntp", "supervised"):
        shutil.copytree(PARITY / role, folder / role, ignore=shutil.ignore_patterns("*.safetensors"))
    sizes = {"hidden_size": _WIDTH, "intermediate_size": _INNER, "vocab_size": _VOCABULARY}
    edit(folder / "base/config.json", **sizes, num_hidden_layers=layers, num_attention_heads=32, num_key_value_heads=8)
    shapes = {f"layers.{index}.{name}": shape for index in range(layers) for name, shape in _PROJECTIONS.items()}
    norms = ["norm", *(f"layers.{i}.{part}_layernorm" for i in range(layers) for part in ("input", "post_attention"))]
    base = {f"model.{name}.weight": noise(*shape).bfloat16() for name, shape in shapes.items()}
    base |= {f"model.{name}.weight": torch.ones(_WIDTH).bfloat16() for name in norms}
    base["model.embed_tokens.weight"] = noise(_VOCABULARY, _WIDTH).bfloat16()
    save_file(base, folder / "base/model.safetensors")
    index = {"weight_map": dict.fromkeys(base, "model.safetensors")}
    (folder / "base/model.safetensors.index.json").write_text(json.dumps(index), "utf-8")
    for role in ("mntp", "supervised"):
        edit(folder / role / "adapter_config.json", r=_RANK, lora_alpha=2 * _RANK)
        factors = {f"base_model.model.{name}.lora_A.weight": noise(_RANK, shape[1]) for name, shape in shapes.items()}
        factors |= {f"base_model.model.{name}.lora_B.weight": noise(shape[0], _RANK) for name, shape in shapes.items()}
        save_file(factors, folder / role / "adapter_model.safetensors")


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
            peak_private_gb = max(peak_private_gb, _memory_gb("RssAnon"))
            time.sleep(0.005)

    threading.Thread(target=watch, daemon=True).start()
    start, cpu_start = time.perf_counter(), time.process_time()
    network.embed([_PROMPT] * prompts, lambda _: None)
    figures = f"{time.perf_counter() - start:.2f} s ({time.process_time() - cpu_start:.2f} s of CPU)"
    figures += f", peak {peak_private_gb:.2f} GB private, {_memory_gb('VmHWM'):.2f} GB with mapped files"
    if network.device.type == "cuda":
        figures += f", {torch.cuda.max_memory_reserved(network.device) / 1e9:.2f} GB reserved on the GPU"
    return figures


def _memory_gb(field: str) -> float:
    return int(Path("/proc/self/status").read_text("utf-8").split(f"{field}:")[1].split()[0]) * 1024 / 1e9


if __name__ == "__main__":
    main()
