"""Which joints of a skeleton play which part in a humanoid."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from mocara.motion.body import Limb
from mocara.motion.skeleton import Skeleton

SIDES = ("Left", "Right")
FINGERS = ("Thumb", "Index", "Middle", "Ring", "Pinky")
ARM_PARTS = ("UpperArm", "Forearm", "Hand")
LEG_PARTS = ("Thigh", "Shin", "Foot")
MAX_PHALANGES = 3


@dataclass(frozen=True)
class Side:
    arm: Limb
    leg: Limb
    clavicle: int | None = None
    toe: int | None = None  # the ball of the foot
    fingers: Mapping[str, tuple[int, ...]] = field(default_factory=dict)  # from the knuckle out
    metacarpals: Mapping[str, int] = field(default_factory=dict)  # in the palm, by finger; a thumb has none
    twists: tuple[int, ...] = ()  # bones along the limbs that share out their roll


@dataclass(frozen=True)
class Roles:
    """Joint indices. Other bones may lie between the ones named."""

    root: int | None  # on the floor, above the hips in the hierarchy
    hips: int
    spine: tuple[int, ...]  # from the hips up; the last is the chest
    neck: tuple[int, ...]
    head: int | None
    sides: tuple[Side, Side]  # left, right

    @property
    def chest(self) -> int:
        return (self.hips, *self.spine)[-1]

    @cached_property
    def joints(self) -> dict[str, int]:
        """Every role but the root and the twist bones, by a name such as `Spine2`, `LeftForearm` or `RightIndex1`."""
        return {name: joint for name, joint in self._named() if joint is not None}

    @property
    def chains(self) -> dict[str, tuple[int, int]]:
        """First and last joints. A leg ends at the ankle, since Unreal blends along a chain by length."""
        chains: dict[str, tuple[int | None, ...]] = {"Spine": self.spine, "Neck": self.neck, "Head": (self.head,)}
        for name, side in zip(SIDES, self.sides, strict=True):
            parts = {"Clavicle": (side.clavicle,), "Arm": side.arm, "Leg": side.leg, "Toe": (side.toe,), **side.fingers}
            parts |= {f"{finger}Metacarpal": (joint,) for finger, joint in side.metacarpals.items()}
            chains |= {name + part: joints for part, joints in parts.items()}
        present = {name: [joint for joint in joints if joint is not None] for name, joints in chains.items()}
        return {name: (joints[0], joints[-1]) for name, joints in present.items() if joints}

    def renumbered(self, new: Mapping[int, int]) -> "Roles":
        """The same roles on a skeleton in which each joint has another index."""

        def each(joints: Iterable[int]) -> tuple[int, ...]:
            return tuple(new[joint] for joint in joints)

        def optional(joint: int | None) -> int | None:
            return None if joint is None else new[joint]

        left, right = (
            Side(
                Limb(*each(side.arm)),
                Limb(*each(side.leg)),
                optional(side.clavicle),
                optional(side.toe),
                {finger: each(joints) for finger, joints in side.fingers.items()},
                {finger: new[joint] for finger, joint in side.metacarpals.items()},
                each(side.twists),
            )
            for side in self.sides
        )
        return Roles(
            optional(self.root), new[self.hips], each(self.spine), each(self.neck), optional(self.head), (left, right)
        )

    def _named(self) -> Iterator[tuple[str, int | None]]:
        yield "Hips", self.hips
        yield from _numbered("Spine", self.spine)
        yield from _numbered("Neck", self.neck)
        yield "Head", self.head
        for name, side in zip(SIDES, self.sides, strict=True):
            parts = ("Clavicle", *ARM_PARTS, *LEG_PARTS, "Toe")
            yield from zip(
                (name + part for part in parts), (side.clavicle, *side.arm, *side.leg, side.toe), strict=True
            )
            for finger, joints in side.fingers.items():
                yield f"{name}{finger}Metacarpal", side.metacarpals.get(finger)
                yield from _numbered(name + finger, joints)


def soma_roles(skeleton: Skeleton) -> Roles:
    """For SOMA30 or SOMA77, with or without a floor root."""
    index = skeleton.index

    def side(name: str) -> Side:
        def joints(*parts: str) -> list[int]:
            return skeleton.indices(name + part for part in parts)

        fingers, metacarpals = {}, {}
        for finger in FINGERS if f"{name}HandIndex1" in skeleton.joint_names else ():
            first = 1 if finger == "Thumb" else 2
            fingers[finger] = tuple(joints(*(f"Hand{finger}{first + step}" for step in range(MAX_PHALANGES))))
            if finger != "Thumb":
                metacarpals[finger] = index(f"{name}Hand{finger}1")
        arm, leg = Limb(*joints("Arm", "ForeArm", "Hand")), Limb(*joints("Leg", "Shin", "Foot"))
        return Side(arm, leg, index(f"{name}Shoulder"), index(f"{name}ToeBase"), fingers, metacarpals)

    hips = index("Hips")
    spine, neck = skeleton.indices(("Spine1", "Spine2", "Chest")), skeleton.indices(("Neck1", "Neck2"))
    return Roles(0 if hips else None, hips, tuple(spine), tuple(neck), index("Head"), (side("Left"), side("Right")))


def _numbered(name: str, joints: tuple[int, ...]) -> Iterator[tuple[str, int]]:
    return ((f"{name}{number}", joint) for number, joint in enumerate(joints, 1))
