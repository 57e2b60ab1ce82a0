"""A humanoid's roles as a JSON file of bone names, which a user can correct."""

import difflib
import json
from itertools import pairwise
from pathlib import Path
from typing import Any

from mocara.motion.body import Limb
from mocara.motion.rotations import length
from mocara.motion.skeleton import Skeleton
from mocara.retarget.character import Humanoid
from mocara.retarget.figure import Figure
from mocara.retarget.recognition import recognise
from mocara.retarget.roles import ARM_PARTS, FINGERS, LEG_PARTS, MAX_PHALANGES, SIDES, Roles, Side
from mocara.runtime.errors import InputError
from mocara.runtime.files import read_json
from mocara.runtime.versions import refuse_newer

FORMAT_VERSION = 1
MAX_BYTES = 2**20

_VERSION_KEY = "mocara_mapping_version"
_SIDE_ROLES = ("Clavicle", *ARM_PARTS, *LEG_PARTS, "Toe", *FINGERS, *(f"{f}Metacarpal" for f in FINGERS[1:]), "Twists")
ROLES = ("Root", "Hips", "Spine", "Neck", "Head", *(side + role for side in SIDES for role in _SIDE_ROLES))
LIST_ROLES = {"Spine", "Neck", *(side + role for side in SIDES for role in (*FINGERS, "Twists"))}
REQUIRED_ROLES = ("Hips", *(side + part for side in SIDES for part in (*ARM_PARTS, *LEG_PARTS)))


def joints_by_role(roles: Roles) -> dict[str, tuple[int, ...]]:
    """Without the roles that no bone has."""
    singles = {**roles.joints, "Root": roles.root}
    joints = {role: (joint,) for role, joint in singles.items() if joint is not None}
    joints_of_lists = {"Spine": roles.spine, "Neck": roles.neck}
    for name, side in zip(SIDES, roles.sides, strict=True):
        joints_of_lists |= {name + part: bones for part, bones in {**side.fingers, "Twists": side.twists}.items()}
    return {role: found for role in ROLES if (found := joints_of_lists.get(role) or joints.get(role))}


def mapping_bytes(humanoid: Humanoid | None) -> bytes:
    """Every role on a line of its own. One that no bone has is `null` or `[]`, as all are without a humanoid."""
    joints, names = (joints_by_role(humanoid.roles), humanoid.skeleton.joint_names) if humanoid else ({}, ())

    def line(role: str) -> str:
        bones = [names[joint] for joint in joints.get(role, ())]
        return f'  "{role}": {json.dumps(bones if role in LIST_ROLES else next(iter(bones), None), ensure_ascii=False)}'

    lines = ",\n".join([f'  "{_VERSION_KEY}": {FORMAT_VERSION}', *map(line, ROLES)])
    return f"{{\n{lines}\n}}\n".encode(errors="backslashreplace")


def read_mapping(path: Path, skeleton: Skeleton) -> Humanoid:
    stored = read_stored(path)
    try:
        roles = roles_named(stored, skeleton)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return recognise(skeleton, roles)


def read_stored(path: Path) -> dict[str, Any]:
    """A file's entries, not yet checked."""
    stored = read_json(path, MAX_BYTES)
    if not isinstance(stored, dict) or _VERSION_KEY not in stored:
        raise InputError(f"{path}: it is not a bone mapping, as it has no '{_VERSION_KEY}'. Save one, and edit that.")
    refuse_newer(path, version := stored.pop(_VERSION_KEY), FORMAT_VERSION)
    if version not in (FORMAT_VERSION, str(FORMAT_VERSION)):
        raise InputError(f"{path}: its version must be {FORMAT_VERSION}, not {version!r}.")
    return stored


def roles_named(stored: dict[str, Any], skeleton: Skeleton) -> Roles:
    return _Reader(stored, skeleton).roles()


def joints_named(role: str, value: Any, skeleton: Skeleton) -> tuple[int, ...]:
    """One entry's bones."""
    if role not in ROLES:
        raise InputError(f"there is no role {role!r}. The nearest are {_nearest(role, ROLES)}.")
    names = value if isinstance(value, list) else [] if value in (None, "") else [value]
    if not all(isinstance(name, str) for name in names) or (len(names) > 1 and role not in LIST_ROLES):
        wanted = "a list of bone names" if role in LIST_ROLES else "one bone name, or null"
        raise InputError(f"{role} should be {wanted}.")
    return tuple(_joint(role, name, skeleton.joint_names) for name in names)


def _joint(role: str, name: str, known: tuple[str, ...]) -> int:
    """Unreal ignores the case of names, but an exact match comes first."""
    if name in known:
        return known.index(name)
    if (joint := {each.casefold(): joint for joint, each in enumerate(known)}.get(name.strip().casefold())) is None:
        raise InputError(f"{role} is {name!r}, which is no bone. The nearest are {_nearest(name, known)}.")
    return joint


def _nearest(name: str, known: tuple[str, ...]) -> str:
    by_case = {each.casefold(): each for each in known}
    return ", ".join(repr(by_case[near]) for near in difflib.get_close_matches(name.casefold()[:100], by_case, 3, 0))


class _Reader:
    def __init__(self, stored: dict[str, Any], skeleton: Skeleton) -> None:
        self._figure, self._names = Figure.at_rest(skeleton), skeleton.joint_names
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
        joints = joints_named(role, value, self._figure.skeleton)
        for joint in joints:
            if earlier := self._roles_by_joint.get(joint):
                raise InputError(f"{self._names[joint]!r} is given for both {earlier} and {role}. Use it once.")
            self._roles_by_joint[joint] = role
        return joints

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
