"""`LoadClip`, `VerifyRetarget`, `ExportPoseCsv` and `ExportFbx`, as typed in the console."""

import csv
import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest

from mocara.motion.formats import read_clip, write_clip
from mocara.motion.resample import resample
from mocara.retarget.clip_recognition import recognise_clip
from tests.editor.stories import (
    GENERATED,
    MANNY,
    RETARGETER,
    SOURCE_MESH,
    answer,
    direction_errors_deg,
    packages,
    problems,
    sequences,
    write_settings,
)
from tests.moving_figure import moving_figure
from tests.simulated_editor.characters import add_character, played, stand_in_mannequin

BVH_FILES = [
    *("accad_walk", "character_creator_walk", "cmu_daz", "cmu_motionbuilder", "fair_dab", "kimodo_soma77_tpose"),
    *("mixamo_names", "pymo_walk", "rokoko_dance", "six_channel_boxing", "xsens_names"),
]
LOADED = f"{GENERATED}/AS_walk"


@pytest.fixture
def editor(set_up_machine, open_editor):
    editor = open_editor()
    write_clip(moving_figure(12), editor.project_dir / "walk.bvh")
    return editor


@pytest.mark.parametrize("name", BVH_FILES)
def test_a_bvh_from_any_exporter_becomes_a_saved_animation(editor, shared_data, name):
    path, saved = shared_data / "bvh" / f"{name}.bvh", f"{GENERATED}/AS_{name}_SKM_Manny"
    assert answer(editor, f"py Mocara.LoadClip({str(path)!r})") == [f"Mocara: Saved {saved}"]
    clip = read_clip(path)
    body, names = recognise_clip(clip).body, clip.skeleton.joint_names
    bones = [("upperarm", "lowerarm", "hand")] * 2 + [("thigh", "calf", "foot")] * 2
    spans = [
        ([names[joint] for joint in limb[start : start + 2]], [f"{bone}_{side}" for bone in ours[start : start + 2]])
        for limb, ours, side in zip(body.arms + body.legs, bones, "lrlr", strict=True)
        for start in (0, 1)
    ]
    errors = direction_errors_deg(resample(clip, 30), editor.content.find(saved), editor.content.find(MANNY), spans)
    assert max(errors.values()) < 8


def test_a_path_with_bare_backslashes_and_an_everyday_name_loads(editor):
    (editor.project_dir / "takes").mkdir()
    shutil.copy(editor.project_dir / "walk.bvh", editor.project_dir / "takes" / "new walk (Zoë).v2.BVH")
    lines = answer(editor, r'py Mocara.LoadClip(".\takes\new walk (Zoë).v2.BVH")')
    assert lines == [f"Mocara: Saved {GENERATED}/AS_new_walk_Zoë_v2_SKM_Manny"]


@pytest.mark.parametrize(
    "typed", ['LoadClip("walk.bvh")', 'VerifyRetarget("walk.bvh")', 'ExportPoseCsv("walk.bvh", "a.csv")']
)
def test_a_bad_file_is_refused_with_its_line(editor, typed):
    lines = (editor.project_dir / "walk.bvh").read_text().splitlines()
    lines[-2] = "oops " + lines[-2].partition(" ")[2]
    (editor.project_dir / "walk.bvh").write_text("\n".join(lines))
    (error,) = answer(editor, f"py Mocara.{typed}")
    assert f"line {len(lines) - 1}" in error and packages(editor) == []


def test_verify_logs_chains_and_angles_flags_a_bad_pose_and_leaves_only_scratch(editor):
    def means():
        log = "\n".join(answer(editor, 'py Mocara.VerifyRetarget("walk.bvh")'))
        assert "LeftArm (LeftArm to LeftHand) drives LeftArm (upperarm_l to hand_l)" in log and sequences(editor) == []
        return {joint: float(mean) for joint, mean in re.findall(r"(\w+ \w+): mean ([\d.]+)", log)}

    right = means()
    assert set(right) == {
        f"{side} {joint}" for side in ("left", "right") for joint in ("elbow", "knee", "shoulder", "hip")
    }
    assert max(right.values()) < 3 and problems(editor) == []
    controller = editor.unreal.IKRetargeterController.get_controller(editor.content.find(RETARGETER))
    controller.reset_retarget_pose("Default Pose", ["upperarm_l"], editor.unreal.RetargetSourceOrTarget.TARGET)
    assert means()["left shoulder"] > 40
    (warning,) = problems(editor)
    assert "above 15 degrees at the left elbow, left shoulder." in warning


def test_verify_takes_another_mesh_and_can_be_cancelled(editor):
    editor.console_globals["hero"] = add_character("/Game/SK_Hero", stand_in_mannequin(size=0.6))
    for mesh in ('"/Game/SK_Hero"', "mesh=hero"):
        assert "RTG_SomaTo_SK_Hero:" in answer(editor, f'py Mocara.VerifyRetarget("walk.bvh", {mesh})')[0]
    assert "no skeletal mesh at /Game/No" in answer(editor, 'py Mocara.VerifyRetarget("walk.bvh", "/Game/No")')[0]
    editor.user_cancels = True
    assert "cancelled" in answer(editor, 'py Mocara.VerifyRetarget("walk.bvh")')[-1] and sequences(editor) == []


def test_the_csv_holds_what_load_clip_saves_and_no_bone_name_starts_a_cell(editor):
    mesh = editor.content.find(MANNY)
    odd = {"neck_02": '=SUM(1,"2")', "ball_l": "001", "ball_r": "つま先"}
    mesh._bones = mesh.skeleton._bones = replace(mesh._bones, names=[odd.get(name, name) for name in mesh._bones.names])
    answer(editor, 'py Mocara.ExportPoseCsv("walk.bvh", "Saved/new folder/poses.csv")')
    assert problems(editor) == sequences(editor) == []
    with (editor.project_dir / "Saved/new folder/poses.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert header[:2] == ["frame", "time_s"] and all(cell.startswith(("source.", "target.")) for cell in header[2:])
    columns = dict(zip(header, np.array(rows, float).T, strict=True))
    np.testing.assert_allclose(columns["time_s"], np.arange(12) / 30, atol=1e-4)

    answer(editor, 'py Mocara.LoadClip("walk.bvh")')
    for label, sequence, on in [("source", LOADED, SOURCE_MESH), ("target", f"{LOADED}_SKM_Manny", MANNY)]:
        for bone, at_cm in played(editor.content.find(sequence), editor.content.find(on)).items():
            if bone != "Root":
                np.testing.assert_allclose([columns[f"{label}.{bone}.{axis}_cm"] for axis in "xyz"], at_cm.T, atol=0.01)


def test_an_export_never_replaces_a_file_of_another_kind(editor):
    before = (editor.project_dir / "walk.bvh").read_bytes()
    for typed in ('ExportPoseCsv("walk.bvh", "walk.bvh")', 'ExportFbx("walk.bvh")'):
        assert "does not end in" in answer(editor, f"py Mocara.{typed}")[0]
    assert (editor.project_dir / "walk.bvh").read_bytes() == before


def test_fbx_is_of_the_newest_clip_on_the_target_if_it_is_there(editor):
    def exported():
        assert answer(editor, 'py Mocara.ExportFbx("Out/clip.fbx")')[0].startswith("Mocara: Exported")
        return json.loads((editor.project_dir / "Out" / "clip.fbx").read_bytes())

    assert "no clip yet" in answer(editor, 'py Mocara.ExportFbx("Out/clip.fbx")')[0]
    for _ in range(2):
        answer(editor, 'py Mocara.LoadClip("walk.bvh")')
    answer(editor, 'py Mocara.VerifyRetarget("walk.bvh")')
    editor.restart()
    assert exported() == {"animation": f"{LOADED}_2_SKM_Manny", "mesh": None}
    write_settings(editor, bExportMeshWithAnimation=True)
    assert exported()["mesh"] == MANNY
    editor.content.remove(editor.content.find(f"{LOADED}_2_SKM_Manny"))
    assert exported() == {"animation": f"{LOADED}_2", "mesh": SOURCE_MESH}
    editor.content.remove(editor.content.find(f"{LOADED}_2"))
    assert "moved, deleted or never saved" in answer(editor, 'py Mocara.ExportFbx("Out/clip.fbx")')[0]


@pytest.mark.parametrize("claimed", [True, False])
def test_an_export_that_wrote_nothing_fails_and_spares_the_older_file(editor, claimed):
    answer(editor, 'py Mocara.LoadClip("walk.bvh")')
    (older := editor.project_dir / "clip.fbx").write_text("older")
    editor.broken["run_asset_export_task"] = lambda: claimed
    assert answer(editor, 'py Mocara.ExportFbx("clip.fbx")') == editor.logged("error")
    assert "wrote no FBX file" in editor.logged()[0] and older.read_text() == "older"
