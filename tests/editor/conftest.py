import site
import sys
import venv
from contextlib import ExitStack

import pytest

from mocara.motion.formats import write_clip
from mocara.runtime import environment
from mocara.runtime.requirements import editor_requirements, worker_requirements
from tests.editor.stories import MANNY, PLUGIN
from tests.moving_figure import moving_figure
from tests.simulated_editor.characters import add_character, stand_in_mannequin
from tests.simulated_editor.editor import SimulatedEditor


@pytest.fixture
def open_editor(tmp_path):
    """Starts an editor with the plugin, and by default a mannequin, in a folder with an awkward name."""
    with ExitStack() as stack:

        def start(version="5.8", *, mannequin=True, **options):
            editor = stack.enter_context(
                SimulatedEditor(tmp_path / "Mein Spiel 舞", version, plugins=[PLUGIN], **options)
            )
            if mannequin:
                add_character(MANNY, stand_in_mannequin())
            return editor

        yield start


@pytest.fixture(scope="session")
def clip_file(tmp_path_factory):
    write_clip(moving_figure(12), path := tmp_path_factory.mktemp("clip") / "take.npz")
    return path


@pytest.fixture(scope="session")
def example_file(shared_data):
    """A real Kimodo take, in which a person runs and jumps."""
    return shared_data / "kimodo-examples" / "01_single_text_prompt" / "motion.npz"


@pytest.fixture
def set_up_machine(tmp_path, monkeypatch):
    """As Setup leaves it, except that the environment borrows the tests' packages."""
    monkeypatch.setenv("MOCARA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("VENV", raising=False)
    venv.create(environment.venv_dir(), symlinks=sys.platform != "win32")
    borrowed = "".join(f"import site; site.addsitedir({folder!a})\n" for folder in site.getsitepackages())
    (environment.worker_packages_dir() / "borrowed.pth").write_text(borrowed)
    environment.Receipt(worker_requirements()).write(environment.venv_dir())
    environment.Receipt(editor_requirements()).write(environment.editor_packages_dir())
