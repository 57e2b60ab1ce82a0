from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from devtools.game_clips.figures import loop_figures
from mocara.motion import rotations, soma
from mocara.motion.body import soma_body
from mocara.motion.cleanup.clean import clean
from mocara.motion.cleanup.planting import stances
from mocara.motion.clip import Clip
from mocara.motion.formats import read_clip
from mocara.motion.frames import changed, cut, in_a_row, moved
from mocara.motion.in_place import in_place
from mocara.motion.joins import cycle_finding, cycles, gait, seams
from mocara.motion.joins.canvas import Canvas
from mocara.motion.joins.facing import chest_heading_rad, with_chest_facing
from mocara.motion.joins.splicing import splice
from mocara.motion.joins.stepping import with_missing_steps
from mocara.motion.pins import pose_pin
from mocara.motion.quality.metrics import measure
from mocara.motion.treadmill import with_treadmill_travel
from mocara.retarget.recognition import recognise

BODY = soma_body(soma.SOMA30)


def wobble(seed, frames, fps=30):
    random, times_s = np.random.default_rng(seed), np.arange(frames)[:, None, None] / fps
    turns = 0.3 * np.sin(random.uniform(1, 5, (30, 3)) * times_s + random.uniform(0, 6, (30, 3)))
    hips_m = times_s[:, 0] * random.uniform(-1, 1, 3) * (1, 0, 1) + (0, 1, 0)
    return Clip.rigid(soma.SOMA30, fps, rotations.from_rotation_vectors(turns), hips_m)


@pytest.fixture(scope="module")
def walk(shared_data):
    return clean(read_clip(shared_data / "kimodo-examples" / "05_root_path" / "motion.npz"), BODY)


@given(st.integers(0, 99), st.integers(4, 90), st.floats(-3, 3))
def test_any_clip_is_mended_into_a_loop_with_the_stride_asked_for(seed, frames, ahead_m):
    loop = cycles.mended(wobble(seed, frames), 0, np.array([0, 0, ahead_m]))
    np.testing.assert_allclose(loop.positions_m[-1], loop.positions_m[0] + (0, 0, ahead_m), atol=1e-9)
    np.testing.assert_allclose(np.diff(cycles.path_m(loop, 0)[[0, -1]], axis=0)[0], (0, 0, ahead_m), atol=1e-9)


@given(st.integers(0, 20), st.integers(7, 30), st.integers(0, 20), st.sampled_from([12, 23.976, 24, 60, 120]))
def test_the_frames_beside_a_gap_stay_keys_at_any_rate(before, count, after, fps):
    after += not before
    canvas = Canvas(wobble(0, before + count + after), before, before + count)
    other = canvas.at_rate(fps)
    edges = [(other.start - 1, before - 1)] * (before > 0) + [(other.stop, canvas.stop)] * (after > 0)
    for frame, old_frame in edges:
        assert other.frames_in(canvas)[frame] == old_frame
        assert np.array_equal(other.clip.local_rotations[frame], canvas.clip.local_rotations[old_frame])
    assert abs(len(other.clip) / fps - len(canvas.clip) / 30) < 3 / min(fps, 30)


@settings(max_examples=12)
@given(st.integers(0, 99), st.sampled_from([24, 30, 60]))
def test_unrelated_motion_is_spliced_in_under_the_bar_and_nothing_else_changes(seed, fps):
    canvas = Canvas(wobble(seed, 4 * fps, fps), fps, 3 * fps)
    joined = splice(canvas, wobble(seed + 100, len(canvas.cropped().clip), fps), BODY, None)
    assert np.array_equal(joined.local_rotations[canvas.kept], canvas.clip.local_rotations[canvas.kept])
    assert seams.against_bar(seams.roughness_m_s2(joined, BODY))[np.array(canvas.seam_frames) - 1, 0].max() <= 1
    assert rotations.angle_rad(joined.local_rotations[2 * fps], canvas.clip.local_rotations[2 * fps]).mean() > 0.1


@pytest.mark.parametrize("gap_frames", [60, 260])
@pytest.mark.parametrize("on_the_spot", [False, True])
def test_mending_seams_keeps_feet_planted_and_leaves_the_middle_of_a_long_gap_alone(walk, gap_frames, on_the_spot):
    canvas = Canvas(in_place(walk) if on_the_spot else walk, 20, 20 + gap_frames)
    tidied = []

    def tidy(clip, frames, held):
        tidied.append(frames.stop - frames.start)
        return clean(clip, BODY, [pose_pin(soma.to_soma77(clip), held)])

    new, jolts = cut(walk, canvas.window), np.zeros((gap_frames + 10, len(walk.skeleton), 6))
    jolts[[5, -6], BODY.spine[0], 0] = 0.1

    joined = splice(canvas, changed(new, jolts), BODY, tidy)

    assert tidied[0] == gap_frames + 10 and 0 < max(tidied[1:]) <= 90
    assert measure(joined, BODY).skate_cm_s < 1
    assert seams.against_bar(seams.roughness_m_s2(joined, BODY))[np.array(canvas.seam_frames) - 1, 0].max() <= 1
    assert np.array_equal(joined.local_rotations[canvas.kept], canvas.clip.local_rotations[canvas.kept])


def test_on_level_ground_a_stance_that_hovers_is_brought_down(walk):
    part = cut(walk, slice(60, 150))
    hovering = moved(part, np.linspace(0.03, 0.1, len(part))[:, None] * (0, 1, 0))

    def hovers_m(clip):
        lifts_m = clip.positions_of_m(BODY.contact_joints)[..., 1] - BODY.standing_heights_m
        return np.array(
            [lifts_m[frames, 2 * side : 2 * side + 2].min() for side, frames in stances(part.foot_contacts)]
        )

    assert hovers_m(clean(hovering, BODY)).min() > 0.02
    assert np.abs(hovers_m(level := clean(hovering, BODY, level=True))).max() < 0.003
    assert measure(level, BODY).skate_cm_s < 1


def test_a_clip_that_is_merely_cut_misses_every_bar_of_a_loop(walk):
    part = cut(walk, slice(60, 110))
    assert loop_figures(part, recognise(part.skeleton))["gap_mm"] > 100
    assert cycles.against_bar(part, BODY)[0] > 3


def gait_cycle(walk):
    velocity_m_s = (walk.root_positions_m[-1] - walk.root_positions_m[0]) * (1, 0, 1) * walk.fps / (len(walk) - 1)
    return cycle_finding.straightened(gait.best_cycle(walk, BODY, velocity_m_s))


def test_one_gait_cycle_is_found_in_a_long_walk(walk):
    lap = gait_cycle(walk)
    down = cycle_finding.standing(lap, BODY)
    assert (down[1:] & ~down[:-1]).sum(axis=0).tolist() == [1, 1]
    assert cycle_finding.mismatch_m(lap, BODY) < 0.06


@pytest.mark.parametrize("turn_deg", [60, -90, 135, 180])
def test_a_cycle_is_made_to_face_another_way_and_travels_as_before(walk, turn_deg):
    lap = gait_cycle(walk)
    loop = cycles.mended(lap, 0, stride_m := cycles.stride_m(lap, 0))
    heading_rad = chest_heading_rad(loop, BODY) + np.radians(turn_deg)
    turned = with_chest_facing(loop, BODY, heading_rad)
    assert np.cos(chest_heading_rad(turned, BODY) - heading_rad) > np.cos(np.radians(11))
    np.testing.assert_allclose(cycles.stride_m(turned, 0), stride_m, atol=1e-9)
    assert measure(turned, BODY).skate_cm_s < measure(loop, BODY).skate_cm_s + 3


def test_a_foot_that_must_be_in_two_places_steps_and_does_not_slide(shared_data):
    standing = cut(read_clip(shared_data / "kimodo-examples" / "01_single_text_prompt" / "motion.npz"), [-1, -1])
    standing = replace(standing, foot_contacts=np.ones((2, 4), bool))
    canvas = Canvas.between(standing, 40, moved(standing, (0.15, 0, 0)))
    assert measure(canvas.clip, BODY).skate_cm_s > 5
    stepped = with_missing_steps(canvas.clip, BODY, canvas.start - 1, canvas.stop)
    assert measure(stepped, BODY).skate_cm_s < 0.5
    assert stepped.foot_contacts.any(axis=1).all()
    assert (np.ptp(stepped.positions_of_m(BODY.contact_joints)[..., 1], axis=0) > 0.04).all()


def test_a_walk_saved_in_place_gets_its_travel_back_and_a_stand_gets_none(walk):
    part = in_place(cut(walk, slice(60, 180)))
    found = with_treadmill_travel(replace(part, removed_travel_m=None, foot_contacts=None), BODY)
    travelled_m = part.removed_travel_m[-1] - part.removed_travel_m[0]
    assert np.linalg.norm(found.removed_travel_m[-1] - travelled_m) < 0.1 * np.linalg.norm(travelled_m)
    assert with_treadmill_travel(in_a_row(*[cut(walk, [0])] * 30), BODY).removed_travel_m is None
