"""Timing the user's own checkout of upstream Kimodo. Run it in a process of its own.

Upstream is spared text encoding, clean-up and writing files, all of which Mocara's times include but the first.
"""

import sys
import time
from importlib import import_module
from pathlib import Path
from typing import Any

import torch
import yaml

from devtools.benchmark.cases import Json


def time_upstream(checkout: Path, checkpoint: Path, device: str, cases: dict[str, Json]) -> dict[str, float]:
    """Seconds for each case, warm."""
    sys.path.insert(0, str(checkout))
    text = (checkpoint / "config.yaml").read_text("utf-8").replace("${oc.select:checkpoint_dir}", checkpoint.as_posix())
    config = yaml.safe_load(text) | {"text_encoder": None, "device": device}
    model = import_module("kimodo.model.loading").instantiate_from_dict(config).eval()
    embedding = torch.randn(1, 1, 4096, device=device)
    model.text_encoder = lambda texts: (embedding.repeat(len(texts), 1, 1), [1] * len(texts))

    def seconds(case: Json, steps: int) -> float:
        beats: list[Any] = case["segments"]
        constraints = import_module("kimodo.constraints").load_constraints_lst(
            case.get("constraints", []), model.skeleton
        )
        several = len(beats) > 1
        start = time.perf_counter()
        model(
            [beat["prompt"] for beat in beats] if several else beats[0]["prompt"],
            [30 * beat["duration"] for beat in beats] if several else 30 * beats[0]["duration"],
            steps,
            multi_prompt=several,
            constraint_lst=constraints,
            num_samples=case.get("candidate_count", 1),
            return_numpy=True,
        )
        return time.perf_counter() - start

    def warm_seconds(case: Json) -> float:
        seconds(case, 2)
        times = [seconds(case, case.get("diffusion_steps", 100))]
        if times[0] < 2.5:  # longer ones vary little
            times.append(seconds(case, case.get("diffusion_steps", 100)))
        return min(times)

    return {name: warm_seconds(case) for name, case in cases.items()}
