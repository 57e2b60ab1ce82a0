"""What a saved sequence holds besides its poses."""

import json
from dataclasses import replace

import numpy as np
import pytest

from mocara.authoring.record import read_record
from mocara.authoring.records.replay import replay_of
from mocara.motion import soma
from mocara.motion.formats import read_clip, write_clip
from mocara.motion.hands import HandSpan, with_hands
from mocara.motion.in_place import in_place
from mocara.runtime.launcher import WorkerOptions, open_worker
from tests.editor.stories import GENERATED, MANNY, import_take, problems
from tests.motion.test_gameplay_data import walker
from tests.simulated_editor.characters import add_character, played, read_rig, stand_in_mannequin
from tests.simulated_editor.process import VERSIONS

STEPS = [("R", 0.5), ("L", 1.0), ("R", 1.5)]


@pytest.fixture
def walk_file(tmp_path):
    write_clip(soma.to_soma77(walker(50)), path := tmp_path / "walk.npz")
    return path


def markers(editor, sequence):
    found = editor.unreal.AnimationLibrary.get_animation_sync_markers(sequence)
    return [(str(marker.marker_name), round(marker.time, 3)) for marker in found]


def notifies(editor, sequence):
    library = editor.unreal.AnimationLibrary
    return [
        (event.notify.get_class().get_name(), round(library.get_anim_notify_event_trigger_time(event), 3))
        for event in library.get_animation_notify_events_for_track(sequence, "Mocara Footsteps")
    ]


def curve(editor, sequence, name):
    """Its value on each key."""
    library = editor.unreal.AnimationLibrary
    times_s = np.linspace(0, sequence.get_play_length(), library.get_num_keys(sequence))
    return np.interp(times_s, *map(list, library.get_float_keys(sequence, name)))


@pytest.mark.parametrize("version", VERSIONS)
def test_both_sequences_have_markers_notifies_and_curves_in_their_own_centimetres(open_editor, walk_file, version):
    editor = open_editor(version, mannequin=False)
    add_character(MANNY, stand_in_mannequin(size=1.5))
    import_take(editor, walk_file)
    assert problems(editor) == []
    editor.restart()
    source, result = (editor.content.find(f"{GENERATED}/AS_Take{suffix}") for suffix in ("", "_SKM_Manny"))
    for sequence in (source, result):
        assert markers(editor, sequence) == STEPS
        assert notifies(editor, sequence) == [(f"AN_Footstep_{side}_C", time_s) for side, time_s in STEPS]
        assert np.flatnonzero(np.diff(curve(editor, sequence, "Contact_L")) > 0.5).tolist() == [29]
        assert not sequence.get_editor_property("loop")
    root_cm = played(result, editor.content.find(MANNY))["root"]
    strides_cm = np.linalg.norm(np.diff(root_cm, axis=0), axis=-1)
    assert curve(editor, result, "Distance") == pytest.approx(np.cumsum([0, *strides_cm]), abs=0.01)
    assert curve(editor, result, "Speed").mean() == pytest.approx(30 * strides_cm.mean(), rel=0.01)
    assert curve(editor, source, "Speed") == pytest.approx(120, abs=0.1)
    assert curve(editor, result, "Speed").mean() > 150


def test_a_loop_in_place_keeps_its_speed_and_has_no_root_motion(open_editor, tmp_path):
    write_clip(in_place(soma.to_soma77(walker(31))), path := tmp_path / "loop.npz")
    editor = open_editor()
    import_take(editor, path)
    source, result = (editor.content.find(f"{GENERATED}/AS_Take{suffix}") for suffix in ("", "_SKM_Manny"))
    assert source.get_editor_property("loop") and markers(editor, source) == [("L", 0.0), ("R", 0.5)]
    assert not result.get_editor_property("enable_root_motion") and curve(editor, result, "Speed").min() > 80


def test_every_take_shares_the_two_notifies_as_the_project_has_filled_them_in(open_editor, walk_file):
    editor = open_editor()
    import_take(editor, walk_file)
    first = editor.content.under(f"{GENERATED}/Notifies")
    import_take(editor, walk_file, "AS_Other")
    assert editor.content.under(f"{GENERATED}/Notifies") == first and len(first) == 2
    assert all(map(editor.content.is_saved, first))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("add_animation_sync_marker", "sync markers"),
        ("add_float_curve_keys", "curve"),
        ("add_animation_notify_event", "notifies"),
    ],
)
def test_what_the_editor_drops_is_reported_and_the_clip_is_still_saved(open_editor, walk_file, call, words):
    editor = open_editor()
    editor.broken[call] = lambda: None
    result = import_take(editor, walk_file)
    assert editor.content.is_saved(result) and editor.logged("error") == []
    assert all(words in line and "incomplete" in line for line in editor.logged("warning")) and problems(editor)
    assert call == "add_animation_sync_marker" or markers(editor, result) == STEPS


def test_fingers_that_move_reach_the_mannequin(open_editor, shared_data, example_file, tmp_path):
    editor = open_editor(mannequin=False)
    mesh = add_character(MANNY, read_rig(shared_data / "rigs" / "ue5_manny.json"))
    clip = replace(read_clip(example_file).poses_at(np.arange(60)), foot_contacts=None)
    # The fist lies between the frames that the import probes for bones that move.
    spans = [HandSpan(30, "open", "open"), HandSpan(15, "fist", "open"), HandSpan(15, "open", "open")]
    write_clip(
        with_hands(clip if len(clip.skeleton) == 77 else soma.to_soma77(clip), spans), path := tmp_path / "a.npz"
    )
    result = import_take(editor, path)
    assert problems(editor) == []
    places_cm = played(result, mesh)
    left, right = (np.linalg.norm(places_cm[f"middle_03_{s}"] - places_cm[f"hand_{s}"], axis=-1) for s in "lr")
    assert left[37] < 0.6 * left[0] and left[59] == pytest.approx(left[0], abs=0.01) and np.ptp(right) < 0.01


def test_a_takes_tags_hold_a_record_that_replays(draft_takes, set_up_machine, open_editor, tmp_path):
    editor = open_editor()
    editor.console('py Mocara.Generate("A person waves", 0.6, seed=3, takes=2, loop=True, right_hand="Open")')
    editor.run_until_idle()
    assert problems(editor) == []
    (result,) = editor.browser_selection

    def tag(name):
        return editor.unreal.EditorAssetLibrary.get_metadata_tag(result, f"Mocara.{name}")

    assert tag("Rank").startswith("Place 1 on SKM_Manny. Best") and "Mocara: Ranked on SKM_Manny:" in editor.logged()
    assert (tag("Draft"), tag("Loop"), result.get_editor_property("loop")) == ("True", "True", True)
    stored = json.loads(tag("Provenance"))
    assert stored["request"]["right_hand"] == "open" and tag("Seed") == str(stored["candidates"][0]["seed"])
    (tmp_path / "from the asset.json").write_text(tag("Provenance"), "utf-8")
    record = read_record(tmp_path / "from the asset.json")
    body = replay_of(record, record.candidates).model_dump(mode="json")
    again = open_worker(WorkerOptions(draft_takes)).run("/replay", body)["candidates"][0]["files"]["bvh"]
    assert (draft_takes / again).read_bytes() == (draft_takes / stored["candidates"][0]["files"]["bvh"]).read_bytes()
