"""What a BVH file does not say: its unit, which way is up, and whether its zero pose is a figure."""

from dataclasses import replace

import numpy as np

from mocara.motion.anatomy import Anatomy, sampled_frames
from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip

USUAL_STATURE_M = 1.75

# Metres per unit, and the statures in metres at which that unit is believed. The first that fits is taken.
_USUAL_UNITS = ((0.01, 0.9, 4.0), (1.0, 0.5, 4.0), (0.001, 0.9, 4.0))
_RARE_UNITS = tuple((unit_m, 1.4, 2.1) for unit_m in (0.0254, 0.0254 / 0.45, 0.1, 0.3048))  # The second is CMU's.
_Y = np.array([0.0, 1.0, 0.0])


def metres_per_unit(clip: Clip) -> float:
    """The common unit that makes the figure a person's size, or else the scale that does. Props are in centimetres."""
    anatomy = Anatomy.of_clip(clip)
    stature = anatomy.stature
    for unit_m, least_m, most_m in _USUAL_UNITS + (_RARE_UNITS if anatomy.trunk else ()):
        if least_m <= stature * unit_m <= most_m:
            return unit_m
    return USUAL_STATURE_M / stature if anatomy.trunk and stature > 1e-6 else 0.01


def turn_to_y_up(clip: Clip) -> Floats:
    """The rotation `[3, 3]` that stands a clip in metres up. In doubt, Y is up already: people also lie and swim."""
    anatomy = Anatomy.of_clip(clip)
    frames = sampled_frames(clip)
    _, positions_m = clip.skeleton.forward_kinematics(clip.local_rotations[frames], clip.local_translations_m[frames])
    lean = anatomy.uprightness(positions_m).mean(axis=0)
    axis = int(np.abs(lean).argmax())
    up = np.eye(3)[axis] * np.sign(lean[axis])

    def floor_gap(direction: Floats) -> float:
        """How far from zero the body's lowest point usually is, in statures."""
        return float(np.abs((positions_m[:, anatomy.body] @ direction).min(axis=1)).mean()) / anatomy.stature

    if axis == 1 or not lean.any():
        return np.eye(3)
    if not (anatomy.stands(clip.skeleton.rest_pose[1], up) or floor_gap(up) < min(0.1, floor_gap(_Y))):
        return np.eye(3)
    hinge = np.cross(up, _Y)
    return np.outer(hinge, hinge) + np.outer(_Y, up) - np.outer(up, _Y)


def with_standing_rest_pose(clip: Clip) -> Clip:
    """Where the zero pose is no standing figure, the most upright of some frames becomes the rest pose."""
    skeleton, anatomy = clip.skeleton, Anatomy.of_clip(clip)
    if anatomy.trunk is None or anatomy.stands(skeleton.rest_pose[1], _Y):
        return clip
    frames = sampled_frames(clip)
    poses, translations_m = clip.local_rotations[frames], clip.local_translations_m[frames]
    best = anatomy.uprightness(skeleton.forward_kinematics(poses, translations_m)[1])[:, 1].argmax()
    offsets_m = translations_m[best].copy()
    offsets_m[0, ::2] = 0
    standing = replace(skeleton, rest_rotations=poses[best].copy(), rest_offsets_m=offsets_m)
    return replace(clip, skeleton=standing)
