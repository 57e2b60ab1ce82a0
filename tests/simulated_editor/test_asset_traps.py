"""Assets, the importer, keys and the retargeter."""

import json
import struct

import numpy as np
import pytest

from tests.simulated_editor.characters import add_character, played, stand_in_mannequin
from tests.simulated_editor.editor import SimulatedEditor
from tests.simulated_editor.process import VERSIONS


def create(unreal, name, kind, factory):
    return unreal.AssetToolsHelpers.get_asset_tools().create_asset(name, "/Game/Made", kind, factory)


def new_sequence(unreal, mesh):
    factory = unreal.AnimSequenceFactory()
    factory.target_skeleton = mesh.skeleton
    return create(unreal, "AS", unreal.AnimSequence, factory)


@pytest.fixture
def mesh(editor):
    return add_character("/Game/Hero", stand_in_mannequin())


def test_a_taken_name_gives_none_and_unsaved_assets_vanish(editor, unreal):
    kept, _, again = (
        create(unreal, name, unreal.IKRigDefinition, unreal.IKRigDefinitionFactory()) for name in ("A", "B", "a")
    )
    assert again is None and unreal.EditorAssetLibrary.save_loaded_asset(kept)
    unreal.EditorAssetLibrary.set_metadata_tag(kept, "After", "saving")
    editor.restart()
    library = editor.unreal.EditorAssetLibrary
    assert list(library.list_assets("/Game")) == ["/Game/Made/A.A"]
    assert library.get_metadata_tag(library.load_asset("/Game/Made/A.A"), "After") == ""


def test_the_registry_knows_nothing_until_it_has_loaded(editor, unreal, mesh):
    editor.registry_ticks_left, registry = 1, unreal.AssetRegistryHelpers.get_asset_registry()
    meshes = unreal.TopLevelAssetPath("/Script/Engine", "SkeletalMesh")
    assert registry.is_loading_assets() and registry.get_assets_by_class(meshes) is None
    editor.tick()
    assert [data.get_asset() for data in registry.get_assets_by_class(meshes)] == [mesh]


def test_the_skeletons_pose_is_not_the_meshs(unreal, mesh):
    options, sequence = unreal.AnimPoseEvaluationOptions(), new_sequence(unreal, mesh)
    poses = [mesh.skeleton.get_reference_pose(), unreal.AnimPoseExtensions.get_anim_pose_at_frame(sequence, 0, options)]
    options.optional_skeletal_mesh = mesh
    poses.append(unreal.AnimPoseExtensions.get_anim_pose_at_frame(sequence, 0, options))
    heights = [pose.get_bone_pose("pelvis", unreal.AnimPoseSpaces.WORLD).translation.z for pose in poses]
    assert heights == pytest.approx([82.8, 82.8, 92])


def two_root_glb(skinned=True):
    """The joints `arm.L` and `leg`, side by side under a plain node."""
    nodes = [
        {"name": "Rig", "children": [1, 2]},
        {"name": "arm.L", "translation": [1, 2, 3], "rotation": [0, 0.6, 0, 0.8]},
        {"name": "leg"},
        {"mesh": 0, "skin": 0} if skinned else {},
    ]
    unbind = np.array([np.eye(4)] * 2, "<f4")
    unbind[0, 3, :3] = -1, -2, -3
    arrays = [
        (unbind, 5126, "MAT4"),
        (np.zeros((3, 4), "<u2"), 5123, "VEC4"),
        (np.eye(4, dtype="<f4")[:3], 5126, "VEC4"),
    ]
    starts = np.cumsum([0, *(array.nbytes for array, _, _ in arrays)]).tolist()
    gltf = {
        "scenes": [{"nodes": [0, 3]}],
        "nodes": nodes,
        "skins": [{"joints": [1, 2], "inverseBindMatrices": 0}],
        "meshes": [{"primitives": [{"attributes": {"JOINTS_0": 1, "WEIGHTS_0": 2}}]}],
        "bufferViews": [{"byteOffset": start} for start in starts[:3]],
        "accessors": [
            {"bufferView": view, "componentType": component, "type": kind, "count": len(array)}
            for view, (array, component, kind) in enumerate(arrays)
        ],
    }
    chunks = {b"JSON": json.dumps(gltf).encode(), b"BIN\0": b"".join(array.tobytes() for array, _, _ in arrays)}
    body = b"".join(struct.pack("<I4s", len(chunk), kind) + chunk for kind, chunk in chunks.items())
    return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


def imported(editor, data):
    (path := editor.project_dir / "Figure.glb").write_bytes(data)
    task = editor.unreal.AssetImportTask()
    task.filename, task.destination_path, task.automated = str(path), "/Game/In", True
    editor.unreal.AssetToolsHelpers.get_asset_tools().import_asset_tasks([task])
    return list(task.get_objects())


def test_the_importer_adds_folders_and_a_root_renames_bones_and_swaps_axes(editor, unreal):
    *others, mesh = imported(editor, two_root_glb())
    assert [type(asset) for asset in others] == [unreal.Skeleton, unreal.PhysicsAsset]
    assert mesh.get_path_name() == "/Game/In/Figure/SkeletalMeshes/Figure.Figure"
    component = unreal.SkeletalMeshComponent()
    component.set_skeletal_mesh_asset(mesh)
    assert [component.get_bone_name(bone) for bone in range(3)] == ["Rig_ProxyTrueRootJoint", "arm_L", "leg"]
    arm = component.get_ref_pose_transform(1)
    assert arm.translation == unreal.Vector(100, 300, 200)
    assert arm.rotation.z / arm.rotation.w == pytest.approx(-0.75)


@pytest.mark.parametrize("data", [two_root_glb(skinned=False), two_root_glb()[:-4]], ids=["no skin", "cut short"])
def test_a_file_without_a_whole_skinned_mesh_imports_nothing(editor, data):
    assert imported(editor, data) == []


def test_the_controller_refuses_odd_rates_unknown_bones_and_unequal_lists(unreal, mesh):
    sequence = new_sequence(unreal, mesh)
    controller, model = sequence.get_editor_property("controller"), sequence.data_model_interface
    rates = []
    for rate in (30, 48):
        controller.set_frame_rate(unreal.FrameRate(rate, 1))
        rates.append(model.get_frame_rate().numerator)
    controller.set_number_of_frames(unreal.FrameNumber(2))
    assert (rates, model.get_number_of_keys()) == ([24, 48], 3)
    assert [controller.add_bone_curve(bone) for bone in ("pelvis", "Pelvis", "tail")] == [True, False, False]
    ones, turns = [unreal.Vector(1, 1, 1)] * 3, [unreal.Quat(0, 0, 0, 1)] * 3
    tries = [("head", ones), ("pelvis", ones[:2]), ("pelvis", ones)]
    assert [controller.set_bone_track_keys(bone, keys, turns, ones) for bone, keys in tries] == [False, False, True]
    assert played(sequence, mesh)["pelvis"].tolist() == [[1, 1, 1]] * 3


def test_an_unclosed_bracket_fails_the_test(tmp_path):
    with pytest.raises(AssertionError, match="left open"), SimulatedEditor(tmp_path) as editor:
        new_sequence(editor.unreal, add_character("/Game/Hero", stand_in_mannequin())).controller.open_bracket("Keys")


@pytest.mark.parametrize("version", VERSIONS)
def test_a_new_retargeter_has_no_ops_defaults_double_and_ops_need_rigs(unreal, mesh, version):
    rig = create(unreal, "IK", unreal.IKRigDefinition, unreal.IKRigDefinitionFactory())
    unreal.IKRigController.get_controller(rig).set_skeletal_mesh(mesh)
    unreal.IKRigController.get_controller(rig).add_retarget_chain("Head", "head", "head", "None")
    retargeter = create(unreal, "RTG", unreal.IKRetargeter, unreal.IKRetargetFactory())
    controller, counts, mapped = unreal.IKRetargeterController.get_controller(retargeter), [], []
    for _ in range(2):  # the first ops come before the rigs, and the second after
        counts.append(controller.get_num_retarget_ops())
        controller.add_default_ops()
        for side in unreal.RetargetSourceOrTarget:
            controller.set_ik_rig(side, rig)
        controller.auto_map_chains(unreal.AutoMapChainType.EXACT, True)
        mapped.append(controller.get_source_chain("Head"))
    defaults = 6 if version == "5.7" else 5
    assert [*counts, controller.get_num_retarget_ops()] == [0, defaults, 2 * defaults]
    assert mapped == ["None", "Head" if version == "5.6" else "None"]


@pytest.mark.parametrize("version", VERSIONS)
def test_batch_results_are_unsaved_may_be_motionless_and_land_by_version(editor, unreal, mesh, version):
    target, source = add_character("/Game/Other", stand_in_mannequin()), new_sequence(unreal, mesh)
    empty = create(unreal, "RTG", unreal.IKRetargeter, unreal.IKRetargetFactory())
    data = unreal.EditorAssetLibrary.find_asset_data(source.get_path_name())

    def run(suffix, ninth):
        return unreal.IKRetargetBatchOperation.duplicate_and_retarget(
            [data], mesh, target, empty, "", "", "", suffix, ninth
        )

    ninth, misfit = ("/Game/Out", False) if version == "5.8" else (False, "/Game/Out")
    with pytest.raises(TypeError):
        run("_A", misfit)
    (result,) = [data.get_asset() for data in run("_A", ninth)]
    assert result.get_path_name() == f"{ninth or '/Game'}/AS_A.AS_A" and not editor.content.is_saved(result)
    assert len(result.data_model_interface.get_bone_track_names()) == 0
    assert "not retargeted" in editor.logged("warning")[-1]
    editor.user_cancels = True
    assert len(run("_B", ninth)) == 0 and not editor.content.find(f"{ninth or '/Game'}/AS_B")
