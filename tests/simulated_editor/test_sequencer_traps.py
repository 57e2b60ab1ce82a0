"""Menus, Sequencer and undo."""

import pytest

from tests.simulated_editor.animator import new_shot
from tests.simulated_editor.api.menus import open_menu
from tests.simulated_editor.api.sequencer import move_playhead
from tests.simulated_editor.characters import add_character, stand_in_mannequin
from tests.simulated_editor.process import VERSIONS


@pytest.fixture
def sequence(unreal):
    tools = unreal.AssetToolsHelpers.get_asset_tools()
    return tools.create_asset("Shot", "/Game", unreal.LevelSequence, unreal.LevelSequenceFactoryNew())


@pytest.fixture
def track(unreal, sequence):
    return sequence.add_possessable(unreal.Actor()).add_track(unreal.MovieSceneCVarTrack)


@pytest.mark.parametrize("version", VERSIONS)
def test_any_menu_can_be_extended_but_only_some_are_shown(unreal, version):
    menus, entry = unreal.ToolMenus.get(), unreal.ToolMenuEntry(name="Go", type=unreal.MultiBlockType.MENU_ENTRY)
    entry.set_label("Go")
    entry.set_string_command(unreal.ToolMenuStringCommandType.PYTHON, "", "go()")
    names = [f"Sequencer.{name}" for name in ("MainToolBar", "TimelineMenu", "KeyContextMenu", "SectionContextMenu")]
    for name in names:
        menus.extend_menu(name).add_menu_entry("Ours", entry)
    assert not any(map(menus.find_menu, names))
    count = VERSIONS.index(version) + 1
    assert list(map(open_menu, names)) == [{"Go": "py go()"}] * count + [None] * (4 - count)
    assert sum(map(menus.is_menu_registered, names)) == count


def test_the_focused_sequence_may_be_missing_inside_another_or_locked(editor, unreal, sequence):
    library = unreal.LevelSequenceEditorBlueprintLibrary
    assert library.get_focused_level_sequence() is None
    library.open_level_sequence(sequence)
    editor.sequencer.open_sequences.append(inner := unreal.LevelSequence())
    editor.sequencer.locked = True
    assert (library.get_current_level_sequence(), library.get_focused_level_sequence()) == (sequence, inner)
    assert library.is_level_sequence_locked()


def test_selecting_a_section_selects_neither_track_nor_binding(unreal, track):
    library = unreal.LevelSequenceEditorBlueprintLibrary
    library.select_sections([track.add_section()])
    assert not library.get_selected_tracks() and not library.get_selected_bindings()
    assert library.get_selected_sections()[0].get_typed_outer(unreal.MovieSceneTrack) is track


def test_a_spawnable_resolves_only_while_spawned_and_its_body_is_not_its_first_mesh(unreal):
    library, shot = unreal.LevelSequenceEditorBlueprintLibrary, new_shot()
    ada = shot.add_character(add_character("/Game/Ada", stand_in_mannequin()), kind="metahuman", spawned=range(10, 20))
    binding_id = shot.sequence.get_binding_id(ada.binding)
    assert not library.get_bound_objects(binding_id)
    move_playhead(10)
    face, clothes, body = library.get_bound_objects(binding_id)[0].get_components_by_class(unreal.SkeletalMeshComponent)
    assert (face.get_bone_name(1), face.get_num_bones(), body.get_name()) == ("pelvis", 10, "Body")
    assert clothes.leader_pose_component is body
    move_playhead(20)
    move_playhead(10)
    assert not unreal.SystemLibrary.is_valid(body) and unreal.SystemLibrary.is_valid(ada.component)


def test_sections_start_unbounded_and_are_stored_in_ticks(unreal, sequence, track):
    section = track.add_section()
    assert not section.has_start_frame()
    with pytest.raises(RuntimeError):
        section.get_start_frame()
    sequence.set_display_rate(unreal.FrameRate(24))
    sequence.set_playback_start(24)
    section.set_range(24, 48)
    sequence.set_display_rate(unreal.FrameRate(30000, 1001))
    assert (sequence.get_playback_start(), section.get_start_frame(), section.get_end_frame()) == (29, 29, 59)


def test_set_from_string_destroys_a_sentence_and_active_sections_warn_up_to_their_end(editor, unreal, sequence, track):
    unreal.LevelSequenceEditorBlueprintLibrary.open_level_sequence(sequence)
    first, overlapping = track.add_section(), track.add_section()
    for section in (first, overlapping):
        section.set_range(0, 10)
        section.set_from_string("Prompt: a person walks, then waves")
    assert first.get_string() == "then waves"
    overlapping.set_is_active(False)
    for frame in (9, 10):
        move_playhead(frame)
    assert editor.logged("warning") == ["Unable to find console variable 'then'"]


def test_undo_restores_only_what_was_modified_in_a_transaction(editor, unreal, track):
    marked, unmarked = track.add_section(), track.add_section()
    assert not track.modify()
    with pytest.raises(KeyError), unreal.ScopedEditorTransaction("Edit"):
        marked.modify()
        track.modify()
        marked.set_is_active(False)
        unmarked.set_is_active(False)
        track.set_display_name("Renamed")
        track.add_section()
        raise KeyError
    assert not marked.is_active(), "an exception rolls nothing back"
    editor.history.undo()
    assert (marked.is_active(), unmarked.is_active(), len(track.get_sections())) == (True, False, 2)
    assert str(track.get_display_name()) != "Renamed"
