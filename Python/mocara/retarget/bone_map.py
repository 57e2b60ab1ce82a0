"""Which bones of a skeleton play which part."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from mocara.runtime.errors import InputError

SIDES = ("Left", "Right")
FINGERS = ("Thumb", "Index", "Middle", "Ring", "Pinky")

Span = tuple[str, str]  # a first and a last bone


@dataclass(frozen=True)
class BoneMap:
    """Chains and limbs of the same name stand for each other on every humanoid."""

    description: str
    root: str  # on the floor
    pelvis: str
    chains: Mapping[str, Span]
    limbs: Mapping[str, Span]  # upper arms, forearms, thighs and shins, parents first

    @property
    def limb_bones(self) -> list[str]:
        """The bones to turn so that an A-pose meets a T-pose. Aligning the trunk too would bend it."""
        return [start for start, _ in self.limbs.values()]

    def on_bones(self, bone_names: Iterable[str], owner: str) -> "BoneMap":
        """This map without the finger chains that `owner` lacks. Any other missing bone is an error."""
        present = {name.lower() for name in bone_names}  # Unreal's names ignore case
        chains = {
            name: span
            for name, span in self.chains.items()
            if present.issuperset(map(str.lower, span)) or not any(finger in name for finger in FINGERS)
        }
        needed = [self.root, self.pelvis, *(bone for span in (*chains.values(), *self.limbs.values()) for bone in span)]
        if missing := [bone for bone in dict.fromkeys(needed) if bone.lower() not in present]:
            listed = ", ".join(missing[:4]) + f" and {len(missing) - 4} more" * (len(missing) > 4)
            raise InputError(f"{owner} does not have the bones of {self.description}: it lacks {listed}.")
        return replace(self, chains=chains)
