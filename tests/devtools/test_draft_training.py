import hashlib
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from devtools.draft import benchmark, evaluate, export, misses, pin_patterns
from devtools.draft.captions import all_captions, read_topics
from devtools.draft.checks import passed
from devtools.draft.corpus import read_corpus, to_soma30
from devtools.draft.feet import plant_feet
from devtools.draft.losses import Losses
from devtools.draft.table import Table, mirrored, placed, prepare, tracks_of
from devtools.draft.train import Recipe, train
from devtools.draft.variants import steered
from mocara.engine import features
from mocara.engine.checkpoint import FILES, load_checkpoint
from mocara.engine.config import DenoiserConfig
from mocara.engine.features import Statistics
from mocara.engine.observation import observe
from mocara.engine.sampler import Sampler
from mocara.motion import rotations, soma
from mocara.motion.clip import Clip
from mocara.motion.pins import PosePin
from mocara.runtime.paths import resources_dir

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def captures(shared_data):
    return {capture.name: capture for capture in read_corpus(shared_data / "mocap")}


@pytest.fixture
def clip():
    rng = np.random.default_rng(0)
    turns = rotations.from_rotation_vectors(rng.normal(scale=0.4, size=(8, len(soma.SOMA30), 3)))
    return Clip.rigid(soma.SOMA30, soma.FPS, turns, rng.normal(scale=0.1, size=(8, 3)) + np.array([2, 1, -3]))


def encoded(clip):
    return torch.tensor(features.encode(clip), dtype=torch.float32)


def test_mirrored_features_decode_to_the_mirror_image(clip):
    image = features.decode(mirrored(encoded(clip)).numpy())

    for ours, theirs in (("LeftHand", "RightHand"), ("RightToeBase", "LeftToeBase"), ("Head", "Head")):
        expected_m = clip.positions_m[:, soma.SOMA30.index(theirs)] * (-1, 1, 1)
        # SOMA is a few millimetres short of symmetric.
        np.testing.assert_allclose(image.positions_m[:, soma.SOMA30.index(ours)], expected_m, atol=0.01)
    assert torch.equal(mirrored(mirrored(encoded(clip))), encoded(clip))


def test_a_placed_crop_is_the_turned_motion_starting_at_the_origin(clip):
    expected = encoded(steered(clip, np.full(len(clip), 1.2 - soma.heading_rad(clip)[0])))
    expected[:, features.ROOT_XZ] -= expected[0, features.ROOT_XZ].clone()

    torch.testing.assert_close(placed(encoded(clip)[None], torch.tensor([1.2]))[0], expected, atol=1e-3, rtol=0)


def test_the_loss_places_joints_where_decoding_does(clip):
    losses = Losses(Statistics(np.zeros(features.WIDTH), np.ones(features.WIDTH)))
    frames = encoded(clip)

    joints_m = losses.joints_m(frames[None])[0].numpy() + features.floor_under_root_m(frames.numpy())[:, None]

    np.testing.assert_allclose(joints_m, clip.positions_m, atol=1e-3)


def test_a_pin_under_the_hips_is_what_the_engine_observes(clip):
    pin = PosePin(np.arange(len(clip)), clip.root_positions_m[:, ::2], clip)
    observed = observe([pin], len(clip))
    shown = ~np.isnan(observed)

    np.testing.assert_allclose(pin_patterns.under_hips(encoded(clip)).numpy()[shown], observed[shown], atol=1e-5)


@pytest.mark.parametrize("frame_count", [6, 150])
def test_every_row_gets_pins_and_every_kind_occurs(frame_count):
    torch.manual_seed(0)
    kinds = pin_patterns.random_kinds(500, frame_count, CPU)

    assert kinds.any(dim=(1, 2)).all()
    assert kinds.any(dim=(0, 1)).all()


def test_a_detour_starts_at_the_origin_and_needs_a_pin():
    torch.manual_seed(0)
    pinned = torch.zeros(2, 90, dtype=torch.bool)
    pinned[0, 50] = True

    with_pin, without = misses.detour_m(torch.zeros(2, 90, features.WIDTH), pinned)

    assert not with_pin[0].any()
    assert with_pin[50].any()
    assert not without.any()


def test_planting_stops_the_feet_sliding(captures):
    sliding = to_soma30(captures["02_01"])
    planted = plant_feet(sliding)
    contacts = soma.detect_contacts(planted)

    before, after = (
        evaluate.smoothness([replace(c, foot_contacts=contacts)])["skate_cm_s"] for c in (sliding, planted)
    )

    assert contacts.mean() > 0.3
    assert after < before / 4


@pytest.mark.parametrize(
    ("name", "action"), [("02_01", "walk"), ("09_01", "run"), ("13_39", "jump"), ("141_16", "wave"), ("77_02", "idle")]
)
def test_a_real_capture_passes_its_own_check_and_no_other(captures, name, action):
    tracks = tracks_of(replace(captures[name], text=action))
    frames = next(track.frames for track in tracks if len(track.frames) >= evaluate.FRAMES)

    assert passed(features.decode(frames[: evaluate.FRAMES])) & benchmark.PROMPTS["plain"].keys() == {action}


def test_held_out_performers_are_not_prepared_for_training(captures):
    held_out = [capture for capture in captures.values() if capture.held_out]

    assert len(held_out) > 50
    assert prepare(held_out) == []


def test_a_tiny_model_trains_exports_resumes_and_is_published(captures, tmp_path):
    table = Table.of([track for name in ("02_01", "141_16") for track in tracks_of(captures[name])], CPU)
    topics = [topic for topic in read_topics(sentences_per_weight=10) if topic.name in ("walk", "wave_side")]
    rng = np.random.default_rng(0)
    vectors = {text: (1 + rng.normal(size=8) + ("left" in text)).astype("f4") for text in all_captions(topics)}
    recipe = Recipe(0.3, first_rate=0.1, batch_frames=200, average_decay=0, config=DenoiserConfig(16, 32, 1, 2, 8, 2))

    export.export(train(table, topics, vectors, recipe), tmp_path / "model")
    checkpoint = load_checkpoint(tmp_path / "model", CPU)
    take = evaluate.sample(Sampler(checkpoint.denoiser), next(iter(vectors.values())), seed=0)
    assert checkpoint.text_encoder == "all-MiniLM-L6-v2"
    assert np.isfinite(take.positions_m).all()
    assert checkpoint.denoiser.body_model.get_parameter("seqTransEncoder.layers.0.norm1.bias").any()  # starts at zero

    # With no learning, going on from a checkpoint unfolds the projection and folds it back.
    resumed = train(table, topics, vectors, replace(recipe, seconds=0.01, first_rate=0), checkpoint.denoiser)
    torch.testing.assert_close(resumed.state_dict(), checkpoint.denoiser.state_dict(), atol=1e-4, rtol=0)

    shutil.copy(resources_dir() / "manifest.json", tmp_path)
    export.publish(tmp_path / "model", tmp_path)
    pinned = json.loads((tmp_path / "manifest.json").read_bytes())["models"]["draft"]["sources"]["model"]["files"]
    for name in FILES:
        assert pinned[name]["sha256"] == hashlib.sha256((tmp_path / "draft" / name).read_bytes()).hexdigest()
