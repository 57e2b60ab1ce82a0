"""Loops, edits, end poses and locomotion sets, from the draft model to the finished character."""

import json
import shutil

import numpy as np
import pytest

from devtools.game_clips import figures
from mocara.authoring.character_files import open_character
from mocara.authoring.clip_edits import Original, bridge, extend, final_clip, open_original, pose_of, redo
from mocara.authoring.locomotion import locomotion_set
from mocara.authoring.record import Record, read_record, record_of
from mocara.authoring.records.replay import replay_of
from mocara.authoring.request import Request, parse_request
from mocara.motion import rotations, soma
from mocara.motion.clip import Clip
from mocara.motion.formats import read_clip
from mocara.motion.frames import cut
from mocara.motion.gameplay_data import gameplay_data
from mocara.motion.in_place import with_travel
from mocara.retarget.root_motion import ik_bones
from mocara.retarget.source import SOMA
from mocara.runtime.launcher import WorkerOptions, open_worker
from tests.command_line import mocara, refusal

QUICK = {"seed": 3, "quality": "preview"}


@pytest.fixture
def run(draft_takes):
    def run(request, path="/generate"):
        body = (parse_request(request | QUICK) if isinstance(request, dict) else request).model_dump(mode="json")
        with open_worker(WorkerOptions(draft_takes, model="draft")) as worker:
            return draft_takes / Record.from_job(worker.run(path, body)).candidates[0].files["npz"]

    return run


@pytest.fixture(scope="module")
def manny(shared_data):
    return open_character(shared_data / "rigs" / "ue5_manny.json").humanoid


@pytest.fixture(scope="module")
def walk_file(shared_data):
    return shared_data / "kimodo-examples" / "03_full_body_keyframes" / "motion.npz"


def keys_only(clip):
    return Clip(clip.skeleton, clip.fps, clip.local_rotations, clip.local_translations_m)


def busiest_joint_m_s(clip, on):
    """Its mean speed. A clip could meet every bar by standing still."""
    return clip.fps * np.linalg.norm(np.diff(clip.positions_of_m(on.body.main_joints), axis=0), axis=-1).mean(0).max()


def assert_loops(clip, on):
    found = figures.loop_figures(clip, on)
    assert found["gap_mm"] < 0.01, found
    assert found["seam"] <= 1, found
    assert found["seam_skate_cm_s"] < 1, found
    assert found["skate_cm_s"] < 1, found


def assert_spliced(clip, old, start, stop, on):
    kept = np.r_[:start, stop : min(len(clip), len(old))]
    assert figures.difference_mm(cut(clip, kept), cut(old, kept)) < 1e-3
    seams = [start - 1, start, *([stop - 1, stop] if stop < len(clip) else [])]
    assert figures.seam_figures(clip.positions_of_m(on.body.main_joints), seams)["seam"] <= 1
    assert figures.skate_cm_s(clip, on, slice(start, stop - 1)).mean() < 1


@pytest.mark.parametrize(
    ("prompt", "in_place", "travels"),
    [("A person walks forward", False, True), ("A person runs", True, True), ("A person waves", False, False)],
)
def test_a_loop_meets_its_bars_on_soma_and_on_a_character_at_any_rate(run, manny, prompt, in_place, travels):
    take = run({"prompt": prompt, "duration": 2.1, "loop": True, "in_place": in_place})
    clip = read_clip(take)
    assert len(clip) == 63
    assert busiest_joint_m_s(clip, SOMA) > 0.2
    x_m, _, z_m = np.diff(with_travel(clip).root_positions_m[[0, -1]], axis=0)[0]
    assert abs(x_m) < 1e-4
    assert z_m > 1 if travels else abs(z_m) < 1e-4
    assert_loops(clip, SOMA)
    for fps in (None, 24, 60):
        finished = final_clip(take, manny, fps).clip
        assert_loops(finished, manny)
        assert (np.ptp(finished.root_positions_m, axis=0).max() > 1) == (travels and not in_place)


def test_a_loop_meets_its_pins(run, manny, walk_file):
    pose = cut(read_clip(walk_file), [0])
    held = {"type": "right-hand", "frame_indices": [20], "root_positions": pose.root_positions_m.tolist()}
    held["local_joints_rot"] = rotations.to_rotation_vectors(pose.local_rotations).tolist()
    take = run({"prompt": "A person waves", "duration": 2, "loop": True, "constraints": [held]})
    for on, fps in ((None, None), (manny, 24)):
        finished = final_clip(take, on, fps)
        assert [pin.met for pin in finished.metrics.pins] == [True]
        assert_loops(finished.clip, on or SOMA)


def test_a_redo_of_a_characters_own_keys_keeps_every_bone_outside_its_range(run, manny, walk_file):
    old = keys_only(open_original(walk_file, manny, 24).clip)
    finger, prop = manny.roles.sides[0].fingers["Index"][0], manny.skeleton.index("interaction")
    old.local_rotations[:, [finger, prop]] = rotations.about_up(np.linspace(0, 1, len(old)))[:, None]
    take = run(redo(Original(old, manny, "Walk"), 1, 2.5, prompt="A person jumps", **QUICK))
    clip = final_clip(take, manny).clip
    assert (len(clip), clip.fps) == (len(old), 24)
    assert_spliced(clip, old, 24, 61, manny)
    assert figures.difference_mm(cut(clip, [42]), cut(old, [42])) > 50
    np.testing.assert_allclose(
        clip.local_rotations[:, [finger, prop]], old.local_rotations[:, [finger, prop]], atol=1e-9
    )
    for bone, followed in ik_bones(manny.body).items():
        np.testing.assert_allclose(clip.positions_m[:, bone], clip.positions_m[:, followed], atol=1e-5)
    assert np.linalg.norm((clip.root_positions_m - clip.positions_m[:, manny.body.hips])[:, ::2], axis=-1).max() < 0.15
    assert figures.difference_mm(final_clip(take, manny, 24).clip, clip) == 0  # as the editor makes it


def test_an_in_place_asset_is_extended_in_place(run, manny):
    take = run({"prompt": "A person walks forward", "duration": 2.1, "loop": True, "in_place": True})
    old = keys_only(final_clip(take, manny).clip)
    clip = final_clip(run(extend(Original(old, manny), 1, prompt="A person walks forward", **QUICK)), manny).clip
    assert_spliced(clip, old, len(old), len(old) + 30, manny)
    assert not clip.root_positions_m.any()
    assert np.abs(clip.positions_m[:, manny.body.hips, ::2]).max() < 0.2
    assert np.linalg.norm(clip.removed_travel_m[-1] - clip.removed_travel_m[-31]) > 0.5


def test_a_bridge_keeps_both_clips_and_reopens_and_replays_from_its_record_alone(run, walk_file, tmp_path):
    walk = soma.to_soma77(read_clip(walk_file))
    first, second = cut(walk, slice(50)), cut(walk, slice(100, None))
    take = run(bridge(Original(first, name="Walk"), Original(second, name="Lift"), 1, **QUICK))
    clip = read_clip(take)
    assert_spliced(clip, first, 50, 80, SOMA)
    np.testing.assert_allclose(clip.local_rotations[80:, 1:], second.local_rotations[:, 1:], atol=1e-6)
    record = read_record(record_of(take))
    assert (record.prompt, record.frame_count) == ("Bridge Walk and Lift", 130)
    assert run(replay_of(record, record.candidates), "/replay").read_bytes() == take.read_bytes()
    for path in (take, record_of(take)):
        shutil.copy(path, tmp_path)
    assert figures.difference_mm(final_clip(tmp_path / take.name, fps=24).clip, final_clip(take, fps=24).clip) == 0


@pytest.mark.parametrize("fields", [{"in_place": True}, {"loop": True, "end_pose": None}])
def test_a_one_shot_starts_and_ends_on_the_characters_own_pose(run, manny, walk_file, fields):
    idle = Original(keys_only(open_original(walk_file, manny).clip), manny, "Idle")
    pose = pose_of(idle)
    take = run({"prompt": "A person waves", "duration": 2.3, "start_pose": pose, "end_pose": pose} | fields)
    assert len(read_clip(take)) == 69
    clip = final_clip(take, manny, 24).clip
    for end in (0, -1):
        np.testing.assert_allclose(clip.local_rotations[end, 1:], idle.clip.local_rotations[0, 1:], atol=1e-6)
        np.testing.assert_allclose(clip.local_translations_m[end, 1:], idle.clip.local_translations_m[0, 1:], atol=1e-6)
    assert busiest_joint_m_s(clip, manny) > 0.2
    if "loop" in fields:
        assert_loops(clip, manny)
    else:
        assert not clip.root_positions_m.any()


def test_a_take_that_only_ends_on_a_pose_starts_as_any_does(run, walk_file):
    pose = pose_of(open_original(walk_file))
    clip = read_clip(run({"prompt": "A person walks forward", "duration": 2.5, "end_pose": pose}))
    np.testing.assert_allclose(
        soma.to_soma30(clip).local_rotations[-1], read_clip(walk_file).local_rotations[0], atol=1e-5
    )
    assert np.abs(clip.root_positions_m[0, ::2]).max() < 0.2
    assert clip.root_positions_m[-1, 2] > 1


def test_the_command_line_redoes_part_of_a_bvh_at_its_own_rate(draft_takes, shared_data, tmp_path):
    source = shared_data / "bvh" / "character_creator_walk.bvh"
    range_ = "--from", 0.25, "--to", 1, "--model", "draft", "--steps", 6, "--seed", 1
    record = json.loads(mocara("redo", source, "A person walks", *range_, "--out", "new.bvh", "--json", cwd=tmp_path))
    assert Request.model_validate(record["request"]).edit.originals == [source.name]
    old, new = read_clip(source), read_clip(tmp_path / "new.bvh")
    assert (len(new), new.skeleton.joint_names) == (len(old), old.skeleton.joint_names)
    misses_m = np.abs(new.positions_m - old.positions_m).max(axis=(1, 2))
    assert misses_m[np.r_[:15, 61 : len(old)]].max() < 1e-5 < 0.01 < misses_m[38]
    assert "--out must name a file" in refusal("redo", source, *range_, "--out", "new.fbx", cwd=tmp_path)


def test_the_command_line_makes_a_set_at_the_speeds_and_directions_asked_for(draft_takes, shared_data, manny, tmp_path):
    asked = "--speed", 1.3, "--direction", 0, "--direction", 135, "--fps", 24, "--format", "npz", "--seed", 1
    rig = "--character", shared_data / "rigs" / "ue5_manny.json"
    mocara(
        "locomotion", *asked, *rig, "--model", "draft", "--steps", 10, "--candidates", 2, "--out", "set", cwd=tmp_path
    )
    assert "Move_Idle.npz is already" in refusal("locomotion", "--format", "npz", "--out", "set", cwd=tmp_path)
    listed = json.loads((tmp_path / "set" / "Move.json").read_bytes())
    samples, kept = listed["samples"], draft_takes / listed["takes"]["Move_130_F"]
    [rank] = [each.rank for each in read_record(record_of(kept)).candidates if each.files["npz"] == kept.name]
    assert (rank.place, rank.on) == (1, "ue5_manny")
    assert {each["clip"] for each in samples} == {"Move_Idle", "Move_130_F", "Move_130_BR"}
    for each in samples:
        clip = read_clip(tmp_path / "set" / f"{each['clip']}.npz")
        assert_loops(clip, manny)
        if each["speed_cm_s"]:
            found = figures.gait_figures(clip, manny, each["speed_cm_s"], each["direction_deg"])
            assert found.pop("chest_off_deg") < 15
            assert max(found.values()) < 0.01, found
            assert figures.movement_m_s(clip, manny) > 0.2


@pytest.mark.parametrize(("style", "seed"), [("sneaking carefully", 31), ("limping on a hurt leg", 34)])
def test_a_sets_idle_stands_whatever_the_style(run, manny, style, seed):
    idle = locomotion_set(style, seed=seed, quality="preview")[0]
    clip = final_clip(run(idle.request), manny).clip
    assert len(clip) == 120 and not clip.root_positions_m.any()
    assert np.ptp(clip.positions_m[:, manny.body.hips], axis=0).max() < 0.25
    assert_loops(clip, manny)


@pytest.mark.parametrize(("speed_m_s", "direction_deg"), [(5.5, 0), (1.1, 180)])
def test_both_feet_land_in_a_gait_that_the_model_glides_through(run, manny, speed_m_s, direction_deg):
    fields = {"seed": 32, "quality": "preview"}
    _, member = locomotion_set("drunk and staggering", [speed_m_s], [direction_deg], manny, **fields)
    clip, body = final_clip(run(member.request), manny, 24).clip, manny.body
    assert [step.side for step in gameplay_data(clip, body, loop=True).footsteps] == ["right", "left"]
    feet_m = clip.positions_of_m(body.contact_joints)
    still = np.linalg.norm(np.diff(feet_m, axis=0), axis=-1) * clip.fps < 0.03
    standing = (still & (feet_m[:-1, :, 1] < body.standing_heights_m + 0.02)).reshape(-1, 2, 2).any(axis=2)
    assert standing[0, 0] and standing.sum(axis=0).min() >= 2
    assert speed_m_s * (len(clip) - 1) / clip.fps < 6 * body.leg_length_m


@pytest.mark.parametrize(("name", "left_out", "travels"), [("cmu_motionbuilder", 1, True), ("fair_dab", 0, False)])
def test_the_command_line_makes_a_loop_of_a_bvh(draft_takes, shared_data, tmp_path, name, left_out, travels):
    """The first starts on a T-pose, and the second wanders a little."""
    source = shared_data / "bvh" / f"{name}.bvh"
    mocara("loop", source, "--quality", "preview", "--seed", 1, "--model", "draft", "--out", "loop.bvh", cwd=tmp_path)
    old, loop = cut(read_clip(source), slice(left_out, None)), read_clip(tmp_path / "loop.bvh")
    assert len(loop) == len(old) + round(old.fps) + 1
    assert np.abs(loop.positions_m[: len(old)] - old.positions_m).max() < 1e-5
    strides_m = loop.positions_m[-1] - loop.positions_m[0]
    assert np.ptp(strides_m, axis=0).max() < 1e-5 and (np.abs(strides_m).max() > 1e-5) == travels
    assert figures.loop_figures(loop, Original(loop).humanoid)["seam"] <= 1
