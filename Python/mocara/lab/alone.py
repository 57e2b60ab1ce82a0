"""The Lab as a program of its own."""

import signal
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from mocara.lab.application import application
from mocara.lab.file_host import FileHost
from mocara.lab.window import LabWindow

if TYPE_CHECKING:
    from mocara.authoring.character_files import CharacterFile


def run_alone(output_dir: Path, character: "CharacterFile | None") -> int:
    """Until its window is closed."""
    qt, host = application(), FileHost(output_dir, character)
    qt.setQuitOnLastWindowClosed(True)
    with closing(host.worker):
        window = LabWindow(host)
        window.show()
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's loop would hold Python's handler back. Edits are saved.
        return qt.exec()
