"""What training minimises. Joints are placed by forward kinematics, as they are when a take is decoded."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mocara.engine import features
from mocara.engine.features import Statistics
from mocara.motion.soma import CONTACT_JOINTS, FPS, SOMA30

# Set so that no term's gradient drowns the others in either stage. Heavier pin terms cost the model its grasp of text.
WEIGHTS = {
    "root": 0.7,
    "root_rate": 1.5,
    "body": 2.0,
    "joints": 1.0,
    "velocity": 0.2,
    "acceleration": 0.004,
    "skate": 1.0,
    "pinned_root": 0.3,
    "pinned_joints": 0.7,
    "pinned_columns": 0.2,
}
_PIN_SPREAD_FRAMES = 4  # frames this near a pin count too, or the model would meet it with a jerk


class Losses(nn.Module):
    mean: Tensor
    scale: Tensor
    offsets_m: Tensor
    parents: Tensor
    chains: Tensor
    feet: Tensor
    column_weights: Tensor

    def __init__(self, statistics: Statistics) -> None:
        super().__init__()
        chains = np.eye(features.JOINTS)  # [joint, joints at or above it]
        for joint, parent in list(enumerate(SOMA30.parents))[1:]:
            chains[joint] += chains[parent]
        column_weights = np.ones(features.WIDTH)
        column_weights[features.VELOCITIES], column_weights[features.CONTACTS] = 0.5, 3
        for name, values in {
            "mean": statistics.mean,
            "scale": statistics.scale,
            "offsets_m": SOMA30.rest_offsets_m,
            "chains": chains,
            "column_weights": column_weights[features.BODY],
        }.items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32))
        self.register_buffer("parents", torch.tensor(SOMA30.parents).clamp(min=0))
        self.register_buffer("feet", torch.tensor(SOMA30.indices(CONTACT_JOINTS)))

    def forward(self, predicted: Tensor, clean: Tensor, mask: Tensor, signal: Tensor, detour_m: Tensor) -> Tensor:
        """The unweighted terms, in `WEIGHTS`' order, for normalised frames `[B, T, 369]`."""
        error = predicted - clean
        ours, theirs = predicted * self.scale + self.mean, clean * self.scale + self.mean
        root_error = (ours - theirs)[..., features.GLOBAL_ROOT]
        our_joints_m, their_joints_m = self.joints_m(ours), self.joints_m(theirs)
        root_miss_m = _on_floor(root_error)[..., None, :]
        pose_miss_m = our_joints_m - their_joints_m
        miss_m = pose_miss_m + root_miss_m
        # At high noise the best guess is a blurred mean, which no sharp-cornered loss may bend.
        early, late = (1 + 2 * signal)[:, None, None], signal[:, None, None] ** 2
        foot_steps_m = (our_joints_m + (_on_floor(ours) - detour_m)[..., None, :])[:, :, self.feet].diff(dim=1)
        pinned_joints = mask[..., features.POSITIONS.start : features.POSITIONS.stop : 3].float()
        terms = [
            (early * _soft(error[..., features.GLOBAL_ROOT], 0.5)).mean(),
            (early * _soft(root_error.diff(dim=1) * FPS, 0.5)).mean(),
            (early * self.column_weights * _soft(error[..., features.BODY], 1.5)).mean(),
            (late * _length(pose_miss_m, 0.03)).mean(),
            (late * _length(miss_m.diff(dim=1) * FPS, 0.1)).mean(),
            (late * _length(miss_m.diff(n=2, dim=1) * FPS**2, 3.0)).mean(),
            (late * theirs[:, :-1, features.CONTACTS] * _length(foot_steps_m * FPS, 0.03)).mean(),
            _row_mean(_length(root_miss_m, 0.04), _spread(mask[..., :1].float())),
            _row_mean(
                _length(pose_miss_m, 0.04), _spread(pinned_joints / pinned_joints.sum(-1, keepdim=True).clamp(min=1))
            ),
            _row_mean(_soft(error, 0.1) / 0.1, mask.float()),
        ]
        return torch.stack(terms)

    def joints_m(self, frames: Tensor) -> Tensor:
        """`[B, T, 30, 3]`, from the floor under the smooth root, for un-normalised frames."""
        first, second = frames[..., features.ROTATIONS].unflatten(-1, (-1, 2, 3)).unbind(-2)
        x = _unit(first)
        y = _unit(second - x * (x * second).sum(-1, keepdim=True))
        axes = (x, y, torch.linalg.cross(x, y))
        bones_m = sum(axis[:, :, self.parents] * self.offsets_m[:, index, None] for index, axis in enumerate(axes))
        return torch.einsum("ja,btac->btjc", self.chains, bones_m) + frames[..., None, features.POSITIONS][..., :3]


def _on_floor(frames: Tensor) -> Tensor:
    return torch.stack([frames[..., 0], torch.zeros_like(frames[..., 0]), frames[..., 2]], dim=-1)


def _unit(vectors: Tensor) -> Tensor:
    return vectors * torch.rsqrt(vectors.square().sum(-1, keepdim=True) + 1e-4)


def _soft(error: Tensor, knee: float) -> Tensor:
    """Half the square below `knee`, and linear above it."""
    return knee * ((error.square() + knee**2).sqrt() - knee)


def _length(vectors: Tensor, knee: float) -> Tensor:
    return (vectors.square().sum(-1) + knee**2).sqrt() - knee


def _spread(weights: Tensor) -> Tensor:
    nearby = functional.avg_pool2d(weights[:, None], (2 * _PIN_SPREAD_FRAMES + 1, 1), 1, (_PIN_SPREAD_FRAMES, 0))
    return weights + 2 * nearby[:, 0]


def _row_mean(values: Tensor, weights: Tensor) -> Tensor:
    """Each row that has pins counts the same, however many it has."""
    return ((values * weights).sum(dim=(1, 2)) / weights.sum(dim=(1, 2)).clamp(min=1e-6)).mean()
