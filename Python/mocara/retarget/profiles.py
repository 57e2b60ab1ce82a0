"""The humanoids that Mocara knows by their bone names."""

from mocara.retarget.bone_map import FINGERS, SIDES, BoneMap, Span

# Unreal's FK blends along a chain by length, so a leg ends at the ankle: with the foot in it, knees would be blended.


def _soma() -> BoneMap:
    chains: dict[str, Span] = {"Spine": ("Spine1", "Chest"), "Neck": ("Neck1", "Neck2"), "Head": ("Head", "Head")}
    limbs: dict[str, Span] = {}
    for side in SIDES:
        arm, leg = (f"{side}Arm", f"{side}ForeArm", f"{side}Hand"), (f"{side}Leg", f"{side}Shin", f"{side}Foot")
        chains |= _side_chains(side, f"{side}Shoulder", arm, leg, f"{side}ToeBase")
        limbs |= _side_limbs(side, arm, leg)
        chains[f"{side}Thumb"] = f"{side}HandThumb1", f"{side}HandThumb3"
        for finger in FINGERS[1:]:  # their first joint is in the palm
            chains[f"{side}{finger}"] = f"{side}Hand{finger}2", f"{side}Hand{finger}4"
    return BoneMap("SOMA", "Root", "Hips", chains, limbs)


def _mannequin() -> BoneMap:
    chains: dict[str, Span] = {
        "Spine": ("spine_01", "spine_03"),  # level with SOMA's three; up to spine_05, the back would bend too little
        "Neck": ("neck_01", "neck_02"),
        "Head": ("head", "head"),
    }
    limbs: dict[str, Span] = {}
    for side, s in zip(SIDES, "lr", strict=True):
        arm, leg = (f"upperarm_{s}", f"lowerarm_{s}", f"hand_{s}"), (f"thigh_{s}", f"calf_{s}", f"foot_{s}")
        chains |= _side_chains(side, f"clavicle_{s}", arm, leg, f"ball_{s}")
        limbs |= _side_limbs(side, arm, leg)
        for finger in FINGERS:
            chains[f"{side}{finger}"] = f"{finger.lower()}_01_{s}", f"{finger.lower()}_03_{s}"
    return BoneMap("the UE5 mannequin", "root", "pelvis", chains, limbs)


_Joints = tuple[str, str, str]


def _side_chains(side: str, clavicle: str, arm: _Joints, leg: _Joints, toe: str) -> dict[str, Span]:
    return {
        f"{side}Clavicle": (clavicle, clavicle),
        f"{side}Arm": (arm[0], arm[2]),
        f"{side}Leg": (leg[0], leg[2]),
        f"{side}Toe": (toe, toe),
    }


def _side_limbs(side: str, arm: _Joints, leg: _Joints) -> dict[str, Span]:
    spans = {"upper arm": arm[:2], "forearm": arm[1:], "thigh": leg[:2], "shin": leg[1:]}
    return {f"{side.lower()} {part}": span for part, span in spans.items()}


SOMA = _soma()
MANNEQUIN = _mannequin()
