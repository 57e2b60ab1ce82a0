"""Lead-ins that the rest of the crop does not follow, so that a new prompt can end a run.

Guidance adds what the pins alone predict to what the text alone predicts. In the captures a run always goes on, so the
lead-in of a run would outvote the next prompt. These rows teach that a moving lead-in says little of what comes later.
They are cross-faded, and so are used only at high noise, where the course of a take is decided and its footwork is not.
"""

import torch
from torch import Tensor

from mocara.engine import features

LEAD_IN_FRAMES = 5
_FADE_FRAMES = 18, 40


def interrupted(before: Tensor, after: Tensor) -> Tensor:
    """Un-normalised crops `[B, T, 369]` that start as `before` and fade into `after`. Both start at the origin."""
    rows, frame_count, _ = before.shape
    times = torch.arange(frame_count, device=before.device)[:, None]
    fade_frames = torch.empty(rows, 1, 1, device=before.device).uniform_(*_FADE_FRAMES)
    share = ((times - LEAD_IN_FRAMES) / fade_frames).clamp(0, 1)
    share = share * share * (3 - 2 * share)
    crops = before.lerp(after, share)
    first_m, second_m = (part[..., features.ROOT_XZ].diff(dim=1) for part in (before, after))
    crops[:, 1:, features.ROOT_XZ] = first_m.lerp(second_m, share[:, 1:]).cumsum(dim=1)
    return crops
