"""What the animator does around a take. It is made from a file, so nothing here needs a worker."""

from importlib import import_module

import pytest

from tests.editor import user
from tests.editor.sequencer.shots import ARM_UP
from tests.editor.stories import import_take

TAKES, RIGS = "MovieSceneSkeletalAnimationTrack", "MovieSceneControlRigParameterTrack"


@pytest.fixture
def animator(start, clip_file):
    """A take over frames 10 to 20 hides a keyed pose."""
    animator = start()
    animator.hero.key_pose(15, ARM_UP)
    take, assets = import_take(animator.editor, clip_file), import_module("mocara.editor.assets")
    assets.set_tags(take, {assets.IN_SHOT: "1"})
    import_module("mocara.editor.animation").set_root_motion(take, False)
    import_module("mocara.editor.sequencer.results").place(track := animator.track, take, 10, 20, track.settings())
    return animator


@pytest.mark.parametrize("mishap", ["take deleted", "take switched off", "character copied"])
def test_hidden_poses_can_always_be_shown_again(animator, mishap):
    (take,) = animator.sections_of(TAKES)
    if mishap == "take deleted":
        animator.hero.tracks(getattr(animator.editor.unreal, TAKES))[0].remove_section(take)
    elif mishap == "take switched off":
        take.set_is_active(False)
    else:
        animator = animator.on(animator.hero.duplicate("Copy"))
    animator.choose("Show Poses")
    assert animator.sections_of(RIGS)[0].is_active() and "Show Poses" not in animator.menu()


def test_a_take_that_was_trimmed_bakes_as_it_plays_and_a_retimed_one_is_refused(animator):
    (take,), unreal = animator.sections_of(TAKES), animator.editor.unreal
    params = take.params
    params.first_loop_start_frame_offset = unreal.FrameNumber(4 * 800)
    take.set_editor_property("params", params)
    take.set_range(14, 20)
    shown_cm = animator.hero.world_cm(frames := [14, 19])
    animator.choose("Bake to Control Rig")
    assert not take.is_active() and animator.miss_cm(shown_cm, frames, shown_cm) < 1

    animator.editor.history.undo()
    params.reverse = True
    animator.sections_of(TAKES)[0].set_editor_property("params", params)
    before = animator.shot.snapshot()
    animator.choose("Bake to Control Rig")
    assert "retimed" in animator.problems[0] and animator.shot.snapshot() == before


def test_show_poses_waits_for_play_in_editor_to_stop(animator):
    animator.editor.playing = True
    assert "Add Section" in animator.menu()
    animator.editor.console("py Mocara.ShowPoses")
    animator.editor.run_until(lambda: "Waiting for Play" in animator.editor.logged()[-1])
    animator.editor.playing = False
    user.settle(animator.editor)
    assert [each.is_active() for kind in (RIGS, TAKES) for each in animator.sections_of(kind)] == [True, False]


def test_a_pin_on_a_take_that_hides_the_poses_says_which_it_takes(animator):
    animator.choose("Pin at Playhead/Left Hand", at=25)
    assert animator.problems == []
    animator.choose("Pin at Playhead/Left Hand", at=12)
    assert "not the take that is showing" in animator.problems[0]
    animator.choose("Show Poses")
    animator.choose("Pin at Playhead/Right Hand", at=12)
    assert len(animator.problems) == 1
