"""A figure of capsules for any skeleton, shared by the preview pictures and the GLB mesh."""

import re
from dataclasses import dataclass

import numpy as np

from mocara.motion import rotations
from mocara.motion.anatomy import Anatomy, Trunk
from mocara.motion.arrays import Floats, Ints
from mocara.motion.tips import tip_offsets_m

MIDDLE, LEFT, RIGHT, VISOR = range(4)
COLOURS_RGB = np.array([(226, 229, 236), (72, 170, 255), (255, 146, 72), (34, 40, 56)])

_PERSON_M = 1.75  # Sizes below are for a person this tall.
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
        self._size = (anatomy.stature if anatomy.stature > 1e-4 else _PERSON_M) / _PERSON_M
        self._capsules: list[tuple[tuple[int, int], tuple[Floats, Floats], tuple[float, float], int]] = []

    def build(self) -> Mannequin:
        anatomy = self._anatomy
        hips, thighs = anatomy.body[0], None
        if anatomy.trunk:
            hips, thighs = anatomy.trunk.hips, self._person(anatomy.trunk)
        else:
            self._ball(hips, 0.06, MIDDLE)
            for joint in sorted(anatomy.body, key=lambda joint: -anatomy.lengths[joint])[:_MAX_CAPSULES]:
                self._bone(joint, self._named_side([joint]), least_m=0.015)
        joints, shifts_m, radii_m, colours = map(np.array, zip(*self._capsules[:_MAX_CAPSULES], strict=True))
        return Mannequin(joints, shifts_m, radii_m * self._size, colours, self._size * _PERSON_M, hips, thighs)

    def _person(self, trunk: Trunk) -> tuple[int, int]:
        legs, arms = self._left_first(trunk.legs), self._left_first(trunk.arms)
        left_thigh, right_thigh = (self._first_long_bone(leg) for leg in legs)
        left = rotations.unit(self._rest_m[left_thigh] - self._rest_m[right_thigh])
        self._torso(trunk.spine, left)
        self._capsules.append(((left_thigh, right_thigh), (_NO_SHIFT, _NO_SHIFT), (0.08, 0.08), MIDDLE))
        if trunk.neck:
            self._head(trunk, left)
        for side, leg, arm in zip((LEFT, RIGHT), legs, arms, strict=True):
            self._limb(leg, side, least_m=0.034)
            self._limb(arm, side, least_m=0.02)
        return left_thigh, right_thigh

    def _torso(self, spine: list[int], left: Floats) -> None:
        """Two columns side by side, which part towards the shoulders."""
        heights = np.cumsum([0, *self._anatomy.lengths[spine[1:]]]) / self._size
        spreads_m = np.interp(heights, (0, 0.14, 0.35), (0.045, 0.03, 0.058))
        radii_m = np.interp(heights, (0, 0.14, 0.35), (0.088, 0.08, 0.092))
        for lower in range(len(spine) - 1):
            joints = spine[lower], spine[lower + 1]
            for across in (left, -left):
                shifts_m = [self._shift(joint, across * spreads_m[lower + end]) for end, joint in enumerate(joints)]
                self._capsules.append((joints, (shifts_m[0], shifts_m[1]), tuple(radii_m[lower : lower + 2]), MIDDLE))

    def _head(self, trunk: Trunk, left: Floats) -> None:
        names, chest = self._skeleton.joint_names, trunk.spine[-1]
        head = next((joint for joint in trunk.neck if "head" in names[joint].lower()), trunk.neck[:3][-1])
        up = rotations.unit(self._rest_m[head] - self._rest_m[trunk.hips])
        neck = [chest, *trunk.neck[: trunk.neck.index(head) + 1]]
        for joints in zip(neck, neck[1:], strict=False):
            self._capsules.append((joints, (_NO_SHIFT, _NO_SHIFT), (0.043, 0.043), MIDDLE))
        # Some spines end far below the shoulders, so the chest is filled in up to them.
        shoulders = [self._first_long_bone(arm) for arm in trunk.arms]
        for shoulder in shoulders:
            out_m = (self._rest_m[shoulder] - self._rest_m[chest]) / self._size
            wide_m = left * (out_m @ left)
            ends = self._shift(chest, wide_m * 0.22), self._shift(chest, out_m - wide_m * 0.58 - up * 0.055)
            self._capsules.append(((chest, chest), ends, (0.086, 0.092), MIDDLE))

        ahead = np.cross(left, up)
        skull = self._shift(head, up * 0.015 + ahead * 0.025), self._shift(head, up * 0.075 + ahead * 0.01)
        self._capsules.append(((head, head), skull, (0.068, 0.088), MIDDLE))
        eyes_m = up * 0.062 + ahead * 0.074
        visor = self._shift(head, eyes_m + left * 0.032), self._shift(head, eyes_m - left * 0.032)
        self._capsules.append(((head, head), visor, (0.027, 0.027), VISOR))

    def _limb(self, chain: list[int], side: int, least_m: float) -> None:
        """Its main bones and any fingers. Twist and corrective bones lie inside these."""
        anatomy, parents = self._anatomy, self._skeleton.parents
        start = self._first_long_bone(chain)
        self._capsules.append(((parents[start], start), (_NO_SHIFT, _NO_SHIFT), (0.05, 0.05), MIDDLE))
        chain = chain[chain.index(start) :]
        palm = next((joint for joint in chain if len(self._fingers(joint)) >= 3), None)
        for joint in chain[1 : None if palm is None else chain.index(palm) + 1]:
            self._bone(joint, side, least_m)
        if palm is not None:
            for finger in self._fingers(palm):
                for joint in anatomy.chain(finger):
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
            joints = self._skeleton.parents[joint], joint
            self._capsules.append((joints, (_NO_SHIFT, _NO_SHIFT), (thick_m, thin_m), colour))
        if self._tips_m[joint].any():
            self._capsules.append(((joint, joint), (_NO_SHIFT, self._tips_m[joint]), (thin_m, tip_m), colour))

    def _ball(self, joint: int, radius_m: float, colour: int) -> None:
        self._capsules.append(((joint, joint), (_NO_SHIFT, _NO_SHIFT), (radius_m, radius_m), colour))

    def _shift(self, joint: int, rest_world_m: Floats) -> Floats:
        return rest_world_m @ self._rest_rotations[joint] * self._size

    def _first_long_bone(self, limb: list[int]) -> int:
        """The hip or shoulder joint: the limb may start with a clavicle or a part of the pelvis."""
        lengths = self._anatomy.lengths[limb[1:]]
        return limb[int(np.argmax(lengths >= 0.75 * lengths.max()))]

    def _left_first(self, pair: list[list[int]]) -> list[list[int]]:
        """By name, or else as on a figure that rests facing +Z."""
        ranks = {LEFT: 0, MIDDLE: 1, RIGHT: 2}
        return sorted(
            pair, key=lambda limb: (ranks[self._named_side(limb)], -self._rest_m[self._first_long_bone(limb), 0])
        )

    def _named_side(self, joints: list[int]) -> int:
        names = [self._skeleton.joint_names[joint] for joint in joints]
        return next((side for name in names for side, word in _SIDE_NAMES.items() if word.search(name)), MIDDLE)
