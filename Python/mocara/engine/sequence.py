"""A whole take: segments sampled in turn, each continuing from the end of the one before."""

import hashlib
from collections.abc import Callable, MutableMapping

import numpy as np
import torch

from mocara.engine import features
from mocara.engine.observation import observe
from mocara.engine.plan import Plan
from mocara.engine.sampler import Conditions, Sampler
from mocara.motion import soma
from mocara.motion.arrays import Floats
from mocara.motion.pins import HANDS_AND_FEET, PosePin
from mocara.runtime.errors import MocaraError


class NotFiniteError(MocaraError):
    pass


def sample_features(
    sampler: Sampler,
    plan: Plan,
    seed: int,
    on_step: Callable[[float], None] = lambda done: None,
    remembered: MutableMapping[bytes, Floats] | None = None,
) -> Floats:
    """Un-normalised features `[T, 369]`. `on_step` gets the share done, and may raise to stop.

    `remembered` holds this sampler's earlier segments, so that editing a late beat does not repeat the early ones.
    """
    remembered = {} if remembered is None else remembered
    statistics = sampler.denoiser.frame_statistics
    generator = torch.Generator().manual_seed(seed)  # on the CPU, so that a seed means the same take everywhere
    segments = plan.passes()
    total = sum(segment.frame_count for segment in segments)
    pinned = observe(plan.pins, total)
    take = np.empty((total, features.WIDTH))
    start = overlap = 0
    for segment in segments:
        end = start + segment.frame_count
        lead_in = take[start - overlap : start]
        observed, heading_rad, origin_xz_m = _continuation(lead_in, pinned[start:end], plan.first_heading_rad)
        conditions = Conditions(segment.text, statistics.normalise(observed), heading_rad)
        noise = torch.randn((len(observed), features.WIDTH), generator=generator)
        key = _key(noise, conditions, plan, sampler.arithmetic)
        if (normalised := remembered.get(key)) is None:
            for done, state in enumerate(sampler.states(noise, conditions, plan), 1):  # noqa: B007
                on_step((start + segment.frame_count * done / plan.steps) / total)
            normalised = state.cpu().numpy().copy()
            if not np.isfinite(normalised).all():
                raise NotFiniteError(
                    "The model gave numbers that are not finite. Check its files, the pins and the embeddings."
                )
            remembered[key] = normalised
        sampled = statistics.unnormalise(normalised.astype(float))
        sampled[:, features.ROOT_XZ] += origin_xz_m
        old_share = np.linspace(1, 0, overlap)[:, None]
        sampled[:overlap] = old_share * lead_in + (1 - old_share) * sampled[:overlap]
        take[start - overlap : end] = sampled
        start, overlap = end, min(max(1, plan.transition_frames), segment.frame_count)
    return take


def _key(noise: torch.Tensor, conditions: Conditions, plan: Plan, arithmetic: str) -> bytes:
    """A digest of all that decides a segment, which through its lead-in includes all that came before it."""
    settings = plan.guidance, plan.steps, plan.preview_of, arithmetic, conditions.first_heading_rad
    digest = hashlib.sha256(repr(settings).encode())
    for array in (noise.numpy(), conditions.text, conditions.observed):
        digest.update(array.astype(np.float32).tobytes())
    return digest.digest()


def _continuation(lead_in: Floats, pinned: Floats, first_heading_rad: float) -> tuple[Floats, float, Floats]:
    """What a segment observes, its first heading, and where in the take its origin lies.

    The model expects to start at the origin, so a later segment is moved there. It is never turned.
    """
    if not len(lead_in):
        return pinned, first_heading_rad, np.zeros(2)
    poses, frames, root_xz_m = features.decode(lead_in), np.arange(len(lead_in)), lead_in[:, features.ROOT_XZ]
    held = [PosePin(frames, root_xz_m, poses), PosePin(frames, root_xz_m, poses, HANDS_AND_FEET)]
    observed = np.concatenate([observe(held, len(lead_in)), pinned])
    observed[:, features.ROOT_XZ] -= root_xz_m[0]
    return observed, float(soma.heading_rad(poses)[0]), root_xz_m[0].copy()
