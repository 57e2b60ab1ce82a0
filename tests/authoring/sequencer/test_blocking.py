"""From marks and sampled poses to a request, on SOMA itself."""

from fractions import Fraction

import numpy as np
import pytest

from mocara.authoring.sequencer.blocking import Blocking
from mocara.authoring.sequencer.samples import Samples, rows_to_sample
from mocara.authoring.sequencer.sections import Section
from mocara.authoring.sequencer.settings import TrackSettings
from mocara.authoring.sequencer.shot import plan_shot
from mocara.authoring.sequencer.stage import Placement
from mocara.motion.frames import cut
from mocara.retarget.source import SOMA
from mocara.runtime.errors import InputError
from tests.moving_figure import moving_figure


def request_for(marks, spline_m=None):
    shot = plan_shot([Section(0, 40, "Walks")], marks, [], TrackSettings(), Fraction(30))
    placement = Placement(np.tile(np.eye(3), (41, 1, 1)), np.zeros((41, 3)))
    rows = rows_to_sample(shot, placement)
    blocking = Blocking(shot, SOMA, Samples(placement, rows, cut(moving_figure(41), rows), spline_m))
    return blocking.request(blocking.pinned())


def test_a_hold_that_starts_inside_a_full_body_hold_agrees_with_it():
    marks = {5: "Hold:FullBody", 15: "Hold:LeftHand", 20: "Release:FullBody", 30: "Release:LeftHand"}
    whole, hand = (pin for pin in request_for(marks)["character_pins"]["pins"] if pin["part"] == "LeftHand")
    assert np.ptp(whole["positions_m"] + hand["positions_m"], axis=0).max() < 1e-4


def test_a_spline_says_where_the_take_starts_even_just_before_a_pose():
    path = request_for({10: "FullBody"}, np.linspace((0, 0, 0), (0, 0, 2), 20))["constraints"][0]
    assert path["frame_indices"][:2] == [0, 26] and path["smooth_root_2d"][0] == [0, 0]


@pytest.mark.parametrize("sections", [[], [Section(0, 9, "Walks"), Section(9, 20)]])
def test_an_undo_while_the_track_is_read_is_refused(sections):
    with pytest.raises(InputError, match="taken away"):
        plan_shot(sections, {}, [], TrackSettings(), Fraction(30))
