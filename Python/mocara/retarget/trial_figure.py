"""A character and a motion of our own, so that an editor can be tried without any of its user's assets."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from mocara.motion import rotations, soma
from mocara.motion.clip import Clip
from mocara.motion.files.gltf import figure_glb
from mocara.motion.floor_root import SOMA_HIPS_M
from mocara.motion.skeleton import Skeleton
from mocara.retarget.character import Humanoid
from mocara.retarget.source import SOMA
from mocara.retarget.transfer import transfer
from mocara.runtime.files import write_output
from mocara.runtime.paths import cache_dir

SECONDS = 2
_SPEED_M_S = 1.5  # so a pose that is one frame out is centimetres away

# Name, parent and place in centimetres. Unlike SOMA it is short and stands in an A-pose.
_TRUNK = [
    ("root", "", (0, 0, 0)),
    ("pelvis", "root", (0, 82, 0)),
    ("spine_01", "pelvis", (0, 92, 0)),
    ("spine_02", "spine_01", (0, 104, 0)),
    ("spine_03", "spine_02", (0, 116, 0)),
    ("neck_01", "spine_03", (0, 132, 0)),
    ("head", "neck_01", (0, 141, 1)),
]
_LEFT = [
    ("clavicle_l", "spine_03", (2, 127, 0)),
    ("upperarm_l", "clavicle_l", (16, 126, -1)),
    ("lowerarm_l", "upperarm_l", (33, 108, -2)),
    ("hand_l", "lowerarm_l", (47, 93, 8)),
    ("thigh_l", "pelvis", (9, 78, 0)),
    ("calf_l", "thigh_l", (10, 43, 2)),
    ("foot_l", "calf_l", (11, 7, -2)),
    ("ball_l", "foot_l", (12, 2, 11)),
]


def trial_skeleton() -> Skeleton:
    """Its bones have axes of their own, as real rigs' do."""
    right = [(name[:-1] + "r", parent.replace("_l", "_r"), (-x, y, z)) for name, parent, (x, y, z) in _LEFT]
    names, parent_names, places_cm = zip(*_TRUNK, *_LEFT, *right, strict=True)
    parents = (-1, *map(names.index, parent_names[1:]))
    turns = rotations.from_rotation_vectors(np.sin(np.outer(range(len(names)), (1, 2, 3))))
    above, places_m = np.maximum(parents, 0), np.array(places_cm) / 100
    to_parent = rotations.inverse(turns[above])
    return Skeleton(names, parents, rotations.rotate(to_parent, places_m - places_m[above]), to_parent @ turns)


def trial_file() -> Path:
    write_output(path := cache_dir() / "SKM_Figure.glb", figure_glb(trial_skeleton()))
    return path


def marching(fps: float, *, travelling: bool = False) -> Clip:
    """On SOMA77. It lifts each knee in turn, once a second, and swings its arms."""
    times_s = np.arange(round(SECONDS * fps) + 1) / fps
    swing, turns = np.sin(2 * np.pi * times_s), np.zeros((len(times_s), len(soma.SOMA30), 3))
    for side, sign in (("Left", 1), ("Right", -1)):
        lift = np.maximum(sign * swing, 0) ** 2
        turns[:, soma.SOMA30.index(f"{side}Leg"), 0], turns[:, soma.SOMA30.index(f"{side}Shin"), 0] = -lift, 1.4 * lift
        turns[:, soma.SOMA30.index(f"{side}Arm"), 1:] = np.stack([0.4 * swing, np.full_like(swing, -sign)], axis=-1)
        turns[:, soma.SOMA30.index(f"{side}ForeArm"), 1] = -0.7 * sign
    hips_m = SOMA_HIPS_M + np.outer(times_s, (0, 0, _SPEED_M_S * travelling))
    return soma.to_soma77(Clip.rigid(soma.SOMA30, fps, rotations.from_rotation_vectors(turns), hips_m))


def marching_figure(figure: Humanoid, fps: float, *, travelling: bool = False) -> Clip:
    """The same on the figure, where it is the root that travels."""
    clip = transfer(marching(fps), SOMA, figure)
    translations_m = np.array(clip.local_translations_m)
    translations_m[:, 0, 2] += np.arange(len(clip)) / fps * _SPEED_M_S * travelling
    return replace(clip, local_translations_m=translations_m)
