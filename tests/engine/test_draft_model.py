"""The shipped draft model, judged by the motion that it makes."""

import hashlib

import numpy as np
import pytest
import torch

from devtools.draft.checks import Facts, passed
from mocara.authoring.request import parse_request
from mocara.engine import features
from mocara.engine.checkpoint import FILES, load_checkpoint
from mocara.engine.plan import Plan, Segment, plan_of
from mocara.engine.sampler import Sampler
from mocara.engine.sequence import sample_features
from mocara.engine.text import open_encoder
from mocara.motion.clip import Clip
from mocara.motion.pins import PathPin, PosePin
from mocara.runtime.manifest import load_manifest
from mocara.runtime.paths import resources_dir

FOLDER = resources_dir() / "draft"
CPU = torch.device("cpu")
STEPS = 30  # fewer than the default, to keep these quick


@pytest.fixture(scope="module")
def generate():
    checkpoint = load_checkpoint(FOLDER, CPU)
    sampler, encoder = Sampler(checkpoint.denoiser), open_encoder(checkpoint.text_encoder, CPU)

    def generate(*prompts, frames=150, pins=()):
        segments = [Segment(text, frames) for text in encoder.encode(prompts)]
        return features.decode(sample_features(sampler, Plan(segments, pins, steps=STEPS), seed=1))

    return generate


def part(clip, frames):
    return Clip.rigid(clip.skeleton, clip.fps, clip.local_rotations[frames], clip.root_positions_m[frames])


def test_the_folder_is_small_credited_and_pinned_by_the_manifest():
    pinned = load_manifest().models["draft"].sources["model"].files

    assert sum(path.stat().st_size for path in FOLDER.rglob("*") if path.is_file()) <= 16 * 2**20
    assert "obtained from mocap.cs.cmu.edu" in (FOLDER / "CREDIT.txt").read_text()
    assert {name: file.sha256 for name, file in pinned.items()} == {
        name: hashlib.sha256((FOLDER / name).read_bytes()).hexdigest() for name in FILES
    }


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("A person walks.", {"walk"}),
        ("A person runs.", {"run"}),
        ("A person jumps.", {"jump"}),
        ("A person turns right.", {"turn_right"}),
        ("A person waves with the left hand.", {"wave", "wave_left"}),
        ("A person walks sideways.", {"sideways", "sideways_right"}),
    ],
)
def test_a_prompt_gives_its_action_and_no_other(generate, prompt, expected):
    assert passed(generate(prompt)) == expected


def test_waypoints_are_met_without_clean_up(generate):
    pin = PathPin(np.array([45, 89]), np.array([[0.3, 1.4], [1.4, 2.3]]))

    clip = generate("A person walks.", frames=90, pins=[pin])

    assert np.linalg.norm(clip.root_positions_m[pin.frames, ::2] - pin.root_xz_m, axis=-1).mean() < 0.08


def test_a_key_pose_is_met_without_clean_up(generate):
    pose = part(generate("A person sits down.", frames=90), [-1])
    pin = PosePin(np.array([70]), pose.root_positions_m[:, ::2], pose)

    clip = generate("", frames=90, pins=[pin])

    assert pose.root_positions_m[0, 1] < 0.75
    assert np.linalg.norm(clip.positions_m[70] - pose.positions_m[0], axis=-1).mean() < 0.05


def test_a_second_prompt_takes_over_without_a_jump(generate):
    clip = generate("A person walks.", "A person stands idle.", frames=75)

    assert Facts(part(clip, slice(0, 70))).ahead > 0.5
    assert Facts(part(clip, slice(-20, None))).travel < 0.1
    assert np.linalg.norm(np.diff(clip.root_positions_m, axis=0), axis=-1).max() < 0.08


def test_a_second_prompt_ends_a_run(generate):
    clip = generate("A person runs.", "A person stands idle.", frames=75)

    assert Facts(part(clip, slice(0, 70))).ahead > 2
    assert Facts(part(clip, slice(-20, None))).travel < 0.1


def test_a_preview_is_much_nearer_to_its_own_take_than_another_seed_is():
    sampler = Sampler(load_checkpoint(FOLDER, CPU).denoiser)
    embeddings = open_encoder("all-MiniLM-L6-v2", CPU).encode(["A person dances."])

    def take_m(seed, quality):
        plan = plan_of(parse_request({"prompt": "dance", "duration": 2, "quality": quality}), embeddings, draft=True)
        return features.decode(sample_features(sampler, plan, seed)).positions_m

    full_m = take_m(1, "full")
    near_m, far_m = (
        np.linalg.norm(take - full_m, axis=-1).mean() for take in (take_m(1, "preview"), take_m(2, "full"))
    )
    assert near_m < far_m / 3
