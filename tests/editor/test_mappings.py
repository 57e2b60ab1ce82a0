"""`Mocara.SaveMapping`, and what correcting its file does."""

import json
from dataclasses import replace

import pytest

from tests.editor.stories import (
    MANNY,
    RETARGET,
    RETARGETER,
    REVERSE,
    answer,
    import_take,
    packages,
    problems,
    write_settings,
)
from tests.simulated_editor.characters import add_character, stand_in_mannequin


@pytest.fixture
def editor(set_up_machine, open_editor):
    return open_editor()


def mapping_file(editor, mesh=MANNY):
    return editor.project_dir / f"Config/MocaraMappings{mesh}.json"


def correct(path, **roles):
    path.write_text(json.dumps(json.loads(path.read_bytes()) | roles))


def test_a_correction_takes_effect_beside_the_old_rigs_and_is_never_overwritten(editor, clip_file):
    import_take(editor, clip_file, "AS_Before")
    before, path = packages(editor, RETARGET), mapping_file(editor)
    assert str(path) in answer(editor, "py Mocara.SaveMapping")[0]
    import_take(editor, clip_file, "AS_Same")
    assert packages(editor, RETARGET) == before

    correct(path, Neck=["neck_02"], LeftToe=None, RightToe=None)
    corrected = path.read_bytes()
    assert "exists already" in answer(editor, f'py Mocara.SaveMapping("{MANNY}")')[0] and path.read_bytes() == corrected
    editor.restart()
    for name in ("AS_After", "AS_Again"):
        assert import_take(editor, clip_file, name)
    assert problems(editor) == [] and f"{RETARGETER}_2 takes over from {RETARGETER}," in editor.logged()[0]
    rig = f"{RETARGET}/IK_SKM_Manny"
    assert set(packages(editor, RETARGET)) == {*before, f"{rig}_2", f"{RETARGETER}_2", f"{REVERSE}_2"}
    old, new = (editor.content.find(each)._chains[editor.unreal.Name("Neck")] for each in (rig, f"{rig}_2"))
    assert (old, new) == (("neck_01", "neck_02"), ("neck_02", "neck_02"))


def test_a_mapping_belongs_to_one_mesh_and_its_mistakes_are_named(editor, clip_file):
    answer(editor, "py Mocara.SaveMapping()")
    correct(mapping_file(editor), LeftHand="hnad_l")
    assert import_take(editor, clip_file) is None
    (error,) = problems(editor)
    assert all(part in error for part in (str(mapping_file(editor)), "'hand_l'", "The clip is on the SOMA skeleton"))
    add_character("/Game/Other/SKM_Manny", stand_in_mannequin())
    write_settings(editor, TargetMesh="/Game/Other/SKM_Manny")
    assert import_take(editor, clip_file, "AS_Other")


def test_a_mesh_that_is_not_recognised_gets_a_form_to_fill_in(editor, clip_file):
    add_character("/Game/Face", stand_in_mannequin().first(10))
    write_settings(editor, TargetMesh="/Game/Face")
    assert "fill in its bones" in answer(editor, "py Mocara.SaveMapping")[0]
    assert json.loads(mapping_file(editor, "/Game/Face").read_bytes())["Spine"] == []
    import_take(editor, clip_file)
    assert "Hips has no bone" in problems(editor)[0]


def test_a_mesh_that_was_imported_again_in_another_pose_gets_a_new_retargeter(editor, clip_file):
    import_take(editor, clip_file, "AS_Before")
    mesh, quarter_turn = editor.content.find(MANNY), [[0, -1, 0], [1, 0, 0], [0, 0, 1]]
    turns = mesh._bones.rotations.copy()
    turns[mesh._bones.find("hand_l")] = turns[mesh._bones.find("hand_l")] @ quarter_turn
    mesh._bones = replace(mesh._bones, rotations=turns)
    import_take(editor, clip_file)
    assert problems(editor) == [] and editor.content.find(f"{RETARGETER}_2")
