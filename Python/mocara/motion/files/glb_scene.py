"""The parts of a glTF document that place its skeleton, checked."""

from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, ValidationError

from mocara.motion import rotations
from mocara.motion.arrays import Floats
from mocara.motion.files.rules import MAX_MAGNITUDE
from mocara.runtime.errors import InputError

MAX_NODES = 100_000
FLOAT = 5126

_Number = Annotated[float, Field(ge=-MAX_MAGNITUDE, le=MAX_MAGNITUDE)]


class _Part(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Node(_Part):
    name: str = ""
    children: list[NonNegativeInt] = []
    skin: NonNegativeInt | None = None
    translation: tuple[_Number, _Number, _Number] = (0, 0, 0)
    rotation: tuple[_Number, _Number, _Number, _Number] = (0, 0, 0, 1)
    scale: tuple[_Number, _Number, _Number] = (1, 1, 1)
    matrix: Annotated[list[_Number], Field(min_length=16, max_length=16)] | None = None

    def transform(self) -> Floats:
        """`[4, 4]`, relative to its parent."""
        if self.matrix is not None:
            return np.reshape(self.matrix, (4, 4)).T
        if np.linalg.norm(self.rotation) < 1e-6:
            raise InputError(f"the rotation of node {self.name!r} is not a unit quaternion")
        transform = np.eye(4)
        transform[:3, :3] = rotations.from_xyzw(np.array(self.rotation)) * self.scale
        transform[:3, 3] = self.translation
        return transform


class Skin(_Part):
    joints: list[NonNegativeInt] = Field(min_length=1)
    inverseBindMatrices: NonNegativeInt | None = None


class _Accessor(_Part):
    bufferView: NonNegativeInt | None = None
    byteOffset: NonNegativeInt = 0
    componentType: int = 0


class _View(_Part):
    buffer: NonNegativeInt = 0
    byteOffset: NonNegativeInt = 0


class _Buffer(_Part):
    uri: str | None = None


class Scene(_Part):
    nodes: list[Node] = Field([], max_length=MAX_NODES)
    skins: list[Skin] = []
    accessors: list[_Accessor] = []
    bufferViews: list[_View] = []
    buffers: list[_Buffer] = []

    @classmethod
    def of(cls, document: Any) -> "Scene":
        try:
            scene = cls.model_validate(document)
        except ValidationError as error:
            raise InputError(first_fault(error)) from None
        used = [
            index
            for indices in (*(n.children for n in scene.nodes), *(s.joints for s in scene.skins))
            for index in indices
        ]
        if max(used, default=-1) >= len(scene.nodes):
            raise InputError(f"it refers to node {max(used)}, which it does not have")
        return scene

    def parents(self) -> dict[int, int]:
        """Every node's parent, or -1, depth first."""
        children = [child for node in self.nodes for child in node.children]
        waiting = [(root, -1) for root in sorted(set(range(len(self.nodes))) - set(children), reverse=True)]
        parents: dict[int, int] = {}
        if len(set(children)) < len(children):
            raise InputError("one of its nodes has two parents")
        while waiting:
            node, parents[node] = waiting.pop()
            waiting += [(child, node) for child in reversed(self.nodes[node].children)]
        if len(parents) < len(self.nodes):
            raise InputError("some of its nodes hang from each other in a ring")
        return parents

    def bind_transforms(self, skin: Skin, binary: bytes) -> Floats | None:
        """`[joints, 4, 4]`: where the joints were when the mesh was bound, in its space, if the file plainly says."""
        if skin.inverseBindMatrices is None:
            return None
        try:
            accessor = self.accessors[skin.inverseBindMatrices]
            if accessor.bufferView is None or accessor.componentType != FLOAT:
                return None
            view = self.bufferViews[accessor.bufferView]
            if view.buffer or self.buffers[0].uri:
                return None
            stored = np.frombuffer(binary, "<f4", 16 * len(skin.joints), view.byteOffset + accessor.byteOffset)
            if not np.isfinite(stored).all():
                return None
            return np.linalg.inv(stored.reshape(-1, 4, 4).swapaxes(1, 2).astype(float))
        except (IndexError, ValueError, OverflowError):
            return None


def first_fault(error: ValidationError) -> str:
    """Such as `bones[3].parent: Field required`."""
    first = error.errors(include_input=False)[0]
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"]).lstrip(".")
    return f"{place}: {first['msg']}" if place else "it does not hold a JSON object"
