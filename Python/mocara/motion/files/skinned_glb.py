"""A user's skinned `.glb`: its skeleton in the world, and the same file with another animation."""

from copy import deepcopy
from typing import Any

import numpy as np

from mocara.motion import rotations
from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip
from mocara.motion.files.glb_chunks import join_glb, split_glb
from mocara.motion.files.glb_scene import FLOAT, Scene, Skin
from mocara.motion.files.rules import MAX_JOINTS, MAX_MAGNITUDE, unique_names
from mocara.motion.skeleton import Skeleton
from mocara.runtime.errors import InputError

_POSED_DEG = 3  # Nodes further than this from the bind pose were saved in some other pose.


class SkinnedGlb:
    """The skeleton is that of the largest skin, with every skin that shares its bones. It rests as it was bound."""

    def __init__(self, data: bytes) -> None:
        self._document, self._binary = split_glb(data)
        self._scene = scene = Scene.of(self._document)
        if not scene.skins:
            raise InputError("it has no skin, so no bones move its mesh")
        self._parents = scene.parents()
        skin = max(scene.skins, key=lambda skin: len(skin.joints))
        self._nodes = nodes = self._joint_nodes(skin)
        self._world = {-1: np.eye(4)}
        self._saved = np.array([self._world_transform(node) for node in nodes])
        sizes = np.abs(np.linalg.det(self._saved[:, :3, :3])) ** (1 / 3)
        if not (np.abs(self._saved).max() < MAX_MAGNITUDE and sizes.min() > 1e-9):
            raise InputError("a bone is scaled to nothing, or beyond any sensible size")

        places = {node: place for place, node in enumerate(nodes)}
        self._joint_parents = parents = [places.get(self._parents[node], -1) for node in nodes]
        world = self._as_bound(skin, places)
        turns = _nearest_rotations(world[:, :3, :3])
        self._stretches = rotations.inverse(turns) @ world[:, :3, :3]  # what the rigid skeleton leaves out
        above = rotations.inverse(np.concatenate([turns, np.eye(3)[None]])[parents])
        offsets_m = rotations.rotate(above, world[:, :3, 3] - np.vstack([world[:, :3, 3], np.zeros(3)])[parents])
        names = unique_names(scene.nodes[node].name or f"Bone{node}" for node in nodes)
        self.skeleton = Skeleton(names, tuple(parents), offsets_m, above @ turns)

    def with_animation(self, clip: Clip) -> bytes:
        """All else is kept byte for byte. Bones that stay as the file has them get no track."""
        if (clip.skeleton.joint_names, clip.skeleton.parents) != (self.skeleton.joint_names, self.skeleton.parents):
            raise ValueError("the clip is on another skeleton")
        if any(buffer.uri for buffer in self._scene.buffers[:1]):
            raise InputError("The character's .glb keeps its mesh outside its binary part. Export it as one .glb.")
        writer = _AnimationWriter(deepcopy(self._document), self._binary, np.arange(len(clip)) / clip.fps)
        for joint, node in enumerate(self._nodes):
            above = self._world[self._parents[node]]
            if (parent := self._joint_parents[joint]) >= 0:
                above = np.eye(4)
                above[:3, :3] = self._stretches[parent]
            undo = np.linalg.inv(above[:3, :3])
            saved = self._scene.nodes[node].transform()
            scale = np.linalg.norm(saved[:3, :3], axis=0) * (np.sign(np.linalg.det(saved[:3, :3])), 1, 1)
            if self._scene.nodes[node].matrix is None:
                scale = np.array(self._scene.nodes[node].scale, dtype=float)
            turns, offsets_m = (
                _one_if_still(track[:, joint]) for track in (clip.local_rotations, clip.local_translations_m)
            )
            linear = undo @ turns @ (self._stretches[joint] / scale)
            turns = rotations.from_6d(rotations.to_6d(linear))
            translations = (offsets_m - above[:3, 3]) @ undo.T

            tracks = {}
            if np.abs(turns - saved[:3, :3] / scale).max() > 1e-5:
                tracks["rotation"] = rotations.to_continuous_xyzw(turns)
            if np.abs((translations - saved[:3, 3]) @ above[:3, :3].T).max() > 1e-5:
                tracks["translation"] = translations
            writer.animate(node, tracks, saved, scale)
        return writer.to_bytes()

    def _joint_nodes(self, largest: Skin) -> list[int]:
        """With the plain nodes that lie between joints, parents first."""
        joints = set(largest.joints)
        for skin in self._scene.skins:
            if any(node in joints or self._parents[node] in joints for node in skin.joints):
                joints.update(skin.joints)
        below_a_joint: set[int] = set()
        for node, parent in self._parents.items():
            if parent in joints or parent in below_a_joint:
                below_a_joint.add(node)
        for node in reversed(self._parents):
            if node in joints and node in below_a_joint:
                joints.add(self._parents[node])
        if len(joints) > MAX_JOINTS:
            raise InputError(f"it has {len(joints):,} bones, over the limit of {MAX_JOINTS:,}")
        return [node for node in self._parents if node in joints]

    def _world_transform(self, node: int) -> Floats:
        path = [node]
        while path[-1] not in self._world:
            path.append(self._parents[path[-1]])
        with np.errstate(over="ignore", invalid="ignore"):
            for below in reversed(path[:-1]):
                self._world[below] = self._world[self._parents[below]] @ self._scene.nodes[below].transform()
        if not np.abs(self._world[node]).max() < MAX_MAGNITUDE:
            raise InputError(f"node {self._scene.nodes[node].name!r} is scaled or placed beyond any sensible size")
        return self._world[node]

    def _as_bound(self, skin: Skin, places: dict[int, int]) -> Floats:
        """The joints' world transforms `[J, 4, 4]`. Many files leave their nodes in a frame of some animation."""
        bound = self._scene.bind_transforms(skin, self._binary)
        if bound is None:
            return self._saved
        in_skin = [places[node] for node in skin.joints]
        moves = self._saved[in_skin] @ np.linalg.inv(bound)  # of the mesh, by each joint: all alike in the bind pose
        sizes = np.cbrt(np.linalg.det(moves[:, :3, :3]))
        turns = _nearest_rotations(moves[:, :3, :3] * np.sign(sizes[0]))
        posed = np.degrees(rotations.angle_rad(turns, turns[np.argmin(in_skin)])).max() > _POSED_DEG
        if not posed or np.ptp(sizes) > 0.02 * abs(sizes[0]):
            return self._saved

        # The mesh's space is the world's, or the armature's. It is the one that leaves the figure nearest its pose.
        spaces = [np.eye(4), self._world[self._parents[self._nodes[0]]], moves[np.argmin(in_skin)]]
        spaces = [space for space in spaces if np.isclose(np.cbrt(np.linalg.det(space[:3, :3])), sizes[0], rtol=0.02)]
        tilts = [
            np.abs(_nearest_rotations(moves[:, :3, :3] @ np.linalg.inv(s[:3, :3]))[:, 1, 1].mean() - 1) for s in spaces
        ]
        space = next(space for space, tilt in zip(spaces, tilts, strict=True) if tilt < min(tilts) + 0.25)
        world = self._saved.copy()
        world[in_skin] = space @ bound
        for joint in sorted(set(range(len(world))) - set(in_skin)):
            if (parent := self._joint_parents[joint]) >= 0:
                world[joint] = world[parent] @ self._scene.nodes[self._nodes[joint]].transform()
        return world


class _AnimationWriter:
    def __init__(self, document: dict[str, Any], binary: bytes, times_s: Floats) -> None:
        self._document, self._binary = document, bytearray(binary + bytes(-len(binary) % 4))
        self._animation: dict[str, Any] = {"name": "Motion", "channels": [], "samplers": []}
        self._frames = len(times_s)
        self._times = self._add(times_s[:, None], min=[0.0], max=[float(np.float32(times_s[-1]))])

    def animate(self, node: int, tracks: dict[str, Floats], saved: Floats, scale: Floats) -> None:
        stored = self._document["nodes"][node]
        if tracks and stored.pop("matrix", None):  # An animated node may not have a matrix.
            xyzw = rotations.to_xyzw(saved[:3, :3] / scale)
            stored.update(translation=saved[:3, 3].tolist(), rotation=xyzw.tolist(), scale=scale.tolist())
        for path, keys in tracks.items():
            samplers = self._animation["samplers"]
            self._animation["channels"].append({"sampler": len(samplers), "target": {"node": node, "path": path}})
            keys = np.broadcast_to(keys, (self._frames, keys.shape[1]))
            samplers.append({"input": self._times, "output": self._add(keys)})

    def to_bytes(self) -> bytes:
        self._document.pop("animations", None)
        if self._animation["channels"]:
            self._document["animations"] = [self._animation]
        self._document["buffers"] = self._document.get("buffers") or [{}]
        self._document["buffers"][0]["byteLength"] = len(self._binary)
        return join_glb(self._document, bytes(self._binary))

    def _add(self, rows: Floats, **bounds: list[float]) -> int:
        views, accessors = (self._document.setdefault(key, []) for key in ("bufferViews", "accessors"))
        kind = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}[rows.shape[1]]
        accessors.append({"bufferView": len(views), "componentType": FLOAT, "count": len(rows), "type": kind, **bounds})
        views.append({"buffer": 0, "byteOffset": len(self._binary), "byteLength": 4 * rows.size})
        self._binary += rows.astype("<f4").tobytes()
        return len(accessors) - 1


def _one_if_still(track: Floats) -> Floats:
    return track[:1] if (track == track[0]).all() else track


def _nearest_rotations(matrices: Floats) -> Floats:
    """Without their scale. One that mirrors is taken to mirror along its own X."""
    flips = np.ones((len(matrices), 1, 3))
    flips[:, 0, 0] = np.sign(np.linalg.det(matrices))
    left, _, right = np.linalg.svd(matrices * flips)
    return left @ right
