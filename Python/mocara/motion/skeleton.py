"""A joint hierarchy with its rest pose, and forward kinematics."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mocara.motion import rotations
from mocara.motion.arrays import Bools, Floats, Ints
from mocara.runtime.errors import InputError

_TRANSFORMS_AT_ONCE = 2048  # more would not stay in the cache


@dataclass(frozen=True, eq=False)
class Skeleton:
    """Joint 0 is a root (parent -1), and parents come before their children."""

    joint_names: tuple[str, ...]
    parents: tuple[int, ...]
    rest_offsets_m: Floats  # [J, 3], in the parent's axes
    rest_rotations: Floats  # [J, 3, 3], relative to the parent

    def __post_init__(self) -> None:
        count = len(self.joint_names)
        if (len(self.parents), self.rest_offsets_m.shape, self.rest_rotations.shape) != (
            count,
            (count, 3),
            (count, 3, 3),
        ):
            raise ValueError(f"a skeleton of {count} joints needs one parent, offset and rotation for each")
        if not count or not all(-1 <= parent < joint for joint, parent in enumerate(self.parents)):
            raise ValueError("a skeleton starts with a root and lists parents before their children")

    @classmethod
    def from_offsets(cls, joint_names: Iterable[str], parents: Iterable[int], rest_offsets_m: Floats) -> "Skeleton":
        """A skeleton whose joints all have the world's axes at rest, as in SOMA and BVH."""
        identities = np.tile(np.eye(3), (len(rest_offsets_m), 1, 1))
        return cls(tuple(joint_names), tuple(parents), rest_offsets_m, identities)

    def __len__(self) -> int:
        return len(self.joint_names)

    def index(self, joint_name: str) -> int:
        if joint_name not in self.joint_names:
            raise InputError(f"There is no joint '{joint_name}'. The joints are: {', '.join(self.joint_names)}.")
        return self.joint_names.index(joint_name)

    def indices(self, joint_names: Iterable[str]) -> list[int]:
        return [self.index(name) for name in joint_names]

    @cached_property
    def rest_pose(self) -> tuple[Floats, Floats]:
        """Global rotations `[J, 3, 3]` and positions in metres `[J, 3]` at rest."""
        return self.forward_kinematics(self.rest_rotations, self.rest_offsets_m)

    @cached_property
    def lineage(self) -> Bools:
        """`[J, J]`: whether the column's joint is the row's own, or one of those that it hangs from."""
        lineage = np.eye(len(self), dtype=bool)
        for joint, parent in enumerate(self.parents):
            if parent >= 0:
                lineage[joint] |= lineage[parent]
        return lineage

    def part(self, joints: Iterable[int]) -> tuple["Skeleton", Ints]:
        """Only these joints and all that they hang from; and their indices in this skeleton."""
        if (wanted := frozenset(joints)) not in self._parts:
            kept = np.flatnonzero(self.lineage[list(wanted)].any(axis=0))
            parents = np.array(self.parents)[kept]
            part = Skeleton(
                tuple(self.joint_names[joint] for joint in kept),
                tuple(np.where(parents < 0, -1, np.searchsorted(kept, parents)).tolist()),
                self.rest_offsets_m[kept],
                self.rest_rotations[kept],
            )
            self._parts[wanted] = part, kept
        return self._parts[wanted]

    def forward_kinematics(self, local_rotations: Floats, local_translations_m: Floats) -> tuple[Floats, Floats]:
        """Global rotations `[..., J, 3, 3]` and positions `[..., J, 3]` from whole parent-relative transforms."""
        shape = local_rotations.shape[:-1]
        posed = self.global_transforms(local_rotations, np.broadcast_to(local_translations_m, shape))
        posed = posed.transpose(3, 0, 1, 2)
        return posed[..., :3].copy().reshape(*shape, 3), posed[..., 3].copy().reshape(shape)

    def global_transforms(self, local_rotations: Floats, local_translations_m: Floats) -> Floats:
        """`[J, 3, 4, N]`. With the poses on the last axis each product runs along them, which is much the fastest."""
        joints = len(self)
        transforms = np.empty((joints, 3, 4, local_translations_m.size // (3 * joints)))
        transforms[:, :, :3] = local_rotations.reshape(-1, joints, 3, 3).transpose(1, 2, 3, 0)
        transforms[:, :, 3] = local_translations_m.reshape(-1, joints, 3).transpose(1, 2, 0)
        at_once = max(_TRANSFORMS_AT_ONCE // max(transforms.shape[-1], 1), 1)
        for all_children, all_parents in self._generations:
            for first in range(0, len(all_children), at_once):
                children, above = all_children[first : first + at_once], all_parents[first : first + at_once]
                parents = transforms[above]
                posed = np.einsum("aijn,ajkn->aikn", parents[:, :, :3], transforms[children])
                posed[:, :, 3] += parents[:, :, 3]
                transforms[children] = posed
        return transforms

    def to_local_rotations(self, global_rotations: Floats) -> Floats:
        """Parent-relative rotations `[..., J, 3, 3]` from global ones."""
        parents = np.array(self.parents)
        above = global_rotations.take(parents, axis=-3)
        above[..., parents < 0, :, :] = np.eye(3)
        return rotations.compose(rotations.inverse(above), global_rotations)

    @cached_property
    def _generations(self) -> list[tuple[Ints, Ints]]:
        """From the roots' children down: the joints that are equally deep, and their parents."""
        depths, parents = self.lineage.sum(axis=1), np.array(self.parents)
        return [(np.flatnonzero(depths == depth), parents[depths == depth]) for depth in range(2, depths.max() + 1)]

    @cached_property
    def _parts(self) -> dict[frozenset[int], tuple["Skeleton", Ints]]:
        return {}
