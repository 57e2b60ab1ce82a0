"""mypy checks `editor/` against the editor's own API stub."""

import os
import re
import subprocess
import sys

from tests.editor.stories import PLUGIN
from tests.simulated_editor import stub

EDITOR = PLUGIN / "Python" / "mocara" / "editor"
# Types that the code gets from calls and properties without naming them.
UNNAMED = {
    *("AnimationDataModel", "AssetRegistry", "AssetTools", "BoneChain", "FrameRate", "Skeleton", "Transform"),
    *("IKRetargetPelvisMotionOpSettings", "IKRetargetRootMotionOpSettings"),
    "InterchangeGenericCommonSkeletalMeshesAndAnimationsProperties",
    *(f"InterchangeGeneric{part}Pipeline" for part in ("Animation", "Material", "Mesh")),
}
MISTAKES = """import unreal
unreal.EditorAssetLibrary.save_loaded_asset("/Game/Name")
unreal.SkeletalMeshComponent().get_bone_parent(0)
"""


def test_every_call_fits_the_stub(tmp_path):
    code = "".join(path.read_text(encoding="utf-8") for path in EDITOR.rglob("*.py"))
    (tmp_path / "unreal.pyi").write_text(stub.type_stub({*re.findall(r"\bunreal\.(\w+)", code), *UNNAMED}), "utf-8")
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
