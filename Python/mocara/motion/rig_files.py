"""Reading a character's skeleton, and writing a clip back into the character's own file."""

from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from mocara.motion import unreal_space
from mocara.motion.clip import Clip
from mocara.motion.files.glb_scene import first_fault
from mocara.motion.files.rules import MAX_FILE_BYTES, MAX_JOINTS, MAX_MAGNITUDE, unique_names
from mocara.motion.files.skinned_glb import SkinnedGlb
from mocara.motion.skeleton import Skeleton
from mocara.runtime.errors import InputError
from mocara.runtime.files import read_json, read_limited

MAX_JSON_BYTES = 16 * 2**20
RIG_SUFFIXES = (".glb", ".json")

_Number = Annotated[float, Field(ge=-MAX_MAGNITUDE, le=MAX_MAGNITUDE)]
_Scale = Annotated[float, Field(ge=1e-6, le=1e6)]


class _Bone(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    name: str = Field(min_length=1)
    parent: int
    translation: tuple[_Number, _Number, _Number]
    rotation: tuple[_Number, _Number, _Number, _Number]
    scale: tuple[_Scale, _Scale, _Scale] = (1, 1, 1)


class _Rig(BaseModel):
    bones: list[_Bone] = Field(min_length=1, max_length=MAX_JOINTS)


def read_rig(path: Path) -> Skeleton:
    """The skeleton in a skinned `.glb`, or in a `.json` of Unreal's bones. In world metres with +Y up, and no scale."""
    if path.suffix.lower() not in RIG_SUFFIXES:
        raise InputError(f"Cannot read {path} as a character. Export it as a skinned .glb, or its bones as .json.")
    if path.suffix.lower() == ".json":
        return _read_json_rig(path)
    return _read_glb(path).skeleton


def character_glb(path: Path, clip: Clip) -> bytes:
    """The `.glb` at `path`, whole, with a clip on the skeleton that `read_rig` gives for it as its one animation."""
    return _read_glb(path).with_animation(clip)


def _read_glb(path: Path) -> SkinnedGlb:
    data = read_limited(path, MAX_FILE_BYTES)
    try:
        return SkinnedGlb(data)
    except InputError as error:
        raise InputError(f"Cannot read {path}: {error}. Export the character as a .glb with its skin.") from None


def _read_json_rig(path: Path) -> Skeleton:
    try:
        bones = _Rig.model_validate(read_json(path, MAX_JSON_BYTES)).bones
    except ValidationError as error:
        fault = first_fault(error)
        raise InputError(
            f"{path} is not a rig: {fault}. It needs 'bones', each with a name, parent, translation and rotation."
        ) from None
    for index, bone in enumerate(bones):
        if not -1 <= bone.parent < index:
            raise InputError(
                f"{path}: bone {bone.name!r} has parent {bone.parent}. Give the index of an earlier bone, or -1."
            )
        if abs(np.linalg.norm(bone.rotation) - 1) > 0.1:
            raise InputError(f"{path}: the rotation of bone {bone.name!r} is not a unit quaternion x, y, z, w.")

    skeleton = unreal_space.skeleton_from_unreal(
        list(unique_names(bone.name for bone in bones)),
        [bone.parent for bone in bones],
        *(np.array([getattr(bone, part) for bone in bones]) for part in ("translation", "rotation", "scale")),
    )
    if not 100 * np.abs(skeleton.rest_offsets_m).max() <= MAX_MAGNITUDE:
        raise InputError(f"{path}: its scales put a bone over {MAX_MAGNITUDE:g} cm from its parent. Apply the scales.")
    return skeleton
