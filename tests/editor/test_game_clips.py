"""Edits, loops, poses, locomotion sets and shot lists, from the menus and the console, through the real worker."""

import numpy as np
import pytest

from tests.editor import user
from tests.editor.stories import GENERATED, MANNY, answer, import_take, packages, problems
from tests.editor.test_gameplay_data import curve, markers
from tests.simulated_editor.characters import add_character, played, stand_in_mannequin

WALK, MENU = "/Game/Hero/AS_Walk", f"{user.ASSET}AnimSequence"
GAME = "Mocara Game Clips/"


@pytest.fixture
def editor(draft_takes, set_up_machine, open_editor, shared_data, tmp_path):
    """With a walk of the project's own, of which Mocara knows nothing."""
    from mocara.motion.formats import read_clip, write_clip
    from mocara.motion.frames import cut

    editor = open_editor()
    example = read_clip(shared_data / "kimodo-examples" / "02_multi_text_prompt" / "motion.npz")
    write_clip(cut(example, slice(10, 61)), path := tmp_path / "walk.npz")
    walk = import_take(editor, path)
    editor.unreal.EditorAssetLibrary.rename_loaded_asset(walk, WALK)
    walk._tags, walk._events, walk._curves = {}, {}, {}
    editor.unreal.AnimationLibrary.add_curve(walk, "Theirs")
    editor.content.save(walk)
    editor.browser_selection = [walk]
    editor.log.clear()
    return editor


def bones_cm(editor, path):
    """`[T, B, 3]`."""
    return np.stack(list(played(editor.content.find(path), editor.content.find(MANNY)).values()), axis=1)


def run(editor, line):
    editor.console(f"py Mocara.{line}")
    user.settle(editor)
    assert problems(editor) == []


def form(editor):
    editor.run_until(lambda: user.windows("GameForm") or problems(editor))
    assert problems(editor) == []
    return user.windows("GameForm")[0]


def submit(editor, dialog, **values):
    for name, value in values.items():
        control = dialog.controls[name]
        control.setText(value) if isinstance(value, str) else control.setValue(value)
    user.press(dialog.accept_button)
    editor.tick()


def test_a_range_is_redone_in_a_copy_from_the_menu_and_a_refusal_keeps_the_form(editor):
    before = bones_cm(editor, WALK)
    user.click(editor, f"{GAME}Redo a Range…", MENU)
    submit(editor, form(editor), start=0.5, end=9, prompt="A person <b>walks</b>", seed=4)
    again = form(editor)
    assert "not within the clip" in again.problem.text() and again.values["prompt"] == "A person <b>walks</b>"
    submit(editor, again, end=1.1)
    user.settle(editor)
    assert problems(editor) == []

    editor.restart()
    copy, moved_cm = editor.content.find(path := f"{GENERATED}/AS_Walk_Redo"), np.abs(bones_cm(editor, path) - before)
    assert np.array_equal(bones_cm(editor, WALK), before)
    assert np.flatnonzero(moved_cm.max(axis=(1, 2)) > 1e-3).tolist() == list(range(15, 34))
    assert copy.get_editor_property("enable_root_motion") and markers(editor, copy)
    assert "Theirs" in map(str, copy._curves) and not editor.content.find(WALK)._events
    assert editor.unreal.EditorAssetLibrary.get_metadata_tag(copy, "Mocara.Seed") == "4"


def test_an_edit_keeps_its_originals_rate_in_a_project_with_another(editor):
    editor.content.find(WALK)._rate *= 2
    run(editor, f'Redo("{WALK}", 0.3, 0.6, seed=1)')
    moved_cm = np.abs(bones_cm(editor, path := f"{GENERATED}/AS_Walk_Redo") - bones_cm(editor, WALK))
    assert np.flatnonzero(moved_cm.max(axis=(1, 2)) > 1e-3).tolist() == list(range(18, 37))
    assert editor.content.find(path).get_play_length() == pytest.approx(50 / 60)


def test_extending_twice_overwrites_nothing(editor):
    for seed in (1, 2):
        run(editor, f'Extend("{WALK}", 0.5, "A person walks forward", seed={seed})')
    first, second = (bones_cm(editor, f"{GENERATED}/AS_Walk_Extended{number}") for number in ("", "_2"))
    assert len(first) == 51 + 15 and not np.allclose(first, second)
    assert first[:51] == pytest.approx(bones_cm(editor, WALK), abs=1e-3)


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("Redo(0.5, 1.1", "Redo"),
        ("Extend(0.5", "Extended"),
        ("MakeLoop(0.5", "Loop"),
        (f'Bridge("{WALK}", 0.5', "To_Walk"),
    ],
)
def test_an_edit_keeps_scale_keys(editor, line, name):
    walk, swelling = editor.content.find(WALK), np.linspace((1, 1, 1), (2, 1.5, 1), 51)
    rest = editor.content.find(MANNY)._bones
    unmoved = rest.find("head")
    bones = list(map(editor.unreal.Name, ("hand_l", rest.names[unmoved])))
    walk._tracks[bones[1]] = tuple(np.tile(part[unmoved], (51, 1)) for part in (rest.translations, rest.xyzw))
    walk._scaled_on_purpose, walk._scale_keys = True, dict.fromkeys(bones, swelling)
    run(editor, line.replace("(", f'("{WALK}", ', 1) + ", seed=1)")
    made = editor.content.find(f"{GENERATED}/AS_Walk_{name}")._scale_keys
    assert made.keys() == set(bones)
    for keys in made.values():
        assert keys[:51] == pytest.approx(swelling) and np.abs(np.diff(keys, axis=0)).max() < 0.1
        assert keys[-1] == pytest.approx(swelling[0 if name == "Loop" else -1])


def test_a_clip_is_generated_from_the_window_menu(editor):
    editor.browser_selection = []
    user.click(editor, f"{GAME}Generate a Clip…", user.WINDOW)
    dialog = form(editor)
    dialog.controls["loop"].setChecked(True)
    submit(editor, dialog, prompt="A person waves", seconds=0.6, seed=5, takes=2)
    user.settle(editor)
    assert problems(editor) == []
    made, tag = editor.browser_selection[0], editor.unreal.EditorAssetLibrary.get_metadata_tag
    assert made.get_editor_property("loop") and made.get_play_length() == pytest.approx(17 / 30)
    assert tag(made, "Mocara.Prompt") == "A person waves" and "Place 1 on SKM_Manny" in tag(made, "Mocara.Rank")


def test_two_selected_clips_are_bridged(editor):
    user.click(editor, f"{GAME}Bridge Two Clips…", MENU)
    assert "needs two animations selected" in problems(editor)[0]
    editor.log.clear()
    editor.browser_selection.append(
        editor.unreal.EditorAssetLibrary.duplicate_loaded_asset(editor.content.find(WALK), "/Game/AS_On")
    )
    user.click(editor, f"{GAME}Bridge Two Clips…", MENU)
    submit(editor, form(editor), seconds=0.6, seed=1)
    user.settle(editor)
    assert problems(editor) == []
    walk, bridged = bones_cm(editor, WALK), bones_cm(editor, f"{GENERATED}/AS_Walk_To_On")
    assert len(bridged) == 51 + 18 + 51 and bridged[:51] == pytest.approx(walk, abs=1e-3)
    assert bridged[-51:, :, 2] == pytest.approx(walk[..., 2], abs=1e-2)


def test_a_clip_becomes_a_loop_that_keeps_its_own_sync_markers(editor):
    library, walk = editor.unreal.AnimationLibrary, editor.content.find(WALK)
    library.add_animation_notify_track(walk, "1")
    library.add_animation_sync_marker(walk, "Plant", 0.2, "1")
    lines = answer(editor, f'py Mocara.MakeLoop("{WALK}", 0.7, "A person walks forward", seed=1)')
    assert len(problems(editor)) == 1 and "keeps its original's sync markers" in problems(editor)[0], lines
    loop = editor.content.find(f"{GENERATED}/AS_Walk_Loop")
    assert loop.get_editor_property("loop") and markers(editor, loop) == [("Plant", 0.2)]
    places_cm, turns = loop._local_poses(editor.content.find(MANNY)._bones)
    assert len(turns) == 51 + 21 + 1
    assert np.allclose(turns[0, 1:], turns[-1, 1:], atol=1e-4) and np.allclose(
        places_cm[0, 1:], places_cm[-1, 1:], atol=0.01
    )


def test_a_new_clip_starts_and_ends_on_a_pose_of_the_projects(editor):
    run(editor, f'FromPose("{WALK}", "A person waves", 1, pose_time=0.5, seed=2)')
    bones = editor.content.find(MANNY)._bones
    (_, wanted), (_, made) = (
        editor.content.find(WALK)._local_poses(bones),
        editor.browser_selection[0]._local_poses(bones),
    )
    assert np.allclose(made[[0, -1], 1:], wanted[15, 1:], atol=1e-3) and not np.allclose(
        made[15, 1:], wanted[15, 1:], atol=0.01
    )
    assert not editor.browser_selection[0].get_editor_property("loop")


def test_a_locomotion_set_fills_a_blend_space(editor):
    run(editor, 'Locomotion("", speeds=[120], directions="0, 180", name="Calm", seed=1)')
    editor.restart()
    space = editor.content.find(f"{GENERATED}/BS_Calm_SKM_Manny")
    samples = {
        (place.x, place.y): sample.get_editor_property("animation")
        for sample in space.get_editor_property("sample_data")
        for place in [sample.get_editor_property("sample_value")]
    }
    assert samples.keys() == {(angle, speed) for angle in (-180, 0, 180) for speed in (0, 120)}
    assert space._blended == len(samples)
    assert samples[0, 0].get_name() == "AS_Calm_Idle_SKM_Manny" and markers(editor, samples[0, 0]) == []
    orders = []
    for angle, ahead in (0, 1), (180, -1):
        sequence = samples[angle, 120]
        root_cm = played(sequence, editor.content.find(MANNY))["root"]
        assert (root_cm[-1] - root_cm[0]) / sequence.get_play_length() == pytest.approx([0, 120 * ahead, 0], abs=2.4)
        assert curve(editor, sequence, "Speed") == pytest.approx(120, rel=0.02) and sequence.get_editor_property("loop")
        orders.append([name for name, _ in markers(editor, sequence)])
    assert orders[0] == orders[1] and sorted(orders[0]) == ["L", "R"]


def test_a_shot_list_is_imported_once_and_an_edited_row_again(editor, tmp_path):
    name = f"{tmp_path.name}.csv"
    rows = "name;prompt;seconds;loop\nWave 1;A person waves;0,6;yes\nbow;A person bows;0,3;\n"
    (editor.project_dir / name).write_text(rows)
    editor.browser_selection = []
    user.click(editor, f"{GAME}Import a Shot List…", user.WINDOW)
    submit(editor, form(editor), file=name)
    user.settle(editor)
    assert problems(editor) == []
    made = packages(editor, GENERATED)
    assert editor.content.find(f"{GENERATED}/AS_Wave_1_SKM_Manny").get_editor_property("loop")
    wave_cm = bones_cm(editor, f"{GENERATED}/AS_Wave_1_SKM_Manny")
    assert wave_cm[-1] - wave_cm[-1, 0] == pytest.approx(wave_cm[0] - wave_cm[0, 0], abs=0.01)
    (editor.project_dir / name).write_text(rows.replace("bows", "kneels"))
    run(editor, f'ShotList("{name}")')
    assert set(packages(editor, GENERATED)) - set(made) == {f"{GENERATED}/AS_bow_2", f"{GENERATED}/AS_bow_2_SKM_Manny"}
    assert "1 made, 1 kept" in editor.logged()[-1]


def test_cancel_leaves_no_part_of_a_set(editor):
    before = packages(editor, "/Game")
    editor.console('py Mocara.Locomotion("slowly", seed=1)')
    editor.run_until(lambda: any("has seed" in line for line in editor.logged()))
    run(editor, "Cancel()")
    assert packages(editor, "/Game") == before and "Nothing was imported" in editor.logged()[-1]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('Redo("/Game/Nothing", 0, 1)', "no animation sequence at /Game/Nothing"),
        (f'Redo("{WALK}", "0", 1)', "Usage: py Mocara.Redo("),
        (f'Redo("{WALK}")', "Usage: py Mocara.Redo("),
        (f'Extend("{WALK}", mesh="/Game/Other")', "needs a mesh on its skeleton SKM_Manny_Skeleton"),
        (f'Extend("{WALK}", takes=17)', "candidate_count"),
        ('Locomotion("", speeds=[1.4])', "centimetres a second"),
        ('Locomotion("", name="a b")', "not fit for an asset"),
        ('ShotList("missing.csv")', "Cannot read"),
        ('Generate("A person waves", left_hand="claw")', "Usage: py Mocara.Generate("),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(editor, line, words):
    add_character("/Game/Other", stand_in_mannequin())
    before = packages(editor, "/Game")
    (said,) = answer(editor, f"py Mocara.{line}")
    assert words in said and "\n" not in said and packages(editor, "/Game") == before


def test_an_additive_clip_is_refused(editor):
    kind = editor.unreal.AdditiveAnimationType.AAT_LOCAL_SPACE_BASE
    editor.content.find(WALK).set_editor_property("additive_anim_type", kind)
    assert "is additive" in answer(editor, f'py Mocara.Extend("{WALK}")')[0]
