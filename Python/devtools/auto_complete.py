"""Writes the console's auto-complete list, Config/Input.ini, from the action table."""

import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

PLUGIN = Path(__file__).resolve().parents[2]
INI = PLUGIN / "Config" / "Input.ini"


def ini_text() -> str:
    """Only inside an editor, real or simulated."""
    from mocara.editor.actions import ACTIONS

    lines = ["; Written by devtools.auto_complete.", "[/Script/EngineSettings.ConsoleSettings]"]
    for action in ACTIONS:
        tip = action.tip.replace('"', "'")
        lines.append(f'+ManualAutoCompleteList=(Command="py Mocara.{action.name}",Desc="{tip}")')
    return "\n".join([*lines, ""])


if __name__ == "__main__":
    sys.path.append(str(PLUGIN))
    simulation = import_module("tests.simulated_editor.editor")  # untyped, so not for mypy
    with TemporaryDirectory() as folder, simulation.SimulatedEditor(Path(folder), plugins=[PLUGIN]):
        INI.write_text(ini_text(), encoding="utf-8", newline="\n")
