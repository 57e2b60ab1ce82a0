"""The cosine noise schedule, and the timesteps that DDIM visits."""

import numpy as np

from mocara.motion.arrays import Floats, Ints

BASE_STEPS = 1000


def alpha_bars() -> Floats:
    """`[1000]`: the share of signal variance left at each base timestep."""
    signal = np.cos((np.arange(BASE_STEPS + 1) / BASE_STEPS + 0.008) / 1.008 * np.pi / 2) ** 2
    return np.cumprod(1 - np.minimum(1 - signal[1:] / signal[:-1], 0.999))


def timesteps(steps: int) -> Ints:
    """Base timesteps, rising. Upstream rounds in float32 and in this order, which changes some odd step counts."""
    stride = np.float32(1) / np.float32(max(1, steps - 1)) * np.float32(BASE_STEPS - 1)
    return np.minimum(np.round(np.arange(steps, dtype=np.float32) * stride), BASE_STEPS - 1).astype(np.int64)


def preview_timesteps(steps: int, full_steps: int) -> Ints:
    """The full take's own first steps, which decide what happens, and then ever longer strides over its others."""
    if steps >= full_steps:
        return timesteps(steps)
    from_the_top = np.maximum(np.round(np.geomspace(1, full_steps, steps)).astype(np.int64) - 1, np.arange(steps))
    return timesteps(full_steps)[::-1][from_the_top][::-1]


def overlapped_steps(steps: int) -> range:
    """Those that change a take least: not the first, which decide it, the last, or any longer than `verify` tries."""
    return range(steps * 8 // 100, steps * 97 // 100) if steps >= 100 else range(0)


def ddim_table(visited: Ints) -> Floats:
    """`[steps, 3]`, in the order of sampling: timestep, and the shares of `x` and of the prediction in the next `x`."""
    now = alpha_bars()[visited]
    after = np.concatenate([[1.0], now[:-1]])
    noisy_share = np.sqrt((1 - after) / (1 - now))
    clean_share = np.sqrt(after) - noisy_share * np.sqrt(now)
    return np.stack([visited, noisy_share, clean_share], axis=-1)[::-1].astype(np.float32)
