"""Models of the real sizes with random weights, which load and run as fast as the real ones."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
import yaml
from safetensors.torch import save_file

from mocara.engine.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from mocara.engine.config import DenoiserConfig
from mocara.engine.denoiser import Denoiser

KIMODO = DenoiserConfig(width=1024, feed_forward_width=2048, layers=16, heads=8, text_width=4096, text_slots=50)
_TEST_DATA = Path(__file__).resolve().parents[2] / "tests" / "data"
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


def write_random_checkpoint(folder: Path, config: DenoiserConfig = KIMODO, text_encoder: str = "llm2vec") -> None:
    """Its poses quiver about the mean of real ones, with feet that slide as much as theirs. Upstream loads it."""
    template = _TEST_DATA / "parity" / "checkpoint"
    small = load_checkpoint(template, torch.device("cpu")).denoiser
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.manual_seed(0)
        denoiser = Denoiser(config, small.frame_statistics, small.local_root_statistics)
        for stage in (denoiser.root_model, denoiser.body_model):
            stage.output_linear.weight *= 0.03
    save_checkpoint(Checkpoint(denoiser, text_encoder), folder)
    ours, theirs = (yaml.safe_load((each / "config.yaml").read_bytes()) for each in (folder, template))
    theirs["denoiser"] |= {key: value for key, value in ours["denoiser"].items() if key != "motion_rep"}
    (folder / "config.yaml").write_text(yaml.safe_dump(theirs | {"text_encoder": text_encoder}), "utf-8")


def write_random_encoder(folder: Path, layers: int = 32) -> None:
    """LLM2Vec, 15 GB with all its layers. They are equal, which makes writing quick and changes no timing."""

    def noise(*shape: int) -> torch.Tensor:
        return torch.randn(shape) * 0.02

    def edit(path: Path, **changes: int) -> None:
        path.write_text(json.dumps(json.loads(path.read_bytes()) | changes), "utf-8")

    for role in ("base", "mntp", "supervised"):
        shutil.copytree(
            _TEST_DATA / "text-parity" / role, folder / role, ignore=shutil.ignore_patterns("*.safetensors")
        )
    sizes = {"hidden_size": _WIDTH, "intermediate_size": _INNER, "vocab_size": _VOCABULARY}
    edit(folder / "base/config.json", **sizes, num_hidden_layers=layers, num_attention_heads=32, num_key_value_heads=8)
    layer = {name: noise(*shape).bfloat16() for name, shape in _PROJECTIONS.items()}
    layer |= {f"{part}_layernorm": torch.ones(_WIDTH).bfloat16() for part in ("input", "post_attention")}
    shards = {
        f"layer-{index}.safetensors": {f"model.layers.{index}.{name}.weight": tensor for name, tensor in layer.items()}
        for index in range(layers)
    }
    shards["ends.safetensors"] = {
        "model.embed_tokens.weight": noise(_VOCABULARY // 256, _WIDTH).bfloat16().repeat(256, 1),
        "model.norm.weight": torch.ones(_WIDTH).bfloat16(),
    }
    with ThreadPoolExecutor(4) as writers:
        list(writers.map(lambda name: save_file(shards[name], folder / "base" / name), shards))
    index = {"weight_map": {name: shard for shard, tensors in shards.items() for name in tensors}}
    (folder / "base/model.safetensors.index.json").write_text(json.dumps(index), "utf-8")
    shapes = {f"layers.{index}.{name}": shape for index in range(layers) for name, shape in _PROJECTIONS.items()}
    for role in ("mntp", "supervised"):
        edit(folder / role / "adapter_config.json", r=_RANK, lora_alpha=2 * _RANK)
        factors = {f"base_model.model.{name}.lora_A.weight": noise(_RANK, shape[1]) for name, shape in shapes.items()}
        factors |= {f"base_model.model.{name}.lora_B.weight": noise(shape[0], _RANK) for name, shape in shapes.items()}
        save_file(factors, folder / role / "adapter_model.safetensors")
