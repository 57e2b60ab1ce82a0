"""A rough reading of any skeleton as a body, from its hierarchy and bone lengths. Enough to size and draw it."""

from dataclasses import dataclass

import numpy as np

from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip
from mocara.motion.files.tips import tip_offsets_m
from mocara.motion.skeleton import Skeleton

_STATURE_PER_SPAN = 0.69  # A person's height over the length of the bones from a toe to a fingertip.
_LIMB_BONES = 3
_SAMPLED_FRAMES = 48


def sampled_frames(clip: Clip) -> slice:
    """A few dozen frames from all through the clip."""
    return slice(None, None, -(-len(clip) // _SAMPLED_FRAMES))


@dataclass(frozen=True)
class Trunk:
    """The parts of a figure that has legs and arms."""

    hips: int
    spine: list[int]  # from the hips to the joint that carries the arms
    legs: list[list[int]]  # two chains, each to its last joint
    arms: list[list[int]]
    neck: list[int]  # from above the spine to the end of the head; may be empty


class Anatomy:
    """Lengths are in the skeleton's own unit, so this also serves to find that unit."""

    def __init__(self, skeleton: Skeleton, local_translations: Floats | None = None) -> None:
        """`local_translations`, `[T, J, 3]`, are some frames of motion. They show which bones are not rigid."""
        self.skeleton = skeleton
        self.children: list[list[int]] = [[] for _ in skeleton.parents]
        for joint, parent in enumerate(skeleton.parents):
            if parent >= 0:
                self.children[parent].append(joint)

        translations = skeleton.rest_offsets_m[None] if local_translations is None else local_translations
        lengths = np.linalg.norm(translations, axis=-1)
        self.lengths = np.median(lengths, axis=0)  # of the bone that leads to each joint
        self._loose = (np.array(skeleton.parents) < 0) | (np.ptp(lengths, axis=0) > 0.5 * self.lengths + 1e-9)
        self.lengths[self._loose] = 0

        self.reach = np.linalg.norm(tip_offsets_m(skeleton), axis=-1)  # of the longest chain beyond each joint
        shortest = 0.005 * self.lengths.max()
        self.bones = (self.lengths > shortest).astype(int) + (self.reach > shortest)  # in a chain, its own included
        self._joints = np.ones(len(skeleton), dtype=int)  # at and beyond each joint
        for joint in reversed(range(len(skeleton))):
            if children := self.children[joint]:
                self.reach[joint] = (self.lengths[children] + self.reach[children]).max()
                self.bones[joint] += self.bones[children].max()
                self._joints[joint] += self._joints[children].sum()

        roots = [joint for joint, parent in enumerate(skeleton.parents) if parent < 0]
        backbone = [max(roots, key=self._joints.__getitem__)]
        while children := self.children[backbone[-1]]:
            backbone.append(max(children, key=self._joints.__getitem__))
        forks = [joint for joint in backbone if len(self._limbs(joint)) > 1]
        self.trunk = next(filter(None, map(self._trunk, forks)), None)
        hips = self.trunk.hips if self.trunk else next(iter(forks), None)
        # The joints of the body, without a root on the floor or the IK targets that hang from it.
        self.body = list(range(len(skeleton))) if hips is None else self.beyond(self._top_of_body(hips))

    @classmethod
    def of_clip(cls, clip: Clip) -> "Anatomy":
        return cls(clip.skeleton, clip.local_translations_m[sampled_frames(clip)])

    @property
    def stature(self) -> float:
        """About how tall the figure stands, whatever its pose. Zero if it has no bones."""
        spans = [self.reach[joint] for joint in self.body]
        spans += [sum(map(self._extent, self._longest(self.children[joint])[:2])) for joint in self.body]
        return _STATURE_PER_SPAN * float(max(spans))

    def uprightness(self, positions: Floats) -> Floats:
        """`[..., 3]`: from the feet to the chest, over the bones between them. About 0.85 long when standing."""
        if self.trunk is None:
            return np.zeros((*positions.shape[:-2], 3))
        spine, legs = self.trunk.spine, self.trunk.legs
        feet = positions[..., [leg[-1] for leg in legs], :].mean(axis=-2)
        return (positions[..., spine[-1], :] - feet) / max(self.lengths[spine[1:] + legs[0]].sum(), 1e-12)

    def stands(self, positions: Floats, up: Floats) -> bool:
        """Whether a pose `[J, 3]` has its legs straight down and its back straight up."""
        if self.trunk is None:
            return False
        back = positions[(self.trunk.neck or self.trunk.spine)[-1]] - positions[self.trunk.hips]
        return bool(self.uprightness(positions) @ up > 0.7 and back @ up > 0.85 * np.linalg.norm(back))

    def beyond(self, joint: int) -> list[int]:
        """The joint and all that hangs from it, depth first."""
        found, waiting = [], [joint]
        while waiting:
            found.append(waiting.pop())
            waiting += reversed(self.children[found[-1]])
        return found

    def chain(self, joint: int) -> list[int]:
        """The longest run of bones from the joint on."""
        joints = [joint]
        while children := self.children[joints[-1]]:
            joints.append(max(children, key=self._extent))
        return joints

    def _extent(self, joint: int) -> float:
        return float(self.lengths[joint] + self.reach[joint])

    def _longest(self, joints: list[int]) -> list[int]:
        return sorted(joints, key=self._extent, reverse=True)

    def _limbs(self, joint: int) -> list[int]:
        """The children that start a limb or a spine, longest first."""
        limbs = self._longest([child for child in self.children[joint] if self.bones[child] >= _LIMB_BONES])
        return [limb for limb in limbs if self._extent(limb) > 0.45 * self._extent(limbs[0])]

    def _fork_from(self, joint: int) -> int | None:
        """The first joint from here on at which limbs part."""
        while len(limbs := self._limbs(joint)) == 1:
            joint = limbs[0]
        return joint if limbs else None

    def _top_of_body(self, hips: int) -> int:
        top = hips
        while not self._loose[top] and self.lengths[top] < 0.25 * self.reach[hips]:
            top = self.skeleton.parents[top]
        return top

    def _trunk(self, hips: int) -> Trunk | None:
        legs = self._limbs(hips)
        back = max(legs, key=lambda limb: self._joints[limb])
        legs.remove(back)
        if len(legs) == 1 and (pelvis := self._fork_from(legs[0])) is not None:
            legs = self._limbs(pelvis)
        chest = self._fork_from(back)
        if chest is None or len(legs) < 2:
            return None
        spine = [chest]
        while spine[0] != hips:
            spine.insert(0, self.skeleton.parents[spine[0]])
        arms = self._limbs(chest)[:2]
        necks = [child for child in self._longest(self.children[chest]) if child not in arms]
        return Trunk(
            hips,
            spine,
            [self.chain(leg) for leg in legs[:2]],
            [self.chain(arm) for arm in arms],
            self.chain(max(necks, key=self.bones.__getitem__)) if necks else [],
        )
