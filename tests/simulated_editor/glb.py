"""The skeleton in a binary glTF file, as Unreal's importer would build it."""

import json
import struct

import numpy as np

from tests.simulated_editor.bones import Bones, matrices_of

_TYPES = {5121: "u1", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_SWAP = np.eye(3)[[0, 2, 1]]


def read_skinned_bones(data):
    """The bones of the first skinned mesh, or None if there is none. A file that contradicts itself is a ValueError."""
    magic, version, length, json_length = struct.unpack_from("<4sIII", data)
    if (magic, version, length) != (b"glTF", 2, len(data)):
        raise ValueError("not a whole binary glTF 2 file")
    gltf, binary = json.loads(data[20 : 20 + json_length]), data[28 + json_length :]
    nodes = gltf.get("nodes", [])
    skinned = next((node for node in nodes if "mesh" in node and "skin" in node), None)
    if skinned is None:
        return None
    skin = gltf["skins"][skinned["skin"]]
    for primitive in gltf["meshes"][skinned["mesh"]]["primitives"]:
        joints, weights = (_read(gltf, binary, primitive["attributes"][name]) for name in ("JOINTS_0", "WEIGHTS_0"))
        if joints.max() >= len(skin["joints"]) or not weights.sum(axis=1).all():
            raise ValueError("vertices are not weighted to the skin's joints")

    bones, order = _hierarchy(nodes, skin["joints"], gltf["scenes"][gltf.get("scene", 0)]["nodes"])
    bind = np.linalg.inv(_read(gltf, binary, skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1))
    positions, _ = bones.to_component(bones.translations, bones.rotations)
    if not np.allclose(
        positions[[order.index(joint) for joint in skin["joints"]]], 100 * bind[:, :3, 3] @ _SWAP, atol=0.1
    ):
        raise ValueError("the bind pose is not the pose of the joints")
    return bones


def _hierarchy(nodes, joints, scene_roots):
    """Bones in depth-first order, with the node of each. Scale is dropped, as batch retargeting drops it."""
    children = {child for joint in joints for child in nodes[joint].get("children", [])}
    roots = [joint for joint in joints if joint not in children]
    rows = []

    def visit(index, parent):
        rows.append((index, nodes[index], parent))
        bone = len(rows) - 1
        for child in nodes[index].get("children", []):
            if child in joints:
                visit(child, bone)

    needs_proxy = len(roots) > 1 or roots[0] not in scene_roots
    if needs_proxy:
        rows.append((None, {"name": f"{nodes[scene_roots[0]].get('name', 'Node')}_ProxyTrueRootJoint"}, -1))
    for root in roots:
        visit(root, 0 if needs_proxy else -1)
    order, ordered, parents = map(list, zip(*rows, strict=True))
    translations = np.array([node.get("translation", (0, 0, 0)) for node in ordered], dtype=float)
    rotations = matrices_of([node.get("rotation", (0, 0, 0, 1)) for node in ordered])
    names = [node["name"].replace(".", "_") for node in ordered]
    return Bones(names, parents, 100 * translations @ _SWAP, _SWAP @ rotations @ _SWAP), order


def _read(gltf, binary, index):
    accessor = gltf["accessors"][index]
    view, kind = gltf["bufferViews"][accessor["bufferView"]], np.dtype(_TYPES[accessor["componentType"]])
    width, start = _WIDTHS[accessor["type"]], view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
    strides = view.get("byteStride", width * kind.itemsize), kind.itemsize
    return np.ndarray((accessor["count"], width), kind, binary, start, strides)
