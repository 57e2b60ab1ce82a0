"""A skeleton in one pose, with the measures of its tree that recognising and aligning it need."""

from functools import cached_property

import numpy as np

from mocara.motion import rotations
from mocara.motion.arrays import Floats, Ints
from mocara.motion.files.tips import tip_offsets_m
from mocara.motion.rotations import length
from mocara.motion.skeleton import Skeleton


def dot(first: Floats, second: Floats) -> Floats:
    return np.einsum("...i,...i->...", first, second)


def angle_deg(first: Floats, second: Floats) -> Floats:
    """Between vectors `[..., 3]`. A zero vector is square to every other."""
    return np.degrees(np.arccos(np.clip(dot(rotations.unit(first), rotations.unit(second)), -1, 1)))


class Figure:
    def __init__(self, skeleton: Skeleton, local_rotations: Floats, local_translations_m: Floats) -> None:
        self.skeleton, self.local_rotations, self.local_translations_m = skeleton, local_rotations, local_translations_m
        self.rotations, self.positions_m = skeleton.forward_kinematics(local_rotations, local_translations_m)
        self.tips_m = self.positions_m + rotations.rotate(self.rotations, tip_offsets_m(skeleton))
        self.bone_m = length(local_translations_m)  # of the bone that leads to each joint

    @classmethod
    def at_rest(cls, skeleton: Skeleton) -> "Figure":
        return cls(skeleton, skeleton.rest_rotations, skeleton.rest_offsets_m)

    @cached_property
    def children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in self.skeleton.parents]
        for joint, parent in enumerate(self.skeleton.parents):
            if parent >= 0:
                children[parent].append(joint)
        return children

    @cached_property
    def depth_m(self) -> Floats:
        """`[J]`: the length of the bones from the root to each joint."""
        return self.skeleton.lineage @ self.bone_m

    @cached_property
    def farthest(self) -> Ints:
        """`[J]`: the joint at the end of the longest run of bones from each joint."""
        ends_m = self.depth_m + length(self.tips_m - self.positions_m)
        return np.where(self.skeleton.lineage, ends_m[:, None], -1).argmax(axis=0)

    @cached_property
    def reach_m(self) -> Floats:
        """`[J]`: the length of that run, with its tip."""
        return (self.depth_m + length(self.tips_m - self.positions_m))[self.farthest] - self.depth_m

    def span_m(self, start: int, end: int) -> Floats:
        return self.positions_m[end] - self.positions_m[start]

    def beyond(self, joint: int) -> list[int]:
        """All that hangs from the joint, parents first."""
        return np.flatnonzero(self.skeleton.lineage[:, joint]).tolist()[1:]

    def path(self, start: int, end: int) -> list[int]:
        """The joints after `start`, down to and with `end`."""
        lineage = self.skeleton.lineage
        return np.flatnonzero(lineage[end] & ~lineage[start]).tolist()

    def fork(self, first: Ints | int, second: Ints | int) -> Ints:
        """The last joint that both hang from, or -1."""
        shared = self.skeleton.lineage[first] & self.skeleton.lineage[second]
        return np.where(shared.any(axis=-1), len(self.skeleton) - 1 - shared[..., ::-1].argmax(axis=-1), -1)
