"""Seeded clips for the tests of files and pictures."""

import numpy as np
from hypothesis import strategies as st

from mocara.motion import rotations
from mocara.motion.clip import Clip
from mocara.motion.skeleton import Skeleton
from mocara.motion.soma import SOMA77


def stroll(skeleton=SOMA77, frames=12, fps=30.0):
    """An upright figure that sways its joints and moves along +Z."""
    times_s = np.arange(frames) / fps
    rng = np.random.default_rng(0)
    sway = rng.normal(size=(len(skeleton), 3)) * 0.05 * np.sin(4 * times_s + 1)[:, None, None]
    hips_m = np.stack([0 * times_s, 0 * times_s + 1, times_s], axis=-1)
    return Clip.rigid(skeleton, fps, skeleton.rest_rotations @ rotations.from_rotation_vectors(sway), hips_m)


def renamed(skeleton=SOMA77, scale=1.0):
    """The same body under names that say nothing."""
    names = [f"bone{joint}" for joint in range(len(skeleton))]
    return Skeleton.from_offsets(names, skeleton.parents, skeleton.rest_offsets_m * scale)


@st.composite
def any_clips(draw, most_roots=1):
    """Any hierarchy, size and rest pose, with some bones that stretch."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    joints, frames = draw(st.integers(1, 24)), draw(st.integers(1, 5))
    size_m = draw(st.sampled_from([0.003, 0.2, 5.0]))
    parents = [-1] + [int(rng.integers(-1 if most_roots > 1 else 0, joint)) for joint in range(1, joints)]
    skeleton = Skeleton(
        tuple(f"骨é{joint}" for joint in range(joints)),
        tuple(parents),
        rng.normal(size=(joints, 3)) * size_m * (rng.random((joints, 1)) > 0.15),
        rotations.from_xyzw(rng.normal(size=(joints, 4))),
    )
    stretch_m = rng.normal(size=(frames, joints, 3)) * size_m * (rng.random((joints, 1)) < 0.3)
    fps = draw(st.sampled_from([24.0, 30000 / 1001, 100 / 3, 120.0]))
    return Clip(
        skeleton, fps, rotations.from_xyzw(rng.normal(size=(frames, joints, 4))), skeleton.rest_offsets_m + stretch_m
    )
