"""The commands that clean, measure and retarget."""

import json
import re

import numpy as np
import pytest
from pygltflib import GLTF2

from mocara.motion import soma
from mocara.motion.formats import read_clip
from tests.command_line import mocara, refusal, start_mocara


@pytest.fixture
def mixed(shared_data):
    return shared_data / "kimodo-examples" / "07_mixed_constraints"


def inspect(*arguments, cwd):
    return json.loads(mocara("inspect", *arguments, "--json", cwd=cwd))


def test_clean_plants_the_feet_and_inspect_shows_it(mixed, tmp_path):
    pins = "--constraints", mixed / "constraints.json"
    assert "Skate        3.7" in mocara("inspect", mixed / "motion.npz", cwd=tmp_path)
    mocara("clean", mixed / "motion.npz", *pins, "--out", "clean.npz", cwd=tmp_path)
    figures = inspect("clean.npz", *pins, cwd=tmp_path)
    assert figures["skate_cm_s"] <= 0.7
    assert [pin["met"] for pin in figures["pins"]] == [True, True]
    assert (figures["frame_count"], figures["joint_count"], figures["penetration_cm"]) == (152, 30, 0)


def test_clean_reports_a_pin_that_it_cannot_meet(mixed, tmp_path):
    pose = json.loads((mixed / "constraints.json").read_bytes())[0]
    elsewhere = pose | {"root_positions": [[value + 0.25 for value in pose["root_positions"][0]]]}
    (tmp_path / "pins.json").write_text(json.dumps([pose, elsewhere]))
    process = start_mocara("clean", mixed / "motion.npz", "--constraints", "pins.json", "--out", "a.bvh", cwd=tmp_path)
    assert process.communicate()[1] == "Warning: a.bvh: Pin 0 is MISSED by 43.30 cm and 0.0 degrees, at frame 108.\n"
    assert process.returncode == 0


def test_another_programs_bvh_is_cleaned_on_its_own_skeleton(shared_data, tmp_path):
    walk = shared_data / "bvh" / "accad_walk.bvh"
    mocara("clean", walk, "--out", "clean.bvh", cwd=tmp_path)
    assert read_clip(tmp_path / "clean.bvh").skeleton.joint_names == read_clip(walk).skeleton.joint_names
    assert inspect("clean.bvh", cwd=tmp_path)["skate_cm_s"] < inspect(walk, cwd=tmp_path)["skate_cm_s"] / 4


def test_a_clip_goes_to_a_character_and_back(mixed, shared_data, tmp_path):
    manny = shared_data / "rigs" / "ue5_manny.json"
    mocara("retarget", mixed / "motion.npz", "--character", manny, "--out", "manny.npz", cwd=tmp_path)
    assert inspect("manny.npz", cwd=tmp_path)["skate_cm_s"] <= 1
    mocara("retarget", "manny.npz", "--character", "soma", "--out", "back.npz", cwd=tmp_path)
    back, source = soma.to_soma30(read_clip(tmp_path / "back.npz")), read_clip(mixed / "motion.npz")
    assert np.linalg.norm(back.positions_m - source.positions_m, axis=-1).mean() < 0.02


def test_a_saved_mapping_is_used_and_never_replaced(mixed, shared_data, tmp_path):
    rig = shared_data / "rigs" / "mixamo_xbot.json"
    mocara("map", rig, "--out", "map.json", cwd=tmp_path)
    (tmp_path / "map.json").write_text((tmp_path / "map.json").read_text().replace(': "LeftForeArm"', ': "LeftElbow"'))
    assert "exists already" in refusal("map", rig, "--out", "map.json", cwd=tmp_path)
    options = "--character", rig, "--mapping", "map.json", "--out", "a.npz"
    assert "LeftElbow" in refusal("retarget", mixed / "motion.npz", *options, cwd=tmp_path)


def test_generate_writes_the_take_on_the_users_own_mesh_and_records_its_figures(shared_data, mixed, tmp_path):
    rig = shared_data / "rigs" / "cesium_man.glb"
    hand = json.loads((mixed.parent / "04_ee_constraint" / "constraints.json").read_bytes())[2]
    (tmp_path / "request.json").write_text(json.dumps({"prompt": "A person stands", "constraints": [hand]}))
    options = "--request", "request.json", "--seconds", 4, "--steps", 20, "--seed", 1, "--character", rig, "--json"
    record = json.loads(mocara("generate", *options, cwd=tmp_path))
    takes, [candidate] = tmp_path / "mocara-takes", record["candidates"]
    assert json.loads((takes / f"mocara_{record['job_id']}.json").read_bytes()) == record
    written = GLTF2.load(takes / candidate["files"]["glb"])
    assert (len(written.animations), repr(written.meshes)) == (1, repr(GLTF2.load(rig).meshes))
    for figures, limit_cm_s in ((candidate["metrics"], 0.7), (candidate["character_metrics"], 1)):
        assert figures["skate_cm_s"] <= limit_cm_s
        assert [pin["met"] for pin in figures["pins"]] == [True]
    assert [pin["met"] for pin in inspect(takes / candidate["files"]["bvh"], cwd=tmp_path)["pins"]] == [True]


def test_bad_input_names_the_cause_and_spares_the_rig(mixed, shared_data, tmp_path):
    rig = (shared_data / "rigs" / "cesium_man.glb").read_bytes()
    (tmp_path / "hero.glb").write_bytes(rig)
    clip, walk = mixed / "motion.npz", shared_data / "bvh" / "accad_walk.bvh"
    too_long = mixed.parent / "05_root_path" / "constraints.json"
    for arguments, named in [
        (["retarget", clip, "--character", "hero.glb", "--out", "hero.glb"], "the character itself"),
        (["retarget", clip, "--character", "hero.glb", "--foot-planting", "nan", "--out", "a.glb"], "--foot-planting"),
        (["generate", "walk", "--character", "absent.glb"], "absent.glb"),
        (["clean", clip, "--constraints", too_long, "--out", "a.npz"], "frame 299 is past"),
        (["clean", walk, "--constraints", too_long, "--out", "a.npz"], "need a SOMA clip"),
    ]:
        assert re.search(named, refusal(*arguments, cwd=tmp_path))
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("hero.glb", rig)]
