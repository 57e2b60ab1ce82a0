"""Motion on a skeleton."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from mocara.motion import rotations
from mocara.motion.arrays import Bools, Floats, Ints
from mocara.motion.skeleton import Skeleton

_ROTATIONS_AT_ONCE = 4096  # SciPy holds the GIL, and one long call would stall the editor from a background thread


@dataclass(frozen=True, eq=False)
class Clip:
    """Whole parent-relative transforms for each frame. Metres, right-handed, +Y up, floor at y = 0.

    Edits return a new clip (`dataclasses.replace`); the arrays are never written to.
    """

    skeleton: Skeleton
    fps: float
    local_rotations: Floats  # [T, J, 3, 3]
    local_translations_m: Floats  # [T, J, 3]; a root's is its world position
    foot_contacts: Bools | None = None  # [T, 4]: left ankle, left toe, right ankle, right toe
    smooth_root_m: Floats | None = None  # [T, 3]: the hips' path without their sway
    heading_cos_sin: Floats | None = None  # [T, 2], as the model gave it, so not of unit length
    removed_travel_m: Floats | None = None  # [T, 3]: what was taken out to make the clip play in place

    def __post_init__(self) -> None:
        frames, joints = len(self.local_rotations), len(self.skeleton)
        for name, shape in {
            "local_rotations": (frames, joints, 3, 3),
            "local_translations_m": (frames, joints, 3),
            "foot_contacts": (frames, 4),
            "smooth_root_m": (frames, 3),
            "heading_cos_sin": (frames, 2),
            "removed_travel_m": (frames, 3),
        }.items():
            array = getattr(self, name)
            if array is not None and array.shape != shape:
                raise ValueError(f"{name} has shape {array.shape}, not {shape}")
        if not frames or not self.fps > 0:
            raise ValueError("a clip needs at least one frame and a positive frame rate")

    @classmethod
    def rigid(cls, skeleton: Skeleton, fps: float, local_rotations: Floats, root_positions_m: Floats) -> "Clip":
        """A clip in which only joint 0 translates, so every bone keeps its rest length."""
        translations_m = np.tile(skeleton.rest_offsets_m, (len(root_positions_m), 1, 1))
        translations_m[:, 0] = root_positions_m
        return cls(skeleton, fps, local_rotations, translations_m)

    def __len__(self) -> int:
        return len(self.local_rotations)

    @property
    def root_positions_m(self) -> Floats:
        """`[T, 3]`: where joint 0 is."""
        return self.local_translations_m[:, 0]

    @cached_property
    def global_rotations(self) -> Floats:
        """`[T, J, 3, 3]`."""
        return self._transforms[:, :, :3].transpose(3, 0, 1, 2).copy()

    @cached_property
    def positions_m(self) -> Floats:
        """`[T, J, 3]`, in the world."""
        return self._transforms[:, :, 3].transpose(2, 0, 1).copy()

    def with_tracks(self, **tracks: Any) -> "Clip":
        """With other optional tracks. Unlike `replace`, it does not have to be posed again."""
        clip = replace(
            self, local_rotations=self.local_rotations, local_translations_m=self.local_translations_m, **tracks
        )
        vars(clip).update(vars(self) | vars(clip))
        return clip

    def poses_at(self, frames: Floats | Ints) -> "Clip":
        """The poses at these frames, which may lie between keys, as a player interpolates them."""
        before = np.minimum(np.floor(frames).astype(int), len(self) - 1)
        local_rotations, translations_m = self.local_rotations[before], self.local_translations_m[before]
        between = np.flatnonzero(frames > before)
        step = max(_ROTATIONS_AT_ONCE // len(self.skeleton), 1)
        for first in range(0, len(between), step):
            rows = between[first : first + step]
            after, share = np.minimum(before[rows] + 1, len(self) - 1), frames[rows] - before[rows]
            start, end = local_rotations[rows], self.local_rotations[after]
            row, joint = np.nonzero((start != end).any(axis=(2, 3)))  # most of a large rig holds still
            local_rotations[rows[row], joint] = rotations.slerp(start[row, joint], end[row, joint], share[row])
            translations_m[rows] += share[:, None, None] * (self.local_translations_m[after] - translations_m[rows])
        return Clip(self.skeleton, self.fps, local_rotations, translations_m)

    def of_joints(self, joints: Iterable[int]) -> tuple["Clip", Ints]:
        """Only these joints and all that they hang from, which is quicker to pose; and their indices in this clip."""
        skeleton, kept = self.skeleton.part(joints)
        part = Clip(skeleton, self.fps, self.local_rotations.take(kept, 1), self.local_translations_m.take(kept, 1))
        if self._is_posed:
            vars(part)["_transforms"] = self._transforms[kept]
        return part, kept

    def positions_of_m(self, joints: Sequence[int]) -> Floats:
        """`[T, len(joints), 3]`, without posing the rest of a large skeleton."""
        if self._is_posed:
            return self.positions_m[:, list(joints)]
        part, kept = self.of_joints(joints)
        return part.positions_m[:, np.searchsorted(kept, joints)]

    @property
    def _is_posed(self) -> bool:
        return "_transforms" in vars(self)

    @cached_property
    def _transforms(self) -> Floats:
        return self.skeleton.global_transforms(self.local_rotations, self.local_translations_m)
