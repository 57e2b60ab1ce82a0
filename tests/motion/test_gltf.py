"""The files are read here with `json` and `struct`, not with the library that writes them."""

import json
import struct

import numpy as np
import pytest
from hypothesis import given
from scipy.spatial.transform import Rotation

from mocara.motion.files.gltf import figure_glb
from mocara.motion.floor_root import with_floor_root
from mocara.motion.soma import SOMA30, SOMA77
from tests.motion.sample_clips import any_clips, renamed, stroll


class Glb:
    def __init__(self, data):
        assert struct.unpack_from("<4sII", data) == (b"glTF", 2, len(data))
        (length,) = struct.unpack_from("<I", data, 12)
        self.json, self.blob = json.loads(data[20 : 20 + length]), data[28 + length :]
        self.primitive = self.json["meshes"][0]["primitives"][0]

    def array(self, index):
        accessor = self.json["accessors"][index]
        width = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}[accessor["type"]]
        dtype = {5123: "<u2", 5125: "<u4", 5126: "<f4"}[accessor["componentType"]]
        start = self.json["bufferViews"][accessor["bufferView"]]["byteOffset"]
        return np.frombuffer(self.blob, dtype, accessor["count"] * width, start).reshape(-1, width)

    def attribute(self, name):
        return self.array(self.primitive["attributes"][name])

    def joint_matrices(self, frame=None):
        nodes = [dict(node) for node in self.json["nodes"][:-1]]
        if frame is not None:
            (animation,) = self.json["animations"]
            for channel in animation["channels"]:
                keys = self.array(animation["samplers"][channel["sampler"]]["output"])
                nodes[channel["target"]["node"]][channel["target"]["path"]] = keys[frame].tolist()
        matrices = np.tile(np.eye(4), (len(nodes), 1, 1))
        for index, node in enumerate(nodes):
            local = np.eye(4)
            local[:3, :3], local[:3, 3] = Rotation.from_quat(node["rotation"]).as_matrix(), node["translation"]
            matrices[[index, *node.get("children", [])]] = matrices[index] @ local
        return matrices


@pytest.fixture(scope="module")
def source():
    return Glb(figure_glb(SOMA77))


def test_the_source_mesh_has_what_unreals_importer_needs_and_no_more(source):
    nodes, (skin,) = source.json["nodes"], source.json["skins"]
    assert [nodes[joint]["name"] for joint in skin["joints"]] == ["Root", *SOMA77.joint_names]
    assert source.json["scenes"][0]["nodes"] == [0, 78]
    assert (nodes[0]["children"], nodes[0]["translation"], nodes[1]["translation"]) == ([1], [0, 0, 0], [0, 1, 0])
    assert not any("scale" in node or "matrix" in node for node in nodes)
    assert not {"materials", "animations"} & source.json.keys()
    assert set(source.attribute("JOINTS_0")[:, 0]) == set(range(78))
    assert (source.attribute("WEIGHTS_0") == (1, 0, 0, 0)).all()


def test_the_figure_stands_on_the_floor_with_its_faces_outwards(source):
    vertices, normals = source.attribute("POSITION"), source.attribute("NORMAL")
    assert (vertices[:, 1].min(), vertices[:, 1].max()) == (pytest.approx(0, abs=2e-3), pytest.approx(1.76, abs=0.03))
    triangles = source.array(source.primitive["indices"]).reshape(-1, 3)
    first, second, third = vertices[triangles.T]
    assert (np.sum(np.cross(second - first, third - first) * normals[triangles].sum(axis=1), axis=-1) > 0).all()


@given(any_clips(most_roots=3))
def test_any_clip_plays_where_it_was_on_a_mesh_bound_at_rest(clip):
    glb = Glb(figure_glb(clip.skeleton, clip))
    unbind = glb.array(glb.json["skins"][0]["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
    assert np.abs(glb.joint_matrices() @ unbind - np.eye(4)).max() < 1e-5
    assert np.isfinite(glb.attribute("POSITION")).all()
    for frame, positions_m in enumerate(clip.positions_m):
        assert glb.joint_matrices(frame)[-len(clip.skeleton) :, :3, 3] == pytest.approx(positions_m, abs=1e-5)


def test_keys_are_at_the_clips_own_times():
    glb = Glb(figure_glb(SOMA30, stroll(SOMA30, frames=3, fps=50)))
    assert glb.array(glb.json["animations"][0]["samplers"][0]["input"]).ravel() == pytest.approx([0, 0.02, 0.04])


@pytest.mark.parametrize("skeleton", [SOMA30, SOMA77, renamed(scale=0.5)])
def test_a_floor_root_is_added_once(skeleton):
    rooted = with_floor_root(skeleton)
    assert rooted.joint_names == ("Root", *skeleton.joint_names)
    assert rooted.rest_pose[1][1:, 1].min() == pytest.approx(0, abs=0.012)
    assert with_floor_root(rooted) is rooted
