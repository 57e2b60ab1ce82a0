import numpy as np
import pytest

from mocara.authoring.forms.game_forms import MAKE_LOOP
from mocara.lab.dialogs.game_form import GameForm
from tests.editor import user
from tests.editor.stories import GENERATED, MANNY, problems
from tests.editor.test_lab import checks, generate, open_lab, settled  # noqa: F401
from tests.simulated_editor.characters import played


@pytest.mark.usefixtures("draft_takes", "set_up_machine", "checks")
def test_a_loop_that_is_made_in_the_lab_is_imported_as_one_lap(open_editor):
    editor = open_editor()
    generate(editor, lab := open_lab(editor))
    lab.clip_tools.edit(MAKE_LOOP)
    user.press(lab.findChild(GameForm).accept_button)
    editor.run_until(lambda: lab.takes.chosen.ref.record.request.edit or problems(editor), 60)
    take = settled(editor).takes.chosen
    made = editor.content.find(f"{GENERATED}/{take.ref.asset_name}_SKM_Manny")
    assert problems(editor) == [] and made.get_editor_property("loop")
    bones_cm = played(made, editor.content.find(MANNY))
    hand_cm = bones_cm["hand_l"] - bones_cm["root"]
    assert len(hand_cm) == 30 + 30 + 1 and np.linalg.norm(hand_cm[-1] - hand_cm[0]) < 0.1
