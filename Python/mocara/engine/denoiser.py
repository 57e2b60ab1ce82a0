"""Kimodo's network: one transformer predicts the root, and a second one the body on top of it.

Attribute names follow the checkpoint's tensor names. B is rows in a batch and T frames.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from mocara.engine import features
from mocara.engine.config import DenoiserConfig
from mocara.engine.features import Statistics
from mocara.motion.soma import FPS


def sinusoids(positions: Tensor, width: int) -> Tensor:
    """`[N, width]`, sine and cosine interleaved."""
    steps = torch.arange(0, width, 2, device=positions.device, dtype=torch.float32)
    angles = positions[:, None].float() * torch.pow(10000.0, -steps / width)
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)


class Attention(nn.Module):
    def __init__(self, config: DenoiserConfig) -> None:
        super().__init__()
        self.heads = config.heads
        self.in_proj = nn.Linear(config.width, 3 * config.width)
        self.out_proj = nn.Linear(config.width, config.width)
        nn.init.xavier_uniform_(self.in_proj.weight)
        nn.init.zeros_(self.in_proj.bias)

    def forward(self, tokens: Tensor, key_bias: Tensor | None) -> Tensor:
        return self.out_proj(self.attend(tokens, key_bias))

    def attend(self, tokens: Tensor, key_bias: Tensor | None) -> Tensor:
        query, key, value = self.in_proj(tokens).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        return functional.scaled_dot_product_attention(query, key, value, key_bias).transpose(1, 2).flatten(2)


class Layer(nn.Module):
    def __init__(self, config: DenoiserConfig) -> None:
        super().__init__()
        self.self_attn = Attention(config)
        self.linear1 = nn.Linear(config.width, config.feed_forward_width)
        self.linear2 = nn.Linear(config.feed_forward_width, config.width)
        self.norm1 = nn.LayerNorm(config.width)
        self.norm2 = nn.LayerNorm(config.width)

    def forward(self, tokens: Tensor, key_bias: Tensor | None) -> Tensor:
        tokens = self.norm1(tokens + self.self_attn(tokens, key_bias))
        return self.norm2(tokens + self.linear2(functional.gelu(self.linear1(tokens))))


class Encoder(nn.Module):
    """A stage's layers: nearly all of the work, and the only part that a faster arithmetic replaces."""

    def __init__(self, layers: Iterable[nn.Module]) -> None:
        super().__init__()
        self.layers = nn.ModuleList(layers)

    def forward(self, tokens: Tensor, key_bias: Tensor | None) -> Tensor:
        for layer in self.layers:
            tokens = layer(tokens, key_bias)
        return tokens


class Stage(nn.Module):
    """A transformer over the text slots, the timestep, the first heading and then the frames."""

    def __init__(self, config: DenoiserConfig, input_width: int, output_width: int) -> None:
        super().__init__()
        width = config.width
        self.config = config
        self.input_linear = nn.Linear(input_width, width)
        self.output_linear = nn.Linear(width, output_width)
        self.embed_text = nn.Linear(config.text_width, width)
        time_embed = nn.Sequential(nn.Linear(width, width), nn.SiLU(), nn.Linear(width, width))
        self.embed_timestep = nn.ModuleDict({"time_embed": time_embed})
        self.linear_first_heading_angle = nn.Linear(2, width)
        self.seqTransEncoder: nn.Module = Encoder(Layer(config) for _ in range(config.layers))

    def fixed_tokens(self, text: Tensor, headings_rad: Tensor, frame_count: int) -> Tensor:
        """`[B, tokens, width]`: all that is the same at every step."""
        rows, slots, width = len(text), self.config.text_slots, self.config.width
        parts = [
            self.embed_text(text)[:, None],
            self.embed_text.bias.expand(rows, slots - 1, width),
            text.new_zeros(rows, 1, width),
            self.linear_first_heading_angle(torch.stack([headings_rad.cos(), headings_rad.sin()], dim=-1))[:, None],
            text.new_zeros(rows, frame_count, width),
        ]
        return torch.cat(parts, dim=1) + sinusoids(torch.arange(slots + 2 + frame_count, device=text.device), width)

    def forward(self, frames: Tensor, fixed_tokens: Tensor, time_token: Tensor, key_bias: Tensor | None) -> Tensor:
        slots = self.config.text_slots
        text, time, heading, places = fixed_tokens.split([slots, 1, 1, frames.shape[1]], dim=1)
        tokens = torch.cat([text, time + time_token[:, None], heading, places + self.input_linear(frames)], dim=1)
        return self.output_linear(self.seqTransEncoder(tokens, key_bias)[:, slots + 2 :].float()).float()


class Context(NamedTuple):
    """What the denoiser is told that does not change from step to step."""

    observed: Tensor  # [B or 1, T, 369], normalised
    mask: Tensor  # [B, T, 369], boolean
    fixed_tokens: Tensor  # [2, B, tokens, width], by stage
    lengths: Tensor | None  # [B]; frames past a row's length are padding, and None means that there is none
    key_bias: Tensor | None  # [B, 1, 1, tokens], which hides the padding

    def pinned(self, noisy: Tensor) -> Tensor:
        return torch.where(self.mask, self.observed, noisy)


class Denoiser(nn.Module):
    root_mean: Tensor
    root_scale: Tensor
    local_root_mean: Tensor
    local_root_scale: Tensor

    def __init__(self, config: DenoiserConfig, frame_statistics: Statistics, local_root_statistics: Statistics) -> None:
        super().__init__()
        self.config = config
        self.frame_statistics = frame_statistics
        self.local_root_statistics = local_root_statistics
        root_width = features.GLOBAL_ROOT.stop
        body_width = features.WIDTH - root_width
        self.root_model = Stage(config, 2 * features.WIDTH, root_width)
        self.body_model = Stage(config, features.LOCAL_ROOT_WIDTH + body_width + features.WIDTH, body_width)
        for name, values in {
            "root_mean": frame_statistics.mean[features.GLOBAL_ROOT],
            "root_scale": frame_statistics.scale[features.GLOBAL_ROOT],
            "local_root_mean": local_root_statistics.mean,
            "local_root_scale": local_root_statistics.scale,
        }.items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32, device="cpu"), persistent=False)

    def forward(
        self,
        noisy: Tensor,
        observed: Tensor,
        mask: Tensor,
        text: Tensor,
        timesteps: Tensor,
        headings_rad: Tensor,
        lengths: Tensor | None = None,
    ) -> Tensor:
        """Predict clean normalised frames `[B, T, 369]`. `text` is `[B, text_width]`, and zero for no text."""
        context = self.context(observed, mask, text, headings_rad, lengths)
        return self.predict(noisy, context, self.time_tokens(timesteps))

    def context(
        self, observed: Tensor, mask: Tensor, text: Tensor, headings_rad: Tensor, lengths: Tensor | None
    ) -> Context:
        stages = self.root_model, self.body_model
        tokens = torch.stack([stage.fixed_tokens(text, headings_rad, mask.shape[1]) for stage in stages])
        key_bias = None
        if lengths is not None:
            frames = torch.arange(mask.shape[1] - tokens.shape[2], mask.shape[1], device=mask.device)
            key_bias = torch.where(frames < lengths[:, None], 0.0, -math.inf)[:, None, None]
        return Context(observed, mask, tokens, lengths, key_bias)

    def time_tokens(self, timesteps: Tensor) -> Tensor:
        """`[2, N, width]`, by stage."""
        waves = sinusoids(timesteps, self.config.width)
        return torch.stack([stage.embed_timestep["time_embed"](waves) for stage in (self.root_model, self.body_model)])

    def predict(self, noisy: Tensor, context: Context, time_tokens: Tensor) -> Tensor:
        """The part of `forward` that each step of sampling repeats."""
        root = self.predict_root(noisy, context, time_tokens[0])
        return torch.cat([root, self.predict_body(noisy, root, context, time_tokens[1])], dim=-1)

    def predict_root(self, noisy: Tensor, context: Context, time_token: Tensor) -> Tensor:
        frames = torch.cat([context.pinned(noisy), context.mask], dim=-1)
        return self.root_model(frames, context.fixed_tokens[0], time_token, context.key_bias)

    def predict_body(self, noisy: Tensor, root: Tensor, context: Context, time_token: Tensor) -> Tensor:
        parts = [self.local_root(root, context.lengths), context.pinned(noisy)[..., features.BODY], context.mask]
        return self.body_model(torch.cat(parts, dim=-1), context.fixed_tokens[1], time_token, context.key_bias)

    def local_root(self, root: Tensor, lengths: Tensor | None) -> Tensor:
        """Normalised local root `[B, T, 4]` from the normalised global root `[B, T, 5]`."""
        local = root_rates(root * self.root_scale + self.root_mean, lengths)
        return (local - self.local_root_mean) / self.local_root_scale


def root_rates(root: Tensor, lengths: Tensor | None) -> Tensor:
    """Turn rate, x and z speed (per second, on the world's axes) and height, from an un-normalised global root."""
    x, height, z, cos, sin = root.unbind(-1)
    turn = torch.atan2(sin, cos).diff(dim=1)
    rates = FPS * torch.stack([torch.atan2(turn.sin(), turn.cos()), x.diff(dim=1), z.diff(dim=1)], dim=-1)
    rates = torch.cat([rates, rates[:, -1:]], dim=1)
    if lengths is not None:  # A row's last real frame repeats the one before, and must not see the padding.
        frames = torch.arange(root.shape[1], device=root.device).minimum(lengths[:, None] - 2)
        rates = rates.gather(1, frames[..., None].expand_as(rates))
    return torch.cat([rates, height[..., None]], dim=-1)
