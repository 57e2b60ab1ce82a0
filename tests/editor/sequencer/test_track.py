"""Editing a track through the menu. Nothing here needs a worker."""

from dataclasses import replace
from fractions import Fraction

import pytest

from mocara.authoring.sequencer.sections import Section
from tests.editor import user
from tests.editor.sequencer.shots import MESHES
from tests.simulated_editor.animator import drag, select_actors
from tests.simulated_editor.characters import add_character, stand_in_mannequin
from tests.simulated_editor.process import VERSIONS

ADD, EDIT, BETWEEN = "Add Mocara Track", "Edit Prompt…", "Add Prompts Between Control Rig Keyframes"
AWKWARD = ' "Runs", then\nstops;  舞 🕺 50%2C \\n '


def names(animator):
    return [str(track.get_display_name()) for track in animator.hero.tracks()]


def prompts(animator):
    return [section[:3] for section in animator.track.sections()]


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("kind", ["actor", "character", "metahuman"])
def test_a_body_gets_one_pair_of_tracks_with_its_retargeters(start, version, kind):
    animator = start(version, kind=kind, track=False)
    animator.select()
    assert ADD in animator.menu() and "Add Section" not in animator.menu()
    animator.choose(ADD)
    assert names(animator) == ["Mocara", "Kimodo Constraints"] and animator.problems == []
    assert list(animator.hero.mesh_binding.get_tracks()) == animator.hero.tracks()
    settings = animator.track.settings()
    assert "/RTG_SomaTo_" in settings.forward_retargeter and settings.reverse_retargeter.endswith("_ToSoma")
    assert ADD not in animator.menu()
    animator.editor.history.undo()
    assert names(animator) == []


def test_an_actor_selected_in_the_level_gets_it_on_a_new_body_binding(start):
    animator = start(kind="metahuman", track=False)
    animator.hero.mesh_binding.remove()
    before = animator.shot.snapshot()
    select_actors(animator.hero.actor)
    animator.editor.tick()
    user.click(animator.editor, ADD, user.ACTOR)
    user.settle(animator.editor)
    assert animator.hero.mesh_binding != animator.hero.binding and len(animator.hero.mesh_binding.get_tracks()) == 2
    animator.editor.history.undo()
    assert animator.shot.snapshot() == before


def test_faces_and_props_are_not_offered_a_track(start):
    animator = start(kind="metahuman", track=False)
    face = next(iter(animator.hero.actor.get_components_by_class(animator.editor.unreal.SkeletalMeshComponent)))
    prop = animator.shot.add_character(add_character("/Game/Sword", stand_in_mannequin().first(2)), "Sword")
    for selected in (animator.shot.sequence.add_possessable(face), prop):
        animator.shot.select(selected)
        assert ADD not in animator.menu()


@pytest.mark.parametrize("deleted", [0, 1])
def test_a_deleted_track_comes_back_alone(start, deleted):
    from tests.simulated_editor.snapshot import snapshot

    animator = start()
    animator.add_sections((0, 30, "Waves"))
    animator.choose("Pin at Playhead/Root", at=4)
    animator.set_options(fixed_seed=9)
    tracks = animator.hero.tracks()
    animator.hero.binding.remove_track(tracks.pop(deleted))
    before, steps = snapshot(tracks[0]), len(animator.editor.history)
    animator.choose(ADD)
    assert sorted(names(animator)) == ["Kimodo Constraints", "Mocara"] and snapshot(tracks[0]) == before
    assert len(animator.editor.history) == steps + 1


def test_a_prompt_survives_dragging_properties_copying_and_a_restart(start):
    animator = start(rate=Fraction(30000, 1001))
    animator.choose("Add Section", at=3)
    assert animator.choose(EDIT, AWKWARD) == ["Mocara Prompt"]
    animator.choose(EDIT, None)
    for section in animator.sections_of("MovieSceneCVarTrack"):
        section.set_from_string(section.get_string())
    drag(animator.sections_of("MovieSceneCVarTrack")[-1], 10)
    copy = animator.on(animator.hero.duplicate("Copy"))
    animator.shot.scrub(20)
    assert animator.problems == []
    animator.shot.save()
    animator.editor.restart()
    animator.shot.open()
    for each in (animator, copy):
        assert prompts(each) == [(13, 73, AWKWARD)] and each.track.settings().empty_slots == []


def test_the_selected_section_is_edited_before_the_one_under_the_playhead(start):
    animator = start()
    animator.add_sections((0, 30, "a"), (30, 60, "b"))
    animator.shot.scrub(5)
    animator.editor.tick()
    user.click(animator.editor, EDIT)
    user.answering(animator.editor, "c")
    assert prompts(animator) == [(0, 30, "a"), (30, 60, "c")]


def test_sections_that_the_user_adds_or_overlaps_are_put_right(start):
    animator = start()
    animator.add_sections((0, 30, "a"), (30, 60, "b"))
    drag(animator.editor.sequencer.selection[0], -10)
    (track,) = animator.hero.tracks(animator.editor.unreal.MovieSceneCVarTrack)
    track.add_section()
    track.set_display_name("Hero's beats")
    animator.choose(EDIT, "c", at=55)
    assert prompts(animator) == [(0, 20, "a"), (20, 50, "b"), (50, 110, "c")]
    assert not any(section.is_active() for section in track.get_sections())
    assert [(each.get_start_frame(), each.get_end_frame()) for each in list(track.get_sections())[1:3]] == [
        (0, 20),
        (20, 50),
    ]


def test_prompts_between_keys_ask_before_replacing(start):
    animator = start(first=10)
    for frame in (30, 70, 500):
        animator.hero.key_pose(frame)
    animator.choose(BETWEEN)
    animator.choose(EDIT, "kept", at=10)
    animator.choose(BETWEEN, False)
    assert prompts(animator) == [(10, 30, "kept"), (30, 70, ""), (70, 110, "")]
    animator.choose(BETWEEN, True)
    assert prompts(animator)[0] == (10, 30, "")


@pytest.mark.parametrize("giving_up", [None, "  "])
def test_generating_asks_for_each_empty_prompt_and_stops_at_a_cancel(start, giving_up):
    animator = start()
    animator.add_sections((0, 30, ""), (30, 60, "b"), (70, 90, ""))
    assert animator.choose("Generate with Kimodo", "a", giving_up) == [
        "Prompt for section 1 of 3 (frames 0\N{EN DASH}30)",
        "Prompt for section 3 of 3 (frames 70\N{EN DASH}90)",
    ]
    assert [prompt for *_, prompt in prompts(animator)] == ["a", "b", ""]
    assert "Nothing was generated" in animator.editor.logged()[-1]
    animator.editor.history.undo()
    assert prompts(animator)[0] == (0, 30, "")


def test_pins_are_added_held_and_removed(start):
    animator = start(rate=Fraction(30000, 1001))
    animator.hero.key_pose(43)
    animator.choose("Pin at Playhead/Left Hand", at=3)
    animator.choose("Hold over Range/Right Foot", at=3)
    animator.type("PinRoot(50)")
    assert animator.track.pin_marks() == {3: "LeftHand Hold:RightFoot", 43: "Release:RightFoot", 50: "Root"}
    animator.choose("Remove Pins at Playhead", at=20)
    assert animator.track.pin_marks() == {3: "LeftHand", 50: "Root"} and animator.problems == []


def test_an_empty_slot_shows_on_the_row_until_it_is_found_again(start):
    animator = start()
    track, found = animator.hero.tracks()[0], animator.track.settings()
    tint = track.get_color_tint()
    animator.set_options(reverse_retargeter="")
    assert names(animator)[0] == "Mocara (no Reverse Retargeter)" and track.get_color_tint() != tint
    animator.choose("Re-Detect Retargeters")
    assert (names(animator)[0], track.get_color_tint(), animator.track.settings()) == ("Mocara", tint, found)


def test_track_settings_keep_what_changed_while_the_dialog_was_open(start):
    animator = start()
    track = animator.track
    user.click(animator.editor, "Track Settings…")
    animator.editor.run_until(lambda: user.windows("Dialog"))
    track.write_settings(replace(track.settings(), fixed_seed=7))
    user.answering(animator.editor, {"transition_frames": 2})
    assert (track.settings().fixed_seed, track.settings().transition_frames) == (7, 2)


def test_a_typed_prompt_follows_its_section_or_else_is_in_the_log(start):
    animator = start()
    animator.add_sections((0, 8, "a"))
    track = animator.track

    def type_while(mishap, prompt):
        animator.editor.console("py Mocara.EditPrompt")
        animator.editor.run_until(lambda: user.windows("Dialog"))
        mishap()
        user.answering(animator.editor, prompt)

    type_while(lambda: track.write_sections([Section(50, 58, "a", left_hand="fist")]), "b")
    animator.shot.scrub(50)
    type_while(animator.shot.lock, "c")
    assert track.sections() == [Section(50, 58, "b", left_hand="fist")]
    (error,) = animator.problems
    assert "is locked" in error and error.endswith('"c"')


def test_mistyped_console_arguments_change_nothing(start):
    animator = start()
    steps = len(animator.editor.history)
    for command in ("AddSection(None)", "PinRoot(10**10)", "ShowPoses"):
        animator.type(command)
    for error, said in zip(animator.problems, ("Usage", "too far out", "No poses"), strict=True):
        assert said in error and "\n" not in error
    assert len(animator.editor.history) == steps


def test_a_pin_that_a_sequence_further_out_trims_away_is_refused(start):
    outer = start(track=False)
    middle = outer.shot.add_sub_sequence("/Game/Middle", at=(0, 40), offset=6)
    inner = middle.add_sub_sequence("/Game/Inner", at=(0, 40), start=100, time_scale=2).open()
    outer.shot.sequence.get_tracks()[0].get_sections()[0].set_range(0, 10)
    animator = outer.on(inner.possess(outer.hero))
    animator.choose(ADD)
    animator.add_sections((100, 150, "Waves"))
    animator.hero.key_pose(140)
    animator.choose("Generate with Kimodo")
    assert "plays only frames 112\N{EN DASH}132" in animator.problems[0]


def test_a_spawnables_rig_on_another_binding_counts_while_it_is_not_spawned(start):
    animator = start(spawned=range(50))
    binding = animator.shot.sequence.add_possessable(animator.hero.component)
    animator.shot.scrub(70)
    assert binding in animator.track.body.bindings


@pytest.mark.parametrize(
    ("mishap", "said"),
    [
        (lambda animator: animator.shot.close(), "No level sequence is open"),
        (lambda animator: animator.shot.lock(), "is locked"),
        (lambda animator: animator.shot.scrub(70), "is not in the level at the playhead"),
        (lambda animator: animator.track.write_sections([]), "has no prompt sections"),
        (lambda animator: animator.track.write_pin_marks({4: "Elbow"}, "Type"), "frame 4 says 'Elbow'"),
        (lambda animator: [animator.hero.key_transform(f, scale=1 + f) for f in (0, 9)], "changes size"),
        (
            lambda animator: animator.shot.select(
                animator.hero, animator.shot.add_character(animator.editor.content.find(MESHES[None]))
            ),
            "2 characters are selected",
        ),
    ],
)
def test_what_cannot_be_generated_gets_one_line_and_changes_nothing(start, mishap, said):
    animator = start(spawned=range(50))
    animator.add_sections((0, 30, "Waves"))
    mishap(animator)
    before = animator.shot.snapshot()
    animator.editor.console("py Mocara.GenerateTrack")
    user.settle(animator.editor)
    (error,) = animator.problems
    assert said in error and "\n" not in error and animator.shot.snapshot() == before
