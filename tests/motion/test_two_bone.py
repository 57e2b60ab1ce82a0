import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mocara.motion import rotations, soma
from mocara.motion.body import Body, Limb, soma_body
from mocara.motion.clip import Clip
from mocara.motion.skeleton import Skeleton
from mocara.motion.two_bone import reach


def cut_into_twist_bones(body):
    """SOMA with a joint half-way along each bone of its limbs, and with odd axes on every joint."""
    old, cut = body.skeleton, {joint for limb in body.arms + body.legs for joint in limb[1:]}
    names, parents, places_m, new = [], [], [], {-1: -1}
    for joint, (name, parent) in enumerate(zip(old.joint_names, old.parents, strict=True)):
        above = new[parent]
        if joint in cut:
            names, parents = [*names, f"{name}Twist"], [*parents, above]
            places_m.append(old.rest_pose[1][[joint, parent]].mean(axis=0))
            above = len(names) - 1
        names, parents, new[joint] = [*names, name], [*parents, above], len(names)
        places_m.append(old.rest_pose[1][joint])
    axes = rotations.from_xyzw(np.random.default_rng(0).normal(size=(len(names), 4)))
    above, places_m = np.maximum(parents, 0), np.array(places_m)
    offsets_m = rotations.rotate(rotations.inverse(axes[above]), places_m - places_m[above])
    plain = Skeleton.from_offsets(names, parents, offsets_m)
    return soma_body(Skeleton(plain.joint_names, plain.parents, offsets_m, plain.to_local_rotations(axes)))


BODIES = [soma_body(soma.SOMA30), cut_into_twist_bones(soma_body(soma.SOMA30))]
cases = given(st.sampled_from(BODIES), st.integers(0, 3), st.integers(0, 2**32 - 1))


def at_rest(body: Body, frames=20):
    skeleton = body.skeleton
    return Clip.rigid(skeleton, 30, np.tile(skeleton.rest_rotations, (frames, 1, 1, 1)), np.zeros((frames, 3)))


def bent(body: Body, limb: Limb, random):
    """Any pose in which the limb is clearly bent."""
    rest = at_rest(body, 60)
    turns = rotations.from_rotation_vectors(random.normal(0, 0.7, (len(rest), len(body.skeleton), 3)))
    turns[:, ["Twist" in name for name in body.skeleton.joint_names]] = np.eye(3)
    clip = Clip.rigid(body.skeleton, 30, rest.local_rotations @ turns, random.normal(size=(len(rest), 3)))
    return clip.poses_at(np.flatnonzero(np.linalg.norm(hinges(clip, limb), axis=-1) > 0.35))


def hinges(clip, limb):
    upper, lower = rotations.unit(np.diff(clip.positions_m[:, limb], axis=1)).swapaxes(0, 1)
    return np.cross(upper, lower)


def length_m(body, limb):
    return np.linalg.norm(np.diff(body.skeleton.rest_pose[1][list(limb)], axis=0), axis=-1).sum()


def targets_m(clip, body, limb, random, least, most):
    shares = random.uniform(least, most, (len(clip), 1))
    away_m = rotations.unit(random.normal(size=(len(clip), 3))) * shares * length_m(body, limb)
    return clip.positions_m[:, limb.upper] + away_m


@cases
def test_a_target_within_reach_is_met_with_the_same_bend_direction_and_end_rotation(body, which, seed):
    limb, random = (body.arms + body.legs)[which], np.random.default_rng(seed)
    clip = bent(body, limb, random)
    wanted_m = targets_m(clip, body, limb, random, 0.2, 0.99)

    solved = reach(clip, body, limb, wanted_m)

    assert solved.positions_m[:, limb.end] == pytest.approx(wanted_m, abs=1e-6)
    assert solved.global_rotations[:, limb.end] == pytest.approx(clip.global_rotations[:, limb.end], abs=1e-9)
    before, after = (
        rotations.unit(rotations.rotate(rotations.inverse(each.global_rotations[:, limb.upper]), hinges(each, limb)))
        for each in (clip, solved)
    )
    assert after == pytest.approx(before, abs=1e-6)
    others = np.setdiff1d(range(len(body.skeleton)), limb)
    assert np.array_equal(solved.local_rotations[:, others], clip.local_rotations[:, others])


@cases
def test_a_target_out_of_reach_is_pointed_at_without_stretching(body, which, seed):
    limb, random = (body.arms + body.legs)[which], np.random.default_rng(seed)
    clip = bent(body, limb, random)
    wanted_m = targets_m(clip, body, limb, random, 1.01, 8)
    end_rotations = rotations.from_xyzw(random.normal(size=(len(clip), 4)))

    solved = reach(clip, body, limb, wanted_m, end_rotations)

    start_m = clip.positions_m[:, limb.upper]
    nearest_m = start_m + length_m(body, limb) * rotations.unit(wanted_m - start_m)
    assert solved.positions_m[:, limb.end] == pytest.approx(nearest_m, abs=1e-6)
    assert solved.global_rotations[:, limb.end] == pytest.approx(end_rotations, abs=1e-9)


@cases
def test_a_target_where_the_end_already_is_changes_nothing_even_if_the_joint_is_locked_backwards(body, which, seed):
    limb, rest = (body.arms + body.legs)[which], at_rest(body)
    turns = np.random.default_rng(seed).normal(0, 0.1, (len(rest), len(body.skeleton), 3))
    clip = Clip.rigid(
        body.skeleton, 30, rest.local_rotations @ rotations.from_rotation_vectors(turns), np.zeros((20, 3))
    )

    solved = reach(clip, body, limb, clip.positions_m[:, limb.end])

    assert solved.local_rotations == pytest.approx(clip.local_rotations, abs=1e-5)


@pytest.mark.parametrize("body", BODIES)
def test_straight_knees_come_forward_and_straight_elbows_go_back(body):
    clip = at_rest(body, 1)
    for limb in body.arms + body.legs:
        start_m, _, end_m = clip.positions_m[0, list(limb)]
        wanted_m = start_m + 0.7 * (end_m - start_m)

        _, middle_m, reached_m = reach(clip, body, limb, wanted_m[None]).positions_m[0, list(limb)]

        assert reached_m == pytest.approx(wanted_m, abs=1e-6)
        assert (middle_m - start_m)[2] * (1 if limb in body.legs else -1) > 0.1
