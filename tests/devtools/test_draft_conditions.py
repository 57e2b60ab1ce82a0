"""What a training batch tells the model: its text, and the lead-in from an earlier segment."""

import numpy as np
import torch

from devtools.draft import misses, pin_patterns
from devtools.draft.captions import Topic
from devtools.draft.interruptions import LEAD_IN_FRAMES, interrupted
from devtools.draft.reading import NO_TEXT, Reading
from devtools.draft.text_labels import label_texts
from mocara.engine import features
from mocara.engine.config import DenoiserConfig
from mocara.engine.denoiser import Denoiser
from mocara.engine.features import Statistics
from mocara.engine.observation import observe
from mocara.motion.clip import Clip
from mocara.motion.pins import HANDS_AND_FEET, PosePin
from mocara.motion.soma import FPS, SOMA30

CPU = torch.device("cpu")


def test_an_interrupted_run_keeps_its_lead_in_and_slows_smoothly_into_the_next_crop():
    torch.manual_seed(0)
    run, still = torch.ones(4, 90, features.WIDTH), torch.zeros(4, 90, features.WIDTH)
    run[..., features.ROOT_XZ] = torch.arange(90)[:, None] * torch.tensor([0, 0.1])

    crops = interrupted(run, still)

    steps_m = crops[..., features.ROOT_XZ].diff(dim=1).norm(dim=-1)
    torch.testing.assert_close(crops[:, :LEAD_IN_FRAMES], run[:, :LEAD_IN_FRAMES])
    assert steps_m.diff(dim=1).abs().max() < 0.01
    assert not steps_m[:, 50:].any()
    assert not crops[:, 50:, features.BODY].any()


def test_a_training_lead_in_shows_what_the_engine_shows_of_one():
    frames, origin = np.arange(3), np.zeros((3, 2))
    poses = Clip.rigid(SOMA30, FPS, SOMA30.rest_rotations[None].repeat(3, axis=0), np.zeros((3, 3)))
    observed = observe([PosePin(frames, origin, poses), PosePin(frames, origin, poses, HANDS_AND_FEET)], 8)

    mask = pin_patterns.lead_in_kinds(3, 8, CPU).float() @ pin_patterns.kind_columns() > 0

    np.testing.assert_array_equal(mask, ~np.isnan(observed))


def test_a_blurred_text_is_drawn_for_the_topic_that_it_lies_nearest_to():
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    centres = dict(zip(("walk", "left", "right"), 4 * np.eye(3, dtype="f4"), strict=True))
    said = {name: tuple(f"{name} {index}" for index in range(200)) for name in centres}
    vectors = {text: centres[name] + rng.normal(0, 0.2, 3).astype("f4") for name in said for text in said[name]}
    topics = [
        Topic("walk", "", (), 1, False, said["walk"], said["walk"]),
        Topic("turn", "", (), 1, False, said["left"], said["right"]),
    ]

    texts = label_texts(topics, vectors, np.eye(3, dtype="f4"), CPU)

    labels = texts.labels.repeat(500)
    drawn = texts.draw(labels)
    assert texts.labels.tolist() == [0, 0, 1, 2]
    assert (drawn.argmax(dim=1) == labels).float().mean() > 0.99
    assert (drawn.amax(dim=1) < 3).float().mean() > 0.1


def test_only_rows_with_text_are_asked_to_read_it():
    torch.manual_seed(0)
    statistics = (Statistics(np.zeros(width), np.ones(width)) for width in (features.WIDTH, features.LOCAL_ROOT_WIDTH))
    denoiser = Denoiser(DenoiserConfig(16, 32, 2, 2, 8, 2), *statistics)
    reader = Reading(denoiser, label_count=3)
    frames, text = torch.randn(2, 6, features.WIDTH), torch.randn(2, 8, requires_grad=True)

    denoiser(frames, frames, frames > 9, text, torch.tensor([5, 5]), torch.zeros(2))
    reader.loss(torch.tensor([2, NO_TEXT])).backward()

    assert text.grad.any(dim=1).tolist() == [True, False]


def test_a_side_error_goes_part_of_the_way_to_the_mirror_image_and_leaves_the_root():
    torch.manual_seed(0)
    frames = torch.zeros(50, 150, features.WIDTH)

    error = misses.side_error(frames, frames + 1)

    assert not error[..., features.GLOBAL_ROOT].any()
    assert error.min() == 0
    assert 0.9 < error.max() <= 1
