"""A checkpoint of Kimodo's real size with random weights, which load and run as fast as the real ones.

python -m devtools.random_checkpoint FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import torch

from mocara.engine import features
from mocara.engine.checkpoint import Checkpoint, save_checkpoint
from mocara.engine.config import DenoiserConfig
from mocara.engine.denoiser import Denoiser
from mocara.engine.features import Statistics

KIMODO = DenoiserConfig(width=1024, feed_forward_width=2048, layers=16, heads=8, text_width=4096, text_slots=50)


def write_random_checkpoint(folder: Path, config: DenoiserConfig = KIMODO, text_encoder: str = "llm2vec") -> None:
    def statistics(width: int) -> Statistics:
        return Statistics(np.zeros(width, np.float32), np.full(width, 0.5, np.float32))

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        denoiser = Denoiser(config, statistics(features.WIDTH), statistics(features.LOCAL_ROOT_WIDTH))
    save_checkpoint(Checkpoint(denoiser, text_encoder), folder)


if __name__ == "__main__":
    write_random_checkpoint(Path(sys.argv[1]))
