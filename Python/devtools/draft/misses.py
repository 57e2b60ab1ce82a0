"""Disagreements between the noisy motion and its pins or text, for the model to settle against the motion.

While sampling, guidance pushes the noisy motion past its pins. A model that has only ever seen the two agree then
believes the motion, and keeps the miss.
"""

import math

import torch
from torch import Tensor

from mocara.engine import features
from mocara.motion.soma import FPS


def pose_error(frames: Tensor, pinned: Tensor) -> Tensor:
    """What to add to normalised `frames` `[B, T, 369]` around the entries that are 1 in `pinned`."""
    rows, frame_count, _ = frames.shape
    times = torch.arange(frame_count, device=frames.device)
    other_times = (times + torch.randint(frame_count, (rows, 1), device=frames.device)) % frame_count
    error = frames.gather(1, other_times[..., None].expand_as(frames)) - frames
    error *= 0.3 * torch.randn_like(frames[:, :1, :1]) * pinned
    error[..., features.ROOT_XZ] = 0
    nearness = _nearness(times, 7)
    return nearness @ error / (nearness @ pinned).clamp(min=1)


def side_error(frames: Tensor, mirror_images: Tensor) -> Tensor:
    """What to add to normalised `frames` `[B, T, 369]` so that, in spells, the body drifts towards the other side.

    Noise can start a kick with the wrong leg. A model that has never seen that happen lets it stand, against the text.
    """
    rows, frame_count, _ = frames.shape
    strength, phase = torch.rand(2, rows, 1, 1, device=frames.device)
    times = torch.arange(frame_count, device=frames.device)[:, None]
    error = (mirror_images - frames) * strength * (0.3 + torch.cos(times / 22 + 2 * math.pi * phase)).clamp(0, 1)
    error[..., features.GLOBAL_ROOT] = 0
    return error


def detour_m(crops: Tensor, pinned: Tensor) -> Tensor:
    """`[B, T, 3]`: a change of path that runs evenly from one `pinned` frame `[B, T]` to the next.

    It goes to the pins and the answer, never to the noisy motion. There, it would disagree with the stride, and the
    model would learn to read the path from the legs and not from the pins.
    """
    rows, frame_count = pinned.shape
    times = torch.arange(frame_count, device=crops.device)
    x, z = crops[..., features.ROOT_XZ].unbind(-1)
    longer, bent, *sizes = torch.randn(4, rows, 1, device=crops.device)
    waves = torch.cos(times / 35 + 2 * math.pi * torch.rand(2, rows, 1, device=crops.device)) * (times / 40).clamp(
        max=1
    )
    share = 0.2 / (1 + torch.hypot(x, z).amax(dim=1, keepdim=True) / 6)
    along_x = share * (longer * x + 0.6 * bent * z) + 0.22 * sizes[0] * waves[0]
    along_z = share * (longer * z - 0.6 * bent * x) + 0.22 * sizes[1] * waves[1]
    wanted_m = torch.stack([along_x, torch.zeros_like(x), along_z], dim=-1) * ((times - 5) / 10).clamp(0, 1)[:, None]

    before = (times * pinned).cummax(dim=1).values
    after = torch.where(pinned, times, frame_count).flip(1).cummin(dim=1).values.flip(1)
    after = torch.where(after < frame_count, after, before)
    first_m, second_m = (wanted_m.gather(1, ends[..., None].expand_as(wanted_m)) for ends in (before, after))
    nearness = _nearness(times, 5)
    even_m = first_m.lerp(second_m, ((times - before) / (after - before).clamp(min=1))[..., None])
    smooth_m = (nearness.double() @ even_m.double()).float() / nearness.sum(dim=1, keepdim=True)  # TF32 would jitter
    return smooth_m - smooth_m[:, :1]


def shifted(crops: Tensor, shift_m: Tensor) -> Tensor:
    """Un-normalised crops with the whole body moved by `shift_m` `[B, T, 3]`."""
    moved = crops.clone()
    moved[..., features.SMOOTH_ROOT] += shift_m
    moved[:, :-1, features.VELOCITIES] += (shift_m.diff(dim=1) * FPS).repeat(1, 1, features.JOINTS)
    return moved


def _nearness(times: Tensor, spread_frames: float) -> Tensor:
    return torch.exp(-(times[:, None] - times).square() / (2 * spread_frames**2))
