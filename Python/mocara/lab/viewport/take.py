"""A clip as the viewport shows it: posed one frame at a time, with its path and its planted feet."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mocara.lab.viewport.shape import Shape, shape_of
from mocara.motion.arrays import Bools, Floats
from mocara.motion.clip import Clip
from mocara.motion.contacts import contacts_of
from mocara.motion.smoothing import low_pass
from mocara.motion.soma import facing_rad
from mocara.retarget.character import Humanoid

LocalPose = tuple[Floats, Floats]  # parent-relative rotations [J, 3, 3] and translations in metres [J, 3]

_IDENTITY = np.eye(4)
_FOLLOW_HZ = 0.5
_STANDING_HIPS = 0.65  # in statures. The camera rises only with hips that stay above this.


class Posed(NamedTuple):
    """In the world. Joints that are not drawn are left at zero."""

    rotations: Floats  # [J, 3, 3]
    positions_m: Floats  # [J, 3]
    ends_m: Floats  # [C, 2, 3], of the shape's capsules


@dataclass(frozen=True, eq=False)
class Take:
    clip: Clip
    humanoid: Humanoid | None = None  # of the clip's skeleton. Without it the figure is plainer and has no contacts.
    label: str = ""

    @classmethod
    def standing(cls, humanoid: Humanoid) -> "Take":
        pose = humanoid.aligned
        return cls(Clip(pose.skeleton, 30, pose.local_rotations[None], pose.local_translations_m[None]), humanoid)

    @cached_property
    def shape(self) -> Shape:
        return shape_of(self.humanoid.skeleton if self.humanoid else self.clip.skeleton, self.humanoid)

    @property
    def stature_m(self) -> float:
        return self.shape.mannequin.stature_m

    @cached_property
    def hips_m(self) -> Floats:
        """`[T, 3]`."""
        return self.clip.positions_of_m([self.shape.mannequin.hips])[:, 0]

    @cached_property
    def followed_m(self) -> Floats:
        """`[T, 3]`: the point under the figure that a camera follows, without the sway of its steps."""
        path_m = low_pass(self.hips_m, self.clip.fps, _FOLLOW_HZ)
        path_m[:, 1] = np.maximum(path_m[:, 1] - _STANDING_HIPS * self.stature_m, 0)
        return path_m

    @cached_property
    def contacts(self) -> Bools | None:
        return contacts_of(self.clip, self.humanoid.body) if self.humanoid else None

    def held(self, frame: int) -> int:
        return min(max(frame, 0), len(self.clip) - 1)

    def heading_rad(self, posed: Posed) -> float:
        """Which way the hips face, as a turn from +Z towards +X."""
        thighs = [limb.upper for limb in self.humanoid.body.legs] if self.humanoid else self.shape.mannequin.thighs
        if not thighs:
            return 0.0
        return float(facing_rad(posed.positions_m[thighs[1]] - posed.positions_m[thighs[0]]))


class Poser:
    """Poses only the joints that are drawn, which on a MetaHuman are a fifth of them all."""

    def __init__(self, take: Take, also: Iterable[int] = ()) -> None:
        self._take, clip = take, take.clip
        first = Clip(clip.skeleton, clip.fps, clip.local_rotations[:1], clip.local_translations_m[:1])
        feet = take.humanoid.body.main_joints if take.humanoid else []
        part, self._kept = first.of_joints({*take.shape.mannequin.joints.ravel().tolist(), *feet, *also})
        # Each joint's parent, then its 2nd, 4th, 8th ancestor and so on. Above a root is one more, which is the world.
        above = np.array([*part.skeleton.parents, -1])
        self._ancestors = []
        while (above >= 0).any():
            self._ancestors.append(above)
            above = above[above]

    def at(self, frame: int, pose: LocalPose | None = None) -> Posed:
        clip, kept, frame = self._take.clip, self._kept, self._take.held(frame)
        turns, moves_m = pose or (clip.local_rotations[frame], clip.local_translations_m[frame])
        transforms = np.zeros((len(kept) + 1, 4, 4))
        transforms[:-1, :3, :3], transforms[:-1, :3, 3] = turns[kept], moves_m[kept]
        transforms[:, 3, 3], transforms[-1] = 1, _IDENTITY
        for above in self._ancestors:  # For one pose, a few products of all joints beat a product for each joint.
            transforms = transforms[above] @ transforms
        rotations, positions_m = np.zeros(turns.shape), np.zeros(moves_m.shape)
        rotations[kept], positions_m[kept] = transforms[:-1, :3, :3], transforms[:-1, :3, 3]
        return Posed(rotations, positions_m, self._take.shape.mannequin.ends_m(rotations, positions_m))
