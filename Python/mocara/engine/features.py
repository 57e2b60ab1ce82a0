"""Kimodo's 369 numbers a frame: their layout, and SOMA30 clips to and from them."""

from dataclasses import dataclass, replace

import numpy as np

from mocara.motion import rotations, soma
from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip
from mocara.motion.smooth_root import smooth_root_m

JOINTS = len(soma.SOMA30)
WIDTH = 369

SMOOTH_ROOT = slice(0, 3)  # smoothed x, hips' height, smoothed z
ROOT_XZ = slice(0, 3, 2)
ROOT_HEIGHT = 1
HEADING = slice(3, 5)  # cos, sin
POSITIONS = slice(5, 95)  # from the point on the floor under the smooth root, on the world's axes
ROTATIONS = slice(95, 275)  # global, 6D
VELOCITIES = slice(275, 365)  # m/s
CONTACTS = slice(365, 369)

GLOBAL_ROOT = slice(0, 5)
BODY = slice(5, WIDTH)
LOCAL_ROOT_WIDTH = 4  # turn rate, x and z speed, height: what the body stage sees of the root


@dataclass(frozen=True, eq=False)
class Statistics:
    """Mean and standard deviation of some columns over the training set, in float32."""

    mean: Floats
    std: Floats

    @property
    def scale(self) -> Floats:
        return np.sqrt(self.std**2 + np.float32(1e-5))

    def normalise(self, values: Floats) -> Floats:
        return (values - self.mean) / self.scale

    def unnormalise(self, values: Floats) -> Floats:
        return values * self.scale + self.mean


def encode(clip: Clip) -> Floats:
    """Un-normalised features `[T, 369]` of a SOMA30 clip. Its smooth root and contacts are derived if it has none."""
    frames = len(clip)
    features = np.empty((frames, WIDTH))
    smooth_m = smooth_root_m(clip.root_positions_m) if clip.smooth_root_m is None else clip.smooth_root_m
    features[:, SMOOTH_ROOT] = smooth_m
    features[:, HEADING] = soma.heading_cos_sin(clip)
    features[:, POSITIONS] = (clip.positions_m - floor_under_root_m(features)[:, None]).reshape(frames, -1)
    features[:, ROTATIONS] = rotations.to_6d(clip.global_rotations).reshape(frames, -1)
    features[:, VELOCITIES] = soma.velocities_m_s(clip.positions_m, clip.fps).reshape(frames, -1)
    features[:, CONTACTS] = soma.detect_contacts(clip) if clip.foot_contacts is None else clip.foot_contacts
    return features


def decode(features: Floats) -> Clip:
    """The SOMA30 clip of un-normalised features `[T, 369]`. Rotations and the hips decide; other positions do not."""
    features = features.astype(float)
    global_rotations = rotations.from_6d(features[:, ROTATIONS].reshape(-1, JOINTS, 6))
    hips_m = features[:, POSITIONS][:, :3] + floor_under_root_m(features)
    return replace(
        Clip.rigid(soma.SOMA30, soma.FPS, soma.SOMA30.to_local_rotations(global_rotations), hips_m),
        foot_contacts=features[:, CONTACTS] > 0.5,
        smooth_root_m=features[:, SMOOTH_ROOT],
        heading_cos_sin=features[:, HEADING],
    )


def floor_under_root_m(features: Floats) -> Floats:
    """`[T, 3]`: the origin of each frame's position columns."""
    return features[:, SMOOTH_ROOT] * (1, 0, 1)
