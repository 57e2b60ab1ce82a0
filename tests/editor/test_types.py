"""mypy checks `editor/` against the editor's own API stub."""

import ast
import os
import re
import subprocess
import sys

from tests.editor.stories import PLUGIN
from tests.simulated_editor import stub

EDITOR = PLUGIN / "Python" / "mocara" / "editor"
MISTAKES = """import unreal
unreal.EditorAssetLibrary.save_loaded_asset("/Game/Name")
unreal.SkeletalMeshComponent().get_bone_parent(0)
"""


def types_used_by(code):
    """Those that it names, and those that it gets from the calls and properties of any of them."""
    attributes, used = set(re.findall(r"\.(\w+)", code)), set()
    waiting = set(re.findall(r"\bunreal\.(\w+)", code))
    while waiting:
        used.add(name := waiting.pop())
        for member in (member for owner in stub.lineage(name) for member in (owner, *owner.body)):
            if isinstance(member, ast.FunctionDef) and member.name in attributes and member.returns:
                waiting |= {node.id for node in ast.walk(member.returns) if isinstance(node, ast.Name)} - used
    return used


def test_every_call_fits_the_stub(tmp_path):
    code = "".join(path.read_text(encoding="utf-8") for path in EDITOR.rglob("*.py"))
    (tmp_path / "unreal.pyi").write_text(stub.type_stub(types_used_by(code)), "utf-8")
    (tmp_path / "mistakes.py").write_text(MISTAKES)
    options = ["--follow-imports=silent", f"--cache-dir={tmp_path / 'cache'}", "--no-error-summary"]
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", *options, EDITOR, tmp_path / "unreal.pyi", tmp_path / "mistakes.py"],
        cwd=PLUGIN,
        env=os.environ | {"PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
    )
    found = re.findall(r"(\w+\.py:\d+): error", checked.stdout)
    assert found == ["mistakes.py:2", "mistakes.py:3"], checked.stdout + checked.stderr
