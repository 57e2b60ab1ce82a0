import base64
from dataclasses import replace

import numpy as np
import pytest

from mocara.authoring.character_files import open_character
from mocara.authoring.clip_edits import Original, bridge, extend, open_original, pose_of, redo
from mocara.authoring.game.clip_packing import pack, unpack
from mocara.authoring.locomotion import blend_samples, locomotion_set
from mocara.authoring.request import parse_request
from mocara.motion.frames import cut
from mocara.motion.in_place import in_place
from mocara.runtime.errors import InputError


@pytest.fixture(scope="module")
def walk(shared_data):
    return open_original(shared_data / "bvh" / "character_creator_walk.bvh")


def pin(frame):
    return {"type": "root2d", "frame_indices": [frame], "smooth_root_2d": [[0, 0]]}


def test_a_request_carries_a_clip_without_loss(walk):
    again = unpack(pack(walk.own))
    assert (again.fps, again.skeleton.joint_names) == (walk.clip.fps, walk.clip.skeleton.joint_names)
    np.testing.assert_allclose(again.local_rotations, walk.clip.local_rotations, atol=1e-12)
    np.testing.assert_array_equal(again.local_translations_m, walk.clip.local_translations_m)


@pytest.mark.parametrize("damage", [lambda data: data[:-8], lambda data: bytes(len(data)), lambda d: b"\xff" * len(d)])
def test_a_damaged_clip_in_a_request_is_refused(walk, damage):
    stored = pack(walk.own)
    numbers = base64.b64encode(damage(base64.b64decode(stored.numbers))).decode()
    with pytest.raises(InputError, match="damaged"):
        unpack(stored.model_copy(update={"numbers": numbers}))


def test_a_range_counts_the_clips_own_frames_and_the_request_counts_somas(walk):
    request = redo(walk, 0.25, 1.0, prompt="A person hops")
    assert (request.edit.own.start, request.edit.own.stop) == (15, 61)
    assert request.beats[0].frame_count == request.edit.soma.stop - request.first_new_frame == 23
    assert parse_request(request.model_dump(mode="json")) == request


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda walk: redo(walk, 1, 0.5), "later end"),
        (lambda walk: redo(walk, 0.5, 9), "not within the clip"),
        (lambda walk: redo(walk, 0.5, float("nan")), "not within the clip"),
        (lambda walk: redo(walk, 0.5, 0.55), "at least 0.2"),
        (lambda walk: redo(walk, 0, walk.seconds), "nothing would be kept"),
        (lambda walk: redo(walk, 0.5, 1, constraints=[pin(2)]), "frame 2 is kept"),
        (lambda walk: extend(walk, 0), "cannot last"),
        (lambda walk: extend(walk, 299.5), "over 300"),
        (lambda walk: extend(walk, 1, loop=True), "cannot go with loop"),
        (lambda walk: extend(walk, 1, duration=2), "has room for 30"),
        (lambda walk: extend(walk, 1, in_place=True), "only if the edited clip does"),
        (lambda walk: bridge(walk, Original(in_place(walk.clip, walk.humanoid.body.hips)), 1), "same kind"),
        (lambda walk: pose_of(walk, 5), "no pose at 5"),
        (lambda walk: parse_request({"prompt": "a", "loop": True, "end_pose": pose_of(walk)}), "only a start pose"),
        (lambda walk: parse_request({"prompt": "a", "start_pose": pose_of(walk), "constraints": [pin(0)]}), "is kept"),
        (lambda _: parse_request({"prompt": "a", "loop": True, "duration": 0.3}), "at least 0.5"),
        (lambda _: parse_request({"prompt": "a", "travel": {"speed": 1}}), "needs loop"),
        (lambda _: locomotion_set("", [140]), "140 m/s cannot be made"),
        (lambda _: locomotion_set("", [1], [float("inf")]), "no direction"),
        (lambda _: locomotion_set("", [0]), "from 1 to 64"),
        (lambda _: locomotion_set("", name="../Move"), "not fit for an asset"),
    ],
)
def test_what_cannot_be_made_is_refused_with_its_cause(walk, ask, words):
    with pytest.raises(InputError, match=words):
        ask(walk)


def test_a_clip_too_large_to_carry_is_refused(walk):
    long = cut(walk.own, np.arange(17_000) % len(walk.clip))
    with pytest.raises(InputError, match="shorter part"):
        pack(replace(long, fps=60))


def test_a_bridge_leaves_out_the_t_pose_that_a_capture_starts_with(shared_data):
    capture = open_original(shared_data / "bvh" / "cmu_motionbuilder.bvh")
    canvas = bridge(capture, capture, 1).edit.own
    assert canvas.clip.frame_count - canvas.stop == len(capture.clip) - 1


def test_a_set_names_its_clips_and_places_them_as_a_blend_space_wants(shared_data):
    small = open_character(shared_data / "rigs" / "cesium_man.json").humanoid
    members = locomotion_set("like a zombie", [1.5, 0, 1.5], [0, 270, -180, 180, 30], small, "Zombie")
    assert [each.name for each in members] == [
        f"Zombie_{end}" for end in ("Idle", "150_F", "150_L", "150_B", "150_R30")
    ]
    assert len({each.request.seed for each in members}) == 1
    assert members[1].request.travel.speed > 1.5  # on SOMA's longer legs
    places = {(each.label, direction, speed) for each, direction, speed in blend_samples(members)}
    assert {("150_B", -180, 150), ("150_B", 180, 150), ("150_L", -90, 150), ("Idle", -180, 0), ("Idle", 30, 0)} < places


def test_new_motion_does_not_start_from_a_t_pose_frame(shared_data):
    captured = open_original(shared_data / "bvh" / "cmu_daz.bvh")
    with pytest.raises(InputError, match="T-pose"):
        redo(captured, 0.01, 0.8)
    assert redo(captured, 0, 0.8).first_new_frame == 0
