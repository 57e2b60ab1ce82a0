from dataclasses import replace

import numpy as np
import pytest

from mocara.motion import rotations
from mocara.retarget import check
from mocara.retarget.engine_result import EngineKeys
from mocara.retarget.source import SOMA
from mocara.runtime.errors import MocaraError
from tests.moving_figure import moving_figure

OWN = moving_figure(60)
STILL = OWN.poses_at(np.zeros(60))


def turned(joint, angle_deg):
    local_rotations = OWN.local_rotations.copy()
    index = OWN.skeleton.index(joint)
    local_rotations[:, index] = local_rotations[:, index] @ rotations.about_up(np.radians(angle_deg))
    return replace(OWN, local_rotations=local_rotations)


def moved(hips_m):
    return type(OWN).rigid(OWN.skeleton, OWN.fps, OWN.local_rotations, hips_m)


@pytest.mark.parametrize("clip", [OWN, STILL])
def test_the_same_motion_passes_even_if_it_is_none(clip):
    assert check.compare(clip, clip, SOMA) == check.Comparison([], [])


def test_a_frozen_result_does_not_move():
    assert check.compare(STILL, OWN, SOMA).faults == ["it does not move"]


@pytest.mark.parametrize(
    ("off_deg", "tuned_deg", "counts"), [(14, 0, (0, 0)), (20, 0, (0, 1)), (40, 0, (1, 0)), (40, 35, (0, 0))]
)
def test_an_angle_that_tuning_does_not_explain_is_doubted_and_then_refused(off_deg, tuned_deg, counts):
    found = check.compare(turned("LeftForeArm", off_deg), OWN, SOMA, {"left forearm": tuned_deg})
    assert (len(found.faults), len(found.doubts)) == counts
    assert set(found.faults + found.doubts) <= {f"the left forearm is {off_deg} degrees off"}


@pytest.mark.parametrize(
    ("hips_m", "faults"),
    [
        (OWN.root_positions_m * (0.8, 0.9, 0.8), []),
        (OWN.root_positions_m + np.array([0, 0.5, 0]), ["the pelvis is 50 cm off in height"]),
        (OWN.root_positions_m * (0, 1, 0), ["the pelvis strays 440 cm from its path"]),
    ],
)
def test_a_lowered_pelvis_passes_and_a_floating_or_stationary_one_does_not(hips_m, faults):
    assert check.compare(moved(hips_m), OWN, SOMA).faults == faults


def test_a_bent_elbow_shows_in_that_joint_alone():
    errors = check.joint_errors_deg(OWN, SOMA, turned("RightForeArm", 20), SOMA)
    assert errors.pop("right elbow") == pytest.approx(20, abs=0.1) and np.max(list(errors.values())) < 1e-3


@pytest.mark.parametrize("number", [np.nan, 0])
def test_keys_that_are_no_rotations_are_an_error(number):
    with pytest.raises(MocaraError, match="not numbers"):
        EngineKeys([0], np.full((2, 1, 7), number)).over(OWN)
