"""What a BVH file does not say: its unit, which way is up, and whether its zero pose is a figure."""

from dataclasses import replace

import numpy as np

from mocara.motion.anatomy import Anatomy, sampled_frames
from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip

USUAL_STATURE_M = 1.75

# Metres per unit, and the statures in metres at which that unit is believed. The first that fits is taken.
_UNITS = (
    (0.01, 0.9, 4.0),
    (1.0, 0.5, 4.0),
    (0.001, 0.9, 4.0),
    (0.0254, 1.4, 2.1),
    (0.0254 / 0.45, 1.4, 2.1),  # CMU's
    (0.1, 1.4, 2.1),
    (0.3048, 1.4, 2.1),
)
_STANDING = 0.7  # of `Anatomy.uprightness`
_Y = np.array([0.0, 1.0, 0.0])


def metres_per_unit(clip: Clip) -> float:
    """The common unit that makes the figure a person's size, or else the scale that does. Props are in centimetres."""
    anatomy = Anatomy.of_clip(clip)
    stature = anatomy.stature
    for unit_m, least_m, most_m in _UNITS:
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

    def lowest(direction: Floats) -> float:
        """How far above zero the body usually ends, in statures."""
        return float(np.median((positions_m[:, anatomy.body] @ direction).min(axis=1))) / anatomy.stature

    if axis == 1 or not lean.any():
        return np.eye(3)
    rest = anatomy.uprightness(clip.skeleton.rest_pose[1])
    on_its_feet, lying = abs(lowest(up)) < 0.08, -0.02 < lowest(_Y) < 0.08
    if not (rest @ up > _STANDING or (on_its_feet and not lying)):
        return np.eye(3)
    hinge = np.cross(up, _Y)
    return np.outer(hinge, hinge) + np.outer(_Y, up) - np.outer(up, _Y)


def with_standing_rest_pose(clip: Clip) -> Clip:
    """Where the zero pose is no standing figure, the most upright of some frames becomes the rest pose."""
    skeleton, anatomy = clip.skeleton, Anatomy.of_clip(clip)
    if anatomy.trunk is None or anatomy.uprightness(skeleton.rest_pose[1])[1] > _STANDING:
        return clip
    frames = sampled_frames(clip)
    poses, translations_m = clip.local_rotations[frames], clip.local_translations_m[frames]
    best = anatomy.uprightness(skeleton.forward_kinematics(poses, translations_m)[1])[:, 1].argmax()
    standing = replace(skeleton, rest_rotations=poses[best].copy(), rest_offsets_m=translations_m[best].copy())
    return replace(clip, skeleton=standing)
