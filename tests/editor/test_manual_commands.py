"""The console commands that the manual shows run as they are written."""

import pytest

from tests.editor import user
from tests.editor.stories import GENERATED, answer, packages, problems
from tests.manual import shown
from tests.simulated_editor.characters import add_character, stand_in_mannequin
from tests.simulated_editor.content import duplicated

# Setup and the self-test have tests of their own, as does the form that is read from the log.
COMMANDS = [line for line in shown(r"^(?:    )?(py .+)$") if "Setup" not in line and "SelfTest" not in line]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_runs_without_a_problem(draft_takes, set_up_machine, open_editor, example_file, command):
    editor = open_editor()
    add_character("/Game/Hero/SK_Hero", stand_in_mannequin())
    answer(editor, f"py Mocara.LoadClip({str(example_file)!r})")
    clip = editor.content.find(f"{GENERATED}/AS_motion_SKM_Manny")
    for name in ("AS_Walk", "AS_Idle"):
        editor.content.add(f"/Game/Hero/{name}", duplicated(clip))
    before = packages(editor)
    editor.console(command.replace(r"C:\takes\walk.bvh", str(example_file)))
    if "Wizard" in command:  # its task lasts as long as its window
        editor.run_until(lambda: user.windows("QWidget"))
    else:
        user.settle(editor)
    assert problems(editor) == []
    assert packages(editor) != before or user.windows("QWidget") or (editor.project_dir / "Saved/walk.fbx").is_file()
