import pytest

from tests.editor.sequencer.shots import MESHES, Animator
from tests.simulated_editor.animator import new_shot
from tests.simulated_editor.characters import add_character, read_rig


@pytest.fixture
def start(set_up_machine, open_editor, request):
    """An editor with an open shot, and an animator at work on one character in it."""

    def start(version="5.8", *, rig=None, rate=30, first=0, project_rate=30, track=True, **placement):
        editor = open_editor(version, default_frame_rate=project_rate)
        if rig:
            add_character(MESHES[rig], read_rig(request.getfixturevalue("shared_data") / "rigs" / f"{rig}.json"))
        shot = new_shot(rate=rate, start=first, end=first + 100)
        animator = Animator(editor, shot, shot.add_character(editor.content.find(MESHES[rig]), **placement))
        if track:
            animator.choose("Add Mocara Track")
        return animator

    return start
