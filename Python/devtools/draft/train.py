"""The training loop. On CUDA, each crop length has one graph that draws a batch and takes a whole step."""

import copy
import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from devtools.draft import reading, rules, text_space
from devtools.draft.batches import Batches, measure_statistics
from devtools.draft.captions import Topic
from devtools.draft.losses import WEIGHTS, Losses
from devtools.draft.optimiser import Optimiser, limit_attention
from devtools.draft.pool import Pool, make_pool
from devtools.draft.table import Table
from devtools.draft.text_labels import label_texts
from mocara.engine.config import DenoiserConfig
from mocara.engine.denoiser import Denoiser, Layer
from mocara.motion.arrays import Floats

# Frames in a crop, and how often that length is drawn. A batch has one length, so nothing is padded.
_LENGTHS = {150: 12, 6: 0.5, 13: 0.5, 22: 1, 35: 2, 48: 3, 60: 5, 75: 6, 90: 8, 105: 7, 124: 9, 139: 6, 156: 7, 180: 6}
_LENGTHS |= {205: 4, 240: 4, 270: 3, 300: 4, 312: 2}
_LOSS_SCALE = 4096.0  # keeps half-precision gradients from vanishing; neither optimiser minds the scale
_MOST_GRADIENT_NORM = 2.0
_STEPS_BETWEEN_LIMITS = 50


@dataclass(frozen=True)
class Recipe:
    seconds: float  # of wall-clock time, from the first step
    first_rate: float = 1e-3
    last_rate: float = 0.0
    batch_frames: int = 20_000
    average_decay: float = 0.998
    seed: int = 0
    config: DenoiserConfig = DenoiserConfig(  # noqa: RUF009 (frozen)
        width=256, feed_forward_width=640, layers=6, heads=4, text_width=384, text_slots=2
    )


class _Learner(Denoiser):
    def local_root(self, root: Tensor, lengths: Tensor | None) -> Tensor:
        """The body's loss stays out of the root stage: the turn rate has no usable slope at high noise."""
        return super().local_root(root.detach(), lengths)


def train(
    table: Table, topics: list[Topic], vectors: dict[str, Floats], recipe: Recipe, start: Denoiser | None = None
) -> Denoiser:
    """The average of the last weights, for plain sentence vectors. `start` is an earlier result to go on from."""
    torch.manual_seed(recipe.seed)
    device = table.frames.device
    signals = rules.measure(table.frames)
    pools = [make_pool(table, signals, topics, frame_count) for frame_count in _LENGTHS]
    whitening = text_space.whitening(topics, vectors)
    texts = label_texts(topics, vectors, whitening, device)
    if start is None:
        learner = _Learner(recipe.config, *measure_statistics(table, pools[0])).to(device)
    else:
        learner = _Learner(start.config, start.frame_statistics, start.local_root_statistics).to(device)
        learner.load_state_dict(start.state_dict())
        _fold(learner, np.linalg.inv(whitening))
    average = copy.deepcopy(learner)
    plain = copy.deepcopy(learner, {id(parameter): parameter for parameter in learner.parameters()})  # the same weights
    batches = Batches(table, learner.frame_statistics, texts)
    losses: Callable[..., Tensor] = Losses(learner.frame_statistics).to(device)
    if device.type == "cuda":
        losses = torch.compile(losses, dynamic=True)
        _speed_up(learner)
    optimiser, reader = Optimiser(learner), reading.Reading(learner, len(texts.sizes))
    weights = _LOSS_SCALE * torch.tensor([*WEIGHTS.values(), reading.WEIGHT], device=device)
    totals = torch.zeros(len(weights) + 1, device=device)

    def step(pool: Pool) -> None:
        batch = batches.draw(pool, int(np.clip(recipe.batch_frames // (pool.frame_count + 4), 2, 600)))
        terms = losses(learner(*batch[:6]), batch.clean, batch.mask, batch.signal, batch.detour_m)
        terms = torch.cat([terms, reader.loss(batch.labels)[None]])
        gradients = torch.autograd.grad((terms * weights).sum(), list(learner.parameters()))
        norm = optimiser.step(gradients, _MOST_GRADIENT_NORM * _LOSS_SCALE)
        with torch.no_grad():
            torch._foreach_lerp_(list(average.parameters()), list(learner.parameters()), 1 - recipe.average_decay)
            totals.add_(torch.cat([terms, norm[None] / _LOSS_SCALE]))

    steps: list[Callable[[], None]] = [partial(step, pool) for pool in pools]
    if device.type == "cuda":
        steps = _graphed(steps)
    shares = np.array(list(_LENGTHS.values())) / sum(_LENGTHS.values())
    rng = np.random.default_rng(recipe.seed)
    print("step seconds logit", *WEIGHTS, "reading", "gradient", flush=True)
    began, reported, peak = time.monotonic(), 0, 0.0
    totals.zero_()
    for count in itertools.count(1):
        done = min((time.monotonic() - began) / recipe.seconds, 1)
        optimiser.rate.fill_(min(count / 300, 1) * (recipe.first_rate + done * (recipe.last_rate - recipe.first_rate)))
        steps[rng.choice(len(steps), p=shares)]()
        if count % _STEPS_BETWEEN_LIMITS == 0:
            peak = float(limit_attention(plain, batches.draw(pools[0], 32)[:6]))
        if count % 2000 == 0 or done == 1:
            means = (totals / (count - reported)).tolist()
            print(count, f"{time.monotonic() - began:.0f} {peak:.0f}", *(f"{mean:.4f}" for mean in means), flush=True)
            totals.zero_()
            reported = count
        if done == 1:
            break
    _fold(average, whitening)
    return average


@torch.no_grad()
def _fold(denoiser: Denoiser, matrix: Floats) -> None:
    """Makes the model do with a text vector what it did with that vector times `matrix`."""
    for stage in (denoiser.root_model, denoiser.body_model):
        weight = stage.embed_text.weight
        weight.copy_(torch.from_numpy(weight.cpu().numpy() @ matrix.T))


def _speed_up(denoiser: Denoiser) -> None:
    """All layers share one compiled function. It runs in float16, as bfloat16 is too coarse for a smooth root."""
    torch.set_float32_matmul_precision("high")
    torch.backends.cuda.enable_cudnn_sdp(False)  # it would plan afresh, slowly, for every length

    @torch.compile(dynamic=True)
    def forward(layer: Layer, tokens: Tensor, key_bias: Tensor | None) -> Tensor:
        with torch.autocast("cuda", torch.float16):
            return Layer.forward(layer, tokens, key_bias)

    for module in denoiser.modules():
        if isinstance(module, Layer):
            module.forward = partial(forward, module)  # type: ignore[method-assign]


def _graphed(steps: list[Callable[[], None]]) -> list[Callable[[], None]]:
    """The learning rate must still be zero, because each step is run once to compile it."""
    stream, memory = torch.cuda.Stream(), torch.cuda.graph_pool_handle()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for step in steps:
            step()
    graphs = [torch.cuda.CUDAGraph() for _ in steps]
    for graph, step in zip(graphs, steps, strict=True):
        with torch.cuda.graph(graph, memory, stream):
            step()
    return [graph.replay for graph in graphs]
