"""What the viewport shows of transforms, clips and Control Rig keys, and what baking makes of it."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests.simulated_editor.animator import add_spline, drag, new_shot
from tests.simulated_editor.api.animation import new_sequence
from tests.simulated_editor.characters import add_character, played, stand_in_mannequin
from tests.simulated_editor.curves import Curve
from tests.simulated_editor.placements import rotator_of_xyzw, xyzw_of_rotator

HAND, PELVIS = np.array([48, 14, 101]), np.array([0, 0, 92])
NTSC = Fraction(30000, 1001)


@pytest.fixture
def mesh(editor):
    return add_character("/Game/Manny", stand_in_mannequin())


@pytest.fixture
def slide(editor, mesh):
    """One second at 30 fps, in which the root moves 300 cm along +Y."""
    clip = editor.content.add("/Game/Slide", new_sequence(mesh.skeleton, Fraction(30), 31))
    clip._tracks["root"] = np.outer(np.arange(31), (0, 10, 0)), np.tile((0, 0, 0, 1.0), (31, 1))
    return clip


def export(unreal, mesh, binding, **options):
    asset, option = new_sequence(mesh.skeleton, Fraction(30)), unreal.AnimSeqExportOption()
    for name, value in options.items():
        option.set_editor_property(name, value)
    exported = unreal.ControlRigSequencerLibrary.export_anim_sequence_from_sequencer(asset, option, binding, False)
    return asset if exported else None


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.tuples(*[st.floats(-180, 180) | st.sampled_from([-90, 90])] * 3))
def test_a_rotation_survives_as_a_rotator(degrees):
    xyzw = xyzw_of_rotator(degrees)
    assert abs(xyzw @ xyzw_of_rotator(rotator_of_xyzw(xyzw))) == pytest.approx(1, abs=1e-12)


def test_a_characters_mesh_is_lowered_and_turned_inside_its_actor(unreal, mesh):
    hero = new_shot().add_character(mesh, kind="character", location=(100, 0, 180), yaw=180, scale=2)
    assert_allclose(hero.world_cm(0)["hand_l"], (100 - 28, 96, 202), atol=1e-6)
    assert hero.component.get_world_transform().translation.z == pytest.approx(0)
    assert hero.actor.get_actor_location().z == 180


def test_poses_and_transforms_are_keyed_and_eased(mesh):
    hero = new_shot(rate=24, start=100).add_character(mesh)
    hero.key_pose(100)
    hero.key_pose(108, turns={"pelvis": (0, 0, 90)}, moves={"pelvis": (0, 0, -32)})
    hero.key_transform(100)
    hero.key_transform(108, location=(80, 0, 0))
    assert_allclose(hero.world_cm([0, 102, 200])["pelvis"], [PELVIS, (20, 0, 87), (80, 0, 60)], atol=1e-6)
    assert_allclose(hero.world_cm(108)["hand_l"], (80 - 14, 48, 69), atol=1e-6)


def test_a_clip_plays_between_its_keys_loops_blends_and_can_lose_its_root(unreal, mesh, slide):
    hero = new_shot(rate=24).add_character(mesh)
    hero.add_clip(slide, 0, 48)
    assert_allclose(hero.world_cm([1, 23, 24, 25, 48])["root"][:, 1], [12.5, 287.5, 0, 12.5, 0], atol=1e-6)
    drag(hero.add_clip(slide, 0, 48), 8)
    assert hero.world_cm(8)["root"][1] == pytest.approx(50)
    slide.set_editor_property("enable_root_motion", True)
    assert hero.world_cm(8)["root"][1] == 0


def test_an_animation_blueprint_or_a_rig_hides_a_clip_unless_the_rig_is_layered(unreal, mesh, slide):
    shot = new_shot()
    heroes = [shot.add_character(mesh, kind="metahuman") for _ in range(4)]
    sections = [hero.add_clip(slide, 0, 30) for hero in heroes]
    params = sections[1].params
    params.force_custom_mode = False
    sections[1].params = params
    for hero, layered in zip(heroes[2:], (False, True), strict=True):
        hero.add_rig(layered=layered)
        hero.key_pose(0, moves={"root": (0, 1, 0)})
    assert_allclose([hero.world_cm(10)["root"][1] for hero in heroes], [100, 0, 1, 101], atol=1e-6)


def test_a_sub_sequence_has_its_own_time_and_moves_with_its_parent(unreal, mesh, slide):
    outer = new_shot(rate=30)
    inner = outer.add_sub_sequence("/Game/Inner", at=(60, 90), rate=24, start=100, offset=12).open()
    hero = inner.add_character(mesh)
    hero.add_clip(slide, 106, 130)
    outer.possess(hero).key_transform(0)
    outer.possess(hero).key_transform(100, location=(100, 0, 0))
    assert_allclose(hero.world_cm([110, 112, 116])["root"], [(57.5, 0, 0), (60, 75, 0), (65, 125, 0)], atol=1e-6)
    sample = unreal.ControlRigSequencerLibrary.get_skeletal_mesh_component_world_transforms
    (hand,) = sample(inner.sequence, hero.component, [unreal.FrameNumber(116)], reference_name="hand_l")
    assert (hand.translation.x, hand.translation.y) == pytest.approx((65 + 48, 125 + 14))
    assert not sample(outer.sequence, hero.component, [unreal.FrameNumber(65)])


def test_an_export_is_in_component_space_at_the_display_rate_with_both_ends(editor, unreal, mesh, slide):
    hero = new_shot(rate=24).add_character(mesh, kind="metahuman", location=(500, 0, 0))
    hero.add_clip(slide, 0, 24)
    frames = {"custom_start_frame": unreal.FrameNumber(5), "custom_end_frame": unreal.FrameNumber(15)}
    steps = len(editor.history)
    asset = export(unreal, mesh, hero.mesh_binding, use_custom_time_range=True, **frames)
    assert_allclose(played(asset, mesh)["root"], np.outer(np.linspace(50, 150, 9), (0, 1, 0)), atol=1e-3)
    assert (len(editor.history), len(editor.dialogs)) == (steps + 1, 1)
    assert export(unreal, mesh, hero.binding) is None, "the actor's first mesh is its face"


def test_loading_a_clip_reduces_keys_and_a_second_section_adds_to_the_first(unreal, mesh, slide):
    hero = new_shot().add_character(mesh)
    hero.key_pose(0, moves={"root": (7, 0, 0)})
    first, second = (track := hero.tracks()[0]).get_sections()[0], track.add_section()
    start = none = unreal.FrameNumber(0)
    assert unreal.ControlRigSequencerLibrary.load_anim_sequence_into_control_rig_section_with_range(
        second, slide, hero.component, start, False, none, none, key_reduce=True, tolerance=0.5
    )
    assert 2 < second.get_channel("root_CONTROL.Location.Y").get_num_keys() < 31
    assert_allclose(hero.world_cm(10)["root"], (7, 100, 0), atol=0.5)
    second.set_blend_type(unreal.MovieSceneBlendType.ABSOLUTE)
    assert_allclose(hero.world_cm(10)["root"], (3.5, 50, 0), atol=0.5)
    first.set_is_active(False)
    assert_allclose(hero.world_cm(10)["hand_l"], HAND + np.array([0, 100, 0]), atol=0.5)


def test_reduced_keys_stay_within_the_tolerance():
    curve = Curve.of(np.arange(200) * 800, 40 * np.sin(np.arange(200) / 15), eased=True)
    fewer = curve.reduced(0.1)
    assert len(fewer.ticks) < 60
    assert_allclose(fewer.at(curve.ticks), curve.values, atol=0.1)


def test_baking_to_a_rig_takes_over_the_animators_track(unreal, mesh):
    shot = new_shot(end=10)
    (hero := shot.add_character(mesh)).key_pose(50)
    world = unreal.get_editor_subsystem(unreal.UnrealEditorSubsystem).get_editor_world()
    assert unreal.ControlRigSequencerLibrary.bake_to_control_rig(
        world, shot.sequence, unreal.FKControlRig, unreal.AnimSeqExportOption(), False, 0.0, hero.binding
    )
    ((section,),) = (track.get_sections() for track in hero.tracks())
    assert [key.get_time().frame_number.value for key in section.get_all_channels()[0].get_keys()] == [*range(11)]


def test_frames_between_ticks_read_back_as_the_one_before(unreal, mesh):
    section = new_shot(rate=NTSC).add_character(mesh).binding.add_track(unreal.MovieSceneStringTrack).add_section()
    section.set_range(3, 5)
    (channel,) = section.get_all_channels()
    for value in ("LeftHand", "Root"):
        time = channel.add_key(unreal.FrameNumber(3), value).get_time()
    assert (section.get_start_frame(), time.frame_number.value, round(time.sub_frame)) == (2, 2, 1)
    assert [key.get_value() for key in channel.get_keys()] == ["LeftHand", "Root"]
    section.set_is_locked(True)
    section.set_range(10, 20)
    assert section.get_end_frame() == 5


@pytest.mark.parametrize("spawned", [None, range(100)])
def test_a_shot_is_undone_redone_duplicated_and_saved(editor, mesh, slide, spawned):
    shot = new_shot()
    hero = shot.add_character(mesh, kind="metahuman", location=(0, 50, 0), spawned=spawned)
    states = [shot.snapshot()]
    for edit in (lambda: hero.add_clip(slide, 0, 9), lambda: hero.key_pose(5, moves={"root": (1, 0, 0)}), hero.delete):
        edit()
        assert shot.snapshot() not in states
        states.append(shot.snapshot())
    for step, wanted in [*((editor.history.undo, n) for n in (2, 1, 0)), *((editor.history.redo, n) for n in (1, 2))]:
        step()
        assert shot.snapshot() == states[wanted]
    twin, before = hero.duplicate("Twin"), shot.snapshot()
    editor.content.save(slide)
    shot.save()
    editor.restart()
    assert shot.open().snapshot() == before and twin.actor is not hero.actor
    assert twin.component.get_skeletal_mesh_asset() is editor.content.find("/Game/Manny")
    assert_allclose(twin.world_cm(5)["root"], (1, 50, 0), atol=1e-6)


def test_a_spline_is_measured_with_its_actors_scale(unreal):
    actor = add_spline([(0, 0, 0), (100, 0, 0)], location=(0, 0, 5), yaw=90, scale=2)
    spline = actor.get_component_by_class(unreal.SplineComponent)
    point = spline.get_location_at_distance_along_spline(50, unreal.SplineCoordinateSpace.WORLD)
    assert (spline.get_spline_length(), point.x, point.y, point.z) == pytest.approx((200, 0, 50, 5))
