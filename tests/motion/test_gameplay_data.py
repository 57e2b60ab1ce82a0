import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest

from devtools.footstep_report import compare, stops
from mocara.motion import rotations, soma
from mocara.motion.body import soma_body
from mocara.motion.clip import Clip
from mocara.motion.formats import read_clip
from mocara.motion.gameplay_data import gameplay_data
from mocara.motion.in_place import in_place
from mocara.motion.resample import resample
from mocara.motion.step_events import Footstep
from mocara.retarget.source import on_soma

BODY = soma_body(soma.SOMA30)
PERIOD = 30


def walker(frames, phase=0, speed_m_s=1.2):
    """Its left foot is down for 18 frames from frame `phase` of each second, and its right from half a second later."""
    ticks = np.arange(frames) - phase
    turns = np.zeros((frames, 30, 3))
    turns[:, soma.SOMA30.index("LeftLeg"), 0] = -0.4 * np.cos(2 * np.pi * ticks / PERIOD)
    turns[:, soma.SOMA30.index("RightLeg"), 0] = 0.4 * np.cos(2 * np.pi * ticks / PERIOD)
    path_m = np.arange(frames)[:, None] / 30 * np.array([0, 0, speed_m_s]) + (0, 1, 0)
    clip = Clip.rigid(soma.SOMA30, 30, rotations.from_rotation_vectors(turns), path_m)
    return replace(clip, foot_contacts=((ticks[:, None] - (0, 0, 15, 15)) % PERIOD) < 18)


def steps(clip, **options):
    return [(step.side[0], step.frame) for step in gameplay_data(clip, BODY, **options).footsteps]


def test_a_foot_that_is_down_from_the_start_has_not_landed():
    assert steps(walker(50)) == [("r", 15), ("l", 30), ("r", 45)]


def test_contacts_that_flicker_give_no_second_step():
    clip = walker(50, phase=5)
    flickering = clip.foot_contacts.copy()
    flickering[[6, 9, 10, 11], :2] = flickering[22:24, 2:] = False
    data = gameplay_data(replace(clip, foot_contacts=flickering), BODY)
    assert data.footsteps == [Footstep("left", 5), Footstep("right", 20), Footstep("left", 35)]
    assert np.array_equal(data.curves["Contact_L"], clip.foot_contacts[:, 0])


def test_a_standing_foot_that_loses_its_contact_for_long_takes_no_step():
    standing = walker(1).poses_at(np.zeros(40))
    contacts = np.ones((40, 4), bool)
    contacts[:4] = contacts[10:25] = False
    data = gameplay_data(replace(standing, foot_contacts=contacts), BODY, loop=False)
    assert not data.footsteps and data.curves["Contact_R"].all()


@pytest.mark.parametrize("phase", [0, 1, 15, 29])
@pytest.mark.parametrize("form", [lambda clip: clip, in_place])
def test_a_loop_has_each_step_once_also_at_its_seam(phase, form):
    data = gameplay_data(form(walker(PERIOD + 1, phase)), BODY)
    assert data.loop
    assert {(step.side, step.frame) for step in data.footsteps} == {("left", phase), ("right", (phase + 15) % PERIOD)}
    assert len(data.footsteps) == 2
    assert all(data.curves[name][0] == pytest.approx(data.curves[name][-1]) for name in ("Contact_L", "Speed"))


def test_speed_and_distance_are_in_centimetres_and_outlast_playing_in_place():
    for clip in (walker(50), in_place(walker(50))):
        data = gameplay_data(clip, BODY)
        assert (data.loop, data.in_place) == (False, clip.removed_travel_m is not None)
        assert data.curves["Speed"] == pytest.approx(120, abs=0.01)
        assert data.curves["Distance"] == pytest.approx(4 * np.arange(50), abs=0.01)
        assert data.curves["DistanceToEnd"][[0, -1]] == pytest.approx([-196, 0], abs=0.01)


@pytest.mark.parametrize("fps", [24, 60])
def test_steps_keep_their_time_at_another_rate(fps):
    found = [frame / fps for _, frame in steps(resample(walker(50), fps))]
    assert found == pytest.approx([0.5, 1.0, 1.5], abs=1 / 30)


@pytest.mark.parametrize("frames", [1, 2, 3])
def test_the_shortest_clips_have_curves_too(frames):
    data = gameplay_data(replace(walker(frames), foot_contacts=None), BODY)
    assert {len(values) for values in data.curves.values()} == {frames}


def test_both_files_and_the_keys_hold_the_same_data():
    data = gameplay_data(walker(50), BODY)
    stored, rows = json.loads(data.to_bytes(".json")), list(csv.DictReader(io.StringIO(data.to_bytes(".CSV").decode())))
    assert [(each["name"], each["frame"]) for each in stored["sync_markers"]] == [("R", 15), ("L", 30), ("R", 45)]
    assert [(row["Footstep"], int(row["Frame"])) for row in rows if row["Footstep"]] == [
        ("R", 15),
        ("L", 30),
        ("R", 45),
    ]
    for name, values in data.curves.items():
        assert [float(row[name]) for row in rows] == stored["curves"][name] == pytest.approx(values, abs=1e-3)
        assert np.interp(np.arange(50) / 30, *data.curve_keys(name)) == pytest.approx(values)
    assert len(data.curve_keys("Contact_L")[0]) == 8


@pytest.mark.parametrize(
    "form",
    [
        lambda clip: clip,
        lambda clip: replace(clip, foot_contacts=None),
        lambda clip: replace(in_place(clip), foot_contacts=None, removed_travel_m=None),
    ],
    ids=["as generated", "as a BVH", "as a BVH in place"],
)
def test_kimodos_walk_has_a_step_within_a_frame_of_each_stop_of_a_foot(shared_data, form):
    clip = on_soma(read_clip(shared_data / "kimodo-examples" / "02_multi_text_prompt" / "motion.npz"))
    lags, others = compare(clip, form(clip), soma_body(soma.SOMA77), stops)
    assert len(lags) == 12 and all(abs(lag) <= 1 for lag in lags)
    assert others <= 1  # the reference cannot see a landing on the last frame
