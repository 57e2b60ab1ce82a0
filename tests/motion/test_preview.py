import io

import numpy as np
import pytest
from hypothesis import given, settings
from PIL import Image, ImageSequence

from mocara.motion.clip import Clip
from mocara.motion.pictures import preview
from mocara.motion.pictures.shading import paint_capsules
from mocara.motion.soma import SOMA30, SOMA77
from tests.motion.sample_clips import any_clips, renamed, stroll


def limbs(image):
    """Where the picture is blue, and where it is orange."""
    red, green, blue = np.moveaxis(np.asarray(image.convert("RGB"), dtype=int), -1, 0)
    return (blue > red + 70) & (blue > green + 20), red > blue + 70


def delays_ms(data):
    return [frame.info["duration"] for frame in ImageSequence.Iterator(Image.open(io.BytesIO(data)))]


@pytest.mark.parametrize("skeleton", [SOMA30, SOMA77, renamed()])
def test_the_figure_faces_us_with_a_blue_left_side(skeleton):
    left, right = (np.argwhere(side) for side in limbs(preview.contact_sheet(stroll(skeleton, frames=1))))
    assert min(len(left), len(right)) > 1500
    assert left[:, 1].mean() > right[:, 1].mean() + 30


def test_the_camera_follows_a_figure_that_travels_and_climbs():
    clip = stroll(SOMA30, frames=300)
    clip = Clip.rigid(SOMA30, 30, clip.local_rotations, clip.root_positions_m + np.arange(300)[:, None] * 0.1)
    left, right = limbs(preview.contact_sheet(clip, columns=8, tile_px=(200, 240)))
    for tile in np.split(left | right, 8, axis=1):
        assert tile.sum() > 500
        assert not (tile[:, :3].any() or tile[:, -3:].any() or tile[-3:].any())


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_the_nearer_capsule_hides_the_other_and_edges_are_smooth(order):
    image = Image.new("RGB", (40, 40))
    ends_px = np.array([[(5, 18, 0), (35, 22, 0)], [(18, 5, 30), (22, 35, 30)]], dtype=float)
    paint_capsules(image, ends_px[order], np.full((2, 2), 4.0), np.array([(255, 0, 0), (0, 0, 255)])[order], 1)
    red, _, blue = np.moveaxis(np.asarray(image), -1, 0)
    assert red[20, 20] == 0 < blue[20, 20]
    assert ((red > 10) & (blue > 10)).any()


@pytest.mark.parametrize(("frames", "fps"), [(1, 25), (15, 30), (61, 120), (3, 4)])
def test_a_gif_lasts_as_long_as_its_clip(frames, fps):
    delays = delays_ms(preview.gif_bytes(stroll(SOMA30, frames, fps)))
    assert sum(delays) == pytest.approx(1000 * frames / fps, abs=5)
    assert min(delays) >= 20  # Browsers slow anything faster down.


def test_a_long_gif_keeps_its_speed_with_fewer_frames(monkeypatch):
    monkeypatch.setattr(preview, "GIF_MAX_FRAMES", 10)
    assert delays_ms(preview.gif_bytes(stroll(SOMA30, frames=9000))) == [30_000] * 10


@pytest.mark.parametrize("caption", ["walks " * 100_000, "走る 🎉 é", "two\nlines\r\n\0", "a\ud800\u202e%s"], ids=len)
def test_any_caption_stays_in_the_header(caption):
    clip = stroll(SOMA30, frames=1)
    plain, captioned = (np.asarray(Image.open(io.BytesIO(preview.sheet_bytes(clip, text)))) for text in ("", caption))
    rows, columns, _ = np.nonzero(plain != captioned)
    assert rows.max() < 48
    assert columns.max() < 450
    assert len(delays_ms(preview.gif_bytes(clip, caption))) == 1


@pytest.mark.filterwarnings("error")
@settings(max_examples=25)
@given(any_clips(most_roots=3))
def test_any_skeleton_is_drawn(clip):
    picture = np.asarray(preview.contact_sheet(clip, poses=1, tile_px=(200, 200)))
    assert picture[85:].max() > 130
