"""A skinned figure as binary glTF, for viewers, 3D programs and Unreal's importer."""

from typing import Any

import numpy as np
import pygltflib as gltf
from numpy.typing import NDArray

from mocara.motion import rotations
from mocara.motion.anatomy import Anatomy
from mocara.motion.arrays import Floats, Ints
from mocara.motion.clip import Clip
from mocara.motion.floor_root import clip_with_floor_root, with_floor_root
from mocara.motion.pictures.mannequin import COLOURS_RGB, MIDDLE, Mannequin
from mocara.motion.skeleton import Skeleton

_SIDES = 12
_RINGS = 6  # Half of them are on each ball.
_MARKER_RADIUS = 0.003  # in statures
_TYPES = {(): gltf.SCALAR, (3,): gltf.VEC3, (4,): gltf.VEC4, (4, 4): gltf.MAT4}
_COMPONENTS = {"<f4": gltf.FLOAT, "<u2": gltf.UNSIGNED_SHORT, "<u4": gltf.UNSIGNED_INT}


def figure_glb(skeleton: Skeleton, clip: Clip | None = None) -> bytes:
    """The figure on `with_floor_root(skeleton)`, whose joints are the first nodes, in order.

    With a clip on that skeleton it is coloured and animated. Without, it is the bare source mesh that Unreal imports.
    """
    if clip is not None and clip.skeleton.joint_names != skeleton.joint_names:
        raise ValueError("the clip is on another skeleton")
    rooted = with_floor_root(skeleton)
    file = _File()
    _add_skeleton(file, rooted)
    _add_mesh(file, rooted, coloured=clip is not None)
    if clip is not None:
        _add_animation(file, rooted, clip_with_floor_root(clip))
    return file.to_bytes()


class _File:
    def __init__(self) -> None:
        self.document = gltf.GLTF2(asset=gltf.Asset(generator="Mocara"))
        self._blob = bytearray()

    def add(self, array: NDArray[Any], dtype: str = "<f4", *, target: int | None = None, bounds: bool = False) -> int:
        """Store an array, and return the index of its accessor."""
        array, document = array.astype(dtype), self.document
        view = gltf.BufferView(buffer=0, byteOffset=len(self._blob), byteLength=array.nbytes, target=target)
        accessor = gltf.Accessor(
            bufferView=len(document.bufferViews),
            componentType=_COMPONENTS[dtype],
            count=len(array),
            type=_TYPES[array.shape[1:]],
        )
        if bounds:
            rows = array.reshape(len(array), -1)
            accessor.min, accessor.max = rows.min(axis=0).tolist(), rows.max(axis=0).tolist()
        self._blob += array.tobytes()
        document.bufferViews.append(view)
        document.accessors.append(accessor)
        return len(document.accessors) - 1

    def to_bytes(self) -> bytes:
        self.document.buffers = [gltf.Buffer(byteLength=len(self._blob))]
        self.document.set_binary_blob(bytes(self._blob))
        return b"".join(self.document.save_to_bytes())


def _add_skeleton(file: _File, skeleton: Skeleton) -> None:
    nodes = file.document.nodes
    rest_xyzw = rotations.to_xyzw(skeleton.rest_rotations)
    for joint, (name, parent) in enumerate(zip(skeleton.joint_names, skeleton.parents, strict=True)):
        offset_m = skeleton.rest_offsets_m[joint].tolist()
        nodes.append(gltf.Node(name=name, translation=offset_m, rotation=rest_xyzw[joint].tolist()))
        if parent >= 0:
            nodes[parent].children.append(joint)

    rest_rotations, rest_m = skeleton.rest_pose
    unbind = np.tile(np.eye(4), (len(skeleton), 1, 1))  # Transposed, since glTF stores columns.
    unbind[:, :3, :3] = rest_rotations
    unbind[:, 3, :3] = -rotations.rotate(rotations.inverse(rest_rotations), rest_m)
    joints = list(range(len(skeleton)))
    file.document.skins = [gltf.Skin(name="Skeleton", joints=joints, skeleton=0, inverseBindMatrices=file.add(unbind))]


def _add_mesh(file: _File, skeleton: Skeleton, *, coloured: bool) -> None:
    figure = Mannequin.of(Anatomy(skeleton))
    # Importers drop a joint that moves no vertex, so each that has no capsule gets a small ball.
    bare = np.setdiff1d(np.arange(len(skeleton)), figure.joints[:, 0])
    joints = np.concatenate([figure.joints[:, 0], bare])
    ends_m = np.concatenate([figure.ends_m(*skeleton.rest_pose), skeleton.rest_pose[1][np.stack([bare, bare], axis=1)]])
    radii_m = np.concatenate([figure.radii_m, np.full((len(bare), 2), _MARKER_RADIUS * figure.stature_m)])
    ends_m[..., 1] = np.maximum(ends_m[..., 1], radii_m)  # The soles rest on the floor, not in it.

    directions, end, triangles = _capsule()
    normals = directions @ _axes_along(ends_m[:, 1] - ends_m[:, 0])
    vertices_m = ends_m[:, end] + normals * radii_m[:, end, None]
    first_of_four = np.eye(4)[0]

    def per_vertex(per_capsule: NDArray[Any], dtype: str = "<f4") -> int:
        return file.add(np.repeat(per_capsule, len(end), axis=0), dtype, target=gltf.ARRAY_BUFFER)

    indices = triangles + len(end) * np.arange(len(joints))[:, None, None]
    primitive = gltf.Primitive(
        attributes=gltf.Attributes(
            POSITION=file.add(vertices_m.reshape(-1, 3), target=gltf.ARRAY_BUFFER, bounds=True),
            NORMAL=file.add(normals.reshape(-1, 3), target=gltf.ARRAY_BUFFER),
            JOINTS_0=per_vertex(np.outer(joints, first_of_four), "<u2"),
            WEIGHTS_0=per_vertex(np.tile(first_of_four, (len(joints), 1))),
        ),
        indices=file.add(indices.ravel(), "<u4", target=gltf.ELEMENT_ARRAY_BUFFER),
    )
    document = file.document
    if coloured:
        colours = np.concatenate([figure.colours, np.full(len(bare), MIDDLE)])
        primitive.attributes.COLOR_0 = per_vertex((COLOURS_RGB[colours] / 255) ** 2.2)
        primitive.material = 0
        surface = gltf.PbrMetallicRoughness(metallicFactor=0, roughnessFactor=0.6)
        document.materials = [gltf.Material(name="Figure", pbrMetallicRoughness=surface)]
    document.meshes = [gltf.Mesh(name="Figure", primitives=[primitive])]
    document.nodes.append(gltf.Node(name="Figure", mesh=0, skin=0))
    document.scenes, document.scene = [gltf.Scene(nodes=[0, len(skeleton)])], 0


def _capsule() -> tuple[Floats, Ints, Ints]:
    """Along +Z: each vertex's normal `[V, 3]`, the end that it belongs to `[V]`, and triangles `[N, 3]`."""
    half = (np.arange(_RINGS // 2) + 0.25) * np.pi / (_RINGS + 0.5)  # Off the equator, so a lone ball has no seam.
    latitudes, longitudes = np.concatenate([-half[::-1], half])[:, None], np.arange(_SIDES) * 2 * np.pi / _SIDES
    rings = np.cos(latitudes) * np.cos(longitudes), np.cos(latitudes) * np.sin(longitudes), np.sin(latitudes)
    normals = np.vstack([(0, 0, -1), np.stack(np.broadcast_arrays(*rings), axis=-1).reshape(-1, 3), (0, 0, 1)])
    grid = np.vstack([np.zeros(_SIDES), np.arange(1, len(normals) - 1).reshape(_RINGS, _SIDES), [-1] * _SIDES])
    grid = grid.astype(int) % len(normals)
    beside = np.roll(grid, -1, axis=1)
    lower = np.stack([grid[1:-1], beside[1:-1], beside[2:]], axis=-1)
    upper = np.stack([grid[:-2], beside[1:-1], grid[1:-1]], axis=-1)
    return normals, np.arange(len(normals)) * 2 // len(normals), np.concatenate([lower, upper]).reshape(-1, 3)


def _axes_along(vectors: Floats) -> Floats:
    """Right-handed axes `[C, 3, 3]`, as rows, of which the last is along the vector."""
    along = rotations.unit(np.where(np.abs(vectors).max(axis=-1, keepdims=True) > 1e-9, vectors, (0.0, 0.0, 1.0)))
    across = rotations.unit(np.cross(along, np.eye(3)[np.abs(along).argmin(axis=-1)]))
    return np.stack([across, np.cross(along, across), along], axis=1)


def _add_animation(file: _File, skeleton: Skeleton, clip: Clip) -> None:
    animation = gltf.Animation(name="Motion")
    times_s = file.add(np.arange(len(clip)) / clip.fps, bounds=True)
    xyzw = rotations.to_continuous_xyzw(clip.local_rotations)
    translated = np.abs(clip.local_translations_m - skeleton.rest_offsets_m).max(axis=(0, 2)) > 1e-6
    for joint in range(len(skeleton)):
        tracks = {"rotation": xyzw[:, joint]}
        if translated[joint]:
            tracks["translation"] = clip.local_translations_m[:, joint]
        for path, keys in tracks.items():
            target = gltf.AnimationChannelTarget(node=joint, path=path)
            animation.channels.append(gltf.AnimationChannel(sampler=len(animation.samplers), target=target))
            animation.samplers.append(gltf.AnimationSampler(input=times_s, output=file.add(keys)))
    file.document.animations = [animation]
