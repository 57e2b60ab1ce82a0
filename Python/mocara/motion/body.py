"""The joints of a humanoid that clean-up and metrics need, on any skeleton."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mocara.motion.arrays import Floats
from mocara.motion.skeleton import Skeleton


class Limb(NamedTuple):
    upper: int  # thigh or upper arm
    middle: int  # knee or elbow
    end: int  # ankle or wrist


@dataclass(frozen=True, eq=False)
class Body:
    """Joint indices. Pairs are left, then right. Other bones may lie between the ones named."""

    skeleton: Skeleton
    hips: int
    spine: tuple[int, ...]  # from the hips up
    arms: tuple[Limb, Limb]
    legs: tuple[Limb, Limb]
    toes: tuple[int, int]  # the balls of the feet; the ankles again on a rig that has none
    ankle_height_m: float  # above the floor, standing flat
    toe_height_m: float
    floor_m: float = 0.0  # where the floor is, which in other programs' files is not always 0

    @property
    def contact_joints(self) -> list[int]:
        """In the order of `Clip.foot_contacts`."""
        return [self.legs[0].end, self.toes[0], self.legs[1].end, self.toes[1]]

    @property
    def standing_heights_m(self) -> Floats:
        """`[4]`: the contact joints' heights in the world, standing flat."""
        return self.floor_m + np.tile([self.ankle_height_m, self.toe_height_m], 2)

    @property
    def main_joints(self) -> list[int]:
        """The trunk and limbs, which every humanoid has, so figures taken on them compare between rigs."""
        return sorted(
            {self.hips, *self.spine, *self.toes, *(joint for limb in self.arms + self.legs for joint in limb)}
        )

    @property
    def solid_joints(self) -> list[int]:
        """Those that the floor stops: the main joints, and all that hangs from the chest or an ankle."""
        beyond = self.skeleton.lineage[:, [*self.spine[-1:], *(limb.end for limb in self.arms + self.legs)]].any(axis=1)
        return sorted({*self.main_joints, *np.flatnonzero(beyond).tolist()})

    @cached_property
    def leg_length_m(self) -> float:
        rest_m = self.skeleton.rest_pose[1][list(self.legs[0])]
        return float(np.linalg.norm(np.diff(rest_m, axis=0), axis=-1).sum())


def soma_body(skeleton: Skeleton) -> Body:
    """For SOMA30 or SOMA77."""

    def limb(side: str, *names: str) -> Limb:
        return Limb(*skeleton.indices(side + name for name in names))

    return Body(
        skeleton,
        hips=skeleton.index("Hips"),
        spine=tuple(skeleton.indices(("Spine1", "Spine2", "Chest"))),
        arms=(limb("Left", "Arm", "ForeArm", "Hand"), limb("Right", "Arm", "ForeArm", "Hand")),
        legs=(limb("Left", "Leg", "Shin", "Foot"), limb("Right", "Leg", "Shin", "Foot")),
        toes=(skeleton.index("LeftToeBase"), skeleton.index("RightToeBase")),
        ankle_height_m=0.0706,
        toe_height_m=0.02,
    )
