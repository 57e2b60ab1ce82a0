"""Finding a character's two retargeters anywhere in the project."""

from importlib import import_module

import pytest

from mocara.runtime.settings import load_settings
from tests.editor.stories import MANNY, RETARGET, RETARGETER, REVERSE, answer, import_take, packages, problems
from tests.editor.test_mappings import correct, mapping_file
from tests.simulated_editor.characters import add_character, stand_in_mannequin

WIZARD = f"{RETARGET}/SKM_Manny"
IN_WIZARD = (f"{WIZARD}/RTG_SomaTo_SKM_Manny", f"{WIZARD}/RTG_SKM_Manny_ToSoma")


@pytest.fixture
def editor(set_up_machine, open_editor):
    return open_editor()


def pair(editor, mesh=MANNY, build_in=None):
    """The paths of the pair that is found, or else built in a folder."""
    module = {name: import_module(f"mocara.editor.{name}") for name in ("assets", "retargeter_pair", "target_mesh")}
    project = import_module("mocara.editor.project").Project(editor.project_dir, load_settings(editor.project_dir))
    found = []

    def task():
        target = yield from module["target_mesh"].find_target(project, mesh)
        if build_in:
            steps = module["retargeter_pair"].build_pair(
                target, build_in, project.settings, module["assets"].Saver(True)
            )
        else:
            steps = module["retargeter_pair"].find_pair(target, project.settings)
        found.extend(asset and asset._package for asset in (yield from steps))

    import_module("mocara.editor.dispatcher").start(task())
    editor.run_until_idle()
    assert problems(editor) == []
    return tuple(found)


def forget_maker(editor, path):
    """As if an animator had made it."""
    editor.unreal.EditorAssetLibrary.set_metadata_tag(editor.content.find(path), "Mocara.BuiltFor", "")


def test_looking_creates_nothing_and_building_twice_creates_one_pair(editor):
    assert pair(editor) == (None, None) and packages(editor) == []
    assert pair(editor, build_in=RETARGET) == (RETARGETER, REVERSE)
    before = packages(editor)
    assert pair(editor) == pair(editor, build_in=RETARGET) == (RETARGETER, REVERSE)
    assert packages(editor) == before


def test_a_retargeter_that_was_moved_and_renamed_is_found(editor):
    pair(editor, build_in=RETARGET)
    assert editor.unreal.EditorAssetLibrary.rename_loaded_asset(editor.content.find(REVERSE), "/Game/Rigs/Back")
    assert pair(editor) == (RETARGETER, "/Game/Rigs/Back")


def test_the_wizards_pair_comes_first_then_ours_then_one_made_by_hand(editor):
    by_hand = pair(editor, build_in="/Game/Animators")
    for path in by_hand:
        forget_maker(editor, path)
    assert pair(editor) == by_hand
    ours = pair(editor, build_in="/Game/Zoo")
    assert pair(editor) == ours
    assert pair(editor, build_in=WIZARD) == pair(editor) == IN_WIZARD


def test_ours_for_another_mesh_or_an_earlier_mapping_are_passed_over(editor):
    pair(editor, build_in=RETARGET)
    add_character("/Game/Other/SKM_Manny", stand_in_mannequin())
    assert pair(editor, "/Game/Other/SKM_Manny") == (None, None)
    answer(editor, "py Mocara.SaveMapping")
    correct(mapping_file(editor), Neck=["neck_02"])
    assert pair(editor) == (None, None)


def test_one_made_by_hand_serves_every_mesh_of_its_skeleton(editor):
    pair(editor, build_in=RETARGET)
    add_character("/Game/Quinn", stand_in_mannequin())._values["skeleton"] = editor.content.find(MANNY).skeleton
    forget_maker(editor, RETARGETER)
    assert pair(editor, "/Game/Quinn") == (RETARGETER, None)


def test_a_console_take_uses_the_wizards_pair(editor, clip_file):
    pair(editor, build_in=WIZARD)
    before = packages(editor, RETARGET)
    assert import_take(editor, clip_file)
    assert problems(editor) == [] and packages(editor, RETARGET) == before
