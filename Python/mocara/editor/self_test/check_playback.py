"""What the viewport shows of an animation section, and whether sampling reads the same."""

import numpy as np
import unreal

from mocara.editor import animation, meshes
from mocara.editor.dispatcher import Steps
from mocara.editor.self_test.bench import Bench
from mocara.editor.self_test.claims import Claims, expect, expect_same
from mocara.editor.self_test.scene import (
    FIRST,
    INNER_SECONDS,
    LAST,
    RATE,
    Scene,
    expect_near,
    key_channel,
    new_scene,
    take_cm,
)
from mocara.editor.sequencer import sampling
from mocara.retarget.trial_figure import SECONDS

CLAIMS = Claims[Bench]()

_HARMLESS = "Mocara avoids this, so a failure does no harm."


@CLAIMS.that("A placed take plays from its section's first frame to its last, in the sequence's own frame rate.")
def placing(bench: Bench) -> Steps[str]:
    scene, take = (yield from new_scene(bench)), (yield from bench.take())
    scene.place(take)
    return expect_near((yield from scene.shown_cm(FIRST, FIRST + 7, LAST - 1)), take_cm(take, [0, 7, LAST - 1 - FIRST]))


@CLAIMS.that("An earlier take that is switched off does not blend with the new one.")
def earlier_take(bench: Bench) -> Steps[str]:
    scene, take = (yield from new_scene(bench)), (yield from bench.take())
    scene.place(take, FIRST - 6)
    scene.place(take)
    return expect_near((yield from scene.shown_cm(FIRST, FIRST + 9)), take_cm(take, [0, 9]))


@CLAIMS.that(f"A section that is longer than its animation loops. {_HARMLESS}")
def looping(bench: Bench) -> Steps[str]:
    scene, take, length = (yield from new_scene(bench)), (yield from bench.take()), round(SECONDS * RATE)
    scene.place(take, FIRST, FIRST + 2 * length)
    return expect_near((yield from scene.shown_cm(FIRST + length + 5)), take_cm(take, [5]))


@CLAIMS.that(f"An animation with Enable Root Motion plays with its root locked. {_HARMLESS}")
def root_lock(bench: Bench) -> Steps[str]:
    scene, take = (yield from new_scene(bench)), (yield from bench.new_animation(travelling=True))
    animation.set_root_motion(take.sequence, True)
    scene.place(take)
    (first, *_), (later, *_) = yield from scene.shown_cm(FIRST, FIRST + round(RATE))
    travel_cm = np.linalg.norm(later - first)
    return expect(travel_cm < 10, f"The pelvis moved {travel_cm:.1f} cm in a second.")


@CLAIMS.that("A mesh's place in the world is read at display frames, and follows its actor's transform keys.")
def world_transforms(bench: Bench) -> Steps[str]:
    scene = yield from new_scene(bench)
    yield from _key_actor(scene)
    frames = range(FIRST, LAST + 1, 15)
    found = [meshes.xyz(each.translation)[0] for each in sampling.world_transforms(scene.body, frames)]
    return expect_same(np.round(found, 1).tolist(), [100.0, 250.0, 400.0])


@CLAIMS.that("An export's custom range is in display frames, and its poses are in the component's space.")
def export_range(bench: Bench) -> Steps[str]:
    scene, take = (yield from new_scene(bench)), (yield from bench.take())
    yield from _key_actor(scene)
    scene.place(take, FIRST - 4, LAST + 4)
    return expect_near((yield from scene.sampled_cm(FIRST, FIRST + 11, LAST))[:2], take_cm(take, [4, 15]))


@CLAIMS.that("The last frame of a range is sampled, whether or not an export includes it.")
def export_end(bench: Bench) -> Steps[str]:
    return _expect_last_frame(bench, LAST + 4)


@CLAIMS.that("Bones can be read a moment before a section ends. If not, a pin there is read one frame early.")
def section_end(bench: Bench) -> Steps[str]:
    return _expect_last_frame(bench, LAST)


@CLAIMS.that("A trimmed sub-sequence with its own rate and start plays and is sampled in its own frames, end to end.")
def sub_sequence(bench: Bench) -> Steps[str]:
    scene, take = (yield from new_scene(bench, inside_another=True)), (yield from bench.take())
    yield from _key_actor(scene)
    scene.place(take, FIRST - 4)
    (place,) = sampling.world_transforms(scene.body, [FIRST + 15])
    expect_same(round(place.translation.x, 1), 250)
    late = round(INNER_SECONDS * RATE) - 2
    shown, sampled = (
        (yield from scene.shown_cm(FIRST + 8)),
        (yield from scene.sampled_cm(FIRST, FIRST + late, FIRST + late + 1)),
    )
    return expect_near(np.concatenate([shown, sampled[:2]]), take_cm(take, [12, 4, 4 + late]))


def _expect_last_frame(bench: Bench, section_end: int) -> Steps[str]:
    scene, take = (yield from new_scene(bench)), (yield from bench.take())
    scene.place(take, FIRST, section_end)
    return expect_near((yield from scene.sampled_cm(FIRST, LAST))[1:], take_cm(take, [LAST - FIRST]))


def _key_actor(scene: Scene) -> Steps[None]:
    """It goes from x = 100 to 400 cm, and turns."""
    kind = unreal.MovieScene3DTransformTrack.static_class()
    track = next(iter(scene.binding.find_tracks_by_exact_type(kind)), None) or scene.binding.add_track(kind)
    section = next(iter(track.get_sections()), None) or track.add_section()
    section.set_start_frame_bounded(False)
    section.set_end_frame_bounded(False)
    key_channel(section, {FIRST: 100, LAST: 400}, "location.x")
    key_channel(section, {FIRST: 30, LAST: 90}, "rotation.z")
    yield from scene.scrub(FIRST)
