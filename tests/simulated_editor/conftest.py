import pytest

from tests.simulated_editor.editor import SimulatedEditor


@pytest.fixture
def editor(request, tmp_path):
    """A 5.8 editor, unless the test is parametrised by `version`."""
    version = request.getfixturevalue("version") if "version" in request.fixturenames else "5.8"
    with SimulatedEditor(tmp_path, version, default_frame_rate=24) as running:
        yield running


@pytest.fixture
def unreal(editor):
    return editor.unreal
