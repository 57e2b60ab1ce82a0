import contextlib
import json

import numpy as np
import pygltflib
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from mocara.motion import rotations, soma
from mocara.motion.clip import Clip
from mocara.motion.files.glb_chunks import join_glb, split_glb
from mocara.motion.files.gltf import figure_glb
from mocara.motion.floor_root import with_floor_root
from mocara.motion.rig_files import character_glb, read_rig
from mocara.runtime.errors import InputError

FIGURE = figure_glb(soma.SOMA30)
ROOTED = with_floor_root(soma.SOMA30)
QUARTER_TURN = [np.sqrt(0.5), 0, 0, np.sqrt(0.5)]  # about X


def played_m(data, names, frame):
    """Where a glTF player puts these nodes, read with another library."""
    file = pygltflib.GLTF2.load_from_bytes(data)
    for channel in file.animations[0].channels:
        accessor = file.accessors[file.animations[0].samplers[channel.sampler].output]
        view = file.bufferViews[accessor.bufferView]
        keys = np.frombuffer(file.binary_blob(), "<f4", view.byteLength // 4, view.byteOffset)
        assert file.nodes[channel.target.node].matrix is None
        setattr(file.nodes[channel.target.node], channel.target.path, keys.reshape(accessor.count, -1)[frame].tolist())
    found = {}

    def visit(node, above):
        local = np.eye(4)
        local[:3, :3] = Rotation.from_quat(node.rotation or (0, 0, 0, 1)).as_matrix() * (node.scale or 1)
        local[:3, 3] = node.translation or 0
        world = above @ (np.reshape(node.matrix, (4, 4)).T if node.matrix else local)
        found[node.name] = world[:3, 3]
        for child in node.children:
            visit(file.nodes[child], world)

    for root in file.scenes[0].nodes:
        visit(file.nodes[root], np.eye(4))
    return np.array([found[name] for name in names])


def wrap(document, **transform):
    document["nodes"].append({"name": "Armature", "children": [0], **transform})
    document["scenes"][0]["nodes"][0] = len(document["nodes"]) - 1


def plain(document):
    pass


def in_centimetres_with_z_up(document):
    wrap(document, rotation=QUARTER_TURN, scale=[0.01] * 3)
    for node in document["nodes"][: len(ROOTED)]:
        node["translation"] = [100 * value for value in node["translation"]]
    document["nodes"][0]["rotation"] = [-QUARTER_TURN[0], *QUARTER_TURN[1:]]


def scaled_within(document):
    document["nodes"][1]["scale"] = [4] * 3
    for node in document["nodes"][2 : len(ROOTED)]:
        node["translation"] = [value / 4 for value in node["translation"]]


def with_matrices(document):
    for node in document["nodes"][: len(ROOTED)]:
        node["matrix"] = [*np.eye(4)[:3].ravel(), *node.pop("translation"), 1]
        del node["rotation"]


def with_a_plain_node_between_joints(document):
    del document["skins"][0]["joints"][2], document["skins"][0]["inverseBindMatrices"]


def saved_in_a_pose(document):
    for joint in (1, 3, 12, 23):
        document["nodes"][joint]["rotation"] = Rotation.from_rotvec([0.3, 0.5, 0.1]).as_quat().tolist()
    document["nodes"][1]["translation"] = [0.3, 0.7, 1]


def mirrored(document):
    wrap(document, scale=[-1, 1, 1])


def changed(folder, change):
    document, binary = split_glb(FIGURE)
    change(document)
    path = folder / "figure.GLB"
    path.write_bytes(join_glb(document, binary))
    return path


def random_clip(skeleton):
    random = np.random.default_rng(0)
    turns = rotations.from_rotation_vectors(random.normal(size=(4, len(skeleton), 3)) * 0.5)
    return Clip.rigid(skeleton, 30, skeleton.rest_rotations @ turns, random.normal(size=(4, 3)))


@pytest.mark.parametrize(
    "change",
    [
        plain,
        in_centimetres_with_z_up,
        scaled_within,
        with_matrices,
        with_a_plain_node_between_joints,
        saved_in_a_pose,
        mirrored,
    ],
)
def test_a_glb_rests_in_world_metres_and_plays_the_clip(change, tmp_path):
    path = changed(tmp_path, change)
    skeleton = read_rig(path)
    expected_m = ROOTED.rest_pose[1][ROOTED.indices(skeleton.joint_names)] * (-1 if change is mirrored else 1, 1, 1)
    assert len(skeleton) == len(ROOTED)
    np.testing.assert_allclose(skeleton.rest_pose[1], expected_m, atol=1e-5)
    clip = random_clip(skeleton)
    np.testing.assert_allclose(
        played_m(character_glb(path, clip), skeleton.joint_names, 2), clip.positions_m[2], atol=1e-5
    )


@pytest.mark.parametrize("name", ["cesium_man", "quaternius_male"])
def test_a_real_glb_matches_its_json_and_keeps_everything_but_its_animation(name, shared_data):
    path = shared_data / "rigs" / f"{name}.glb"
    skeleton, from_json = read_rig(path), read_rig(path.with_suffix(".json"))
    order = from_json.indices(skeleton.joint_names)
    np.testing.assert_allclose(skeleton.rest_pose[1], from_json.rest_pose[1][order], atol=1e-4)

    clip = random_clip(skeleton)
    data = character_glb(path, clip)
    np.testing.assert_allclose(played_m(data, skeleton.joint_names, 3), clip.positions_m[3], atol=1e-4)
    (before, old_binary), (after, binary) = split_glb(path.read_bytes()), split_glb(data)
    assert binary.startswith(old_binary)
    assert len(after["animations"]) == 1
    for key in before.keys() - {"animations", "buffers", "accessors", "bufferViews"}:
        assert after[key] == before[key]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda document: document.pop("skins"), "no skin"),
        (lambda document: document["skins"][0]["joints"].append(999), "node 999"),
        (lambda document: document["nodes"][5].update(children=[0]), "ring"),
        (lambda document: document["nodes"][5].update(children=[2]), "two parents"),
        (lambda document: document["nodes"][5].update(scale=[0, 0, 0]), "scaled to nothing"),
        (lambda document: document["nodes"][5].update(translation=[float("nan")] * 3), r"nodes\[5\].translation"),
    ],
)
def test_a_broken_glb_is_refused_with_the_cause(change, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_rig(changed(tmp_path, change))


@pytest.mark.parametrize(
    ("data", "message"), [(b"", "not binary glTF"), (FIGURE[:-40], "cut short")], ids=["empty", "cut"]
)
def test_a_damaged_glb_is_refused(data, message, tmp_path):
    (tmp_path / "rig.glb").write_bytes(data)
    with pytest.raises(InputError, match=message):
        read_rig(tmp_path / "rig.glb")


@given(st.integers(0, 9000), st.sampled_from(b'0159-e."[{,'))
def test_any_changed_byte_is_read_or_refused(tmp_path_factory, at, byte):
    path = tmp_path_factory.mktemp("glb") / "rig.glb"
    path.write_bytes(FIGURE[:at] + bytes([byte]) + FIGURE[at + 1 :])
    with contextlib.suppress(InputError):
        assert np.isfinite(read_rig(path).rest_pose[1]).all()


def json_rig(folder, **second):
    bones = [
        {
            "name": "root",
            "parent": -1,
            "translation": [0, 0, 100],
            "rotation": [0, 0, *QUARTER_TURN[::3]],
            "scale": [2] * 3,
        },
        {"name": "tip", "parent": 0, "translation": [10, 0, 0], "rotation": [0, 0, 0, 1]} | second,
    ]
    (folder / "rig.json").write_text(json.dumps({"bones": bones}), encoding="utf-8-sig")
    return folder / "rig.json"


def test_a_json_rig_is_read_from_unreals_space_with_its_scale(tmp_path):
    np.testing.assert_allclose(read_rig(json_rig(tmp_path)).rest_pose[1], [(0, 1, 0), (0, 1, 0.2)], atol=1e-9)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"parent": 1}, "'tip' has parent 1"),
        ({"rotation": [0, 90, 0, 0]}, "not a unit quaternion"),
        ({"translation": [1, 2]}, r"bones\[1\].translation"),
        ({"scale": [1, 0, 1]}, r"bones\[1\].scale"),
    ],
)
def test_a_broken_json_rig_is_refused_with_the_cause(second, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_rig(json_rig(tmp_path, **second))


def test_other_files_are_told_what_to_export(tmp_path):
    with pytest.raises(InputError, match=r"skinned \.glb"):
        read_rig(tmp_path / "hero.fbx")
    with pytest.raises(InputError, match="Check the path"):
        read_rig(tmp_path / "hero.glb")
