"""A humanoid's roles as a JSON file of bone names, which a user can correct."""

import difflib
import json
from itertools import pairwise
from pathlib import Path
from typing import Any

from mocara.motion.body import Limb
from mocara.motion.skeleton import Skeleton
from mocara.retarget.character import Humanoid
from mocara.retarget.figure import Figure, length
from mocara.retarget.recognition import recognise
from mocara.retarget.roles import ARM_PARTS, FINGERS, LEG_PARTS, MAX_PHALANGES, SIDES, Roles, Side
from mocara.runtime.errors import InputError
from mocara.runtime.files import read_json

FORMAT_VERSION = 1
MAX_BYTES = 2**20

_VERSION_KEY = "mocara_mapping_version"
_SIDE_ROLES = ("Clavicle", *ARM_PARTS, *LEG_PARTS, "Toe", *FINGERS, *(f"{f}Metacarpal" for f in FINGERS[1:]), "Twists")
_ROLES = ("Root", "Hips", "Spine", "Neck", "Head", *(side + role for side in SIDES for role in _SIDE_ROLES))
_LISTS = {"Spine", "Neck", *(side + role for side in SIDES for role in (*FINGERS, "Twists"))}


def mapping_bytes(humanoid: Humanoid) -> bytes:
    """Every role on a line of its own. One that no bone has is `null` or `[]`."""
    roles, names = humanoid.roles, humanoid.skeleton.joint_names
    joints: dict[str, Any] = {**roles.joints, "Root": roles.root, "Spine": roles.spine, "Neck": roles.neck}
    for name, side in zip(SIDES, roles.sides, strict=True):
        joints |= {name + part: bones for part, bones in {**side.fingers, "Twists": side.twists}.items()}

    def line(role: str) -> str:
        found = joints.get(role)
        value = [names[joint] for joint in found or ()] if role in _LISTS else None if found is None else names[found]
        return f'  "{role}": {json.dumps(value, ensure_ascii=False)}'

    lines = ",\n".join([f'  "{_VERSION_KEY}": {FORMAT_VERSION}', *map(line, _ROLES)])
    return f"{{\n{lines}\n}}\n".encode(errors="backslashreplace")


def read_mapping(path: Path, skeleton: Skeleton) -> Humanoid:
    return recognise(skeleton, read_roles(path, skeleton))


def read_roles(path: Path, skeleton: Skeleton) -> Roles:
    """For `recognise` or `recognise_clip`."""
    stored = read_json(path, MAX_BYTES)
    try:
        return _Reader(_without_version(stored), skeleton).roles()
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _without_version(stored: Any) -> dict[str, Any]:
    if not isinstance(stored, dict) or _VERSION_KEY not in stored:
        raise InputError(f"it is not a bone mapping, as it has no '{_VERSION_KEY}'. Save one, and edit that.")
    if (version := stored.pop(_VERSION_KEY)) not in (FORMAT_VERSION, str(FORMAT_VERSION)):
        raise InputError(f"its version is {version!r}, and this Mocara reads {FORMAT_VERSION}. Update Mocara.")
    return stored


def _nearest(name: str, known: tuple[str, ...]) -> str:
    by_case = {each.casefold(): each for each in known}
    return ", ".join(repr(by_case[near]) for near in difflib.get_close_matches(name.casefold()[:100], by_case, 3, 0))


class _Reader:
    def __init__(self, stored: dict[str, Any], skeleton: Skeleton) -> None:
        self._figure, self._names = Figure.at_rest(skeleton), skeleton.joint_names
        # Unreal ignores the case of names, but an exact match comes first.
        self._index = {name.casefold(): joint for joint, name in enumerate(self._names)}
        self._roles_by_joint: dict[int, str] = {}
        self._joints = {role: self._bones(role, value) for role, value in stored.items()}

    def roles(self) -> Roles:
        root, hips, head = self._optional("Root"), self._required("Hips"), self._optional("Head")
        spine, neck = self._joints.get("Spine", ()), self._joints.get("Neck", ())
        self._in_line(root, hips, *spine, *neck, head)
        left, right = (self._side(name, hips, (hips, *spine)[-1]) for name in SIDES)
        if length(self._figure.span_m(left.leg.upper, right.leg.upper)) < 1e-9:
            raise InputError("LeftThigh and RightThigh are in the same place. Name the bones at the hip joints.")
        return Roles(root, hips, spine, neck, head, (left, right))

    def _bones(self, role: str, value: Any) -> tuple[int, ...]:
        if role not in _ROLES:
            raise InputError(f"there is no role {role!r}. The nearest are {_nearest(role, _ROLES)}.")
        names = value if isinstance(value, list) else [] if value in (None, "") else [value]
        if not all(isinstance(name, str) for name in names) or (len(names) > 1 and role not in _LISTS):
            wanted = "a list of bone names" if role in _LISTS else "one bone name, or null"
            raise InputError(f"{role} should be {wanted}.")
        return tuple(self._bone(role, name) for name in names)

    def _bone(self, role: str, name: str) -> int:
        joint = self._names.index(name) if name in self._names else self._index.get(name.strip().casefold())
        if joint is None:
            raise InputError(f"{role} is {name!r}, which is no bone. The nearest are {_nearest(name, self._names)}.")
        if joint in self._roles_by_joint:
            raise InputError(f"{name!r} is given for both {self._roles_by_joint[joint]} and {role}. Use it once.")
        self._roles_by_joint[joint] = role
        return joint

    def _optional(self, role: str) -> int | None:
        return next(iter(self._joints.get(role, ())), None)

    def _required(self, role: str) -> int:
        if (joint := self._optional(role)) is None:
            raise InputError(f"{role} has no bone, and every humanoid needs one. Name it.")
        return joint

    def _describe(self, joint: int) -> str:
        return f"{self._roles_by_joint[joint]} ({self._names[joint]!r})"

    def _in_line(self, *joints: int | None) -> None:
        for above, below in pairwise(joint for joint in joints if joint is not None):
            if not self._figure.skeleton.lineage[below, above]:
                raise InputError(f"{self._describe(below)} does not hang from {self._describe(above)}. Correct either.")

    def _side(self, name: str, hips: int, chest: int) -> Side:
        arm, leg = (Limb(*(self._required(name + part) for part in parts)) for parts in (ARM_PARTS, LEG_PARTS))
        clavicle, toe = self._optional(f"{name}Clavicle"), self._optional(f"{name}Toe")
        self._in_line(chest, clavicle, *arm)
        self._in_line(hips, *leg, toe)
        for start, end in (*pairwise(arm), *pairwise(leg)):
            if length(self._figure.span_m(start, end)) < 1e-9:
                raise InputError(f"{self._describe(start)} and {self._describe(end)} are in one place. Correct either.")

        fingers: dict[str, tuple[int, ...]] = {}
        metacarpals: dict[str, int] = {}
        for finger in FINGERS:
            joints, metacarpal = self._joints.get(name + finger, ()), self._optional(f"{name}{finger}Metacarpal")
            self._in_line(arm.end, metacarpal, *joints)
            if len(joints) > MAX_PHALANGES:
                raise InputError(
                    f"{name}{finger} has over {MAX_PHALANGES} bones. List them from the knuckle, with no end."
                )
            if joints:
                fingers[finger] = joints
                metacarpals |= {} if metacarpal is None else {finger: metacarpal}

        twists, lineage = tuple(sorted(self._joints.get(f"{name}Twists", ()))), self._figure.skeleton.lineage
        for twist in twists:
            if not any(lineage[twist, limb.upper] and not lineage[twist, limb.end] for limb in (arm, leg)):
                raise InputError(f"{self._describe(twist)} is not along the {name.lower()} arm or leg. Remove it.")
        return Side(arm, leg, clavicle, toe, fingers, metacarpals, twists)
