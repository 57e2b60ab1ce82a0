"""A mapping while a user is correcting it, when it may be incomplete or wrong."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from mocara.motion.skeleton import Skeleton
from mocara.retarget import mapping
from mocara.retarget.character import Humanoid
from mocara.retarget.recognition import recognise
from mocara.retarget.roles import SIDES
from mocara.runtime.errors import InputError


@dataclass(frozen=True)
class MappingDraft:
    skeleton: Skeleton
    joints: Mapping[str, tuple[int, ...]] = field(default_factory=dict)  # by role, parents first; none is empty

    @classmethod
    def detected(cls, skeleton: Skeleton) -> "MappingDraft":
        """Empty, if the skeleton is not recognised."""
        try:
            return cls(skeleton, mapping.joints_by_role(recognise(skeleton).roles))
        except InputError:
            return cls(skeleton)

    @classmethod
    def read(cls, path: Path, skeleton: Skeleton) -> tuple["MappingDraft", list[str]]:
        """All that can be used of a file with mistakes, and a sentence for each entry that cannot."""
        joints, faults = {}, []
        for role, value in mapping.read_stored(path).items():
            try:
                joints[role] = mapping.joints_named(role, value, skeleton)
            except InputError as error:
                faults.append(str(error))
        return cls(skeleton, {role: found for role, found in joints.items() if found}), faults

    @property
    def missing(self) -> list[str]:
        return [role for role in mapping.REQUIRED_ROLES if role not in self.joints]

    def names(self, role: str) -> list[str]:
        return [self.skeleton.joint_names[joint] for joint in self.joints.get(role, ())]

    def assigned(self, role: str, joint: int) -> "MappingDraft":
        """A role with several bones gains this one, or loses it if it has it."""
        return self._with(role, {*self.joints.get(role, ())} ^ {joint} if role in mapping.LIST_ROLES else {joint})

    def cleared(self, role: str) -> "MappingDraft":
        return self._with(role, set())

    def swapped(self) -> "MappingDraft":
        """Left for right."""

        def twin(role: str) -> str:
            return next((other + role[len(own) :] for own, other in (SIDES, SIDES[::-1]) if role.startswith(own)), role)

        return replace(self, joints={twin(role): joints for role, joints in self.joints.items()})

    def humanoid(self) -> Humanoid:
        """Raises `InputError` for the first mistake, as for a mapping file."""
        stored = {role: self.names(role) for role in mapping.ROLES}
        return recognise(self.skeleton, mapping.roles_named(stored, self.skeleton))

    def _with(self, role: str, joints: set[int]) -> "MappingDraft":
        changed = {**self.joints, role: tuple(sorted(joints))}
        return replace(self, joints={role: found for role, found in changed.items() if found})
