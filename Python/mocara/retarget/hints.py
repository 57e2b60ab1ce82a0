"""What bone names suggest. They only tip the balance between readings that the geometry allows."""

import re
from collections.abc import Iterable

import numpy as np

from mocara.motion.arrays import Bools

# Matched against a name's words in lower case, with a space before and after each.
_PATTERNS = {
    "Hips": r" (hips?|pelvis) ",
    "Neck": r" neck",
    "Head": r" head ",
    "Clavicle": r" (clavicle|collar|shoulder) ",
    "UpperArm": r"(?<! fore)(?<! lower)(?<! low) (upperarm|uparm|arm|shldr|humerus) ",
    "Forearm": r" (fore ?arm|lower ?arm|low ?arm|elbow|radius) ",
    "Hand": r" (hand|wrist) (?!.*(thumb|index|mid|ring|pinky|little|finger|end|nub|tip))",
    "Thigh": r" (thigh|up ?leg|upper ?leg|femur|hip) ",
    "Shin": r"(?<! up)(?<! upper) (shin|calf|knee|tibia|lowerleg|leg) ",
    "Foot": r" (foot|ankle) (?!.*(end|nub|tip))",
    "Toe": r" (toes?|toebase|ball) ",
    "Thumb": r" thumb",
    "Index": r" index",
    "Middle": r" mid",
    "Ring": r" ring",
    "Pinky": r" (pinky|pinkie|little)",
    "Left": r" (l|left) ",
    "Right": r" (r|right) ",
    "Twist": r" (twist|roll) ",
    "End": r" (end|nub|tip|top|leaf|site) ",
    "Control": r" (mch|org|ctrl|tweak|fk) ",
    "Deform": r" def ",
    "Extra": (
        r" (ik|fk|mch|org|ctrl|pole|target|sec|share|corrective|cor|helper|socket|weapon|prop|attach|heel"
        r"|hair|skirt|tail|wing|cape|cloak|coat|cloth|sleeve|ribbon|ear|horn|hat) "
    ),
}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


class Hints:
    """`hints["Hand"]` is `[J]`: whether each bone's name suggests that part."""

    def __init__(self, joint_names: Iterable[str]) -> None:
        self._words = [f" {' '.join(_WORD.findall(name.rpartition(':')[2])).lower()} " for name in joint_names]
        self._found: dict[str, Bools] = {}

    def __getitem__(self, part: str) -> Bools:
        if part not in self._found:
            search = re.compile(_PATTERNS[part]).search
            self._found[part] = np.array([search(words) is not None for words in self._words])
        return self._found[part]
