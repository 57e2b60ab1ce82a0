"""A hierarchy and its poses in Unreal's space: centimetres, +Z up, rotations as matrices."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation


@dataclass(frozen=True, eq=False)
class Bones:
    names: list  # parents first
    parents: list
    translations: np.ndarray  # [B, 3], the reference pose, parent-relative
    rotations: np.ndarray  # [B, 3, 3]
    scales: np.ndarray = None  # [B, 3]

    def __post_init__(self):
        if self.scales is None:
            object.__setattr__(self, "scales", np.ones((len(self.names), 3)))

    @cached_property
    def _index(self):
        return {name.lower(): bone for bone, name in enumerate(self.names)}

    @cached_property
    def xyzw(self):
        return xyzw_of(self.rotations)

    def find(self, name):
        """A bone's index, whatever its case, or None."""
        return self._index.get(str(name).lower())

    def first(self, count):
        return Bones(*(getattr(self, field.name)[:count] for field in fields(self)))

    def between(self, start, end):
        """The bones from `start` down to `end`, or None if they are no chain."""
        first, chain = self.find(start), [self.find(end)]
        if first is None or chain[0] is None:
            return None
        while chain[0] > first:
            chain.insert(0, self.parents[chain[0]])
        return chain if chain[0] == first else None

    def to_component(self, translations, rotations):
        """Parent-relative poses `[..., B, ...]` in component space, with the reference pose's scales."""
        positions, turns, scales = np.array(translations), np.array(rotations), self.scales.copy()
        for bone, parent in enumerate(self.parents[1:], 1):
            above = turns[..., parent, :, :]
            positions[..., bone, :] = positions[..., parent, :] + turned(
                above, scales[parent] * positions[..., bone, :]
            )
            scales[bone] *= scales[parent]
            turns[..., bone, :, :] = above @ turns[..., bone, :, :]
        return positions, turns


def turned(matrices, vectors):
    return (matrices @ vectors[..., None])[..., 0]


def inverted(matrices):
    return np.swapaxes(matrices, -1, -2)


def matrices_of(xyzw):
    return Rotation.from_quat(np.array(xyzw, dtype=float)).as_matrix()


def xyzw_of(matrices):
    return Rotation.from_matrix(np.array(matrices)).as_quat()
