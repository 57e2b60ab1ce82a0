"""A skeleton understood as a humanoid: its roles, its aligned pose and its size."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mocara.motion import rotations
from mocara.motion.arrays import Floats, Ints
from mocara.motion.body import Body
from mocara.motion.rotations import length
from mocara.motion.skeleton import Skeleton
from mocara.retarget.figure import Figure
from mocara.retarget.roles import Roles


@dataclass(frozen=True, eq=False)
class Humanoid:
    roles: Roles
    aligned: Figure  # in SOMA's T-pose, facing +Z, standing on the floor at the origin
    floor_m: float = 0.0  # the floor's height in the clip that this was recognised from

    @property
    def skeleton(self) -> Skeleton:
        return self.aligned.skeleton

    @property
    def root(self) -> int | None:
        """The floor-level joint above the hips that should carry root motion."""
        return self.roles.root

    @cached_property
    def body(self) -> Body:
        left, right = self.roles.sides
        toes = [side.leg.end if side.toe is None else side.toe for side in (left, right)]
        heights_m = self.aligned.positions_m[:, 1]
        return Body(
            self.skeleton,
            hips=self.roles.hips,
            spine=self.roles.spine,
            arms=(left.arm, right.arm),
            legs=(left.leg, right.leg),
            toes=(toes[0], toes[1]),
            ankle_height_m=float(heights_m[[left.leg.end, right.leg.end]].mean()),
            toe_height_m=float(heights_m[toes].mean()),
            floor_m=self.floor_m,
        )

    @cached_property
    def leg_length_m(self) -> float:
        return leg_length_m(self.aligned, self.roles)

    @property
    def chains(self) -> dict[str, tuple[str, str]]:
        """Each chain's first and last bone. Chains of the same name stand for each other on every humanoid."""
        names = self.skeleton.joint_names
        return {chain: (names[start], names[end]) for chain, (start, end) in self.roles.chains.items()}

    @cached_property
    def moving_joints(self) -> list[int]:
        """Those that a transfer turns, parents first. Only the hips also change place; all others stay at rest."""
        return sorted({*self.roles.joints.values(), *(joint for side in self.roles.sides for joint in side.twists)})

    def of_joints(self, skeleton: Skeleton, kept: Ints) -> "Humanoid":
        """The same humanoid on the part of its skeleton that `Clip.of_joints` left, which must hold every role."""
        aligned = Figure(skeleton, self.aligned.local_rotations[kept], self.aligned.local_translations_m[kept])
        return Humanoid(
            self.roles.renumbered({int(joint): place for place, joint in enumerate(kept)}), aligned, self.floor_m
        )

    @property
    def aligned_rotations(self) -> Floats:
        """`[J, 3, 3]`: the aligned pose, relative to each parent."""
        return self.aligned.local_rotations

    @property
    def pose_offsets(self) -> dict[str, Floats]:
        """By bone, the rotation for which `rest @ offset` is the aligned pose, as in an IK Retargeter's retarget pose.

        Bones that rest as they are aligned are left out.
        """
        offsets = rotations.inverse(self.skeleton.rest_rotations) @ self.aligned_rotations
        turned = np.abs(offsets - np.eye(3)).max(axis=(1, 2)) > 1e-6
        return {self.skeleton.joint_names[joint]: offsets[joint] for joint in np.flatnonzero(turned)}

    @property
    def hips_offset_m(self) -> Floats:
        """`[3]`, in the world: from the hips at rest to the hips in the aligned pose."""
        return self.aligned.positions_m[self.roles.hips] - self.skeleton.rest_pose[1][self.roles.hips]


def leg_length_m(figure: Figure, roles: Roles) -> float:
    """Thigh and shin, on average."""
    legs_m = figure.positions_m[[list(side.leg) for side in roles.sides]]
    return float(length(np.diff(legs_m, axis=1)).sum() / 2)
