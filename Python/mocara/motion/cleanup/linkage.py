"""The freedoms that clean-up has on a body, and how each moves each joint.

A correction is `[N, D]`: for each of N poses, the hips' shift in metres and then angles in radians.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mocara.motion import rotations
from mocara.motion.arrays import Floats, Ints
from mocara.motion.body import Body, Limb
from mocara.motion.clip import Clip

# What a unit of each freedom costs, against a shift of the whole body by one leg's length. A freedom that swings much
# of the body, or that the eye is quick to notice, costs more.
_HIPS_COST, _SPINE_COST = 0.6, 0.3
_LEG_COSTS = (0.05, 0.03, 0.015)
_ARM_COSTS = (0.04, 0.02, 0.01)
_STRAIGHTEST_RAD, _MOST_BENT_RAD = np.radians(4), np.radians(160)
_SHIFTS = 3


@dataclass(frozen=True, eq=False)
class Posed:
    """The linkage under one correction."""

    clip: Clip
    half_turns: Floats | None  # [N, turning joints, 3, 3]; None if nothing is turned


class Screws(NamedTuple):
    """A freedom moves a point `p` at `spin x p + slide`."""

    spins: Floats  # [N, D, 3]
    slides: Floats  # [N, D, 3]


class Linkage:
    """The hips and legs, and the spine and arms only if a `needed` joint hangs from them."""

    def __init__(self, clip: Clip, body: Body, needed: Iterable[int]) -> None:
        lineage = clip.skeleton.lineage
        wanted = sorted({*needed, *body.contact_joints})
        self._whole = clip
        arms = [arm for arm in body.arms if lineage[wanted, arm.middle].any()]
        self._clip, self._kept = clip.of_joints([*wanted, *(arm.end for arm in arms)])
        self._columns: list[tuple[int, Floats, int]] = []  # a joint, an axis in its parent's frame, and their freedom
        self._costs = [body.leg_length_m**-2] * _SHIFTS
        self.bend_limits_rad: dict[int, tuple[Floats, Floats]] = {}  # by freedom: its least and greatest value [N]

        self._add_ball([body.hips], _HIPS_COST)
        for leg in body.legs:
            self._add_limb(leg, _LEG_COSTS, bends_towards_z=-1)
        self.leg_freedoms = len(self._costs)  # only these move the contact joints
        spine = [joint for joint in body.spine if joint in self._kept and not lineage[body.legs[0].end, joint]]
        if spine:
            self._add_ball(spine, _SPINE_COST)
        for arm in arms:
            self._add_limb(arm, _ARM_COSTS, bends_towards_z=1)

        self.costs = np.array(self._costs)
        joints, axes, freedoms = (np.array(each) for each in zip(*self._columns, strict=True))
        turning, self._column_joints = np.unique(joints, return_inverse=True)
        self._turning = self.local(turning)
        self._hips = self.local(body.hips)
        self._axes = np.tile(axes, (len(clip), 1, 1))  # rotating is three times as slow when it broadcasts
        self._sharing = (np.arange(len(self.costs))[:, None] == freedoms).astype(float)  # [D, columns]
        to_vectors = np.zeros((len(self.costs), len(turning), 3))
        to_vectors[freedoms, self._column_joints] = axes
        self._to_vectors = to_vectors.reshape(len(self.costs), -1)
        # [J, D]: which freedoms move a joint, and which are its own.
        self.moves = lineage[:, joints] @ self._sharing.T > 0
        self.moves[:, :_SHIFTS] = lineage[:, body.hips, None]
        self.owns = (np.arange(len(clip.skeleton))[:, None] == joints) @ self._sharing.T > 0
        self.owns[body.hips, :_SHIFTS] = True
        self._to_hips_parent = rotations.inverse(self._parent_rotations(self._clip, np.array([self._hips]))[:, 0])
        self._unturned = self._clip.local_rotations.take(self._turning, axis=1)

    def local(self, joints: ArrayLike) -> Ints:
        """Where joints of the whole skeleton are in the clip of a `Posed`."""
        return np.asarray(self._kept.searchsorted(np.asarray(joints)))

    def pose(self, correction: Floats) -> Posed:
        if not correction.any():
            return Posed(self._clip, None)
        turns_rad = (correction @ self._to_vectors).reshape(len(correction), -1, 3)
        half_turns = rotations.from_rotation_vectors(turns_rad / 2)
        local_rotations, translations_m = self._clip.local_rotations.copy(), self._clip.local_translations_m.copy()
        local_rotations[:, self._turning] = rotations.compose(half_turns, half_turns, self._unturned)
        translations_m[:, self._hips] += rotations.rotate(self._to_hips_parent, correction[:, :_SHIFTS])
        return Posed(
            replace(self._clip, local_rotations=local_rotations, local_translations_m=translations_m), half_turns
        )

    def screws(self, posed: Posed) -> Screws:
        frames = self._parent_rotations(posed.clip, self._turning)
        if (
            posed.half_turns is not None
        ):  # A rotation vector's parts act about the axes that lie half-way along the turn.
            frames = rotations.compose(frames, posed.half_turns)
        axes = rotations.rotate(frames.take(self._column_joints, axis=1), self._axes)
        pivots_m = posed.clip.positions_m.take(self._turning[self._column_joints], axis=1)
        slides = self._sharing @ rotations.cross(pivots_m, axes)
        slides[:, :_SHIFTS] = np.eye(3)
        return Screws(self._sharing @ axes, slides)

    def corrected(self, posed: Posed, frame_count: int) -> tuple[Floats, Floats]:
        """Local rotations and translations of the whole skeleton, for the first `frame_count` poses."""
        local_rotations = self._whole.local_rotations[:frame_count].copy()
        translations_m = self._whole.local_translations_m[:frame_count].copy()
        local_rotations[:, self._kept] = posed.clip.local_rotations[:frame_count]
        translations_m[:, self._kept] = posed.clip.local_translations_m[:frame_count]
        return local_rotations, translations_m

    @staticmethod
    def _parent_rotations(clip: Clip, joints: Ints) -> Floats:
        parents = np.array(clip.skeleton.parents)[joints]
        above = clip.global_rotations.take(parents, axis=1)
        above[:, parents < 0] = np.eye(3)
        return above

    def _in_parent_frame(self, joint: int, rest_axis: Floats) -> Floats:
        skeleton = self._whole.skeleton
        parent = skeleton.parents[joint]
        return rest_axis if parent < 0 else rest_axis @ skeleton.rest_pose[0][parent]

    def _add_ball(self, joints: list[int], cost: float) -> None:
        """Three freedoms, whose turn is shared evenly by the joints."""
        for axis in np.eye(3):
            for joint in joints:
                self._columns.append((joint, self._in_parent_frame(joint, axis) / len(joints), len(self._costs)))
            self._costs.append(cost)

    def _add_limb(self, limb: Limb, costs: tuple[float, float, float], bends_towards_z: int) -> None:
        """A ball, a hinge and a ball. The hinge is the one that the clip shows, or else the rest pose suggests."""
        upper, middle, end = self.local(limb)
        positions_m = self._clip.positions_m
        to_parent = rotations.inverse(self._parent_rotations(self._clip, np.array([middle]))[:, 0])
        above = rotations.unit(rotations.rotate(to_parent, positions_m[:, middle] - positions_m[:, upper]))
        below = rotations.unit(rotations.rotate(to_parent, positions_m[:, end] - positions_m[:, middle]))
        bends = rotations.cross(above, below)
        rest_m = self._whole.skeleton.rest_pose[1]
        suggested = rotations.unit(
            rotations.cross(rest_m[limb.middle] - rest_m[limb.upper], np.array([0.0, 0.0, bends_towards_z]))
        )
        hinge = rotations.unit(bends.mean(axis=0) + 0.1 * self._in_parent_frame(limb.middle, suggested))
        bend_rad = np.arctan2(bends @ hinge, np.sum(above * below, axis=-1))

        self._add_ball([limb.upper], costs[0])
        limits_rad = np.minimum(_STRAIGHTEST_RAD - bend_rad, 0), np.maximum(_MOST_BENT_RAD - bend_rad, 0)
        self.bend_limits_rad[len(self._costs)] = limits_rad
        self._columns.append((limb.middle, hinge, len(self._costs)))
        self._costs.append(costs[1])
        self._add_ball([limb.end], costs[2])
