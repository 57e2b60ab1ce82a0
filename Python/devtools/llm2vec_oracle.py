"""Recompute the text-parity vectors with the real `llm2vec` package, and compare the stored ones and Mocara's.

    python -m devtools.llm2vec_oracle [--environment FOLDER]

`llm2vec` needs transformers 4.44, so this file runs a second time, in an environment of its own.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file, save_file

PARITY = Path(__file__).resolve().parents[2] / "tests" / "data" / "text-parity"
PACKAGES = ("llm2vec==0.2.3", "transformers==4.44.2", "tokenizers==0.19.1", "peft==0.13.2", "torch==2.13.0")
# `llm2vec` wraps a prompt as a chat turn only if the model was loaded under its real name.
REPOS = {
    "base": "meta-llama/Meta-Llama-3-8B-Instruct",
    "mntp": "McGill-NLP/LLM2Vec-Meta-Llama-3-8B-Instruct-mntp",
    "supervised": "McGill-NLP/LLM2Vec-Meta-Llama-3-8B-Instruct-mntp-supervised",
}
# Each stored tensor: the field of the cases that it encodes, its arithmetic, and the relative error allowed.
TENSORS = {
    "float32": ("text", torch.float32, 1e-4),
    "float32_sanitized": ("sanitized_text", torch.float32, 1e-4),
    "bfloat16": ("text", torch.bfloat16, 5e-2),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--environment", type=Path, help="where to keep llm2vec (default: in Mocara's cache folder)")
    parser.add_argument("--write-reference", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.write_reference:
        save_file(
            {name: _reference(field, dtype) for name, (field, dtype, _) in TENSORS.items()}, options.write_reference
        )
        return 0

    from mocara.runtime.paths import cache_dir

    oracle = _run_oracle(_prepare_environment((options.environment or cache_dir() / "llm2vec-oracle").resolve()))
    stored = load_file(PARITY / "expected.safetensors")
    print(f"Worst relative error of {len(_texts('text'))} cases against {PACKAGES[0]}")
    print(f"{'':20}{'stored':>10}{'singly':>10}{'batched':>10}{'limit':>10}")
    passed = True
    for name, (field, dtype, limit) in TENSORS.items():
        errors = [_worst_error(vectors, oracle[name]) for vectors in (stored[name], *_mocaras(field, dtype))]
        print(f"{name:20}" + "".join(f"{error:10.1e}" for error in (*errors, limit)))
        passed &= all(error <= limit for error in errors)
    return 0 if passed else 1


def _texts(field: str) -> list[str]:
    return [case[field] for case in json.loads((PARITY / "cases.json").read_bytes())]


def _prepare_environment(folder: Path) -> Path:
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    if not python.exists():
        venv.create(folder, with_pip=True)
    subprocess.run([python, "-I", "-m", "pip", "install", "--quiet", *PACKAGES], check=True)
    return python


def _run_oracle(python: Path) -> dict[str, np.ndarray]:
    with tempfile.TemporaryDirectory() as scratch:
        for role, repo in REPOS.items():
            shutil.copytree(PARITY / role, Path(scratch, repo))
        out = Path(scratch, "oracle.safetensors")
        command = [str(python), "-I", str(Path(__file__).resolve()), "--write-reference", str(out)]
        # The old transformers would try to migrate the user's own cache.
        settings = {
            "HF_HUB_CACHE": scratch,
            "HF_HUB_OFFLINE": "1",
            "TRANSFORMERS_VERBOSITY": "error",
            "TQDM_DISABLE": "1",
        }
        subprocess.run(command, cwd=scratch, env=os.environ | settings, check=True)
        return load_file(out)


def _reference(field: str, dtype: torch.dtype) -> np.ndarray:
    from llm2vec import LLM2Vec  # type: ignore[import-not-found]

    model = LLM2Vec.from_pretrained(REPOS["mntp"], REPOS["supervised"], torch_dtype=dtype, attn_implementation="sdpa")
    vectors = [model.encode([text], show_progress_bar=False, device="cpu") for text in _texts(field)]
    return torch.cat(vectors).float().numpy()


def _mocaras(field: str, dtype: torch.dtype) -> tuple[np.ndarray, np.ndarray]:
    """One text at a time, and all at once. No cache is involved."""
    from mocara.engine.text.llm2vec import Llm2Vec

    network = Llm2Vec(PARITY / "base", PARITY / "mntp", PARITY / "supervised", torch.device("cpu"), dtype)
    singly = np.concatenate([network.embed([text], lambda _: None) for text in _texts(field)])
    return singly, network.embed(_texts(field), lambda _: None)


def _worst_error(got: np.ndarray, expected: np.ndarray) -> float:
    return float(np.max(np.linalg.norm(got - expected, axis=1) / np.linalg.norm(expected, axis=1)))


if __name__ == "__main__":
    sys.exit(main())
