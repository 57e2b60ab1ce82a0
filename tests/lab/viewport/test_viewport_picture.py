"""What the viewport paints."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtGui import QColor, QImage, QPainter

from mocara.lab.viewport import painting, paths
from mocara.lab.viewport.take import Poser, Take
from mocara.lab.viewport.thumbnail import thumbnail
from mocara.motion import rotations
from mocara.motion.clip import Clip
from mocara.motion.rig_files import read_rig
from mocara.motion.skeleton import Skeleton
from mocara.retarget.recognition import recognise
from mocara.retarget.source import SOMA
from mocara.retarget.transfer import transfer
from tests.lab.viewport.looking import JOINTS, click, colour_at, heard, middle_m, px_of, rgb_of, seen
from tests.moving_figure import moving_figure

FLOOR = 95  # no brighter than this
circles = st.tuples(st.complex_numbers(max_magnitude=25), st.floats(2, 20))


@given(circles, circles)
def test_an_outline_covers_both_circles_and_all_between_them_to_the_pixel(first, second):
    ends_px, radii_px = (np.array([each]) for each in zip(first, second, strict=True))
    shares, steps = np.linspace(0, 1, 60)[:, None, None], np.arange(96) - 47.5
    centres_px, sizes_px = (each[0, 0] + shares * (each[0, 1] - each[0, 0]) for each in (ends_px, radii_px))
    outside_px = (np.abs(steps + 1j * steps[:, None] - centres_px) - sizes_px).min(axis=0)
    for (outline,) in (paths.capsules(ends_px + 48 + 48j, radii_px), paths.hulls(ends_px + 48 + 48j, radii_px, 32)):
        image = QImage(96, 96, QImage.Format.Format_RGB32)
        image.fill(0)
        with QPainter(image) as painter:
            painter.fillPath(outline, QColor("white"))
        covered = rgb_of(image)[..., 0] > 0
        assert covered[outside_px < -1].all() and not covered[outside_px > 1].any()


def test_the_figure_is_solid_shaded_and_coloured_by_side_and_casts_a_shadow(viewport, take):
    viewport.set_view("front")
    left, right = (colour_at(viewport, middle_m(take.clip, 0, f"{s}Thigh", f"{s}Shin")) for s in ("Left", "Right"))
    assert left[2] > left[0] + 20 and right[0] > right[2] + 20 and min(left.max(), right.max()) > FLOOR
    head_m, across_m = take.clip.positions_m[0, JOINTS["Head"]], 0.04 * viewport.scene.camera.axes[0]
    assert colour_at(viewport, head_m + across_m).sum() > colour_at(viewport, head_m - across_m).sum() + 60
    viewport.reset_view()
    under_m, aside_m = take.hips_m[0] * (1, 0, 1), 0.25 * viewport.scene.camera.axes[0]
    assert colour_at(viewport, under_m - aside_m).sum() < 0.8 * colour_at(viewport, under_m + 2 * aside_m).sum()


def test_an_edited_pose_shows_at_once_over_a_ghost_of_the_clips_own(viewport, take):
    viewport.set_view("front")
    clip, plain = take.clip, seen(viewport)
    turns, arm = clip.local_rotations[:1].copy(), JOINTS["LeftUpperArm"]
    turns[0, arm] = rotations.from_rotation_vectors(np.array([0, 0, -0.6]))
    edited = Clip(clip.skeleton, 30, turns, clip.local_translations_m[:1])
    before_m, after_m = (middle_m(each, 0, "LeftForearm", "LeftHand") for each in (clip, edited))
    viewport.set_takes([Take(edited, SOMA)])
    empty = colour_at(viewport, before_m).sum()
    viewport.set_takes([take])
    solid = colour_at(viewport, before_m).sum()
    viewport.set_frame(0, (turns[0], clip.local_translations_m[0]))
    assert empty + 50 < colour_at(viewport, before_m).sum() < solid - 50 and colour_at(viewport, after_m).max() > FLOOR
    viewport.set_frame(0)
    assert np.array_equal(seen(viewport), plain)


def test_the_trail_and_planted_feet_are_marked(viewport, take):
    viewport.set_frame(20)
    red, green, _ = colour_at(viewport, take.hips_m[10] * (1, 0, 1))
    assert green > red + 50
    pictures = []
    for planted in ([0, 0, 0, 0], [1, 1, 0, 0], [0, 0, 1, 1]):
        standing = Take.standing(SOMA)
        viewport.set_takes([Take(replace(standing.clip, foot_contacts=np.array([planted], dtype=bool)), SOMA)])
        pictures.append(seen(viewport))
    left, right = ((picture - pictures[0]).sum(axis=(0, 1)) for picture in pictures[1:])
    assert left[2] > 2 * left[0] > 0 and right[0] > 2 * right[2] > 0


@pytest.mark.parametrize("size, count", [((1200, 600), 4), ((500, 900), 4), ((500, 900), 3), ((800, 600), 2)])
def test_takes_play_side_by_side_and_a_click_chooses_one(viewport, size, count):
    viewport.resize(*size)
    takes = [Take(moving_figure(frames), SOMA, f"<b>{frames}</b>\n" * 30) for frames in (40, 10, 30, 25)[:count]]
    chosen, picks = heard(viewport.take_chosen), heard(viewport.bone_picked)
    viewport.set_takes(takes)
    viewport.set_frame(24)
    for pane, take in enumerate(takes):
        shin_m = middle_m(take.clip, min(24, len(take.clip) - 1), "RightShin", "RightFoot")
        assert colour_at(viewport, shin_m, pane).max() > FLOOR
    for _ in range(2):
        click(viewport, px_of(viewport, shin_m, count - 1))
    assert chosen == [count - 1] == [viewport.chosen] and picks == [JOINTS["RightShin"]]
    with pytest.raises(ValueError, match="up to 4"):
        viewport.set_takes(takes * 3)


def test_without_a_take_it_shows_a_text_and_the_character_and_nothing_can_be_picked(viewport):
    viewport.set_takes([])
    picks, bare = heard(viewport.bone_picked), seen(viewport)
    viewport.set_character(SOMA)
    with_character = seen(viewport)
    viewport.set_empty_text("Press Generate")
    assert (with_character != bare).mean() > 0.01 and (seen(viewport) != with_character).any()
    for call in (viewport.focus, viewport.frame_bone, lambda: click(viewport, 400 + 300j)):
        call()
    assert picks == [] and viewport.picture().size() == viewport.scene.rect.size()


def test_edges_stay_one_device_pixel_wide_at_high_dpi(viewport, take):
    widths = []
    for ratio in (1, 3):
        image = QImage(viewport.size() * ratio, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(ratio)
        with QPainter(image) as painter:
            painting.paint(viewport.scene, painter)
        at_px = ratio * px_of(viewport, take.clip.positions_m[0, JOINTS["Head"]] + np.array([0, 0.1, 0]))
        row = rgb_of(image)[round(at_px.imag), round(at_px.real) :][: 60 * ratio].sum(axis=1)
        widths.append(int((np.diff(row) < -0.3 * np.ptp(row)).sum()))
    assert all(1 <= width <= 2 for width in widths)


def test_every_rig_is_drawn_on_its_own_bones_and_stands_on_the_floor(viewport, shared_data):
    for path in sorted((shared_data / "rigs").glob("*.json")):
        humanoid = recognise(read_rig(path))
        take = Take(transfer(moving_figure(3), SOMA, humanoid), humanoid)
        viewport.set_takes([take])
        viewport.set_frame(2)
        posed, joints = viewport.scene.posed(), humanoid.body.main_joints
        assert np.allclose(posed.positions_m[joints], take.clip.positions_m[2, joints])
        assert posed.rotations.any(axis=(1, 2)).sum() < 110  # the others are not posed
        for limb in humanoid.body.legs:
            assert colour_at(viewport, posed.positions_m[list(limb[:2])].mean(axis=0)).max() > FLOOR, path.name
        standing = Take.standing(humanoid)
        soles_m = Poser(standing).at(0).ends_m[..., 1] - standing.shape.mannequin.radii_m
        assert abs(soles_m.min()) < 0.01 * take.stature_m, path.name


@pytest.mark.parametrize("offsets_m", [[(0, 0, 0)], [(0, 0, 0)] * 5, [(0, 0, 0), (0, 90, 0), (30, 0, 0)]])
def test_a_skeleton_that_is_no_person_is_drawn_too(viewport, offsets_m):
    count = len(offsets_m)
    skeleton = Skeleton.from_offsets(map(str, range(count)), range(-1, count - 1), np.array(offsets_m, dtype=float))
    clip = Clip(skeleton, 30, skeleton.rest_rotations[None], skeleton.rest_offsets_m[None])
    viewport.set_takes([Take(clip)])
    viewport.focus()
    assert (rgb_of(viewport.picture()).min(axis=-1) > FLOOR).sum() > 300
    assert thumbnail(clip, (64, 48)).size().toTuple() == (64, 48)


def test_a_thumbnail_is_the_same_on_any_thread_and_shows_the_whole_figure(qapp):
    clip = moving_figure(40)
    with ThreadPoolExecutor(3) as pool:
        images = list(pool.map(lambda _: thumbnail(clip, (96, 96)), range(6)))
    assert all(image == thumbnail(clip, (96, 96)) for image in images)
    rgb = rgb_of(images[0])
    rows = np.flatnonzero(((rgb.max(axis=-1) > 1.3 * FLOOR) & (rgb[..., 1] < rgb[..., ::2].max(axis=-1))).any(axis=1))
    assert 0 < rows[0] < 20 and 76 < rows[-1] < 95
