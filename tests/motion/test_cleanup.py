from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from devtools.cleanup_report import compare, load_example, tiled
from mocara.motion import rotations, soma
from mocara.motion.body import soma_body
from mocara.motion.cleanup.clean import clean
from mocara.motion.cleanup.equations import Equations
from mocara.motion.cleanup.linkage import Linkage
from mocara.motion.clip import Clip
from mocara.motion.contacts import contacts_of
from mocara.motion.in_place import in_place
from mocara.motion.pins import PART_JOINTS, PathPin, PosePin
from mocara.motion.quality.metrics import measure
from mocara.motion.smoothing import stiffness_bands

BODY = soma_body(soma.SOMA30)
WALK, STANDING = "02_multi_text_prompt", "04_ee_constraint"
# Contact skate as upstream measures it, in cm/s: as stored, and with 3 cm of drift.
EXAMPLES = {
    "01_single_text_prompt": (3.0, 11.5),
    WALK: (3.5, 11.4),
    "03_full_body_keyframes": (4.0, 11.6),
    STANDING: (1.9, 10.4),
    "05_root_path": (9.9, 14.0),
    "07_mixed_constraints": (3.7, 11.5),
}


@pytest.fixture(scope="module")
def example(shared_data):
    return lambda name, drift_m=0.0: load_example(shared_data / "kimodo-examples" / name, drift_m)


def pose_pin(clip, frames, parts=None, shift_m=(0, 0, 0), turns_rad=0.0):
    """The clip's own poses, moved and with their joints turned."""
    frames = np.array(frames)
    turns = rotations.from_rotation_vectors(turns_rad * np.ones((len(frames), 30, 3)))
    poses = Clip.rigid(soma.SOMA30, 30, turns @ clip.local_rotations[frames], clip.root_positions_m[frames] + shift_m)
    return PosePin(frames, poses.root_positions_m[:, ::2], poses, parts)


def sharpest_turn_m(clip):
    return np.linalg.norm(np.diff(clip.positions_m, 2, axis=0), axis=-1).max()


def fastest_hips_m(clip):
    return np.linalg.norm(np.diff(clip.root_positions_m, axis=0), axis=-1).max()


def shifted(clip, rise_m):
    translations_m = clip.local_translations_m.copy()
    translations_m[:, 0, 1] += rise_m
    return replace(clip, local_translations_m=translations_m)


def standing(frames):
    clip = Clip.rigid(soma.SOMA30, 30, np.tile(np.eye(3), (frames, 30, 1, 1)), np.tile([0, 1.01, 0], (frames, 1)))
    return replace(clip, foot_contacts=np.ones((frames, 4), dtype=bool))


@pytest.mark.parametrize("on_soma77", [False, True])
@pytest.mark.parametrize("drifting", [False, True])
@pytest.mark.parametrize("name", EXAMPLES)
def test_kimodos_examples_come_out_planted_smooth_and_pinned(example, name, drifting, on_soma77):
    clip, pins = example(name, 0.03 * drifting)
    clip = soma.to_soma77(clip) if on_soma77 else clip
    body = soma_body(clip.skeleton)
    cleaned = clean(clip, body, pins)
    metrics, change = measure(cleaned, body, pins), compare(clip, cleaned, body)

    assert measure(clip, body).skate_cm_s == pytest.approx(EXAMPLES[name][drifting], abs=0.06)
    assert_array_equal(cleaned.foot_contacts, clip.foot_contacts)
    assert metrics.skate_cm_s <= 0.7
    assert all(error.met for error in metrics.pins)
    assert change.acceleration_ratio <= 1.05
    assert change.knee_jolt_deg < 3
    assert change.moved_cm <= (2 if name != "05_root_path" else 10.6)  # which starts that far off its path
    assert_array_equal(cleaned.local_translations_m[:, 1:], clip.local_translations_m[:, 1:])
    assert cleaned.positions_m[:, body.contact_joints, 1].min() > 0.019
    # One key pose has a finger tip 4.9 mm under the floor, and pins win.
    assert metrics.penetration_cm < (0.5 if name == "03_full_body_keyframes" and not on_soma77 else 0.1)


def test_a_clean_clip_stays_as_it_is(example):
    once = clean(example(WALK, 0.03)[0], BODY)
    assert_allclose(clean(once, BODY).positions_m, once.positions_m, atol=1e-3)


@pytest.mark.parametrize("parts", [None, *((part,) for part in PART_JOINTS), ("LeftHand", "RightFoot")])
@pytest.mark.parametrize("size", [0.2, 1.0])
def test_pins_of_every_type_are_met_and_blend_in(example, parts, size):
    clip, _ = example(WALK, 0.03)
    generator = np.random.default_rng(7)
    turns_rad = size * generator.normal(scale=0.15, size=(3, 30, 3))
    pins = [pose_pin(clip, [0, 90, len(clip) - 1], parts, size * np.array([0.15, 0.03, -0.1]), turns_rad)]
    cleaned = clean(clip, BODY, pins)
    metrics = measure(cleaned, BODY, pins)
    assert not measure(clip, BODY, pins).pins[0].met
    assert metrics.pins[0].met
    assert metrics.skate_cm_s <= 0.7
    assert sharpest_turn_m(cleaned) < 1.25 * sharpest_turn_m(clip)


def test_a_hand_held_over_a_range_stays_put(example):
    clip, _ = example(STANDING, 0.03)
    held = pose_pin(clip, [40] * 20, ("RightHand",))
    pins = [replace(held, frames=np.arange(30, 50))]
    metrics = measure(clean(clip, BODY, pins), BODY, pins)
    assert metrics.pins[0].met
    assert metrics.skate_cm_s <= 0.7


@pytest.mark.parametrize("height_m", [0.2, -0.2])
def test_a_foot_pinned_on_a_stair_stays_there_for_its_whole_stance(example, height_m):
    clip, _ = example(WALK)
    pins = [pose_pin(clip, [35], ("LeftFoot",), (0, height_m, 0))]
    cleaned = clean(clip, BODY, pins)
    toe = soma.SOMA30.index("LeftToeBase")
    assert clip.foot_contacts[29:43, 1].all()
    assert_allclose(cleaned.positions_m[29:43, toe, 1], clip.positions_m[35, toe, 1] + height_m, atol=0.002)
    assert measure(cleaned, BODY, pins).pins[0].met


def test_waypoints_and_their_headings_are_met(example):
    clip, _ = example(WALK)
    frames = np.array([0, 100, 226])
    headings_rad = soma.heading_rad(clip)[frames] + (0.1, -0.5, 0.4)
    points_m = clip.root_positions_m[frames, ::2] + [(0, 0), (0.4, -0.2), (-0.3, 0.3)]
    pins = [PathPin(frames, points_m, np.stack([np.cos(headings_rad), np.sin(headings_rad)], axis=-1))]
    metrics = measure(clean(clip, BODY, pins), BODY, pins)
    assert metrics.pins[0].met
    assert metrics.skate_cm_s <= 0.7


def test_a_path_that_the_feet_cannot_follow_slides_them_and_does_not_split_the_legs():
    clip = standing(90)
    pins = [PathPin(np.arange(90), np.linspace((0, 0), (0, 3), 90))]
    cleaned = clean(clip, BODY, pins)
    metrics = measure(cleaned, BODY, pins)
    assert metrics.pins[0].met
    assert metrics.skate_cm_s > 50
    assert cleaned.root_positions_m[:, 1].min() > 0.95


def test_the_later_of_two_pins_wins_and_the_other_is_reported():
    clip = standing(30)
    turns_rad = np.zeros((30, 3))
    turns_rad[soma.SOMA30.index("LeftArm")] = (0, -0.5, 0)
    whole, hand = pose_pin(clip, [10]), pose_pin(clip, [10], ("LeftHand",), turns_rad=turns_rad)
    for pins in ([whole, hand], [hand, whole]):
        earlier, later = measure(clean(clip, BODY, pins), BODY, pins).pins
        assert later.met
        assert (earlier.met, earlier.frame) == (False, 10)
        assert earlier.position_cm == pytest.approx(37, abs=1)


def test_pins_that_no_body_can_reach_are_reported_and_stretch_nothing():
    clip = standing(30)
    pins = [pose_pin(clip, [10], ("LeftHand",), (1.5, 0, 0)), pose_pin(clip, [10], ("RightHand",), (-1.5, 0, 0))]
    cleaned = clean(clip, BODY, pins)
    assert sum(error.position_cm for error in measure(cleaned, BODY, pins).pins) > 290
    assert_array_equal(cleaned.local_translations_m[:, 1:], clip.local_translations_m[:, 1:])


@pytest.mark.parametrize(("name", "start", "length"), [("07_mixed_constraints", 60, 10), (WALK, 100, 25)])
def test_a_foot_held_while_the_clip_walks_on_does_not_jerk_the_hips(example, name, start, length):
    clip, _ = example(name)
    pins = [replace(pose_pin(clip, [start] * length, ("LeftFoot",)), frames=start + np.arange(length))]
    cleaned = clean(clip, BODY, pins)
    assert measure(cleaned, BODY, pins).pins[0].met
    assert fastest_hips_m(cleaned) < 1.5 * fastest_hips_m(clip)


def test_a_pin_far_from_the_clip_takes_the_whole_body_along(example):
    clip, _ = example(STANDING)
    pins = [pose_pin(clip, [70], ("LeftHand",), (1.5, 0, 0))]
    cleaned = clean(clip, BODY, pins)
    assert measure(cleaned, BODY, pins).pins[0].met
    assert np.degrees(rotations.angle_rad(cleaned.local_rotations, clip.local_rotations)[70, :4]).max() < 30


@pytest.mark.parametrize("with_heading", [False, True])
def test_a_path_gives_way_smoothly_to_a_pose_that_is_off_it(example, with_heading):
    clip, [path] = example("05_root_path")
    headings_rad = soma.heading_rad(clip) + 0.5
    headings = np.stack([np.cos(headings_rad), np.sin(headings_rad)], axis=-1)[path.frames] if with_heading else None
    pins = [replace(path, heading_cos_sin=headings), pose_pin(clip, [250])]
    cleaned = clean(clip, BODY, pins)
    assert [error.met for error in measure(cleaned, BODY, pins).pins] == [False, True]
    assert sharpest_turn_m(cleaned) < 1.25 * sharpest_turn_m(clip)


def test_a_low_pin_lowers_the_floor_only_around_itself(example):
    clip = shifted(example(WALK)[0], -0.05)
    cleaned = clean(clip, BODY, [pose_pin(clip, [210], shift_m=(0, -0.13, 0))])
    assert cleaned.positions_m[:150, :, 1].min() > 0.019
    assert cleaned.positions_m[210, :, 1].min() < -0.14


@pytest.mark.parametrize("has_contacts", [True, False])
@pytest.mark.parametrize("rise_m", [0.36, -0.36])
def test_a_walk_two_steps_up_or_down_is_planted_there(example, rise_m, has_contacts):
    clip = shifted(example(WALK, 0.02)[0], rise_m)
    cleaned = clean(clip if has_contacts else replace(clip, foot_contacts=None), BODY)
    assert compare(clip, cleaned, BODY).moved_cm < 2
    assert measure(replace(cleaned, foot_contacts=clip.foot_contacts), BODY).skate_cm_s < (0.7 if has_contacts else 2)


def test_a_sunken_clip_is_lifted_onto_the_floor(example):
    clip = soma.to_soma77(example("03_full_body_keyframes")[0])
    sunken = shifted(clip, -0.08)
    body = soma_body(soma.SOMA77)
    assert measure(sunken, body).penetration_cm > 8
    assert measure(clean(sunken, body), body).penetration_cm < 0.1


def test_contacts_are_found_in_a_clip_that_has_none(example):
    clip, _ = example(WALK, 0.03)
    bare = replace(clip, foot_contacts=None)
    assert (contacts_of(bare, BODY) == clip.foot_contacts).mean() > 0.9
    assert measure(replace(clean(bare, BODY), foot_contacts=None), BODY).skate_cm_s <= 0.7


def test_an_in_place_clip_is_cleaned_as_it_travels(example):
    clip, _ = example(WALK, 0.03)
    cleaned = clean(in_place(clip), BODY)
    assert_allclose(cleaned.positions_m, in_place(clean(clip, BODY)).positions_m, atol=1e-9)
    assert measure(cleaned, BODY).skate_cm_s <= 0.7


@pytest.mark.parametrize("fps", [24, 120])
def test_other_frame_rates_are_cleaned_as_well(example, fps):
    clip, _ = example(WALK, 0.03)
    resampled = replace(clip.poses_at(np.arange(0, len(clip) - 1, 30 / fps)), fps=fps)
    cleaned = clean(resampled, BODY)
    assert measure(cleaned, BODY).skate_cm_s <= 0.7
    assert compare(resampled, cleaned, BODY).moved_cm < 2


def test_a_long_clip_is_cleaned_as_well_as_a_short_one(example):
    clip = tiled(example(WALK, 0.03)[0], 8)
    assert measure(clean(clip, BODY), BODY).skate_cm_s <= 0.7


@settings(max_examples=15)
@given(st.integers(1, 8), st.integers(0, 2**32))
def test_any_short_tangle_of_poses_and_pins_gives_finite_rotations(frames, seed):
    generator = np.random.default_rng(seed)
    tangle = Clip.rigid(
        soma.SOMA30, 30, rotations.from_xyzw(generator.normal(size=(frames, 30, 4))), generator.normal(size=(frames, 3))
    )
    clip = replace(tangle, foot_contacts=generator.random((frames, 4)) < 0.5)
    pins = [
        pose_pin(standing(frames), [generator.integers(frames)], parts, generator.normal(size=3))
        for parts in (None, ("LeftHand",), ("RightFoot", "Hips"))
    ]
    pins.append(PathPin(np.arange(frames), generator.normal(size=(frames, 2)), generator.normal(size=(frames, 2))))
    turned = clean(clip, BODY, pins).local_rotations
    assert_allclose(turned @ rotations.inverse(turned) - np.eye(3), 0, atol=1e-9)


@settings(max_examples=5)
@given(st.integers(0, 2**32))
def test_the_linkages_rates_match_finite_differences(seed):
    generator = np.random.default_rng(seed)
    turns = rotations.from_rotation_vectors(generator.normal(scale=0.4, size=(2, 30, 3)))
    hand = soma.SOMA30.index("LeftHandMiddleEnd")
    linkage = Linkage(Clip.rigid(soma.SOMA30, 30, turns, generator.normal(size=(2, 3))), BODY, [hand])
    correction = generator.normal(scale=0.02, size=(2, len(linkage.costs)))
    spins, slides = linkage.screws(posed := linkage.pose(correction))
    for freedom, nudge in enumerate(np.eye(len(linkage.costs)) * 1e-6):
        for joint in (hand, *BODY.toes):
            before_m, after_m = (
                each.clip.positions_m[:, linkage.local(joint)] for each in (posed, linkage.pose(correction + nudge))
            )
            rate = (np.cross(spins[:, freedom], before_m) + slides[:, freedom]) * linkage.moves[joint, freedom]
            assert_allclose((after_m - before_m) / 1e-6, rate, atol=1e-3)


@given(st.integers(2, 6), st.integers(1, 4), st.integers(0, 2**32))
def test_the_banded_equations_match_dense_least_squares(frames, freedoms, seed):
    generator = np.random.default_rng(seed)
    costs, before = generator.uniform(0.1, 1, freedoms), generator.integers(frames - 1, size=5)
    rates, next_rates = generator.normal(size=(2, 5, freedoms, 2))
    misses = generator.normal(size=(5, 2))
    equations = Equations(stiffness_bands(frames, 1, 2, 3), costs)
    equations.add_across(before, 4.0, rates, next_rates, misses)

    rows = np.zeros((5, 2, frames, freedoms))
    rows[np.arange(5), :, before], rows[np.arange(5), :, before + 1] = rates.swapaxes(1, 2), next_rates.swapaxes(1, 2)
    smooth = np.vstack([scale * np.diff(np.eye(frames), order, axis=0) for order, scale in enumerate((1, 2, 9))])
    dense = np.vstack([2 * rows.reshape(10, -1), np.kron(smooth, np.diag(costs**0.5))])
    expected = np.linalg.lstsq(dense, np.pad(2 * misses.ravel(), (0, len(dense) - 10)), rcond=None)[0]
    assert_allclose(equations.solve().ravel(), expected, atol=1e-9)


@given(st.integers(2, 6), st.integers(1, 4), st.integers(0, 2**32))
def test_a_term_on_steps_is_one_across_each_pair_of_frames(frames, freedoms, seed):
    generator = np.random.default_rng(seed)
    rates, misses = generator.normal(size=(frames, freedoms, 3)), generator.normal(size=(frames - 1, 3))
    counted = generator.random(misses.shape) < 0.7
    steps, pairs = (Equations(stiffness_bands(frames, 1, 2, 3), np.ones(freedoms + 1)) for _ in range(2))

    steps.add_steps(4.0 * counted, rates, misses)
    pairs.add_across(np.arange(frames - 1), 4.0, -rates[:-1] * counted[:, None], rates[1:] * counted[:, None], misses)

    assert_allclose(steps.solve(), pairs.solve(), atol=1e-9)


def test_a_held_pose_that_is_about_half_a_turn_away_does_not_spin_the_limb():
    forearm, turns_rad = soma.SOMA30.index("LeftForeArm"), np.zeros((2, 60, len(soma.SOMA30), 3))
    turns_rad[1, 30:34, forearm, 0] = np.radians([163, 170, 177, 184])
    hips_m = np.tile([0, 1.2, 0], (60, 1))
    clip, poses = (Clip.rigid(soma.SOMA30, 30, rotations.from_rotation_vectors(each), hips_m) for each in turns_rad)
    frames = np.arange(30, 34)

    cleaned = clean(clip, BODY, [PosePin(frames, np.zeros((4, 2)), poses.poses_at(frames))])

    track = cleaned.local_rotations[:, forearm]
    assert np.degrees(rotations.angle_rad(track[1:], track[:-1])).max() < 20
