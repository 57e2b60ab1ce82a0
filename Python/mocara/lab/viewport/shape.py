"""The mannequin, cut into the pieces that the viewport sorts and shades. With roles, it gets shaped limbs and feet."""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mocara.motion import rotations
from mocara.motion.anatomy import Anatomy, Trunk
from mocara.motion.arrays import Bools, Floats, Ints
from mocara.motion.body import Limb
from mocara.motion.pictures.mannequin import LEFT, MIDDLE, PERSON_M, RIGHT, VISOR, Mannequin
from mocara.motion.rotations import length
from mocara.motion.skeleton import Skeleton
from mocara.retarget.character import Humanoid
from mocara.retarget.figure import Figure
from mocara.retarget.roles import Roles, Side

# For each of a limb's two bones: shares of its length, and a person's radius there in metres.
_ARM = ((0, 0.053), (0.3, 0.047), (0.75, 0.04), (1, 0.035)), ((0, 0.035), (0.27, 0.039), (0.8, 0.026), (1, 0.023))
_LEG = ((0, 0.08), (0.25, 0.079), (0.78, 0.059), (1, 0.05)), ((0, 0.05), (0.28, 0.055), (0.78, 0.035), (1, 0.032))
_FINGER_RADII_M = 0.022, 0.0125, 0.0102, 0.0085
_VISOR_RAD = np.radians([-56, -28, 0, 28, 56])
_TRUNK, _SHOULDERS, _FINGERS = "trunk", "shoulders", "fingers"


@dataclass(frozen=True, eq=False)
class Shape:
    """Capsules in the order of their pieces. A piece is drawn as one, and takes its shading from a tile."""

    mannequin: Mannequin
    bones: Ints  # [C], the joint that turns each capsule
    runs_on: Bools  # [C, 2]: whether an end leads straight into another capsule, so that it is not shaded as a ball
    piece_starts: Ints  # [P], the first capsule of each
    piece_counts: Ints  # [P]
    piece_balls: Ints  # [P, most]: each piece's ends among all [C * 2], with the last repeated to fill the row
    open_pieces: Bools  # [P]: drawn as its capsules, and not as the convex outline around them
    piece_tiles: Ints  # [P], never falling
    tile_starts: Ints  # [L]
    tile_counts: Ints  # [L]
    melts: Bools  # [L, C]: a tile's own capsules and those that touch them, so that no seam shows between pieces


class _Capsule(NamedTuple):
    tile: str
    piece: str
    joints: tuple[int, int]
    ends_m: Floats  # [2, 3], in the pose that the shape is built in
    radii_m: Floats
    colour: int


@lru_cache(maxsize=8)
def shape_of(skeleton: Skeleton, humanoid: Humanoid | None) -> Shape:
    return _Builder(skeleton, humanoid).build()


class _Builder:
    def __init__(self, skeleton: Skeleton, humanoid: Humanoid | None) -> None:
        self._humanoid, self._anatomy = humanoid, Anatomy(skeleton)
        self._figure = humanoid.aligned if humanoid else Figure.at_rest(skeleton)
        if humanoid:
            self._anatomy.trunk = self._trunk(humanoid)
        self._plain = Mannequin.of(self._anatomy)
        self._size = self._plain.stature_m / PERSON_M
        self._capsules: list[_Capsule] = []

    def build(self) -> Shape:
        self._take_over()
        if self._humanoid:
            for colour, side in zip((LEFT, RIGHT), self._humanoid.roles.sides, strict=True):
                self._shoulder(self._humanoid.roles, side)
                self._limb(side.arm, _ARM, colour)
                self._limb(side.leg, _LEG, colour)
                self._hand(side, colour)
                self._foot(side, colour)
        ordered = sorted(self._capsules, key=lambda capsule: capsule[:2])
        tiles, pieces, joints, ends_m, radii_m, colours = map(np.array, zip(*ordered, strict=True))
        figure = self._figure
        shifts_m = rotations.rotate(rotations.inverse(figure.rotations[joints]), ends_m - figure.positions_m[joints])
        _, tile_starts, tile_of = np.unique(tiles, return_index=True, return_inverse=True)
        piece_starts = np.flatnonzero(np.r_[True, (tiles[1:] != tiles[:-1]) | (pieces[1:] != pieces[:-1])])

        gaps_m = length(ends_m[:, None, :, None] - ends_m[None, :, None])
        touch = (gaps_m < 0.8 * np.maximum(radii_m[:, None, :, None], radii_m[None, :, None])).any(axis=(2, 3))
        touch &= (colours == VISOR) == (colours == VISOR)[:, None]
        outwards = rotations.unit(ends_m - ends_m[:, ::-1])
        opposed = np.einsum("aei,bfi->abef", outwards, outwards) < -0.8
        runs_on = (opposed & (gaps_m < 1e-6) & (tiles == tiles[:, None])[..., None, None]).any(axis=(1, 3))
        own = tile_of == np.arange(len(tile_starts))[:, None]
        mannequin = replace(self._plain, joints=joints, shifts_m=shifts_m, radii_m=radii_m, colours=colours)
        piece_stops = np.r_[piece_starts[1:], len(tiles)]
        balls = 2 * piece_starts[:, None] + np.arange(2 * (piece_stops - piece_starts).max())
        return Shape(
            mannequin,
            bones=joints[:, 0],
            runs_on=runs_on,
            piece_starts=piece_starts,
            piece_counts=piece_stops - piece_starts,
            piece_balls=np.minimum(balls, 2 * piece_stops[:, None] - 1),
            open_pieces=pieces[piece_starts] == _FINGERS,
            piece_tiles=tile_of[piece_starts],
            tile_starts=tile_starts,
            tile_counts=own.sum(axis=1),
            melts=own @ touch,
        )

    def _trunk(self, humanoid: Humanoid) -> Trunk:
        """The roles overrule the mannequin's own guess, which a skirt or wings can mislead."""
        roles, path = humanoid.roles, self._figure.path
        legs = [[side.leg.upper, *path(side.leg.upper, side.leg.end)] for side in roles.sides]
        arms = [[side.arm.upper, *path(side.arm.upper, side.arm.end)] for side in roles.sides]
        top = roles.head if roles.head is not None else (roles.chest, *roles.neck)[-1]
        return Trunk(roles.hips, [roles.hips, *path(roles.hips, roles.chest)], legs, arms, path(roles.chest, top))

    def _take_over(self) -> None:
        """The mannequin's trunk and head, and without roles its limbs too."""
        plain, trunk = self._plain, self._anatomy.trunk
        ends_m = plain.ends_m(self._figure.rotations, self._figure.positions_m)
        for index, (joints, colour) in enumerate(zip(plain.joints.tolist(), plain.colours.tolist(), strict=True)):
            tile = piece = f"bone {index}"
            if colour == VISOR:
                self._visor(joints[0], ends_m[index], ends_m[index - 1, 1], plain.radii_m[index - 1, 1])
                continue
            if colour != MIDDLE and self._humanoid:
                continue
            if trunk and colour == MIDDLE:
                tile, piece = self._part_of(trunk, *joints)
            self._capsules.append(_Capsule(tile, piece, tuple(joints), ends_m[index], plain.radii_m[index], colour))

    def _part_of(self, trunk: Trunk, start: int, end: int) -> tuple[str, str]:
        """The tile and piece of a capsule of the trunk or head. Each piece must stay about convex as it bends."""
        if start in trunk.neck:
            return ("head", "skull") if start == end else (_TRUNK, "neck")
        if any(end in chain for chain in (*trunk.arms, trunk.neck)):
            return _TRUNK, _SHOULDERS
        height_m = length(self._figure.span_m(trunk.hips, start)) / self._size
        return _TRUNK, "1 pelvis" if height_m < 0.06 else "2 belly" if height_m < 0.2 else "3 chest"

    def _visor(self, head: int, eyes_m: Floats, skull_m: Floats, skull_radius_m: float) -> None:
        """Bent around the head, in short pieces that go behind it one by one."""
        left, outwards = rotations.unit(eyes_m[0] - eyes_m[1]), rotations.unit(eyes_m.mean(axis=0) - skull_m)
        directions = np.outer(np.cos(_VISOR_RAD), outwards) + np.outer(np.sin(_VISOR_RAD), left)
        for number, ends_m in enumerate(pairwise(skull_m + 0.8 * skull_radius_m * directions)):
            self._add("visor", (head, head), ends_m, (0.02, 0.02), VISOR, piece=str(number))

    def _shoulder(self, roles: Roles, side: Side) -> None:
        """The slope from the neck down to the arm."""
        collar, arm = roles.chest if side.clavicle is None else side.clavicle, side.arm.upper
        arms_m = self._figure.positions_m[[each.arm.upper for each in roles.sides]]
        nape_m = arms_m.mean(axis=0) + np.array([0, 0.035 * self._size, 0])
        self._add(_TRUNK, (collar, arm), (nape_m, self._figure.positions_m[arm]), (0.06, 0.048), MIDDLE, _SHOULDERS)

    def _limb(self, limb: Limb, profiles: tuple[tuple[tuple[float, float], ...], ...], colour: int) -> None:
        places_m = self._figure.positions_m
        for (start, end), profile in zip(pairwise(limb), profiles, strict=True):
            for stretch in pairwise(profile):
                shares, radii_m = zip(*stretch, strict=True)
                ends_m = places_m[start] + np.outer(shares, places_m[end] - places_m[start])
                self._add(f"limb {start}", (start, end if shares[1] == 1 else start), ends_m, radii_m, colour)

    def _hand(self, side: Side, colour: int) -> None:
        wrist, places_m, tile = side.arm.end, self._figure.positions_m, f"hand {colour}"
        if len(side.fingers) < 3:
            outwards = self._size * rotations.unit(places_m[wrist] - places_m[side.arm.middle])
            knuckles_m, tip_m = places_m[wrist] + np.outer((0.07, 0.13), outwards)
            self._add(tile, (wrist, wrist), (places_m[wrist], knuckles_m), (0.023, 0.034), colour)
            self._add(tile, (wrist, wrist), (knuckles_m, tip_m), (0.034, 0.022), colour)
            return
        for finger in side.fingers.values():
            before_m, last_m = places_m[[wrist, *finger][-2:]]
            tip_m = last_m + 0.018 * self._size * rotations.unit(last_m - before_m)
            joints = [wrist, *finger[:2], finger[-1]]
            stops_m = [*places_m[joints[:-1]], tip_m]
            for bone in zip(pairwise(joints), pairwise(stops_m), pairwise(_FINGER_RADII_M), strict=False):
                self._add(tile, *bone, colour, _FINGERS)

    def _foot(self, side: Side, colour: int) -> None:
        """A shoe whose sole is on the floor in the aligned pose."""
        ankle, size, tile = side.leg.end, self._size, f"foot {colour}"
        ankle_m, toe = self._figure.positions_m[ankle], ankle if side.toe is None else side.toe
        reach_m = (self._figure.positions_m[toe] - ankle_m) * (1, 0, 1)
        if length(reach_m) < 0.03 * size:
            reach_m = np.array([0, 0, 0.12 * size])
        ahead, under_m = size * rotations.unit(reach_m), ankle_m * (1, 0, 1)
        heel_m, ball_m = under_m - 0.018 * ahead + (0, 0.033 * size, 0), under_m + reach_m + (0, 0.025 * size, 0)
        self._add(tile, (ankle, ankle), (ankle_m, heel_m), (0.032, 0.033), colour)
        self._add(tile, (ankle, ankle), (ankle_m, ball_m), (0.032, 0.025), colour)
        for across_m in np.outer((-0.016, 0.016), np.cross((0, 1, 0), ahead)):
            tip_m = ball_m + 0.048 * ahead + 0.6 * across_m - (0, 0.006 * size, 0)
            self._add(tile, (ankle, ankle), (heel_m, ball_m + across_m), (0.033, 0.025), colour)
            self._add(tile, (toe, toe), (ball_m + across_m, tip_m), (0.025, 0.019), colour, "toes")

    def _add(
        self,
        tile: str,
        joints: tuple[int, int],
        ends_m: Floats | tuple[Floats, Floats],
        radii_m: tuple[float, ...],
        colour: int,
        piece: str = "",
    ) -> None:
        """`radii_m` are a person's."""
        self._capsules.append(_Capsule(tile, piece, joints, np.array(ends_m), np.array(radii_m) * self._size, colour))
