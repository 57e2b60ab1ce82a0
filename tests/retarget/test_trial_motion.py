import numpy as np
import pytest

from mocara.motion import rotations
from mocara.retarget.source import SOMA
from mocara.retarget.trial_motion import caption, trial_motion

CLIP = trial_motion()


@pytest.mark.parametrize("side", ["Left", "Right"])
@pytest.mark.parametrize("joint, words", [("Hand", "Raise the {} arm"), ("Shin", "Lift the {} knee")])
def test_a_limb_is_highest_when_the_caption_names_it(side, joint, words):
    heights_m = CLIP.positions_m[:, CLIP.skeleton.index(side + joint), 1]
    assert caption(int(heights_m.round(3).argmax())) == words.format(side.lower())


def test_it_loops_smoothly_with_a_toe_on_its_spot():
    toes = list(SOMA.body.toes)
    misses_m = np.linalg.norm(CLIP.positions_m[:, toes] - SOMA.aligned.positions_m[toes], axis=-1)
    assert misses_m.min(axis=1).max() < 1e-9 and CLIP.positions_m[..., 1].min() > -0.01
    assert np.linalg.norm(CLIP.root_positions_m - np.roll(CLIP.root_positions_m, 1, axis=0), axis=-1).max() < 0.05
    assert rotations.angle_rad(CLIP.local_rotations, np.roll(CLIP.local_rotations, 1, axis=0)).max() < 0.2
