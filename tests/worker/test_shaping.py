import numpy as np
import pytest

from mocara.authoring.clip_edits import Original, pose_of
from mocara.authoring.request import parse_request
from mocara.engine.observation import observe
from mocara.engine.plan import plan_of
from mocara.motion import soma
from mocara.motion.clip import Clip
from mocara.worker.shaping import sampled_take


def gliding(frame_count):
    turns = np.tile(soma.relaxed_rotations(), (frame_count, 1, 1, 1))
    return Clip.rigid(soma.SOMA77, 30, turns, (0, 1, 0) + np.arange(frame_count)[:, None] * (0, 0, 0.01))


@pytest.mark.parametrize("starts_on_a_pose", [False, True])
def test_a_long_take_is_scouted_in_its_last_pass_alone_and_ends_where_that_does(starts_on_a_pose):
    pose, plans = pose_of(Original(gliding(2))), []
    asked = {"prompt": "A person glides", "duration": 25, "end_pose": pose, "cleanup": False}
    request = parse_request(asked | {"start_pose": pose if starts_on_a_pose else None})

    def sample(plan, *_):
        plans.append(plan)
        return gliding(sum(segment.frame_count for segment in plan.segments))

    take = sampled_take(request, plan_of(request, np.zeros((1, 1))), sample)().as_played

    before, scouted, whole = plans
    assert [plan.steps for plan in plans] == [100, 10, 100] and len(scouted.passes()) == 1
    lengths = [[each.frame_count for each in plan.passes()] for plan in (before, whole)]
    assert lengths[0] == lengths[1][:-1]
    # The model remembers a pass only if it is shown the very same.
    shown = [observe(plan.pins, len(take) + 2)[: sum(lengths[0])] for plan in (before, whole)]
    assert np.array_equal(*shown, equal_nan=True)
    assert take.root_positions_m[-1, 2] == pytest.approx(7.5, abs=0.05)
