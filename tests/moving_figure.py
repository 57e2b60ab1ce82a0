"""A made-up SOMA clip for tests that need motion but no data."""

import numpy as np

from mocara.motion import rotations, soma
from mocara.motion.clip import Clip


def moving_figure(frames, fps=30):
    """Travels, turns, bows and swings each limb differently, with the left arm raised and the right one lowered.

    Its feet stay clear of the floor, so finishing has nothing to correct.
    """
    seconds = np.arange(frames) / fps
    swing, turns = np.sin(5 * seconds), np.zeros((frames, len(soma.SOMA30), 3))
    for joint, axis, angles_rad in [
        ("Hips", 1, 0.4 + 0.8 * seconds),
        ("Spine1", 0, 0.1 + 0.1 * swing),
        ("LeftArm", 2, 0.6 + 0.4 * swing),
        ("LeftForeArm", 1, -0.8 - 0.5 * swing),
        ("RightArm", 2, 1.2),
        ("RightForeArm", 1, 0.3 - 0.2 * swing),
        ("LeftLeg", 0, -0.7 * swing),
        ("LeftShin", 0, 0.6 + 0.5 * swing),
        ("RightLeg", 0, 0.5 * swing),
    ]:
        turns[:, soma.SOMA30.index(joint), axis] = angles_rad
    path_m = np.stack([seconds, 1.05 + 0.02 * swing, 2 * seconds], axis=-1)
    return soma.to_soma77(Clip.rigid(soma.SOMA30, fps, rotations.from_rotation_vectors(turns), path_m))
