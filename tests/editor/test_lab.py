"""The Lab's real window inside the simulated editor, with the real worker and the draft model."""

from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest
from PIL import Image
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from mocara.lab import setup_banner
from mocara.lab.save_dialogs import AssetDialog
from mocara.runtime import environment, stages
from mocara.runtime.doctor import Check
from mocara.runtime.requirements import editor_requirements
from mocara.runtime.settings import settings_path
from tests.editor import user
from tests.editor.stories import GENERATED, MANNY, in_unreal_cm, problems, sequences, write_settings
from tests.simulated_editor.animator import new_shot
from tests.simulated_editor.api.ui_preview import actor_blueprint, followed_cm
from tests.simulated_editor.characters import add_character, metahuman_actor, played, stand_in_mannequin

pytestmark = pytest.mark.usefixtures("set_up_machine", "draft_takes", "checks")
TALL = "/Game/Hero/SK_Tall"


@pytest.fixture
def checks(monkeypatch):
    """What Doctor finds."""
    found = []
    monkeypatch.setattr(setup_banner, "run_doctor", lambda host, model: found)
    monkeypatch.setattr(setup_banner, "_found_well", set())
    monkeypatch.setattr("mocara.runtime.doctor.run_doctor", lambda host, model: found)
    return found


def settled(editor):
    """The Lab, once neither it nor the editor has anything left to do."""
    editor.run_until(lambda: user.windows("LabWindow") or problems(editor), 60)
    assert user.windows("LabWindow"), editor.log
    (lab,) = user.windows("LabWindow")
    lab.resize(1366, 736)
    for _ in range(2):
        editor.run_until(lambda: lab.is_settled and lab.jobs.current is None, 60)
        user.settle(editor)
    return lab


def open_lab(editor):
    user.click(editor, "Mocara", user.WINDOW)
    return settled(editor)


def generate(editor, lab, count=1):
    lab.prompt_panel.variations.setValue(count)
    lab.prompt_panel.beats[0].seconds.setValue(1)
    user.press(lab.prompt_panel.generate)
    editor.run_until(lambda: lab.takes.chosen is not None or problems(editor), 60)
    settled(editor)
    return lab.takes.chosen


def save_as(editor, lab, folder, name):
    user.press(lab.menus.save_as)
    editor.run_until(lambda: any(each.isVisible() for each in lab.findChildren(AssetDialog)), 10)
    dialog = next(each for each in lab.findChildren(AssetDialog) if each.isVisible())
    for field, text in ((dialog.folder, folder), (dialog.name, name)):
        field.selectAll()
        QTest.keyClicks(field, text)
    user.press(dialog.accept_button)
    settled(editor)
    return editor.content.find(f"{folder}/{name}")


def show_file(editor, lab, clip_file):
    lab.open_clip(clip_file)
    return settled(editor).takes.chosen.pose.clip


def previews(editor):
    return [actor for actor in editor.level.actors if actor._label == "Mocara Preview" and not actor._hidden]


def worst_cm(component, clip, frame):
    shown = followed_cm(component)
    assert shown
    return max(np.linalg.norm(at_cm - in_unreal_cm(clip, bone)[frame]) for bone, at_cm in shown.items())


@pytest.mark.parametrize("version", ["5.6", "5.7", "5.8"])
def test_from_the_window_menu_to_a_saved_and_exported_clip(open_editor, version):
    editor = open_editor(version)
    lab = open_lab(editor)
    take = generate(editor, lab, 2)
    source, made = (f"{GENERATED}/{take.ref.asset_name}{end}" for end in ("", "_SKM_Manny"))
    assert sequences(editor) == [source, made] and lab.status.text().endswith(f"Saved {made}")

    user.press(lab.takes_panel.compare)
    assert len(settled(editor).takes.shown) == 2
    user.press(lab.takes_panel.load)
    assert "already at" in settled(editor).status.text() and sequences(editor) == [source, made]

    copy = save_as(editor, lab, "/Game/Moves", "AS_Walk")
    hand_cm = played(copy, editor.content.find(MANNY))["hand_l"]
    assert np.linalg.norm(hand_cm - in_unreal_cm(take.pose.clip, "hand_l"), axis=1).max() < 5
    assert editor.content.is_saved(copy) and lab.status.text() == "Saved /Game/Moves/AS_Walk"
    assert save_as(editor, lab, "/Game/Moves", "as_walk") is copy and "already exists" in lab.status.text()

    user.press(lab.menus.export_fbx)
    (dialog,) = lab.findChildren(QFileDialog)
    fbx = editor.project_dir / "Saved" / f"{take.ref.asset_name}.fbx"
    assert dialog.windowTitle() == "Export animation as FBX"
    dialog.accept()
    editor.run_until(lambda: "Exported" in lab.status.text() or problems(editor), 20)
    assert fbx.is_file() and problems(editor) == []

    lab.close()
    editor.run_until_idle()
    editor.restart()
    editor.browser_selection = [editor.content.find("/Game/Moves/AS_Walk")]
    user.click(editor, "Open Take in Mocara Lab", f"{user.ASSET}AnimSequence")
    lab = settled(editor)
    assert lab.takes.chosen.ref.file == take.ref.file
    user.press(lab.takes_panel.load)
    assert f"already at {made}" in settled(editor).status.text()


def test_keys_show_on_the_real_character_and_an_autoposed_take_is_saved_as_it_is(open_editor):
    editor = open_editor()
    lab = open_lab(editor)
    first, panel = generate(editor, lab), lab.posing.panel
    lab.playback.scrub(15)
    panel.moves[2].setValue(-20)
    body, hips_cm = previews(editor)[0]._first_mesh(), in_unreal_cm(first.pose.clip, "pelvis")[15]
    editor.run_until(lambda: np.allclose(followed_cm(body)["pelvis"] - hips_cm, (0, 0, -20), atol=0.01), 10)

    user.press(panel.autopose)
    editor.run_until(lambda: lab.takes.chosen is not first, 30)
    posed = settled(editor).takes.chosen.pose.clip
    saved = played(save_as(editor, lab, "/Game/Moves", "AS_Posed"), editor.content.find(MANNY))
    assert max(np.abs(saved[bone] - in_unreal_cm(posed, bone)).max() for bone in saved) < 0.01
    assert np.allclose(saved["pelvis"][15] - hips_cm, (0, 0, -20), atol=0.01)


def test_a_live_preview_makes_no_asset(open_editor):
    editor = open_editor()
    lab = open_lab(editor)
    generate(editor, lab)
    assets = set(editor.content.assets)
    lab.menus.live.setChecked(True)
    lab.posing.panel.moves[2].setValue(-10)
    editor.run_until(lambda: lab.takes.chosen.ref.is_preview, 60)
    assert not settled(editor).menus.save_as.isEnabled() and set(editor.content.assets) == assets


def test_a_rig_under_a_scaled_root_is_previewed_at_its_size(open_editor, clip_file):
    editor, plain = open_editor(), stand_in_mannequin()
    scales = np.where(np.arange(len(plain.names))[:, None], 1.0, [100] * 3)
    add_character(TALL, replace(plain, translations=plain.translations / 100, scales=scales))
    write_settings(editor, TargetMesh=TALL)
    clip = show_file(editor, open_lab(editor), clip_file)
    assert worst_cm(previews(editor)[0]._first_mesh(), clip, 0) < 1e-3


def test_the_real_character_follows_the_playhead_and_leaves_nothing_behind(open_editor, clip_file):
    editor = open_editor()
    editor.level.selection = selected = [new_shot().add_character(editor.content.find(MANNY)).actor]
    assets = set(editor.content.assets)
    lab = open_lab(editor)
    clip = show_file(editor, lab, clip_file)
    (actor,) = previews(editor)
    for frame in (0, 7, 11, 3):
        lab.playback.scrub(frame)
        user.settle(editor)
        assert worst_cm(actor._first_mesh(), clip, frame) < 1e-3
    assert editor.level.selection == selected and set(editor.content.assets) == assets

    editor.calls.clear()
    for _ in range(20):
        editor.tick()
    assert not editor.calls
    lab.close()
    editor.run_until_idle()
    assert previews(editor) == []
    show_file(editor, open_lab(editor), clip_file)
    assert previews(editor) == [actor] and problems(editor) == []
    editor.restart()
    assert [each._label for each in editor.level.actors] == ["Hero"]


def test_a_deleted_preview_comes_back_with_the_next_clip_and_play_mode_pauses_it(open_editor, clip_file):
    editor = open_editor()
    lab = open_lab(editor)
    show_file(editor, lab, clip_file)
    editor.level.destroy(*previews(editor))
    lab.playback.scrub(5)
    user.settle(editor)
    assert previews(editor) == []
    clip = show_file(editor, lab, clip_file)
    editor.playing = True
    lab.playback.scrub(9)
    for _ in range(5):
        editor.tick()
    editor.playing = False
    user.settle(editor)
    assert worst_cm(previews(editor)[0]._first_mesh(), clip, 9) < 1e-3 and problems(editor) == []


@pytest.mark.parametrize(
    ("configured", "shown", "warning"),
    [
        ("", "Zoe", None),
        ("Blueprint'/Game/Cast/BP_Own.BP_Own_C'", "Own", None),
        ("/Game/MetaHumans/Ada/BP_Ada", "Zoe", "has no mesh on the skeleton"),
        ("/Game/Gone", "Zoe", "is not a Blueprint"),
    ],
)
def test_the_preview_is_the_configured_blueprint_or_a_metahuman_on_the_skeleton(
    open_editor, clip_file, configured, shown, warning
):
    editor = open_editor()
    manny, other = editor.content.find(MANNY), add_character(TALL, stand_in_mannequin(1.2))
    for path in ("MetaHumans/Ada/BP_Ada", "MetaHumans/Common/BP_Proxy", "MetaHumans/Zoe/BP_Zoe", "Cast/BP_Own"):
        actor = metahuman_actor(other if "Ada" in path else manny)
        actor._made_from = path.rpartition("_")[2]
        editor.content.add(f"/Game/{path}", actor_blueprint(actor))
    write_settings(editor, PreviewCharacterClass=configured)
    clip = show_file(editor, open_lab(editor), clip_file)
    (actor,) = previews(editor)
    assert actor._made_from == shown and [warning in line for line in problems(editor)] == [True] * bool(warning)
    assert all(worst_cm(actor._component(part), clip, 0) < 1e-3 for part in ("Body", "Face", "Torso"))


def test_a_preview_that_the_editor_refuses_is_reported_once_and_the_lab_goes_on(open_editor, clip_file):
    editor = open_editor()
    editor.broken["set_bone_transform_by_name"] = lambda: 1 / 0
    lab = open_lab(editor)
    show_file(editor, lab, clip_file)
    lab.playback.scrub(5)
    user.press(lab.takes_panel.load)
    assert settled(editor).status.text().startswith("Saved") and previews(editor) == []
    (warning,) = problems(editor)
    assert "cannot be previewed in the level" in warning


def test_without_a_target_takes_are_on_soma_until_the_settings_name_one(open_editor):
    editor = open_editor(mannequin=False)
    lab = open_lab(editor)
    assert "no UE5 mannequin" in lab.status.text()
    take = generate(editor, lab)
    assert sequences(editor) == [f"{GENERATED}/{take.ref.asset_name}"] and "on the SOMA skeleton" in lab.status.text()
    add_character(TALL, stand_in_mannequin(1.2))
    write_settings(editor, TargetMesh=TALL)
    lab.reload_character()
    assert settled(editor).context.character.name == "SK_Tall" and len(previews(editor)) == 1


def test_the_lab_opens_with_broken_settings_so_that_they_can_be_corrected(open_editor):
    editor = open_editor()
    write_settings(editor, FootPlantingStrength=7)
    assert "FootPlantingStrength" in open_lab(editor).status.text()


def test_an_asset_that_cannot_be_saved_is_never_called_saved(open_editor, clip_file):
    editor = open_editor()
    editor.content.read_only = ("/Locked/",)
    write_settings(editor, bAutoSaveGenerated=False)
    lab = open_lab(editor)
    show_file(editor, lab, clip_file)
    user.press(lab.takes_panel.load)
    assert "not saved, because bAutoSaveGenerated is off" in settled(editor).status.text()
    save_as(editor, lab, "/Game/Locked", "AS_Take")
    assert "could not be saved" in lab.status.text()
    assert editor.content.is_saved(save_as(editor, lab, "/Game/Open", "AS_Take"))


def test_a_mesh_from_the_content_browser_is_the_character_until_the_lab_closes(open_editor, clip_file):
    editor = open_editor()
    lab = open_lab(editor)
    show_file(editor, lab, clip_file)
    editor.browser_selection = [tall := add_character(TALL, stand_in_mannequin(1.2))]
    user.click(editor, "Open in Mocara Lab", f"{user.ASSET}SkeletalMesh")
    user.settle(editor)
    clip = settled(editor).takes.chosen.pose.clip
    (actor,) = previews(editor)
    assert actor._first_mesh()._mesh is tall and worst_cm(actor._first_mesh(), clip, 0) < 1e-3
    lab.close()
    editor.run_until_idle()
    assert open_lab(editor).context.character.name == "SKM_Manny"


def test_the_monitor_opens_a_take_in_the_lab_which_does_not_import_it_again(open_editor):
    editor = open_editor()
    editor.console('py Mocara.Generate("A person waves", seconds=1, seed=5); Mocara.Monitor()')
    user.settle(editor)
    (monitor,) = user.windows("Monitor")
    editor.run_until(monitor.lab_button.isEnabled, 10)
    made = sequences(editor)
    user.press(monitor.lab_button)
    lab = settled(editor)
    assert lab.takes.chosen.ref.candidate.seed == 5 and sequences(editor) == made
    user.press(lab.takes_panel.load)
    assert "already at" in settled(editor).status.text() and sequences(editor) == made


def test_a_take_of_sequencer_is_not_loaded_again_and_is_saved_with_root_motion(open_editor):
    editor, shot = open_editor(), new_shot(rate=24, start=100)
    shot.select(shot.add_character(editor.content.find(MANNY)))
    for command in ("AddTrack()", 'AddSection("A person waves", 100)', "GenerateTrack()"):
        editor.console(f"py Mocara.{command}")
        user.settle(editor)
    made = sequences(editor)
    editor.browser_selection = [editor.content.find(made[1])]
    user.click(editor, "Open Take in Mocara Lab", f"{user.ASSET}AnimSequence")
    user.press((lab := settled(editor)).takes_panel.load)
    assert "fitted to its shot" in settled(editor).status.text() and sequences(editor) == made
    assert save_as(editor, lab, "/Game/Moves", "AS_Wave").get_editor_property("enable_root_motion")


def test_a_script_loads_a_clip_sets_the_view_and_saves_pictures(open_editor, clip_file):
    editor, pictures = open_editor(), []
    editor.console(f'py Mocara.LoadClip(r"{clip_file}")')
    for view, name in (("front", "a.png"), ("Side", "b.jpg")):
        editor.console(f"py mocara_cmd.py SetView {view}")
        editor.console(f"py mocara_cmd.py CaptureViewport Saved/{name} 0 6")
        user.settle(editor)
        with Image.open(editor.project_dir / "Saved" / name) as picture:
            assert picture.format == {"a.png": "PNG", "b.jpg": "JPEG"}[name]
            pictures.append(np.asarray(picture.convert("L"), float))
    lab = settled(editor)
    assert lab.takes.chosen.ref.file == clip_file and lab.playback.frame == 6 and len(sequences(editor)) == 2
    assert np.abs(pictures[0] - pictures[1]).max() > 60 and problems(editor) == []
    editor.console('py Mocara.CaptureViewport("Config/Mocara.json", 0)')
    user.settle(editor)
    assert "does not end in .png" in problems(editor)[0]


def test_a_sequencer_track_is_shown_edited_and_followed(open_editor):
    editor = open_editor()
    shot = new_shot(rate=24, start=100)
    shot.select(hero := shot.add_character(editor.content.find(MANNY)))
    editor.console("py Mocara.AddTrack()")
    user.settle(editor)
    editor.console('py Mocara.AddSection("A person waves", 100)')
    user.settle(editor)
    before = shot.snapshot()
    user.click(editor, "Edit Track in Lab")
    lab = settled(editor)
    editor.run_until(lambda: lab.briefing.track, 10)
    assert [section[:3] for section in lab.briefing.track.sections] == [(100, 148, "A person waves")]

    lab.posing.timeline.section_changed.emit(0, 110, 170)
    editor.run_until(lambda: lab.briefing.track.sections[0][:2] == (110, 170), 10)
    editor.history.undo()
    assert shot.snapshot() == before
    editor.run_until(lambda: lab.briefing.track.sections[0][:2] == (100, 148), 10)

    host = import_module("mocara.editor.lab.host").host
    offered = host.menu()
    host.run_menu_entry("PinLeftHand")
    user.settle(editor)
    assert "Generate with Kimodo" in [entry.label for entry in offered.result()] and shot.snapshot() != before
    hero.delete()
    editor.run_until(lambda: lab.briefing.track is None, 10)
    assert problems(editor) == []


def test_the_animation_that_is_selected_in_the_content_browser_is_read_for_the_clip_tools(open_editor, clip_file):
    editor = open_editor()
    host = open_lab(editor).context.host
    refused = host.selected_animation()
    user.settle(editor)
    assert "Select one animation" in str(refused.exception())
    editor.console(f'py Mocara.LoadClip(r"{clip_file}")')
    user.settle(editor)
    read = host.selected_animation()
    user.settle(editor)
    hand_cm = played(editor.browser_selection[0], editor.content.find(MANNY))["hand_l"]
    assert np.abs(in_unreal_cm(read.result().clip, "hand_l") - hand_cm).max() < 0.01


def test_the_banner_runs_setup_in_the_editor(open_editor, checks, monkeypatch):
    def first_stage(host, say):
        say("Installing")
        checks.clear()

    monkeypatch.setattr(stages, "first_stage", first_stage)
    checks.append(Check("Environment", "MISSING", "Not installed."))
    editor = open_editor()
    lab = open_lab(editor)
    editor.run_until(lab.banner.run_setup.isVisible, 10)
    user.press(lab.banner.run_setup)
    editor.run_until(lab.banner.isHidden, 10)
    assert "Mocara: Installing" in editor.logged() and settings_path(editor.project_dir).is_file()


@pytest.mark.parametrize("agrees", [True, False])
def test_before_setup_the_window_menu_offers_it(open_editor, monkeypatch, agrees):
    def first_stage(host, say):
        environment.Receipt(editor_requirements()).write(environment.editor_packages_dir())

    monkeypatch.setattr(stages, "first_stage", first_stage)
    environment.Receipt().write(environment.editor_packages_dir())
    editor = open_editor()
    user.click(editor, "Mocara", user.WINDOW)
    assert user.answering(editor, agrees) == ["Mocara"]
    assert len(user.windows("LabWindow")) == agrees == environment.editor_is_ready() and problems(editor) == []
