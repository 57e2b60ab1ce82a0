"""A figure of capsules for any skeleton, shared by the preview pictures and the GLB mesh."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from mocara.motion import rotations
from mocara.motion.anatomy import Anatomy, Trunk
from mocara.motion.arrays import Floats, Ints
from mocara.motion.files.tips import tip_offsets_m

MIDDLE, LEFT, RIGHT, VISOR = range(4)
COLOURS_RGB = np.array([(226, 229, 236), (72, 170, 255), (255, 146, 72), (34, 40, 56)])

PERSON_M = 1.75  # Sizes below are for a person this tall.
_MAX_CAPSULES = 160
_NO_SHIFT = np.zeros(3)
_SIDE_NAMES = {
    side: re.compile(rf"(?i:{word}|(?<![a-z]){word[0]}(?![a-z]))|(?<![A-Za-z])(?i:{word[0]})(?=[A-Z][a-z])")
    for side, word in ((LEFT, "left"), (RIGHT, "right"))
}


@dataclass(frozen=True, eq=False)
class Mannequin:
    """C tapered capsules. Each of a capsule's two ends is a ball that is fixed to a joint."""

    joints: Ints  # [C, 2]
    shifts_m: Floats  # [C, 2, 3], from the joint, in its axes
    radii_m: Floats  # [C, 2]
    colours: Ints  # [C], rows of COLOURS_RGB
    stature_m: float
    hips: int
    thighs: tuple[int, int] | None  # left, right

    @classmethod
    def of(cls, anatomy: Anatomy) -> "Mannequin":
        return _Builder(anatomy).build()

    def ends_m(self, global_rotations: Floats, positions_m: Floats) -> Floats:
        """`[..., C, 2, 3]`: the balls' centres in poses `[..., J, 3, 3]` and `[..., J, 3]`."""
        shifts_m = rotations.rotate(global_rotations[..., self.joints, :, :], self.shifts_m)
        return positions_m[..., self.joints, :] + shifts_m


class _Builder:
    def __init__(self, anatomy: Anatomy) -> None:
        self._anatomy = anatomy
        self._skeleton = anatomy.skeleton
        self._rest_rotations, self._rest_m = anatomy.skeleton.rest_pose
        self._tips_m = tip_offsets_m(anatomy.skeleton)
        self._size = (anatomy.stature if anatomy.stature > 1e-4 else PERSON_M) / PERSON_M
        self._capsules: list[tuple[tuple[int, int], Floats, Floats, int]] = []

    def build(self) -> Mannequin:
        anatomy = self._anatomy
        hips, thighs = anatomy.body[0], None
        if anatomy.trunk:
            hips, thighs = anatomy.trunk.hips, self._person(anatomy.trunk)
        else:
            self._add((hips, hips), (0.06, 0.06))
            for joint in sorted(anatomy.body, key=lambda joint: -anatomy.lengths[joint])[:_MAX_CAPSULES]:
                self._bone(joint, self._named_side([joint]), least_m=0.015)
        joints, shifts_m, radii_m, colours = map(np.array, zip(*self._capsules[:_MAX_CAPSULES], strict=True))
        return Mannequin(joints, shifts_m, radii_m, colours, self._size * PERSON_M, hips, thighs)

    def _person(self, trunk: Trunk) -> tuple[int, int]:
        legs, arms = self._limbs(trunk.legs, apart_m=0.1), self._limbs(trunk.arms, apart_m=0.2)
        thighs = legs[0][0], legs[1][0]
        left = rotations.unit(self._rest_m[thighs[0]] - self._rest_m[thighs[1]])
        shoulders_m = (self._rest_m[arms[0][0]] + self._rest_m[arms[1][0]]) / 2
        up = rotations.unit(shoulders_m - self._rest_m[trunk.hips])
        chest = trunk.spine[-1]
        self._torso(trunk.spine, left, up, shoulders_m)
        if trunk.neck:
            self._head(chest, trunk.neck, left, up)
        collar_m = (shoulders_m - self._rest_m[chest]) / self._size
        for side, outwards, leg, arm in zip((LEFT, RIGHT), (left, -left), legs, arms, strict=True):
            # Some spines end far below the shoulders, so the chest is filled in up to them.
            breast_m = collar_m + outwards * 0.062 - up * 0.06
            self._add(
                (chest, chest), (0.092, 0.096), shifts_m=(outwards * 0.045 + up * min(breast_m @ up, 0), breast_m)
            )
            self._add((chest, arm[0]), (0.06, 0.05), shifts_m=(collar_m + up * 0.012, _NO_SHIFT))
            self._add((trunk.hips, leg[0]), (0.088, 0.079), shifts_m=(outwards * 0.04, _NO_SHIFT))
            self._limb(leg, side, least_m=0.034)
            self._limb(arm, side, least_m=0.02)
        return thighs

    def _torso(self, spine: list[int], left: Floats, up: Floats, shoulders_m: Floats) -> None:
        """Two columns side by side, which part towards the shoulders and stay below them."""
        heights = np.cumsum([0, *self._anatomy.lengths[spine[1:]]]) / self._size
        spreads_m = np.interp(heights, (0, 0.14, 0.35), (0.045, 0.03, 0.058))
        radii_m = np.interp(heights, (0, 0.14, 0.35), (0.088, 0.08, 0.092))
        drops_m = np.outer(np.maximum((self._rest_m[spine] - shoulders_m) @ up / self._size + 0.06, 0), up)
        for outwards in (left, -left):
            shifts_m = np.outer(spreads_m, outwards) - drops_m
            for lower, joints in enumerate(pairwise(spine)):
                self._add(joints, radii_m[lower : lower + 2], shifts_m=shifts_m[lower : lower + 2])

    def _head(self, chest: int, neck: list[int], left: Floats, up: Floats) -> None:
        names = self._skeleton.joint_names
        head = next((joint for joint in neck if "head" in names[joint].lower()), neck[:3][-1])
        for joints in pairwise([chest, *neck[: neck.index(head) + 1]]):
            self._add(joints, (0.045, 0.045))
        ahead = np.cross(left, up)
        self._add((head, head), (0.068, 0.088), shifts_m=(up * 0.01 + ahead * 0.03, up * 0.07 + ahead * 0.015))
        eyes_m = up * 0.055 + ahead * 0.082
        self._add((head, head), (0.027, 0.027), VISOR, shifts_m=(eyes_m + left * 0.032, eyes_m - left * 0.032))

    def _limb(self, chain: list[int], side: int, least_m: float) -> None:
        """Its main bones and any fingers. Twist and corrective bones lie inside these."""
        palm = next((joint for joint in chain if len(self._fingers(joint)) >= 3), None)
        for joint in chain[1 : None if palm is None else chain.index(palm) + 1]:
            self._bone(joint, side, least_m)
        if palm is not None:
            for finger in self._fingers(palm):
                for joint in self._anatomy.chain(finger)[:5]:
                    self._bone(joint, side, 0.009, most_m=0.016)

    def _fingers(self, joint: int) -> list[int]:
        anatomy = self._anatomy
        if anatomy.reach[joint] > 0.3 * self._size:
            return []
        return [child for child in anatomy.children[joint] if anatomy.bones[child] >= 2][:6]

    def _bone(self, joint: int, colour: int, least_m: float, most_m: float = 0.078) -> None:
        """The bone that leads to the joint, and its tip. Both thin out towards the end of their chain."""
        anatomy = self._anatomy
        reach = anatomy.reach[joint] + np.array([anatomy.lengths[joint], 0, -anatomy.reach[joint]])
        thick_m, thin_m, tip_m = np.clip(0.074 * (reach / self._size) ** 0.66, least_m, most_m)
        if anatomy.lengths[joint]:
            self._add((self._skeleton.parents[joint], joint), (thick_m, thin_m), colour)
        if self._tips_m[joint].any():
            tip_shift_m = self._rest_rotations[joint] @ self._tips_m[joint] / self._size
            self._add((joint, joint), (thin_m, tip_m), colour, shifts_m=(_NO_SHIFT, tip_shift_m))

    def _add(
        self,
        joints: tuple[int, int],
        radii_m: ArrayLike,
        colour: int = MIDDLE,
        *,
        shifts_m: ArrayLike = (_NO_SHIFT,) * 2,
    ) -> None:
        """`shifts_m` are on the world's axes, in the rest pose."""
        local_m = rotations.rotate(rotations.inverse(self._rest_rotations[list(joints)]), np.array(shifts_m))
        self._capsules.append((joints, local_m * self._size, np.array(radii_m) * self._size, colour))

    def _limbs(self, pair: list[list[int]], apart_m: float) -> list[list[int]]:
        """Left and right, each from its hip or shoulder: the first joint that is well apart from its twin."""
        gaps_m = [np.linalg.norm(self._rest_m[one] - self._rest_m[other]) for one, other in zip(*pair, strict=False)]
        start = int(np.argmax(np.array(gaps_m[:3]) > apart_m * self._size))
        ranks = {LEFT: 0, MIDDLE: 1, RIGHT: 2}  # Without names, the figure is taken to rest facing +Z.
        limbs = [limb[start:] for limb in pair]
        return sorted(limbs, key=lambda limb: (ranks[self._named_side(limb)], -self._rest_m[limb[0], 0]))

    def _named_side(self, joints: list[int]) -> int:
        names = [self._skeleton.joint_names[joint] for joint in joints]
        return next((side for name in names for side, word in _SIDE_NAMES.items() if word.search(name)), MIDDLE)
