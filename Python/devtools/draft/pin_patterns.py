"""Random pins for training, in every pattern that the engine can show the model."""

import numpy as np
import torch
from torch import Tensor

from mocara.engine import features
from mocara.engine.observation import observe
from mocara.motion.clip import Clip
from mocara.motion.pins import PART_JOINTS, PathPin, Pin, PosePin
from mocara.motion.soma import FPS, SOMA30

PATH, PATH_WITH_HEADING, FULL_BODY = range(3)  # the kinds after these are the parts, in PART_JOINTS' order


def kind_columns() -> Tensor:
    """`[kinds, 369]`: the columns that each kind of pin sets, as the engine itself sets them."""
    frame, origin = np.zeros(1, int), np.zeros((1, 2))
    pose = Clip.rigid(SOMA30, FPS, SOMA30.rest_rotations[None], np.zeros((1, 3)))
    pins: list[Pin] = [PathPin(frame, origin), PathPin(frame, origin, origin), PosePin(frame, origin, pose)]
    pins += [PosePin(frame, origin, pose, (part,)) for part in PART_JOINTS]
    return torch.tensor(np.array([~np.isnan(observe([pin], 1)[0]) for pin in pins]), dtype=torch.float32)


def kind_reach() -> Tensor:
    """`[kinds, 369]`: the columns that must change to meet each kind of pin. For a hand, that is its whole arm."""
    reach = kind_columns()
    reach[FULL_BODY, features.ROTATIONS] = 1
    for kind, (end, *_) in enumerate(PART_JOINTS.values(), FULL_BODY + 1):
        top = max(SOMA30.index(end) - 2, 0)
        limb = [top]
        for joint, parent in enumerate(SOMA30.parents):
            limb += [joint] if top and parent in limb else []
        for block in (features.POSITIONS, features.ROTATIONS):
            reach[kind, block].view(features.JOINTS, -1)[limb] = 1
    return reach


def random_kinds(rows: int, frame_count: int, device: torch.device) -> Tensor:
    """`[B, T, kinds]`: which kinds of pin are on each frame. Every row has some."""
    frames = torch.arange(frame_count, device=device)

    def uniform(width: int = 1) -> Tensor:
        return torch.rand(rows, width, device=device)

    def chance(share: float) -> Tensor:
        return uniform() < share

    def span() -> Tensor:
        ends = ((uniform(2) * 1.4 - 0.2) * frame_count).floor()
        return (frames >= ends.amin(1, keepdim=True).clamp(max=frame_count - 1)) & (
            frames <= ends.amax(1, keepdim=True).clamp(min=0)
        )

    def keys(most: int) -> Tensor:
        """Mostly a few frames, often with the first or the last, and sometimes held for a while."""
        used = torch.arange(most, device=device) <= most * uniform() ** 3
        hold = torch.where(chance(0.1), uniform() * 20, 0)[..., None]
        after = frames - (uniform(most) * frame_count).floor()[..., None]
        chosen = ((after >= 0) & (after <= hold) & used[..., None]).any(dim=1)
        return chosen | (chance(0.15) & (frames == 0)) | (chance(0.25) & (frames == frame_count - 1))

    def parts() -> Tensor:
        count = len(PART_JOINTS)
        # Hands are the hardest to place, so they come up most.
        one = torch.where(chance(0.6), uniform() * 2, uniform() * count).floor() == torch.arange(count, device=device)
        return (one | (uniform(count) < torch.where(chance(0.5), 0, uniform() * 1.2)))[:, None]

    main = uniform()
    has_path, has_body, has_parts, has_lead_in = (
        ((main >= low) & (main < high)) | chance(0.12) for low, high in ((0, 0.27), (0.27, 0.5), (0.5, 0.85), (0.85, 1))
    )
    path = has_path & torch.where(chance(0.6), keys(10), chance(0.6) | span())
    lead_in = has_lead_in & (
        frames < torch.where(chance(0.7), 5, 1 + (uniform() * 15).floor()).clamp(max=frame_count - 1)
    )
    body = has_body & keys(12)
    limbs = torch.arange(len(PART_JOINTS), device=device) < 4
    on_parts = (has_parts & keys(10))[..., None] & parts()
    on_parts |= (has_parts & chance(0.3) & torch.where(chance(0.8), keys(6), span()))[..., None] & parts()
    on_parts |= (lead_in | (body & chance(0.3)))[..., None] & limbs
    return torch.cat([torch.stack([path, path & chance(0.4), body | lead_in], dim=-1), on_parts], dim=-1)


def lead_in_kinds(lead_in_frames: int, frame_count: int, device: torch.device) -> Tensor:
    """`[T, kinds]`: what a segment is shown of the one before it, which is the full body, and the hands and feet."""
    kinds = torch.arange(FULL_BODY + 1 + len(PART_JOINTS), device=device)
    frames = torch.arange(frame_count, device=device)[:, None]
    return (frames < lead_in_frames) & (kinds >= FULL_BODY) & (kinds <= FULL_BODY + 4)


def under_hips(crops: Tensor) -> Tensor:
    """The same un-normalised poses with the root moved under the hips, as in a pin that has no smooth root."""
    sway_m = crops[..., features.POSITIONS][..., 0:3:2]
    moved = crops.clone()
    moved[..., features.ROOT_XZ] += sway_m
    moved[..., features.POSITIONS].unflatten(-1, (-1, 3))[..., ::2] -= sway_m[..., None, :]
    return moved
