"""Real takes on real rigs, measured on the saved asset's keys."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from mocara.authoring.pins.pinning import read_pins
from mocara.motion import rotations, soma
from mocara.motion.formats import read_clip, write_clip
from mocara.motion.in_place import in_place
from mocara.motion.resample import resample
from mocara.motion.rig_files import read_rig as read_skeleton
from mocara.motion.unreal_space import positions_to_unreal_cm
from mocara.retarget.recognition import recognise
from mocara.retarget.source import SOMA, on_soma
from mocara.retarget.transfer import transfer
from tests.editor.stories import (
    GENERATED,
    LIMBS,
    MANNY,
    RETARGET,
    RETARGETER,
    REVERSE,
    SOURCE_MESH,
    direction_errors_deg,
    import_take,
    in_unreal_cm,
    problems,
    retargeted_by,
    run_retargeter,
    write_settings,
)
from tests.simulated_editor.bones import Bones, matrices_of, xyzw_of
from tests.simulated_editor.characters import add_character, played, read_rig, stand_in_mannequin
from tests.simulated_editor.process import VERSIONS

RIGS = [
    *("ue5_manny", "ue5_quinn", "ue4_mannequin", "metahuman_m_med_nrw", "metahuman_base_skel", "mixamo_xbot"),
    *("vroid", "biped_rocketbox", "character_creator", "rigify_quaternius", "quaternius_male", "cesium_man"),
]
FEET = ["foot_l", "ball_l", "foot_r", "ball_r"]
FAILING_ENGINE = {"run_batch_retarget": lambda: 1 / 0}  # so Mocara falls back


@pytest.fixture
def with_rig(open_editor, shared_data):
    """An editor whose target is that rig, and the rig as the command line recognises it."""

    def start(rig, version="5.8", **options):
        editor, path = open_editor(version, mannequin=False, **options), shared_data / "rigs" / f"{rig}.json"
        add_character(MANNY, read_rig(path))
        return editor, recognise(read_skeleton(path))

    return start


def saved_take(editor):
    editor.restart()
    return editor.content.find(f"{GENERATED}/AS_Take_SKM_Manny"), editor.content.find(MANNY)


def names(humanoid, joints):
    return [humanoid.skeleton.joint_names[joint] for joint in joints]


def skate_cm_s(positions_cm, feet, clip):
    steps_cm = np.linalg.norm(np.diff([positions_cm[bone] for bone in feet], axis=1), axis=-1).T
    return clip.fps * steps_cm[clip.foot_contacts[:-1]].mean()


def ik_bones_follow(positions_cm):
    pairs = [(f"ik_{bone}", bone) for bone in ("foot_l", "foot_r", "hand_l", "hand_r")]
    return all(np.allclose(positions_cm[ik], positions_cm[bone], atol=0.01) for ik, bone in pairs)


@pytest.mark.parametrize(
    ("rig", "version"),
    [*zip(RIGS, 4 * VERSIONS, strict=True), ("ue5_manny", "5.7"), ("ue5_manny", "5.8")],
)
def test_every_rig_follows_the_take_with_planted_feet_and_gives_it_back(with_rig, example_file, rig, version):
    (editor, humanoid), clip = with_rig(rig, version), on_soma(read_clip(example_file))
    import_take(editor, example_file)
    assert problems(editor) == []
    result, mesh = saved_take(editor)
    assert retargeted_by(editor, result) == "IK Retargeter"

    def spans(each):
        return [names(each, limb[start : start + 2]) for limb in each.body.arms + each.body.legs for start in (0, 1)]

    assert max(direction_errors_deg(clip, result, mesh, zip(spans(SOMA), spans(humanoid), strict=True)).values()) < 8
    positions_cm = played(result, mesh)
    assert skate_cm_s(positions_cm, names(humanoid, humanoid.body.contact_joints), clip) <= 1
    assert "ik_foot_l" not in positions_cm or ik_bones_follow(positions_cm)
    assert result.get_editor_property("enable_root_motion") == (humanoid.root == 0)
    if humanoid.root is not None:
        root_cm, hips_cm = (positions_cm[bone] for bone in names(humanoid, (humanoid.root, humanoid.roles.hips)))
        assert np.linalg.norm(root_cm - hips_cm * (1, 1, 0), axis=-1).max() < 15 and np.ptp(root_cm[:, 2]) < 0.01

    chains = editor.content.find(f"{RETARGET}/IK_SKM_Manny")._chains
    assert {str(chain): tuple(map(str, span)) for chain, span in chains.items()} == humanoid.chains
    back_cm = played(run_retargeter(editor, REVERSE, result), editor.content.find(SOURCE_MESH))
    misses_cm = [back_cm[joint] - in_unreal_cm(clip, joint) for joint in names(SOMA, SOMA.body.main_joints)]
    assert np.linalg.norm(misses_cm, axis=-1).mean() < 2


@pytest.fixture
def pinned_take(shared_data, tmp_path):
    """Files named as the worker names them, with a record that holds pins of hands and feet."""
    example, take = shared_data / "kimodo-examples" / "04_ee_constraint", tmp_path / "mocara_0123456789ab_c01.npz"
    shutil.copy(example / "motion.npz", take)
    request = {"constraints": json.loads((example / "constraints.json").read_bytes())}
    (record := tmp_path / "mocara_0123456789ab.json").write_text(json.dumps({"request": request}))
    return take, record


@pytest.mark.parametrize(
    ("rig", "fallback"), [("ue5_manny", False), ("metahuman_m_med_nrw", False), ("vroid", False), ("ue5_manny", True)]
)
def test_pins_are_met_between_the_keys_of_a_24_fps_project(with_rig, pinned_take, rig, fallback):
    (editor, humanoid), (take, record) = with_rig(rig, default_frame_rate=24), pinned_take
    editor.broken = FAILING_ENGINE if fallback else {}
    import_take(editor, take)
    assert ["Falling back" in line for line in problems(editor)] == [True] * fallback
    result, mesh = saved_take(editor)
    translations, turns = result._local_poses(mesh._bones)
    pins = [pin for pin in read_pins(record, read_clip(take)).on(humanoid) if "Hand" in pin.part]
    assert any((pin.times_s * 24 % 1 > 0.1).any() for pin in pins)
    for pin in pins:
        hand = humanoid.body.arms[pin.part == "RightHand"].end
        for time_s, place_m in zip(pin.times_s, pin.positions_m, strict=True):
            key, share = int(time_s * 24), time_s * 24 % 1
            before, after = xyzw_of(turns[key]), xyzw_of(turns[key + 1])
            after *= np.sign(np.sum(before * after, axis=1, keepdims=True))
            between = matrices_of(before + share * (after - before))  # as the engine's player blends
            at_cm, _ = mesh._bones.to_component(translations[key] + share * np.diff(translations, axis=0)[key], between)
            assert np.linalg.norm(at_cm[hand] - positions_to_unreal_cm(place_m)) < 0.1
    feet = names(humanoid, humanoid.body.contact_joints)
    assert skate_cm_s(played(result, mesh), feet, resample(read_clip(take), 24)) <= 1


def test_a_pin_that_is_missed_is_logged_with_its_error(open_editor, pinned_take):
    editor, (take, record) = open_editor(), pinned_take
    hand = next(pin for pin in json.loads(record.read_bytes())["request"]["constraints"] if "hand" in pin["type"])
    lower = {**hand, "root_positions": (np.array(hand["root_positions"]) - (0, 0.1, 0)).tolist()}
    record.write_text(json.dumps({"request": {"constraints": [hand, lower]}}))
    assert editor.content.is_saved(import_take(editor, take))
    (warning,) = problems(editor)
    assert warning.startswith("Mocara: On SKM_Manny: Pin 0 is MISSED by 9.")


def test_pins_that_an_in_place_bvh_cannot_place_are_not_dropped_silently(open_editor, pinned_take):
    editor, (take, record) = open_editor(), pinned_take
    record.write_text(json.dumps({"request": {**json.loads(record.read_bytes())["request"], "in_place": True}}))
    write_clip(in_place(on_soma(read_clip(take))), take.with_suffix(".bvh"))
    import_take(editor, take.with_suffix(".bvh"))
    (warning,) = problems(editor)
    assert "its pins cannot be met. Use its .npz" in warning


def test_foot_planting_strength_sets_how_much_skate_is_left(with_rig, example_file):
    (editor, _), skates_cm_s = with_rig("ue5_manny"), []
    for strength in (0, 0.5):
        write_settings(editor, FootPlantingStrength=strength)
        result = import_take(editor, example_file, f"AS_{len(skates_cm_s)}")
        skates_cm_s.append(skate_cm_s(played(result, editor.content.find(MANNY)), FEET, read_clip(example_file)))
    assert skates_cm_s[0] > 3 and skates_cm_s[1] == pytest.approx(skates_cm_s[0] / 2, rel=0.15)


@pytest.mark.parametrize(("rig", "fallback"), [("ue5_manny", False), ("mixamo_xbot", False), ("ue5_manny", True)])
def test_an_in_place_take_is_the_travelling_one_on_the_spot(with_rig, example_file, tmp_path, rig, fallback):
    editor, humanoid = with_rig(rig, default_frame_rate=24)
    editor.broken, mesh = FAILING_ENGINE if fallback else {}, editor.content.find(MANNY)
    write_clip(in_place(read_clip(example_file)), tmp_path / "spot.npz")
    travelling, still = import_take(editor, example_file, "AS_Travel"), import_take(editor, tmp_path / "spot.npz")
    assert len(problems(editor)) == 2 * fallback and not still.get_editor_property("enable_root_motion")
    hips, *feet = names(humanoid, [humanoid.roles.hips, *humanoid.body.contact_joints])
    travelling_cm, still_cm = played(travelling, mesh), played(still, mesh)
    source_cm = played(editor.content.find(f"{GENERATED}/AS_Take"), editor.content.find(SOURCE_MESH))["Hips"]
    assert 1 < np.abs(still_cm[hips][:, :2]).max() < 15 and np.abs(source_cm[:, :2]).max() < 15
    for foot in feet:
        np.testing.assert_allclose(
            still_cm[foot] - still_cm[hips], travelling_cm[foot] - travelling_cm[hips], atol=0.05
        )
    if rig == "ue5_manny":
        assert np.abs(still_cm["root"]).max() < 0.01 and ik_bones_follow(still_cm)


def test_twist_bones_turn_as_in_our_own_transfer(with_rig, example_file):
    editor, humanoid = with_rig("ue5_manny")
    _, turns = import_take(editor, example_file)._local_poses(bones := editor.content.find(MANNY)._bones)
    own = transfer(on_soma(read_clip(example_file)), SOMA, humanoid)
    twists = [joint for side in humanoid.roles.sides for joint in side.twists]
    turned_deg = np.degrees(rotations.angle_rad(turns, bones.rotations))[:, twists]
    wanted_deg = np.degrees(rotations.angle_rad(own.local_rotations, own.skeleton.rest_rotations))[:, twists]
    assert wanted_deg.mean() > 5 and np.abs(turned_deg - wanted_deg).mean() < 1


def test_limbs_that_are_cut_into_rows_of_bones_stay_straight(open_editor, clip_file):
    whole, editor = stand_in_mannequin(), open_editor(mannequin=False)
    rows = []
    for name, parent, translation, turn in zip(
        whole.names, whole.parents, whole.translations, whole.rotations, strict=True
    ):
        above = whole.names[parent] if parent >= 0 else None
        if name.startswith(("lowerarm", "hand", "calf", "foot")):
            translation = translation / 2
            rows.append((f"{above}_001", above, translation, np.eye(3)))
            above = rows[-1][0]
        rows.append((name, above, translation, turn))
    bones, above, translations, turns = map(list, zip(*rows, strict=True))
    cut = Bones(bones, [-1, *map(bones.index, above[1:])], np.array(translations), np.array(turns))
    mesh, result = add_character(MANNY, cut), import_take(editor, clip_file)
    assert problems(editor) == [] and max(direction_errors_deg(read_clip(clip_file), result, mesh).values()) < 3
    by_hand = run_retargeter(editor, RETARGETER, editor.content.find(f"{GENERATED}/AS_Take"))
    assert max(direction_errors_deg(read_clip(clip_file), by_hand, mesh, LIMBS).values()) > 8


def test_a_rig_under_a_scaled_root_moves_as_the_plain_one_does(open_editor, clip_file):
    editor, plain = open_editor(), stand_in_mannequin()
    scales = np.where(np.arange(len(plain.names))[:, None], 1.0, [100] * 3)
    mesh = add_character("/Game/Blender", replace(plain, translations=plain.translations / 100, scales=scales))
    editor.broken = FAILING_ENGINE
    wanted_cm = played(import_take(editor, clip_file, "AS_Plain"), editor.content.find(MANNY))
    editor.broken = {}
    write_settings(editor, TargetMesh="/Game/Blender")
    got_cm = played(import_take(editor, clip_file, target="Blender"), mesh)
    assert "Blender has scaled bones" in problems(editor)[-1]
    np.testing.assert_allclose(list(got_cm.values()), list(wanted_cm.values()), atol=0.01)


@pytest.mark.parametrize("rig", ["ue5_manny", "metahuman_m_med_nrw"])
def test_editor_calls_grow_only_with_the_bones_that_move(with_rig, example_file, clip_file, rig):
    editor, humanoid = with_rig(rig)
    import_take(editor, clip_file, "AS_First")  # which builds the rigs
    editor.calls.clear()
    editor.tick_seconds.clear()
    keys = import_take(editor, example_file)._key_count
    for each_tick in ("is_in_play_in_editor", "get_frame_count"):
        assert editor.calls.pop(each_tick) <= len(editor.tick_seconds)
    read_back = 3 * 2 * (len(humanoid.body.main_joints) + 1)  # frames, sequences and bones
    fingers = [[*side.metacarpals.values(), *sum(side.fingers.values(), ())] for side in humanoid.roles.sides]
    moving = len(humanoid.roles.joints) - sum(map(len, fingers)) + 1  # a take's fingers are still, and the root is not
    bones, used = len(humanoid.skeleton) + len(soma.SOMA77), len(humanoid.moving_joints) + len(soma.SOMA77)
    print(f"{rig}: {editor.calls.total()} calls for {keys} keys;", *editor.calls.most_common(6))
    assert editor.calls["get_bone_pose"] <= moving * keys + 3 * (len(humanoid.moving_joints) + 1) + read_back
    assert editor.calls["set_bone_track_keys"] <= used - sum(map(len, fingers))
    assert editor.calls.total() <= (moving + 1) * keys + 3 * bones + 7 * used
