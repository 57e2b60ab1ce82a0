"""The animator goes on working during a take: playing, undoing, cancelling, and saving when they choose."""

import time

import numpy as np
import pytest

from tests.editor.stories import (
    GENERATED,
    MANNY,
    RETARGET,
    RETARGETER,
    SCRATCH,
    SOURCE_MESH,
    answer,
    import_take,
    packages,
    problems,
    retargeted_by,
    sequences,
    start_import,
    write_settings,
)
from tests.simulated_editor.characters import played

WAITING = "Mocara: Waiting for Play In Editor to stop, as assets cannot be changed during it."


@pytest.fixture
def editor(set_up_machine, open_editor, clip_file):
    editor = open_editor("5.6")
    import_take(editor, clip_file, "AS_First")
    editor.log.clear()
    return editor


def test_no_step_of_a_take_touches_assets_in_play_mode(open_editor, clip_file):
    editor = open_editor("5.6")
    for name in ("AS_Take", "AS_Take"):
        start_import(editor, clip_file, name)

    def played_between_ticks():
        editor.playing = True
        editor.tick()
        editor.playing = False
        return not editor.tick_callbacks

    editor.run_until(played_between_ticks)
    assert (editor.faults, problems(editor), len(packages(editor, RETARGET))) == ([], [], 6)
    assert len([name for name in sequences(editor) if editor.content.is_saved(editor.content.find(name))]) == 4


def test_a_take_stands_still_while_the_editor_shows_a_dialog_of_its_own(editor, clip_file):
    start_import(editor, clip_file)
    editor.run_until(lambda: editor.content.find(f"{GENERATED}/AS_Take"))
    calls = editor.calls.copy()
    for _ in range(90):
        editor.show_dialog("Loading map")
        time.sleep(0.002)
    assert set(editor.calls - calls) == {"get_frame_count", "is_in_play_in_editor"}
    editor.run_until_idle()
    assert editor.content.find(f"{GENERATED}/AS_Take_SKM_Manny") and problems(editor) == []


@pytest.mark.parametrize(
    "typed",
    ["LoadClip(file)", "VerifyRetarget(file)", 'ExportPoseCsv(file, "a.csv")', 'ExportFbx("a.fbx")', "SaveMapping"],
)
def test_a_command_typed_in_play_mode_says_once_that_it_waits(editor, clip_file, typed):
    editor.playing, editor.console_globals["file"] = True, clip_file
    editor.console(f"py Mocara.{typed}")
    editor.run_until(editor.logged)
    editor.console("py Mocara.Cancel")  # which needs no assets
    editor.run_until(lambda: len(editor.log) > 1)
    assert editor.logged() == [WAITING, "Mocara: Nothing is being generated."]
    editor.playing = False
    editor.run_until_idle()
    assert problems(editor) == [] and len(editor.log) > 2


@pytest.mark.parametrize("typed", ["LoadClip(file)", "VerifyRetarget(file)", 'ExportPoseCsv(file, "a.csv")'])
@pytest.mark.parametrize("trouble", [None, "a wrong retargeter", "refused keys"])
def test_undo_history_survives(editor, clip_file, typed, trouble):
    unreal, editor.console_globals["file"] = editor.unreal, clip_file
    if trouble == "a wrong retargeter":
        unreal.IKRetargeterController.get_controller(editor.content.find(RETARGETER)).remove_all_ops()
    elif trouble:
        editor.broken["set_bone_track_keys"] = lambda: False
    theirs = editor.content.find(f"{GENERATED}/AS_First")
    with unreal.ScopedEditorTransaction("Edit"):
        theirs.set_editor_property("enable_root_motion", True)
    answer(editor, f"py Mocara.{typed}")
    editor.history.undo()
    assert not theirs.get_editor_property("enable_root_motion") and bool(problems(editor)) == bool(trouble)
    assert not any(map(editor.content.is_saved, editor.content.under(SCRATCH)))
    assert editor.content.dirty.isdisjoint(editor.content.under(SCRATCH)), "the editor would offer to save it"


def test_a_fallback_keeps_nothing_of_the_rejected_result(editor, clip_file):
    editor.unreal.IKRetargeterController.get_controller(editor.content.find(RETARGETER)).set_source_chain(
        "LeftLeg", "RightArm"
    )
    start_import(editor, clip_file)
    editor.run_until(lambda: editor.content.find(f"{GENERATED}/AS_Take_SKM_Manny"))
    rejected = editor.content.find(f"{GENERATED}/AS_Take_SKM_Manny")
    for translations_cm, _ in rejected._tracks.values():
        translations_cm += 9
    editor.run_until_idle()
    assert editor.content.is_saved(rejected) and retargeted_by(editor, rejected) == "Mocara"
    assert packages(editor, SCRATCH) == []

    editor.broken["duplicate_and_retarget"] = lambda: 1 / 0
    mesh, fresh = editor.content.find(MANNY), import_take(editor, clip_file, "AS_Fresh")
    np.testing.assert_allclose(*(list(played(each, mesh).values()) for each in (rejected, fresh)), atol=0.01)


def test_cancelling_the_retarget_dialog_makes_no_clip_on_the_target(editor, clip_file):
    editor.user_cancels = True
    assert import_take(editor, clip_file) is None and problems(editor) == []
    (line,) = editor.logged()
    assert "Retargeting was cancelled" in line and line.endswith(f"on the SOMA skeleton, at {GENERATED}/AS_Take.")
    (line,) = answer(editor, f'py Mocara.ExportPoseCsv({str(clip_file)!r}, "a.csv")')
    assert "Retargeting was cancelled" in line and not (editor.project_dir / "a.csv").exists()


def test_a_refusal_to_retarget_soma_onto_itself_is_not_taken_for_a_cancel(editor, clip_file):
    write_settings(editor, TargetMesh=SOURCE_MESH)
    assert retargeted_by(editor, import_take(editor, clip_file, target="SKM_SOMA")) == "Mocara"


@pytest.mark.parametrize("why", ["read-only", "auto-save off"])
def test_rigs_that_were_never_saved_are_reported_until_the_animator_saves_them(open_editor, clip_file, why):
    editor = open_editor()
    editor.content.read_only = [RETARGET]
    write_settings(editor, bAutoSaveGenerated=why == "read-only")
    import_take(editor, clip_file)
    editor.content.read_only = []
    write_settings(editor)
    for name in ("AS_Two", "AS_Three"):
        editor.log.clear()
        import_take(editor, clip_file, name)
        (error,) = problems(editor)
        assert all(package in error for package in packages(editor, RETARGET)) and "Save All" in error
        assert not any("Saved" in line for line in editor.logged())
    assert not any(map(editor.content.is_saved, editor.content.under(RETARGET)))  # they may have been tuned

    editor.content.remove(editor.content.find(RETARGETER))
    for asset in editor.content.under(RETARGET):
        editor.content.save(asset)
    editor.log.clear()
    import_take(editor, clip_file, "AS_Four")
    assert editor.logged() == [f"Mocara: Saved {GENERATED}/AS_Four_SKM_Manny"]
