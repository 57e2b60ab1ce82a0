"""A first guess, from bone names alone, at whether a mesh is a body. Menus ask before any package is loaded."""

import re
from collections.abc import Collection

_HIPS = re.compile("pelvis|hip|root|waist|torso|^bip", re.IGNORECASE)
_LEG = re.compile("thigh|leg|calf|shin|knee|femur", re.IGNORECASE)


def looks_like_a_body(bone_names: Collection[str]) -> bool:
    """A MetaHuman's face has a root and a pelvis too, but no legs."""
    return any(map(_HIPS.search, bone_names)) and sum(bool(_LEG.search(name)) for name in bone_names) >= 4
